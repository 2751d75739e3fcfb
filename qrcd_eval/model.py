"""What every task has: editions, splits of items, runs, and the scores of each item."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import reduce
from importlib import import_module
from operator import add
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar

from qrcd_eval.arabic.segmenters import Segmenter, table
from qrcd_eval.data import Catalog
from qrcd_eval.documents import Document
from qrcd_eval.findings import Finding, NotSupportedError, QrcdError
from qrcd_eval.io import TextFile

MISSING = "missing-pair"
"""The code of the finding for an item that a run lacks."""


def total(values: Iterable[float]) -> float:
    """Added one by one, as the organisers do: `sum` rounds differently from Python 3.12 on."""
    return reduce(add, values, 0.0)


def mean(values: Iterable[float]) -> float:
    listed = list(values)
    return total(listed) / len(listed)


@dataclass(frozen=True, kw_only=True)
class Edition:
    name: str
    rules: int
    """The version in the signature. It changes only when a score can."""
    cutoff: int
    metrics: Mapping[str, str]
    """JSON keys and their headings, the ranking metric first. `{}` stands for the cut-off."""
    compares_terms: bool = False
    """Whether a segmenter can change a score. Where none can, the signature says `seg:none`."""
    no_answer: str = ""
    """A sentence on how a run says that there is no answer, if it can."""
    when_missing: str = ""
    """What else to know about an item that a run lacks, beside that it scores 0."""
    organisers_line: Callable[[Mapping[str, float], int], str] | None = None
    """The last line that the organisers' script prints, from the totals and the cut-off."""
    subsets: Mapping[str, tuple[str, Callable[[Any], bool]]] = field(default_factory=dict)
    """Kinds of item on which `item_metric` is also reported: JSON key, heading and test."""
    weights: Mapping[str, Callable[[Any, Sequence[Any] | None], float]] = field(default_factory=dict)
    """For a metric that is a weighted mean: an item's weight, given the run's answers to it."""
    other_totals: Callable[[Result], Mapping[str, float]] = lambda result: {}
    """The metrics that are no mean over the items. Nothing is tested or ranked by them."""

    @property
    def main_metric(self) -> str:
        """The metric that ranks runs."""
        return next(iter(self.metrics))

    @property
    def item_metric(self) -> str:
        """The first metric that is a plain mean, and so makes sense for one item or for a few."""
        return next(key for key in self.metrics if key not in self.weights)

    def headings(self, cutoff: int | None = None) -> dict[str, str]:
        return {key: heading.format(cutoff or self.cutoff) for key, heading in self.metrics.items()}

    def signature(self, gold_sha256: str, segmenter: str = "table", cutoff: int | None = None) -> str:
        """Equal signatures mean comparable scores."""
        changed = "" if cutoff in (None, self.cutoff) else f"|cutoff:{cutoff}"
        used = segmenter if self.compares_terms else "none"
        return f"qrcd:{self.name}|gold:{gold_sha256[:8]}|seg:{used}|rules:{self.rules}{changed}"


class GoldReport(NamedTuple):
    edition: Edition
    items: int
    faults: list[str]
    warnings: Sequence[str] = ()


class Settings(NamedTuple):
    """How the user wants a split scored. What is `None` is left to the data."""

    edition: Edition | None = None
    segmenter: Segmenter = table()
    cutoff: int | None = None
    collection: TextFile | None = None
    """The documents that the gold's ids refer to, for a task that searches some."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Split:
    """Load one, and score many runs against it: its gold is prepared once. Iterating gives its items.

    An item is what gets a score of its own. All that is shared needs only its `question_id` and `answers`.
    """

    name: str
    items: Mapping[str, Any] = field(repr=False)
    edition: Edition = field(repr=False)
    cutoff: int
    path: Path
    sha256: str
    task: AnyTask = field(repr=False)
    segmenter: Segmenter = field(default_factory=table, repr=False)
    whole: Self | None = field(default=None, repr=False)
    """The split of which this one is a part."""

    @property
    def pairs(self) -> Mapping[str, Any]:
        """The public API's second name for `items`."""
        return self.items

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items.values())

    def __len__(self) -> int:
        return len(self.items)

    @property
    def unjudged(self) -> frozenset[str]:
        """The ids of the test input that the gold leaves out."""
        return self.task.catalog.unjudged(self.sha256)

    @property
    def signature(self) -> str:
        signature = self.edition.signature(self.sha256, self.segmenter.name, self.cutoff)
        if self.whole is None:
            return signature
        ids = hashlib.sha256(ascii(list(self.items)).encode()).hexdigest()
        return f"{signature}|only-answered:{len(self)}-{ids[:8]}"

    @property
    def has_answers(self) -> bool:
        return any(item.answers for item in self)

    def check_scorable(self) -> None:
        if not (self.whole or self).has_answers:
            raise QrcdError(
                f"{self.path} holds no answers: it is an input that systems predict on, such as a noAnswers "
                "file or one of questions. `validate` works from it; to score, name the gold or qrels file."
            )

    def only(self, ids: Container[str]) -> Self:
        """The part with these ids. Its signature tells it from the whole and from other parts."""
        kept = {item_id: item for item_id, item in self.items.items() if item_id in ids}
        return self if len(kept) == len(self) else replace(self, items=kept, whole=self.whole or self)

    def __getstate__(self) -> dict[str, Any]:
        """The edition travels by name, and what was prepared for scoring is prepared again."""
        return {f.name: getattr(self, f.name) for f in fields(self)} | {"edition": self.edition.name}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, edition=state["task"].editions[state["edition"]])


