"""The unit of the dataset: one question with one passage."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from qrcd_eval.arabic.normalise import clean
from qrcd_eval.reading.tokens import CharSpan, Tokens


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
