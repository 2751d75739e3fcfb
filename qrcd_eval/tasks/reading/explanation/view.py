"""One pair with one run's answers, ready to be shown in a terminal or a page."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from qrcd_eval.explaining import ItemView, Line
from qrcd_eval.tasks.reading.pairs import Pair


@dataclass(frozen=True)
class PairExplanation(ItemView):
    pair: Pair
    scores: Mapping[str, float]
    golds: tuple[Line, ...]
    answers: tuple[Line, ...]
    pieces: tuple[Line, ...]
    """In 2023, what the answers were cut into."""
    arithmetic: tuple[str, ...]
    losses: Mapping[str, float]

    @property
    def id(self) -> str:
        return self.pair.pq_id

    @property
    def question(self) -> str:
        return self.pair.question

    @property
    def passage(self) -> str:
        return self.pair.passage

    @property
    def cut(self) -> tuple[Line, ...]:
        return self.pieces


def span_losses(shared: int, predicted: int, gold: int) -> tuple[float, float]:
    """1 - F1 in two exact parts: what the answer has too much, and what it lacks."""
    return (predicted - shared) / (predicted + gold), (gold - shared) / (predicted + gold)


class Account(NamedTuple):
    """What an edition's metric has to say of one pair."""

    answers: list[Line]
    pieces: list[Line]
    arithmetic: list[str]
    losses: dict[str, float]
