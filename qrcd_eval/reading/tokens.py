"""Spans of a passage: their token indices in `passage.split()`, their overlap, and their F1."""

from __future__ import annotations

import re
from bisect import bisect_right

CharSpan = tuple[int, int]
"""Character offsets into a passage. The end is exclusive, as in a slice."""
TokenSpan = tuple[int, int]
"""The first and the last token. The end is inclusive, as in a 2023 run."""


class Tokens:
    """Converts between a passage's character offsets (end exclusive) and token indices (end inclusive)."""

    def __init__(self, passage: str) -> None:
        self._bounds = [match.span() for match in re.finditer(r"\S+", passage)]
        self._starts = [start for start, _ in self._bounds]

    def holding(self, start: int, end: int) -> TokenSpan:
        """The tokens that hold the first and last character. A space belongs to the token before it."""
        first, last = (max(bisect_right(self._starts, offset) - 1, 0) for offset in (start, end - 1))
        return first, last

    def characters(self, span: TokenSpan) -> CharSpan:
        return self._bounds[span[0]][0], self._bounds[span[1]][1]


def overlap(a: TokenSpan, b: TokenSpan) -> TokenSpan | None:
    """The positions that two inclusive ranges share."""
    first, last = max(a[0], b[0]), min(a[1], b[1])
    return (first, last) if first <= last else None


def f1(shared: int, predicted: int, gold: int) -> float:
    """F1 from three sizes, in the organisers' order of operations so that the last digit agrees."""
    if shared == 0:
        return 0.0
    precision, recall = shared / predicted, shared / gold
    return (2 * precision * recall) / (precision + recall)
