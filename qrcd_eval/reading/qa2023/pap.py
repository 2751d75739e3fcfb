"""The 2023 metric: partial average precision, over token positions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from qrcd_eval.arabic.normalise import STOP_WORDS
from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.model.results import total
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.reading.qa2023.pieces import Located, Piece, cut, range_f1
from qrcd_eval.reading.runs.model import Answer
from qrcd_eval.reading.tokens import TokenSpan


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
