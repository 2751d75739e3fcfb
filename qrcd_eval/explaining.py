"""Why a run scores what it does, whatever the task: one item in detail, and where all the points went.

A task that explains has a module `explaining` with `guide(edition)`, and `EXPLAINER`, its `Explainer`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Any, NamedTuple

from qrcd_eval.arabic.segmenters import STOP_WORDS
from qrcd_eval.findings import NotSupportedError
from qrcd_eval.model import AnyTask, Edition, Result, total

WORST_SHOWN = 5
LENGTH_CAUSES = {
    "too_long": "answers have words beyond their gold answers",
    "too_short": "answers lack words of their gold answers",
}
F1 = (
    "is the harmonic mean of precision, the share of an answer that is gold, "
    "and recall, the share of the gold answer that it holds."
)
STOP_WORD = f"is one of these, which no score counts: {'، '.join(sorted(STOP_WORDS))}."
ELSEWHERE = "Earns nothing: it has a gold answer's words, but stands in another place."


class Guide(NamedTuple):
    """What pages tell their readers of a task, as plain text in which `backticks` mark code."""

    task: str
    """Its name, as a heading."""
    aim: str
    """A sentence on what a system does."""
    metric: Sequence[str]
    """Paragraphs on how a score comes about."""
    glossary: Mapping[str, str]
    """The words that an explanation uses, each with the rest of a sentence that it starts."""
    example: str
    """A short run."""
    run: Sequence[str]
    """Paragraphs on how to write one."""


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
    """Why it earns less than it seems to deserve."""
    place: str = ""
    """Its verses or its document, where the item has no passage."""


class Stretch(NamedTuple):
    text: str
    gold: bool
    answers: tuple[Line, ...]
    """The marked answers that cover it."""
    ranks: tuple[Line, ...]
    """Those that start in the word which it opens. A rank is shown there, so that it never splits a word."""


@dataclass(frozen=True, kw_only=True)
class ItemView:
    """One item with one run's answers. `explain --format json` prints these fields."""

    id: str
    question: str
    scores: Mapping[str, float]
    passage: str = ""
    """The text in which the answers are marked, if they all come from one."""
    golds: tuple[Line, ...]
    answers: tuple[Line, ...]
    pieces: tuple[Line, ...] = ()
    """What the metric cut the answers into, if it does."""
    arithmetic: tuple[str, ...] = ()
    """Sentences that lead to the score."""
    losses: Mapping[str, float] = field(default_factory=dict)
    """By cause, parts that add up to 1 minus the first score."""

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


class Group(NamedTuple):
    label: str
    size: int
    score: float | None
    """The ranking metric on these items; `None` if it gives them no weight."""
    lost: float
    """The part of the run's total that they lose."""
    first: str
    """The id of its first item."""


@dataclass(frozen=True)
class Explanation:
    result: Result
    losses: Mapping[str, float]
    """By cause, parts that add up to 1 minus the ranking metric."""
    notes: tuple[str, ...]
    causes: Mapping[str, str] = field(repr=False)
    """How each is worded."""
    questions: tuple[Group, ...] = field(repr=False)
    """Those that lose most come first."""
    groups: Mapping[str, tuple[Group, ...]] = field(repr=False)
    items: tuple[Any, ...] = field(repr=False)
    """Each is an `ItemView`."""

    @property
    def pairs(self) -> tuple[Any, ...]:
        """The public API's second name for `items`."""
        return self.items


Grouping = Callable[[Any], tuple[float, str]]
"""For an item: where its group stands among the others, and its label."""