@dataclass(frozen=True)
class Run:
    """A run once its task has read it."""

    name: str
    answers: Mapping[str, Sequence[Any]]
    """For each item's id, its answers, best first. Only the task looks into an answer."""
    findings: tuple[Finding, ...] = ()
    """Those that depend on no edition and no dataset."""
    task: AnyTask = field(kw_only=True, repr=False)

    def ranking(self) -> dict[str, list[str]]:
        """Each item's answers as texts. Two runs that say the same have the same ranking."""
        return {key: list(map(str, answers)) for key, answers in self.answers.items()}


class Result(dict[str, float]):
    """A run's scores: a dict of the totals, with the scores of each item from which they derive.

    Its constructor is a dict's, by which libraries copy the totals. `of` makes a full one.
    """

    run: str
    split: Split
    per_item: Mapping[str, Mapping[str, float]]
    answers: Mapping[str, Sequence[Any]]
    findings: tuple[Finding, ...]
    """What was noticed on the way. None of it left the ranking in doubt."""

    @classmethod
    def of(
        cls,
        run: str,
        split: Split,
        per_item: Mapping[str, Mapping[str, float]],
        answers: Mapping[str, Sequence[Any]],
        findings: tuple[Finding, ...] = (),
        **more: object,
    ) -> Self:
        result = cls()
        vars(result).update(more, run=run, split=split, per_item=per_item, answers=answers, findings=findings)
        result.update(result.totals)
        return result

    def __repr__(self) -> str:
        parts = [f"{key}={value:.4f}" for key, value in self.items()]
        if vars(self):
            parts.append(f"run={self.run!r}, split={self.split.name!r}, signature={self.signature!r}")
        return f"Result({', '.join(parts)})"

    @property
    def per_pair(self) -> Mapping[str, Mapping[str, float]]:
        """The public API's second name for `per_item`."""
        return self.per_item

    @property
    def item_metrics(self) -> list[str]:
        """The metrics that are means over the items, and so have intervals and tests."""
        return list(next(iter(self.per_item.values())))

    def weights(self, metric: str) -> dict[str, float]:
        """What each item's score weighs in the total. It is 1 unless the edition says otherwise."""
        if (weight := self.split.edition.weights.get(metric)) is None:
            return dict.fromkeys(self.per_item, 1)
        return {key: weight(self.split.items[key], self.answers.get(key)) for key in self.per_item}

    @property
    def totals(self) -> dict[str, float]:
        totals = {metric: self._mean(metric, self.weights(metric)) for metric in self.item_metrics}
        totals |= self.split.edition.other_totals(self)
        return {key: totals[key] for key in self.split.edition.metrics}

    def _mean(self, metric: str, weights: Mapping[str, float]) -> float:
        earned = total(weight * self.per_item[key][metric] for key, weight in weights.items())
        return earned and earned / total(weights.values())

    @property
    def signature(self) -> str:
        return self.split.signature

    @property
    def missing(self) -> int:
        """How many of the split's items the run lacks."""
        return sum(item_id not in self.answers for item_id in self.per_item)

    def only(self, ids: Container[str]) -> Result:
        """The result on some of the items that the run answers."""
        split = self.split.only(ids)
        per_item = {item_id: self.per_item[item_id] for item_id in split.items}
        findings = tuple(f for f in self.findings if f.code != MISSING or f.item in per_item)
        return Result.of(self.run, split, per_item, self.answers, findings)

    def by_question(self, metric: str | None = None) -> dict[str, list[float]]:
        """The scores of each question's items, on the ranking metric unless another is named."""
        metric = metric or self.split.edition.main_metric
        grouped: dict[str, list[float]] = {}
        for item_id, item in self.split.items.items():
            grouped.setdefault(item.question_id, []).append(self.per_item[item_id][metric])
        return grouped

    def question_mean(self, metric: str | None = None) -> float:
        """The total if a question counted the same however many items it has."""
        metric = metric or self.split.edition.main_metric
        questions, items = self.by_question(metric), self.split.items
        weights = self.weights(metric).items()
        return self._mean(metric, {key: w / len(questions[items[key].question_id]) for key, w in weights})

    def subsets(self) -> dict[str, float | None]:
        """The mean score of the kinds of item that the edition tells apart; `None` if there are none."""
        edition, items = self.split.edition, self.split.items.items()
        scores = {
            key: [self.per_item[item_id][edition.item_metric] for item_id, item in items if belongs(item)]
            for key, (_, belongs) in edition.subsets.items()
        }
        return {key: mean(values) if values else None for key, values in scores.items()}

    def to_dict(self) -> dict[str, object]:
        """What `qrcd-eval score --format json` prints."""
        counts = {
            "run": self.run,
            "split": self.split.name,
            f"{self.split.task.item}s": len(self.split),
            "missing": self.missing,
        }
        return {**counts, **self.totals, **self.subsets(), "signature": self.signature}


