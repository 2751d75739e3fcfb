"""One pair with one run's answers, ready to be shown in a terminal or a page."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from qrcd_eval.arabic.segmenters import Terms
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.reading.tokens import CharSpan


@dataclass(frozen=True)
class Line:
    """A gold answer, a predicted answer, or a piece of one."""

    label: str
    text: str
    characters: CharSpan | None
    """Where it stands in the passage."""
    terms: Terms = ()
    f1: float | None = None
    remark: str = ""
    earns: bool = False
    """Whether it contributes to the pair's score."""


class Stretch(NamedTuple):
    text: str
    gold: bool
    predicted: bool


@dataclass(frozen=True)
class PairExplanation:
    pair: Pair
    scores: Mapping[str, float]
    golds: tuple[Line, ...]
    answers: tuple[Line, ...]
    pieces: tuple[Line, ...]
    """In 2023, what the answers were cut into."""
    arithmetic: tuple[str, ...]
    losses: Mapping[str, float]
    """Parts that add up to 1 minus the pair's score."""

    @property
    def marked(self) -> list[Line]:
        """The answers shown in the passage: the first, and those that earn points."""
        return [line for at, line in enumerate(self.answers) if line.characters and (at == 0 or line.earns)]

    def stretches(self) -> list[Stretch]:
        """The passage, unchanged, in stretches that are marked alike."""
        gold, predicted = (
            [ln.characters for ln in lines if ln.characters] for lines in (self.golds, self.marked)
        )
        passage = self.pair.passage
        edges = sorted({0, len(passage), *(edge for span in gold + predicted for edge in span)})
        return [
            Stretch(
                passage[start:end], *(any(a <= start < b for a, b in spans) for spans in (gold, predicted))
            )
            for start, end in pairwise(edges)
        ]


def span_losses(shared: int, predicted: int, gold: int) -> tuple[float, float]:
    """1 - F1 in two exact parts: what the answer has too much, and what it lacks."""
    return (predicted - shared) / (predicted + gold), (gold - shared) / (predicted + gold)


class Account(NamedTuple):
    """What an edition's metric has to say of one pair."""

    answers: list[Line]
    pieces: list[Line]
    arithmetic: list[str]
    losses: dict[str, float]
