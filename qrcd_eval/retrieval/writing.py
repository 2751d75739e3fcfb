"""From rankings to a run that the organisers' checker accepts."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from qrcd_eval.quran.text import Reference
from qrcd_eval.retrieval.catalog import passages_holding
from qrcd_eval.retrieval.gold import NO_ANSWER
from qrcd_eval.retrieval.runs import Hit, single

RunDict = dict[str, dict[str, float]]
"""Each question's passages with their scores, best first, as ir_measures and ranx hold a run."""

_LARGEST = 1e38
"""Single precision ends a little above it."""


def falling(hits: Sequence[Hit]) -> dict[str, float]:
    """Scores that put the passages in the order given, even in single precision.

    Ties are parted by a small step. Scores that rise, or are no finite numbers, give way to 1/rank.
    """
    singles = [single(hit.score) for hit in hits]
    if not all(abs(score) < _LARGEST for score in singles) or singles != sorted(singles, reverse=True):
        return {hit.passage: 1 / rank for rank, hit in enumerate(hits, 1)}
    scores, above = {}, math.inf
    for hit in hits:
        if single(hit.score) < single(above):
            above = hit.score
        else:
            above = float(f"{above - max(abs(above), 1e-3) * 1e-6:.9g}")
        scores[hit.passage] = above
    return scores


def ranking_of(places: Iterable[Reference], cutoff: int) -> dict[str, float]:
    """The passages that hold the verses, in their order. No verses at all say "no answer"."""
    held = dict.fromkeys(passage for verses in places for passage in passages_holding(verses))
    return {passage: 1 / rank for rank, passage in enumerate(list(held)[:cutoff] or [NO_ANSWER], 1)}


def as_text(run: Mapping[str, Mapping[str, float]], tag: str) -> str:
    return "".join(
        f"{question}\tQ0\t{passage}\t{rank}\t{Decimal(repr(score)):f}\t{tag}\n"
        for question, scores in run.items()
        for rank, (passage, score) in enumerate(scores.items(), 1)
    )
