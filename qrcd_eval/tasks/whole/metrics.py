"""Partial average precision and partial reciprocal rank over words of the Qur'an."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from qrcd_eval.model import total
from qrcd_eval.tasks.reading.pairs import f1
from qrcd_eval.tasks.whole.runs import Answer
from qrcd_eval.tasks.whole.splits import Position, Question, Span, WholeSplit


class Match(NamedTuple):
    rank: int
    gold: Span
    f1: float


def spans_of(answers: Sequence[Answer], split: WholeSplit) -> list[Span | None]:
    """The answers that count, with `None` for one that is no quote. One without a position keeps its rank."""
    return [split.text.span(*answer.place) if answer.passage else None for answer in answers[: split.cutoff]]


def match(spans: Sequence[Span | None], golds: Sequence[Span]) -> list[Match]:
    """Each answer takes the best gold answer that remains, and with it all others of the same key.

    A position that a higher answer holds is not shared again, so a repeat earns nothing.
    """
    matches = []
    held: set[Position] = set()
    for rank, span in enumerate(spans, 1):
        if span is None:
            continue
        new = set(span.positions) - held
        held |= new
        near = [gold for gold in golds if gold.verses.sura == span.verses.sura]
        scores = [f1(len(new.intersection(g.positions)), len(span.positions), len(g.positions)) for g in near]
        if best := max(scores, default=0.0):
            matches.append(Match(rank, near[scores.index(best)], best))
            golds = [gold for gold in golds if gold.key != matches[-1].gold.key]
    return matches


def wanted(question: Question, cutoff: int) -> int:
    """How many distinct answers a perfect run gives."""
    return min(len({gold.key for gold in question.answers}), cutoff)


def gains(matches: Sequence[Match]) -> list[float]:
    """For each match, the F1 gathered so far over its rank."""
    return [so_far / m.rank for m, so_far in zip(matches, accumulate(m.f1 for m in matches), strict=True)]


def judge(answers: Sequence[Answer] | None, question: Question, split: WholeSplit) -> dict[str, float]:
    """`None` stands for a question that the run lacks. Its `pF` is its credit, of which silence gets none."""
    if answers is None or not question.answers:
        return {"pF": 0.0} | dict.fromkeys(("pAP", "pRR"), float(answers is not None and not answers))
    earned = gains(match(spans_of(answers, split), question.answers))
    credit = total(earned) / wanted(question, split.cutoff)
    return {"pF": credit, "pAP": credit, "pRR": earned[0] if earned else 0.0}
