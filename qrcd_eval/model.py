"""An edition: one set of a task's rules, what its scores are called, and what pages say of it."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import reduce
from itertools import chain
from operator import add
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

from qrcd_eval.arabic.segmenters import Segmenter, table
from qrcd_eval.data import Catalog, Source, fetch
from qrcd_eval.documents import RunFile
from qrcd_eval.findings import COMMON, Finding, NotSupportedError, QrcdError, Rule, kept
from qrcd_eval.io import TextFile
from qrcd_eval.wording import Advice, advice, counted, option, quote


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
    organisers_line: Callable[[Mapping[str, float], int], str] | None = None
    """The last line that the organisers' script prints, from the totals and the cut-off."""
    subsets: Mapping[str, tuple[str, Callable[[Any], bool]]] = field(default_factory=dict)
    """Kinds of item on which the ranking metric is also reported: JSON key, heading and test."""

    @property
    def main_metric(self) -> str:
        """The metric that ranks runs. It is a plain mean over the items."""
        return next(iter(self.metrics))

    def headings(self, cutoff: int | None = None) -> dict[str, str]:
        return {key: heading.format(cutoff or self.cutoff) for key, heading in self.metrics.items()}

    def signature(self, gold_sha256: str, segmenter: str = "table", cutoff: int | None = None) -> str:
        """Equal signatures mean comparable scores."""
        changed = "" if cutoff in (None, self.cutoff) else f"|cutoff:{cutoff}"
        used = segmenter if self.compares_terms else "none"
        return f"qrcd:{self.name}|gold:{gold_sha256[:8]}|seg:{used}|rules:{self.rules}{changed}"


class Guide(NamedTuple):
    """Plain text, in which `backticks` mark code."""

    metric: Sequence[str]
    """Paragraphs on how a score comes about."""
    glossary: Mapping[str, str]
    """The words that an explanation uses, each with the rest of a sentence that it starts."""
    example: str
    """A short run."""
    run: Sequence[str]
    """Paragraphs on how to write one."""


class Settings(NamedTuple):
    """How the user wants a split scored. What is `None` is left to the data."""

    edition: Edition | None = None
    segmenter: Segmenter = table()
    cutoff: int | None = None
    collection: TextFile | None = None
    """The documents that the gold's ids refer to, for a task that searches some."""


@dataclass(frozen=True, eq=False)
class Split:
    """Load one, and score many runs against it: its gold is prepared once. Iterating gives its items.

    An item is what gets a score of its own. All that is shared needs only its `question_id` and `answers`.
    """

    name: str
    pairs: Mapping[str, Any] = field(repr=False)
    """The items by id, under the name that they have in the reading task."""
    edition: Edition = field(repr=False)
    cutoff: int
    path: Path
    sha256: str
    unjudged: frozenset[str] = field(repr=False)
    """The ids of the test input that the gold leaves out."""
    task: AnyTask = field(kw_only=True, repr=False)
    whole: Self | None = field(default=None, kw_only=True, repr=False)
    """The split of which this one is a part."""

    @property
    def items(self) -> Mapping[str, Any]:
        return self.pairs

    def __iter__(self) -> Iterator[Any]:
        return iter(self.pairs.values())

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def segmenter_name(self) -> str:
        return "none"

    @property
    def signature(self) -> str:
        signature = self.edition.signature(self.sha256, self.segmenter_name, self.cutoff)
        if self.whole is None:
            return signature
        ids = hashlib.sha256(ascii(list(self.items)).encode()).hexdigest()
        return f"{signature}|only-answered:{len(self)}-{ids[:8]}"

    @property
    def has_answers(self) -> bool:
        return any(item.answers for item in self)

    def check_scorable(self) -> None:
        self.task.check_scorable(self.whole or self)

    def only(self, ids: Container[str]) -> Self:
        """The part with these ids. Its signature tells it from the whole and from other parts."""
        kept = {item_id: item for item_id, item in self.items.items() if item_id in ids}
        return self if len(kept) == len(self) else replace(self, pairs=kept, whole=self.whole or self)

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
    findings: tuple[Finding, ...]
    """Those that depend on no edition and no dataset."""
    task: AnyTask = field(kw_only=True, repr=False)


