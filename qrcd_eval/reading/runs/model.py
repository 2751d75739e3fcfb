"""A run once it is parsed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from qrcd_eval.model.run import Run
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
