"""One item with one run's answers, as a terminal or a page shows it, whatever the task."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any, NamedTuple

from qrcd_eval.model import Result, mean, total


@dataclass(frozen=True)
class Line:
    """A gold answer, a predicted answer, or a piece of one."""

    label: str
    text: str
    characters: tuple[int, int] | None = None
    """Where it stands in the item's passage, as a slice."""
    terms: tuple[str, ...] = ()
    f1: float | None = None
    remark: str = ""
    earns: bool = False
    """Whether it contributes to the item's score."""
    reason: str = ""
    """Why it earns nothing, where it looks as if it should."""


class Stretch(NamedTuple):
    text: str
    gold: bool
    answers: tuple[Line, ...]
    """The marked answers that cover it."""
    ranks: tuple[Line, ...]
    """Those that start in the word which it opens. A rank is shown there, so that it never splits a word."""

    @property
    def predicted(self) -> bool:
        return bool(self.answers)


class ItemView(ABC):
    """A task's subclass is a dataclass, whose fields `explain --format json` prints."""

    scores: Mapping[str, float]
    golds: tuple[Line, ...]
    """Without a passage, those that no answer gives. Their remarks open with the verses and a comma."""
    answers: tuple[Line, ...]
    arithmetic: tuple[str, ...]
    """Sentences that lead to the score."""
    losses: Mapping[str, float]
    """Parts that add up to 1 minus the score."""

    @property
    @abstractmethod
    def id(self) -> str: ...

    @property
    @abstractmethod
    def question(self) -> str: ...

    @property
    def passage(self) -> str:
        """The text in which the answers are marked, if they all come from one."""
        return ""

    @property
    def cut(self) -> tuple[Line, ...]:
        """What the metric cut the answers into, if it does."""
        return ()

    def gold_texts(self) -> set[str]:
        """What a search finds the item by: its passage, or else the gold, found or missed."""
        if self.passage:
            return {self.passage}
        lines = (*self.golds, *(line for line in self.answers if line.earns))
        return {f"{line.remark.partition(',')[0]} {line.text}" for line in lines if line.text}

    def stretches(self) -> list[Stretch]:
        """The passage, unchanged, in stretches. The first answer is marked, and those that earn points."""
        golds = [line.characters for line in self.golds if line.characters]
        marks = [
            (line, self.passage.rfind(" ", 0, line.characters[0]) + 1, *line.characters)
            for at, line in enumerate(self.answers)
            if line.characters and (at == 0 or line.earns)
        ]
        edges = {0, len(self.passage), *chain(*golds), *chain(*(mark[1:] for mark in marks))}
        return [
            Stretch(
                self.passage[start:end],
                any(a <= start < b for a, b in golds),
                tuple(line for line, _, a, b in marks if a <= start < b),
                tuple(line for line, word, _, _ in marks if word == start),
            )
            for start, end in pairwise(sorted(edges))
        ]


@dataclass(frozen=True)
class QuestionExplanation(ItemView):
    """An item that is a bare question."""

    question_id: str
    text: str
    scores: Mapping[str, float]
    golds: tuple[Line, ...]
    answers: tuple[Line, ...]
    arithmetic: tuple[str, ...]
    losses: Mapping[str, float]

    @property
    def id(self) -> str:
        return self.question_id

    @property
    def question(self) -> str:
        return self.text


WORST_SHOWN = 5


class Group(NamedTuple):
    label: str
    pairs: int
    """How many items it has."""
    score: float
    lost: float
    """The part of the run's total that these items lose."""


@dataclass(frozen=True)
class Explanation:
    result: Result
    losses: Mapping[str, float]
    """Parts that add up to 1 minus the ranking metric."""
    questions: tuple[Group, ...] = field(repr=False)
    """Those that lose most come first."""
    groups: Mapping[str, tuple[Group, ...]] = field(repr=False)
    pairs: tuple[Any, ...] = field(repr=False)
    """What the task's `explain_item` gives for each item."""
    notes: tuple[str, ...]
    loss_labels: Mapping[str, str] = field(default_factory=dict, repr=False)
    """How each kind of loss is worded."""


def groups_of(result: Result, label: Callable[[Any], str]) -> list[Group]:
    """The ranking metric on the items that share a label."""
    split = result.split
    scores: dict[str, list[float]] = {}
    for item_id, item in split.items.items():
        scores.setdefault(label(item), []).append(result.per_item[item_id][split.edition.main_metric])
    return [Group(k, len(v), mean(v), (len(v) - total(v)) / len(split)) for k, v in scores.items()]