@dataclass(frozen=True)
class Fit:
    split: str
    shared: int
    """How many of the run's ids can belong to the split."""
    agreement: float
    """The shared ids over the ids of run and split together."""

    @property
    def close(self) -> bool:
        return self.agreement >= 0.5


def best_fit(run: Run, edition: str | None = None) -> Fit | None:
    """The split that the run covers best; its likeliest edition breaks a tie, and `edition` rules out others.

    A small part of a split covers the smallest split best by chance, since the editions share ids.
    So where no split is close, the one that holds most of the run's ids wins.
    """
    splits, likely_edition = run.task.catalog.splits, run.task.edition_of_run(run).name
    fits = [_fit(run, name) for name, files in splits.items() if edition in (None, files.edition)]
    return max(
        (fit for fit in fits if fit.shared),
        key=lambda fit: (
            fit.agreement if fit.close else 0,
            fit.shared,
            splits[fit.split].edition == likely_edition,
            fit.agreement,
        ),
        default=None,
    )


def _fit(run: Run, name: str) -> Fit:
    known = run.task.catalog.index[name]
    judged = Counter(
        run.task.question_of(item_id) for item_id in run.answers if item_id not in known.unjudged
    )
    shared = (judged & Counter(known.questions)).total()
    unjudged = len(run.answers) - judged.total()
    union = judged.total() + sum(known.questions.values()) - shared
    return Fit(name, shared + unjudged, shared / union)


MISSING = "missing-pair"
MOSTLY_MISSING = Rule(
    "warning",
    advice(
        "To score a pilot on what it answers, ",
        Advice("give --only-answered to score, compare or explain.", "pass only_answered=True."),
    ),
)


def check(run: Run, split: Split) -> tuple[Finding, ...]:
    """All findings of a run against its split."""
    if mismatch := check_split(run, split):
        return (*run.findings, mismatch)
    return kept(chain(run.findings, split.task.check(run, split)))


def check_split(run: Run, split: Split) -> Finding | None:
    """The refusal for a run that was made for other data."""
    shared = sum(item_id in split.items or item_id in split.unjudged for item_id in run.answers)
    if 2 * shared >= len(split):
        return None
    fit = best_fit(run)
    if fit and fit.split != split.name and (fit.close or fit.shared > shared):
        message = f"It has {shared} of the {len(split)} {split.task.item}s of {split.name}"
        return COMMON.finding("wrong-split", f"{message}; its ids fit {fit.split}.")
    if shared:
        return None
    own, right = (quote(next(iter(ids), "")) for ids in (run.answers, split.items))
    return COMMON.finding(
        "wrong-split",
        f"None of its ids belongs to {split.name}. It has ids such as {own}, and the data {right}.",
    )


def check_ids(run: Run, split: Split) -> Iterator[Finding]:
    """The items that the run lacks, and the ids that the split lacks."""
    item = split.task.item
    judged = [item_id for item_id in split.items if item_id not in split.unjudged]
    missing = [item_id for item_id in judged if item_id not in run.answers]
    message = f"The run lacks {len(missing)} of the {len(judged)} judged {item}s; a missing {item} scores 0."
    rule = MOSTLY_MISSING if 2 * len(missing) > len(judged) else COMMON[MISSING]
    yield from (COMMON.finding(MISSING, message, item_id, rule=rule) for item_id in missing)
    unknown = [key for key in run.answers if key not in split.items and key not in split.unjudged]
    message = f"The run has {counted(len(unknown), 'id')} that {split.name} lacks; such an id is ignored."
    yield from (COMMON.finding("unknown-id", message, item_id) for item_id in unknown)


def total(values: Iterable[float]) -> float:
    """Added one by one, as the organisers do: `sum` rounds differently from Python 3.12 on."""
    return reduce(add, values, 0.0)


def mean(values: Iterable[float]) -> float:
    listed = list(values)
    return total(listed) / len(listed)