class Likeness(IntEnum):
    """How well a file's structure, even a faulty one, fits a task. The best fit gets the file."""

    NONE = 0
    SHAPE = 1
    """It has the task's layout or fields, which other tasks may share."""
    CLEAR = 2
    """It has something that only this task's files have."""


RunT = TypeVar("RunT", bound=Run)
SplitT = TypeVar("SplitT", bound=Split)


class Task(ABC, Generic[RunT, SplitT]):
    """A task knows its files, checks a run, and scores it. docs/developing.md walks through adding one."""

    name: str
    suffix: str
    """Of a run's file, such as `.json`."""
    item: str
    """What gets a score of its own. Its plural is the JSON key of their number."""
    id_key: str
    """What an item's id is called in tables and in JSON."""
    editions: Mapping[str, Edition]
    run_format: str
    """What a run is, as the end of the sentence "A run of this task is …"."""
    catalog = Catalog({}, {})
    fusion_methods: Sequence[str] = ()
    """The first is the default."""
    takes_collection = False

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __hash__(self) -> int:
        return hash(type(self))

    @abstractmethod
    def gold_likeness(self, file: TextFile) -> Likeness: ...

    @abstractmethod
    def load_gold(self, file: TextFile, settings: Settings) -> SplitT:
        """Gold, or the input to predict on. Unless the settings name the edition, this file decides it."""

    @abstractmethod
    def run_likeness(self, document: Document) -> Likeness: ...

    @abstractmethod
    def read_run(self, document: Document) -> RunT:
        """Raises `RunError` where there is no run to look into; other findings are in the result."""

    @abstractmethod
    def score(self, run: RunT, split: SplitT) -> Mapping[str, Mapping[str, float]]:
        """The scores of every item, in the split's order and by their totals' keys. A missing item gets 0."""

    def check(self, run: RunT, settings: Settings, split: SplitT | None) -> Iterable[Finding]:
        """What is wrong with the answers. The settings are complete; the split is there if it is known."""
        return ()

    def edition_of_run(self, run: RunT) -> Edition:
        """The likeliest edition, for when no data tells."""
        return next(iter(self.editions.values()))

    def question_of(self, item_id: str) -> str:
        """The question that an id belongs to. A run's split is found from these."""
        return item_id

    def gold_of(self, items: Sequence[Any]) -> str | None:
        """The text of a gold file that holds these items, if they are this task's."""
        return None

    def job(self, name: str) -> Any:
        """The module `mending`, `replies`, `fusion`, `explaining`, `inspection` or `measures` beside it.

        A task may lack any of them. They are imported only here, so that scoring starts quickly.
        """
        module = f"{type(self).__module__.removesuffix('.task')}.{name}"
        try:
            return import_module(module)
        except ModuleNotFoundError as error:
            if error.name != module:
                raise
            raise NotSupportedError(f"{_JOBS[name]} is not supported for the {self.name} task.") from None


AnyTask = Task[Any, Any]
_JOBS = {
    "mending": "Mending a run",
    "replies": "Reading a model's replies",
    "fusion": "Fusing runs",
    "explaining": "Explaining a score",
    "inspection": "Checking gold",
    "measures": "A further measure",
}
