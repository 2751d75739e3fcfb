"""The unit of the dataset: one question with one passage."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from qrcd_eval.arabic.segmenters import clean

PAIR_ID = re.compile(r"[0-9]+:[0-9]+-[0-9]+[_\t][0-9]")
"""How an id of QRCD opens: its verses, then its question. Some copies have a tab between them."""


@dataclass(frozen=True)
class GoldAnswer:
    text: str
    start_char: int

    @property
    def characters(self) -> CharSpan:
        return self.start_char, self.start_char + len(self.text)


@dataclass(frozen=True)
class Pair:
    pq_id: str
    passage: str
    question: str
    answers: tuple[GoldAnswer, ...] = ()

    @property
    def question_id(self) -> str:
        """What the pairs of one question share: the number in the id, or failing that the question."""
        return question_number(self.pq_id) or self.question

    @cached_property
    def clean_passage(self) -> str:
        return clean(self.passage)

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens(self.passage)

    @cached_property
    def _padded(self) -> str:
        return f" {self.passage} "

    def holds(self, answer: str) -> bool:
        """Whether the organisers' scorer takes the answer to be in the passage."""
        if f" {answer} " in self._padded or f" {answer}. " in self._padded:  # whole tokens need no cleaning
            return answer != ""
        return answer != "" and clean(answer) in self.clean_passage

    def misplaced_answers(self) -> list[GoldAnswer]:
        """The gold answers that are blank, or don't stand at their offset."""
        return [
            answer
            for answer in self.answers
            if not (answer.text.strip() and self.passage.startswith(answer.text, answer.start_char))
            or answer.start_char < 0
        ]


def question_number(pq_id: str) -> str:
    """The part of an id after its last `_`; empty if there is none."""
    return pq_id.rpartition("_")[2] if "_" in pq_id else ""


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
