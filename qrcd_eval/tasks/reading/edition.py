"""What an edition of the reading task consists of."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.findings import Finding
from qrcd_eval.model import Edition
from qrcd_eval.tasks.reading.gold import GoldFile
from qrcd_eval.tasks.reading.pairs import Pair
from qrcd_eval.tasks.reading.runs import Answer

Judge = Callable[[Sequence[Answer]], tuple[float, ...]]
"""Scores one pair's answers, in the order of the edition's metrics."""


@dataclass(frozen=True, kw_only=True)
class ReadingEdition(Edition):
    compares_terms: bool = True
    positional: bool
    """Whether answers carry token indices."""
    abstains: bool
    """Whether `[]` is an answer."""
    judge: Callable[[Pair, Segmenter, int], Judge]
    check_answers: Callable[[str, Sequence[Answer], Pair | None, Segmenter, int], Iterator[Finding]]
    answer_at: Callable[[Pair, int, int, float], Answer]
    """The answer for a passage's characters from a start to an exclusive end, with a score."""
    as_judged: Callable[[Answer, Pair | None], Answer]
    """The answer as the edition sees it. Answers that it cannot tell apart have the same `identity` then."""
    prepare_gold: Callable[[GoldFile, bool], GoldFile] = lambda gold, edition_named: gold
