"""Reciprocal rank fusion. It needs only ranks, so the runs' scores may be on any scale."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from qrcd_eval.detect import Data
from qrcd_eval.mending import Fusion
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER
from qrcd_eval.tasks.retrieval.metrics import abstains
from qrcd_eval.tasks.retrieval.runs import Hit, RetrievalRun, RunDict, as_text, falling, ranking

DAMPING = 60
"""The customary constant of the method: a passage gets 1 / (60 + rank) from each run."""


def fuse(runs: Sequence[RetrievalRun], data: Data, method: str, abstain: float) -> Fusion:
    fused: RunDict = {}
    for question in dict.fromkeys(question for run in runs for question in run.answers):
        rankings = [ranking(run.answers[question]) for run in runs if question in run.answers]
        hits = _by_reciprocal_rank(rankings)[: data.cutoff]
        outvoted = sum(map(abstains, rankings)) > abstain * len(rankings)
        fused[question] = falling(hits) if hits and not outvoted else {NO_ANSWER: 1.0}
    return Fusion(fused, as_text=partial(as_text, tag=method))


def _by_reciprocal_rank(rankings: Sequence[Sequence[str]]) -> list[Hit]:
    """A tie goes to the id that sorts last, as in scoring, so the order of the runs does not matter."""
    votes: dict[str, list[float]] = {}
    for passages in rankings:
        for rank, passage in enumerate(passages, 1):
            if passage != NO_ANSWER:
                votes.setdefault(passage, []).append(1 / (DAMPING + rank))
    hits = [Hit(passage, math.fsum(shares)) for passage, shares in votes.items()]
    return sorted(hits, key=lambda hit: (hit.score, hit.passage), reverse=True)