@dataclass(frozen=True)
class Result(dict[str, float]):
    """A run's scores. It is a dict of the totals, so `result["pRR"]` is one of them."""

    run: str
    split: Split
    per_pair: Mapping[str, Mapping[str, float]] = field(repr=False)
    """The scores of every item by its id, under the name that they have in the reading task."""
    answers: Mapping[str, Sequence[Any]] = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    """What was noticed on the way. None of it left the ranking in doubt."""

    def __new__(cls, *values: Any, **named: Any) -> Any:
        """Libraries copy a dict of metrics as `type(metrics)({…})`, and get a plain dict for that."""
        return dict(values[0]) if len(values) == 1 and not named else super().__new__(cls)

    def __post_init__(self) -> None:
        self.update(self.totals)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.run, self.split, self.per_pair, self.answers, self.findings)

    def __repr__(self) -> str:
        scores = ", ".join(f"{key}={value:.4f}" for key, value in self.items())
        return f"Result({scores}, run={self.run!r}, split={self.split.name!r}, signature={self.signature!r})"

    def __ne__(self, other: object) -> bool:
        return not self == other

    @property
    def per_item(self) -> Mapping[str, Mapping[str, float]]:
        return self.per_pair

    @property
    def item_metrics(self) -> list[str]:
        """The metrics that are plain means over the items, and so have intervals and tests."""
        return list(next(iter(self.per_item.values())))

    @property
    def totals(self) -> dict[str, float]:
        totals = {key: mean(scores[key] for scores in self.per_item.values()) for key in self.item_metrics}
        totals |= self.split.task.other_totals(self)
        return {key: totals[key] for key in self.split.edition.metrics}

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
        findings = tuple(f for f in self.findings if f.code != MISSING or f.pq_id in per_item)
        return replace(self, split=split, per_pair=per_item, findings=findings)

    def by_question(self, metric: str | None = None) -> dict[str, list[float]]:
        """The scores of each question's items, on the ranking metric unless another is named."""
        metric = metric or self.split.edition.main_metric
        grouped: dict[str, list[float]] = {}
        for item_id, item in self.split.items.items():
            grouped.setdefault(item.question_id, []).append(self.per_item[item_id][metric])
        return grouped

    def question_mean(self, metric: str | None = None) -> float:
        """The mean that weighs every question the same, however many items it has."""
        return mean(map(mean, self.by_question(metric).values()))

    def subsets(self) -> dict[str, float | None]:
        """The ranking metric on the kinds of item that the edition tells apart; `None` if there are none."""
        edition, items = self.split.edition, self.split.items.items()
        scores = {
            key: [self.per_item[item_id][edition.main_metric] for item_id, item in items if belongs(item)]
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


if TYPE_CHECKING:
    from qrcd_eval.explaining import Explanation, ItemView
    from qrcd_eval.mending import Fusion, Repair
    from qrcd_eval.selection import Selector


RunT = TypeVar("RunT", bound=Run)
SplitT = TypeVar("SplitT", bound=Split)


class Likeness(IntEnum):
    """How much a file, even a faulty one, looks like a task's. The task with the most gets the file."""

    NONE = 0
    SHAPE = 1
    """It has the task's layout or fields, which other tasks may share."""
    CLEAR = 2
    """It has something that only this task's files have."""


class GoldReport(NamedTuple):
    edition: Edition
    items: int
    faults: list[str]
    warnings: Sequence[str] = ()


class Task(ABC, Generic[RunT, SplitT]):
    """A task reads its gold and its runs, checks a run, and scores it item by item.

    Only the five abstract methods are needed for that. The other jobs say "not supported" until the task
    overrides them. It holds no state. Every command loads every task, so a method imports what only it needs.
    """

    name: str
    suffix: str
    """Of a run's file, such as `.json`."""
    item: str
    """What gets a score of its own, such as `pair`. Its plural is the JSON key of their number."""
    id_key: str
    """What an item's id is called in a table."""
    editions: Mapping[str, Edition]
    catalog: Catalog
    run_format: str
    """What a run is, as the end of the sentence "A reading run is …"."""
    fusion_methods: Sequence[str] = ()
    """The first is the default."""
    takes_collection = False
    needs: tuple[Source, ...] = ()
    """What checking and scoring read from the data folder, even with gold of the user's own."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __hash__(self) -> int:
        return hash(type(self))

    def unsupported(self, job: str) -> NotSupportedError:
        return NotSupportedError(f"{job} is not supported for the {self.name} task.")

    # Runs

    @abstractmethod
    def run_likeness(self, file: RunFile) -> Likeness: ...

    @abstractmethod
    def read_run(self, file: RunFile) -> RunT:
        """Raises `RunError` where there is no run to look into; other findings are in the result."""

    def ranking(self, run: RunT) -> dict[str, list[str]]:
        """Each item's answers as texts, best first. Two runs that say the same have the same ranking."""
        return {key: list(map(str, answers)) for key, answers in run.answers.items()}

    def question_of(self, item_id: str) -> str:
        """The question that an id belongs to. A run's split is found from these."""
        return item_id

    def edition_of_run(self, run: RunT) -> Edition:
        """The likeliest edition, for when no data tells."""
        return next(iter(self.editions.values()))

    # Gold

    @abstractmethod
    def gold_likeness(self, text: str) -> Likeness: ...

    def load_split(self, name: str, settings: Settings, *, answers: bool) -> SplitT:
        """One of the catalog's. Without `answers`, it is the input that systems predict on."""
        files = self.catalog.splits[name]
        file = TextFile.read(fetch(files.gold if answers else files.input))
        edition = settings.edition or self.editions[files.edition]
        return replace(self.load_gold(file, settings._replace(edition=edition)), name=name)

    @abstractmethod
    def load_gold(self, file: TextFile, settings: Settings) -> SplitT:
        """The user's own gold or input. Unless the settings name the edition, this file alone decides it."""

    def gold_of(self, items: Sequence[Any]) -> str | None:
        """The text of a gold file that holds these items, if they are this task's."""
        return None

    def check_scorable(self, split: SplitT) -> None:
        if not split.has_answers:
            raise QrcdError(
                f"{split.path} holds no answers: it is the input that systems predict on (a noAnswers "
                "file). `validate` works from it; to score, name the gold file."
            )

    def describe(self, split: SplitT) -> Mapping[str, int]:
        """The split's sizes, by their labels."""
        return {f"{self.item}s": len(split)}

    def inspect_gold(self, file: TextFile, settings: Settings) -> GoldReport:
        """Everything that an organiser should mend before publishing the file."""
        raise self.unsupported("Checking gold")

    def input_of(self, file: TextFile) -> tuple[str, int]:
        """The gold file without its answers, and the number of its items."""
        raise self.unsupported("Making an input file")

    # Checking and scoring

    def check_format(self, run: RunT, edition: Edition, settings: Settings) -> Iterable[Finding]:
        """What can be found without any data, beyond the run's own findings."""
        return ()

    def check(self, run: RunT, split: SplitT) -> Iterable[Finding]:
        """What is wrong with a run that was made for this split, beyond the run's own findings."""
        return check_ids(run, split)

    @abstractmethod
    def score(self, run: RunT, split: SplitT) -> Mapping[str, Mapping[str, float]]:
        """The scores of every item of the split, in its order. An item that the run lacks scores 0.

        Each score stands under the JSON key of the total that is its plain mean.
        """

    def other_totals(self, result: Result) -> Mapping[str, float]:
        """Those of the edition's metrics that are no plain mean. Nothing is tested or ranked by them."""
        return {}

    # Working with runs

    def fix(self, file: RunFile, selector: Selector, options: Mapping[str, Any]) -> Repair:
        """A copy of the run that the organisers' checker accepts. `options` holds those that were given."""
        raise self.unsupported("Mending a run")

    def fuse(self, runs: Sequence[RunT], selector: Selector, method: str, abstain: float) -> Fusion:
        """One run from several, by one of `fusion_methods`."""
        raise self.unsupported("Fusing runs")

    def explain(self, result: Result) -> Explanation:
        """Where the run's points went."""
        raise self.unsupported("Explaining a score")

    def explain_item(self, result: Result, item_id: str) -> ItemView:
        """How the score of one of the split's items comes about."""
        raise self.unsupported("Explaining a score")

    def guide(self, edition: Edition) -> Guide:
        """What pages tell their readers about the edition's metric and its runs."""
        raise self.unsupported("A guide")


AnyTask = Task[Any, Any]


def known_options(task: AnyTask, given: Mapping[str, Any], known: Collection[str]) -> Mapping[str, Any]:
    """Refuse the options that mean nothing to a task, rather than ignore them."""
    for name in (name for name in given if name not in known):
        raise QrcdError(
            advice(option(name, given[name]), f" does not apply to {task.name} runs. Leave it out.")
        )
    return given
