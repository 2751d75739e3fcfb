"""A run once it is parsed, and the way back to one that the organisers' checker accepts."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from qrcd_eval.model.split import Run
from qrcd_eval.reading.tokens import TokenSpan

START, END = "strt_token_indx", "end_token_indx"


class Answer(NamedTuple):
    """One answer. Its rank is its position in the pair's list."""

    text: str
    score: float | None = None
    span: TokenSpan | None = None
    """Inclusive token indices, where the run gives both as integers."""

    @property
    def identity(self) -> TokenSpan | str:
        """What makes it the same as another: its place if it has one, else its text."""
        return self.span or self.text


@dataclass(frozen=True)
class ReadingRun(Run):
    answers: Mapping[str, Sequence[Answer]]
    has_indices: bool = False
    damaged: frozenset[str] = frozenset()
    """The ids whose answers could not be read; they have none in `answers`."""


RunDict = dict[str, list[dict[str, Any]]]
"""A run as it is stored in JSON."""


def falling(scores: Sequence[float | None]) -> list[float]:
    """Strictly falling scores: ties are parted by the least step, and unusable ones become 1/rank."""
    given = [score for score in scores if score is not None]
    if len(given) < len(scores) or given != sorted(given, reverse=True):
        return [1 / rank for rank in range(1, len(scores) + 1)]
    parted = list(given)
    for at in range(1, len(parted)):
        parted[at] = min(parted[at], math.nextafter(parted[at - 1], -math.inf))
    if parted and parted[-1] < given[-1] and (given[-1] == 0 or math.isinf(parted[-1])):
        parted[-1] = given[-1]  # probabilities stay at or above 0, and all scores finite
        for at in reversed(range(len(parted) - 1)):
            parted[at] = max(parted[at], math.nextafter(parted[at + 1], math.inf))
    return parted


def to_dict(answers: Mapping[str, Sequence[Answer]]) -> RunDict:
    """The run in the organisers' format, ranked in the order given."""
    return {
        pq_id: [
            {"answer": answer.text, "rank": rank, "score": score}
            | ({START: answer.span[0], END: answer.span[1]} if answer.span else {})
            for rank, (answer, score) in enumerate(
                zip(ranked, falling([a.score for a in ranked]), strict=True), 1
            )
        ]
        for pq_id, ranked in answers.items()
    }
