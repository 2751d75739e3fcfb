"""What a task consists of. docs/developing.md walks through adding one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from qrcd_eval.core.advice import advice, option
from qrcd_eval.core.errors import NotSupportedError, QrcdError
from qrcd_eval.core.files import TextFile
from qrcd_eval.core.findings import Finding
from qrcd_eval.core.run_file import RunFile
from qrcd_eval.data.catalog import Catalog, Source
from qrcd_eval.data.store import fetch
from qrcd_eval.model.checks import check_ids
from qrcd_eval.model.edition import Edition
from qrcd_eval.model.split import Run, Settings, Split

if TYPE_CHECKING:
    from qrcd_eval.model.edition import Guide
    from qrcd_eval.model.explanation import Explanation
    from qrcd_eval.model.repair import Fusion, Repair
    from qrcd_eval.model.results import Result
    from qrcd_eval.model.selection import Selector
    from qrcd_eval.model.view import ItemView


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
