"""Qur'an QA 2023, Task A: what its scores are called."""

from __future__ import annotations

from qrcd_eval.model.edition import Edition
from qrcd_eval.retrieval.catalog import EDITION_NAME

MAP, MRR = "MAP_all_questions", "MRR_all_questions"
ORGANISERS = {"MAP": MAP, "MRR": MRR}
"""Each of the organisers' totals, with the per-question score that it adds up."""


EDITION = Edition(
    name=EDITION_NAME,
    rules=1,
    cutoff=10,
    metrics={MAP: "MAP@{} (all)", MRR: "MRR@{} (all)", "MAP": "MAP@{}", "MRR": "MRR@{}"},
    organisers_line=lambda totals, k: f"MAP@{k} = {totals['MAP']:.6f}  MRR@{k} = {totals['MRR']:.6f}",
    subsets={
        "MAP_answerable": ("with answers", lambda question: not question.unanswerable),
        "MAP_none": ("none", lambda question: question.unanswerable),
    },
)
