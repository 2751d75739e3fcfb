"""The 2023 metric: partial average precision, over token positions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from qrcd_eval.arabic.segmenters import STOP_WORDS, Segmenter, Terms
from qrcd_eval.model import total
from qrcd_eval.tasks.reading.pairs import Pair, TokenSpan, f1, overlap
from qrcd_eval.tasks.reading.runs import Answer


class Step(NamedTuple):
    """What one piece earned."""

    piece: Piece
    gold: Located | None
    f1: float
    gain: float
    """The running total of F1 over the piece's number; 0 without a match."""


class Positions:
    """Maps token indices to positions, which don't count stop words and full stops."""

    def __init__(self, passage: str, segmenter: Segmenter) -> None:
        # A word that is all prefixes drops out, and the organisers correct no index for that.
        tokens = passage.split()
        stems = [stem for stem in segmenter.stems(tokens) if stem]
        self._token_count = len(tokens)
        self._skipped = [stem in STOP_WORDS or stem == "." for stem in stems]
        self._before = [0, *accumulate(self._skipped)]

    def range(self, span: TokenSpan) -> TokenSpan:
        start, end = span
        size = len(self._skipped)
        moves_on = start < size - 1 and self._skipped[start]
        return start - self._before[min(start + 1, size)] + moves_on, end - self._before[min(end + 1, size)]

    @cached_property
    def _ranges(self) -> list[TokenSpan]:
        return [self.range((token, token)) for token in range(self._token_count)]

    def tokens(self, positions: TokenSpan) -> TokenSpan | None:
        """The way back, to show a piece: the first and last token that have these positions."""
        low, high = positions
        inside = [token for token, (first, last) in enumerate(self._ranges) if low <= first <= last <= high]
        return (inside[0], inside[-1]) if inside else None


class PapJudge:
    """One pair's gold, prepared once."""

    def __init__(self, pair: Pair, segmenter: Segmenter, cutoff: int) -> None:
        self.pair = pair
        self.segmenter = segmenter
        self.cutoff = cutoff
        self.positions = Positions(pair.passage, segmenter)
        golds = [self._locate(gold.text, pair.tokens.holding(*gold.characters)) for gold in pair.answers]
        self.golds = sorted(golds, key=lambda gold: gold.range[0])
        self.distinct = len({gold.key for gold in golds})

    def _locate(self, text: str, span: TokenSpan) -> Located:
        return Located(self.segmenter.terms(text), self.positions.range(span))

    def counted(self, answers: Sequence[Answer]) -> dict[int, Located]:
        """The answers that get a rank, by their index in the list. Dropped ones waste none."""
        kept: dict[int, Located] = {}
        for index, answer in enumerate(answers):
            if len(kept) == self.cutoff:
                break
            assert answer.span  # a run without indices is refused before it gets here
            located = self._locate(answer.text, answer.span)
            if located.key and located.range[0] <= located.range[1]:
                kept[index] = located
        return kept

    def steps(self, answers: Sequence[Answer]) -> list[Step]:
        """Match each piece to the best remaining gold answer, the earliest on a tie."""
        remaining, running, steps = self.golds, 0.0, []
        for number, piece in enumerate(cut(list(self.counted(answers).values()), self.golds), 1):
            scores = [range_f1(piece.range, gold.range) for gold in remaining]
            if best := max(scores, default=0.0):
                matched = remaining[scores.index(best)]
                remaining = [gold for gold in remaining if gold.key != matched.key]
                running += best
                steps.append(Step(piece, matched, best, running / number))
            else:
                steps.append(Step(piece, None, 0.0, 0.0))
        return steps

    def __call__(self, answers: Sequence[Answer]) -> tuple[float]:
        if not self.golds:
            return (float(not answers),)
        return (total(step.gain for step in self.steps(answers)) / self.distinct,)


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
