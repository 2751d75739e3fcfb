"""Recall and nDCG, which `compare` offers beside the official metrics. Relevance is binary."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from math import log2

from qrcd_eval.model import Result, total
from qrcd_eval.tasks.retrieval.catalog import MAP
from qrcd_eval.tasks.retrieval.metrics import relevant_ranks

HEADINGS = {"recall": "Recall@{}", "nDCG": "nDCG@{}"}


def _gain(ranks: Iterable[int]) -> float:
    return total(1 / log2(rank + 1) for rank in ranks)


def extended(result: Result) -> Result:
    """With both measures, and the same signature. A question without an answer scores as it does in MAP."""
    split, per_item = result.split, {}
    for key, scores in result.per_item.items():
        recall = ndcg = scores[MAP]
        if relevant := split.items[key].answers:
            hits = result.answers.get(key, ())[: split.cutoff]
            ranks = relevant_ranks([hit.passage for hit in hits], relevant)
            recall = len(ranks) / len(relevant)
            ndcg = _gain(ranks) / _gain(range(1, min(len(relevant), split.cutoff) + 1))
        per_item[key] = {**scores, "recall": recall, "nDCG": ndcg}
    edition = replace(split.edition, metrics={**split.edition.metrics, **HEADINGS})
    return Result.of(result.run, replace(split, edition=edition), per_item, result.answers, result.findings)