class Explainer(ABC):
    """Explains one result. A missing item and "no answer" are dealt with here, and all else by the task."""

    causes: Mapping[str, str]
    """The task's own causes of loss, with their wording."""

    def __init__(self, result: Result) -> None:
        self.result, self.split = result, result.split
        self.notes: list[str] = []
        self._weights = result.weights(self.split.edition.main_metric)

    @abstractmethod
    def view(self, item: Any, answers: Sequence[Any]) -> ItemView:
        """Its arithmetic and losses count only if both the gold and the run have answers."""

    @abstractmethod
    def groupings(self) -> Mapping[str, Grouping]: ...

    def abstains(self, answers: Sequence[Any]) -> bool:
        return not answers

    def scores(self, item_id: str) -> dict[str, float]:
        """Without a weighted metric, which means nothing for one item."""
        weighted = self.split.edition.weights
        return {key: score for key, score in self.result.per_item[item_id].items() if key not in weighted}

    def item(self, item_id: str) -> ItemView:
        item, answers = self.split.items[item_id], self.result.answers.get(item_id)
        view, noun = self.view(item, answers or ()), self.split.task.item
        if answers is None:
            verdict, cause = f"The run lacks this {noun}, so it scores 0.", "missing"
        elif not self.split.edition.no_answer or (item.answers and not self.abstains(answers)):
            return view
        elif item.answers:
            verdict, cause = f"The run says “no answer”, but the {noun} has one. It scores 0.", "abstained"
        elif self.abstains(answers):
            verdict, cause = f"The {noun} has no answer, and the run says so. It scores 1.", None
        else:
            verdict, cause = (
                f"The {noun} has no answer, but the run gives one. It scores 0.",
                "should_abstain",
            )
        return replace(view, arithmetic=(verdict,), losses={cause: 1.0} if cause else {})

    def run(self) -> Explanation:
        views = {item_id: self.item(item_id) for item_id in self.split.items}
        noun, share = self.split.task.item, shares(self.result)
        causes = {"missing": f"the run lacks the {noun}"}
        if self.split.edition.no_answer:
            causes["should_abstain"] = f"it answers a {noun} that has no answer"
            causes["abstained"] = "it says “no answer” where there is one"
        causes |= self.causes
        losses = {c: total(share[key] * view.losses.get(c, 0) for key, view in views.items()) for c in causes}
        if not any(share.values()):
            causes["nothing_to_earn"], losses["nothing_to_earn"] = f"no {noun} has an answer to find", 1.0
        asked = {self.split.items[key].question_id: view.question for key, view in views.items()}
        wording = {key: f"{key}: {question}".removesuffix(": ") for key, question in asked.items()}
        questions = self._groups(lambda item: (0, wording[item.question_id]))
        groups = {name: self._groups(grouping) for name, grouping in self.groupings().items()}
        worst = tuple(sorted(questions, key=lambda group: -group.lost))
        return Explanation(self.result, losses, tuple(self.notes), causes, worst, groups, (*views.values(),))

    def _groups(self, grouping: Grouping) -> tuple[Group, ...]:
        members: dict[tuple[float, str], list[str]] = {}
        for item_id, item in self.split.items.items():
            members.setdefault(grouping(item), []).append(item_id)
        scores, metric, groups = self.result.per_item, self.split.edition.main_metric, []
        in_all = total(self._weights.values()) or 1
        for (_, label), ids in sorted(members.items(), key=lambda group: (group[0][0], -len(group[1]))):
            weight = total(self._weights[key] for key in ids)
            earned = total(self._weights[key] * scores[key][metric] for key in ids)
            score = earned / weight if weight else None
            groups.append(Group(label, len(ids), score, (weight - earned) / in_all, ids[0]))
        return tuple(groups)


def explainer(result: Result) -> Explainer:
    made: Explainer = result.split.task.job("explaining").EXPLAINER(result)
    return made


def guide_of(task: AnyTask, edition: Edition) -> Guide | None:
    """A page does without the guide of a task that only scores."""
    try:
        guide: Guide = task.job("explaining").guide(edition)
    except NotSupportedError:
        return None
    return guide


def shares(result: Result) -> dict[str, float]:
    """The part of a perfect score that is at stake in each item."""
    weights = result.weights(result.split.edition.main_metric)
    in_all = total(weights.values())
    return {item_id: weight and weight / in_all for item_id, weight in weights.items()}


def by_size(size: float, limits: Sequence[int] = (1, 4, 10), unit: str = "") -> tuple[float, str]:
    """For a `Grouping`: the range between two limits that holds the size."""
    for low, high in pairwise((-1, 0, *limits)):
        if size <= high:
            return high, "no answer" if not high else f"{low + 1}–{high}".removeprefix(f"{high}–") + unit
    return limits[-1] + 1, f"over {limits[-1]}{unit}"


def length_losses(shared: int, predicted: int, gold: int) -> dict[str, float]:
    """1 - F1 in two exact parts: what the answer has too much, and what it lacks."""
    both = predicted + gold
    return {"too_long": (predicted - shared) / both, "too_short": (gold - shared) / both}


class Find(NamedTuple):
    """An answer that is matched with a gold answer."""

    rank: int
    f1: float
    flaws: Mapping[str, float]
    """By cause, parts that add up to 1 - F1."""


def precision_losses(finds: Sequence[Find], unfound: Sequence[str], wanted: int) -> dict[str, float]:
    """Of an average precision over `wanted` gold answers. `unfound` has a cause for each that has no match.

    The n-th find could have earned 1. Flaws in the first n finds take some of that, and its rank the rest.
    """
    losses: dict[str, float] = defaultdict(float, Counter(unfound[: wanted - len(finds)]))
    flaws: dict[str, float] = defaultdict(float)
    gathered = 0.0
    for nth, find in enumerate(finds, 1):
        gathered += find.f1
        losses["rank"] += gathered / nth - gathered / find.rank
        for cause, flaw in find.flaws.items():
            flaws[cause] += flaw
        for cause, flaw in flaws.items():
            losses[cause] += flaw / nth
    return {cause: loss / wanted for cause, loss in losses.items()}
