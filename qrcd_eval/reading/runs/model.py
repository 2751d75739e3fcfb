"""A run once it is parsed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from qrcd_eval.core.findings import Finding
from qrcd_eval.reading.tokens import Span

START, END = "strt_token_indx", "end_token_indx"


class Answer(NamedTuple):
    """One answer. Its rank is its position in the pair's list."""

    text: str
    score: float | None = None
    span: Span | None = None
    """Inclusive token indices, where the run gives both as integers."""


@dataclass(frozen=True)
class Run:
    name: str
    answers: Mapping[str, Sequence[Answer]]
    findings: tuple[Finding, ...]
    """Those that depend on no edition and no dataset."""
    has_indices: bool = False
    damaged: frozenset[str] = frozenset()
    """The ids whose answers could not be read; they have none in `answers`."""
