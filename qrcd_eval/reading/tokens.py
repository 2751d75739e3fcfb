"""Token positions: indices into `passage.split()`, as the 2023 edition counts them."""

import re
from bisect import bisect_right

Span = tuple[int, int]


class Tokens:
    """Converts between a passage's character offsets (end exclusive) and token indices (end inclusive)."""

    def __init__(self, passage: str) -> None:
        self._bounds = [match.span() for match in re.finditer(r"\S+", passage)]
        self._starts = [start for start, _ in self._bounds]

    def holding(self, start: int, end: int) -> Span:
        """The tokens that hold the first and last character. A space belongs to the token before it."""
        first, last = (max(bisect_right(self._starts, offset) - 1, 0) for offset in (start, end - 1))
        return first, last

    def characters(self, span: Span) -> Span:
        return self._bounds[span[0]][0], self._bounds[span[1]][1]


def overlap(a: Span, b: Span) -> Span | None:
    """The positions that two inclusive ranges share."""
    first, last = max(a[0], b[0]), min(a[1], b[1])
    return (first, last) if first <= last else None
