"""The 2023 cutting rules: a prediction that covers several gold answers is cut into pieces.

Several of them are accidents of the organisers' script. Published numbers depend on them, so they
are kept. The numbered rules are those of docs/scoring/metrics.md, which works through an example.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from qrcd_eval.arabic.segmenters import Terms
from qrcd_eval.reading.tokens import TokenSpan, f1, overlap


class Located(NamedTuple):
    """An answer as the scorer sees it."""

    key: Terms
    range: TokenSpan


class Piece(NamedTuple):
    range: TokenSpan
    value: float
    """Pieces are ranked by this."""
    rank: int
    """Of the prediction that it comes from."""


class _Entry(NamedTuple):
    """A prediction with one gold answer that it overlaps, or with none."""

    whole: Piece
    gold: Located | None = None
    shared: TokenSpan = (0, -1)


def range_f1(a: TokenSpan, b: TokenSpan) -> float:
    shared = overlap(a, b)
    return f1(shared[1] - shared[0] + 1, a[1] - a[0] + 1, b[1] - b[0] + 1) if shared else 0.0


def cut(predictions: Sequence[Located], golds: Sequence[Located]) -> list[Piece]:
    """The pieces of ranked predictions, in the order in which they are judged."""
    pieces = [piece for entries in _group(predictions, golds) for piece in _emit(entries)]
    return sorted(pieces, key=lambda piece: piece.value)


def _group(predictions: Sequence[Located], golds: Sequence[Located]) -> list[list[_Entry]]:
    """Predictions with one key form a group, wherever in the passage they stand."""
    groups: dict[Terms, list[_Entry]] = {}
    for rank, prediction in enumerate(predictions, 1):
        whole = Piece(prediction.range, rank, rank)
        entries = groups.setdefault(prediction.key, [])
        entries += [_Entry(whole, g, shared) for g in golds if (shared := overlap(prediction.range, g.range))]
        if not entries:
            entries.append(_Entry(whole))
    return list(groups.values())


def _emit(entries: list[_Entry]) -> list[Piece]:
    if len(entries) == 1:
        return [entries[0].whole]
    pieces: list[Piece] = []
    base, step = entries[0].whole.rank, 1 / (len(entries) + 1)
    latest_right: Piece | None = None
    for a, b in pairwise(entries):
        if a.gold is None:  # rule 1
            pieces.append(a.whole)
            continue
        assert b.gold  # only a group's first entry can be without gold
        if a.gold.key == b.gold.key:  # rule 2
            pieces += [a.whole, b.whole]
            continue
        start = a.whole.range[0]
        if latest_right:  # rule 3
            pieces.pop()
            start = latest_right.range[0]
            step += 0.05
        if overlap(a.shared, b.shared):  # rule 4
            a_fits = range_f1(a.whole.range, a.gold.range) >= range_f1(a.whole.range, b.gold.range)
            pieces.append(a.whole if a_fits else b.whole)
            continue
        left_end, right_start = _boundary(a.shared, b.shared)  # rule 5
        left = Piece((start, left_end), base + step, a.whole.rank)
        latest_right = Piece((right_start, b.whole.range[1]), left.value + step, b.whole.rank)
        pieces += [left, latest_right]
    return pieces


def _boundary(left: TokenSpan, right: TokenSpan) -> tuple[int, int]:
    """Where the left piece ends and the right one starts: in the middle of the gap, if there is one."""
    gap = right[0] - left[1] - 1
    if gap <= 0:
        return left[1], right[0]
    middle = left[1] + 1 + gap // 2
    return middle - 1, middle
