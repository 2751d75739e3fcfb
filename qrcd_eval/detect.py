"""Which task and split a file is for. What the user names decides, and the rest follows from structure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from qrcd_eval.arabic.segmenters import Segmenter, table
from qrcd_eval.checking import best_fit, check_split
from qrcd_eval.data import fetch
from qrcd_eval.documents import Document, open_document
from qrcd_eval.findings import COMMON, DataUnavailableError, Finding, QrcdError, Rule, RunError, refuse
from qrcd_eval.io import PathLike, TextFile
from qrcd_eval.model import AnyTask, Edition, Likeness, Run, Settings, Split
from qrcd_eval.registry import SPLITS, TASKS, edition_named, task_of, task_of_split
from qrcd_eval.replies.files import REPLIES, Replies, holds_replies, replies_in

NO_SPLIT = "None of its ids belongs to a known split."


@dataclass
class Selector:
    """The user's choice of data and rules. It loads each split once, however many runs need it."""

    split: Split | str | None = None
    gold: PathLike | None = None
    edition: str | None = None
    segmenter: Segmenter = field(default_factory=table)
    cutoff: int | None = None
    collection: TextFile | None = None
    _loaded: dict[tuple[AnyTask, str, bool], Split | DataUnavailableError] = field(default_factory=dict)

    @cached_property
    def gold_file(self) -> TextFile | None:
        """Read once, since it may be a pipe."""
        return None if self.gold is None else TextFile.read(self.gold)

    @property
    def detects(self) -> bool:
        return self.split is None and self.gold is None

    def tasks(self) -> dict[AnyTask, Likeness]:
        """Those that the chosen data can serve. Gold that none knows is left to the run's task to fault."""
        if isinstance(self.split, Split):
            return {self.split.task: Likeness.CLEAR}
        if self.split is not None:
            return {task_of_split(self.split): Likeness.CLEAR}
        if self.edition:
            return {task_of(edition_named(self.edition)): Likeness.CLEAR}
        gold = self.gold_file
        return {task: own for task in TASKS if gold and (own := task.gold_likeness(gold))}

    def settings(self, task: AnyTask) -> Settings:
        if self.cutoff is not None and self.cutoff < 1:
            raise QrcdError(f"The cut-off is {self.cutoff}, but must be at least 1.")
        if self.edition and str(self.edition) not in task.editions:
            raise QrcdError(
                f"The {task.name} task has no edition {self.edition!r}. Choose {' or '.join(task.editions)}."
            )
        if self.collection and not task.takes_collection:
            raise QrcdError(f"The {task.name} task takes no collection. Leave {self.collection.path} out.")
        edition = task.editions[str(self.edition)] if self.edition else None
        return Settings(edition, self.segmenter, self.cutoff, self.collection)

    def load(self, *, answers: bool = True) -> Split:
        """The named split or gold file, where there is no run to tell its task."""
        if isinstance(self.split, Split):
            return self.split
        return self._load(self.task(), str(self.split), answers)

    def task(self) -> AnyTask:
        if len(likeliest := _best({task: (own,) for task, own in self.tasks().items()})) != 1:
            assert self.gold_file
            fault = "does not look like the gold of one task" if self.gold_file.text.strip() else "is empty"
            raise QrcdError(f"{self.gold} {fault}. Gold is JSON Lines with one pair a line, or a qrels file.")
        return likeliest[0]

    def name_for(self, run: Run) -> str | None:
        """The split's name, without loading it."""
        if isinstance(self.split, Split):
            return self.split.name
        if not self.detects:
            return self.split if self.gold is None else str(self.gold)
        fit = best_fit(run, self.edition)
        return fit.split if fit else None

    def edition_for(self, run: Run) -> Edition:
        """The data decides. Only a run that fits no split is judged by its looks."""
        task = run.task
        if isinstance(self.split, Split):
            return self.split.edition
        if named := self.settings(task).edition:
            return named
        if self.gold is not None:
            return self.split_for(run).edition
        name = self.name_for(run)
        return task.edition_of_run(run) if name is None else task.editions[task.catalog.splits[name].edition]

    def split_for(self, run: Run, *, answers: bool = True) -> Split:
        """With `answers=False`, a test split is its input, and its gold is not opened."""
        if isinstance(self.split, Split):
            return self.split
        if (name := self.name_for(run)) is None:
            refuse(run.name, [*run.findings, COMMON.finding("wrong-split", NO_SPLIT)])
        key = (run.task, str(name), answers or self.gold is not None)
        if key not in self._loaded:
            try:
                self._loaded[key] = self._load(*key)
            except DataUnavailableError as error:  # don't wait for the network once for each run
                self._loaded[key] = error
        if isinstance(loaded := self._loaded[key], DataUnavailableError):
            raise loaded
        return loaded

    def data_for(self, run: Run, *, answers: bool = False) -> Data:
        """For a job that can do without the run's split."""
        split, reason = None, NO_SPLIT
        try:
            split = self.split_for(run, answers=answers) if self.name_for(run) else None
        except DataUnavailableError as error:
            reason = str(error)
        return Data.of(split) if split else self.rules_for(run)._replace(unknown=reason)

    def rules_for(self, run: Run) -> Data:
        """Without a split, and so without any download."""
        if isinstance(self.split, Split):
            return Data.of(self.split)
        edition = self.edition_for(run)
        return Data(None, edition, self.segmenter, self.cutoff or edition.cutoff)

    def _load(self, task: AnyTask, name: str, answers: bool) -> Split:
        settings = self.settings(task)
        if self.gold_file:
            own: Split = task.load_gold(self.gold_file, settings)
            return own
        files = task.catalog.splits[name]
        file = TextFile.read(fetch(files.gold if answers or not name.endswith("/test") else files.input))
        edition = settings.edition or task.editions[files.edition]
        named: Split = task.load_gold(file, settings._replace(edition=edition))
        return replace(named, name=name)


class Data(NamedTuple):
    """The rules that apply to a run, with its split if that is known."""

    split: Any
    edition: Any
    segmenter: Segmenter
    cutoff: int
    unknown: str | None = None
    """Why there is no split."""

    @classmethod
    def of(cls, split: Split) -> Data:
        return cls(split, split.edition, split.segmenter, split.cutoff)

    @property
    def settings(self) -> Settings:
        return Settings(self.edition, self.segmenter, self.cutoff)

    def fitting(self, run: Run) -> Data:
        """Refuses a run that was made for other data."""
        refuse(run.name, [self.split and check_split(run, self.split)])
        return self


def choose(name_or_file: str) -> tuple[str | None, str | None]:
    """What a command's `--split` names: a split, or else a file of gold or input."""
    if name_or_file in SPLITS:
        return name_or_file, None
    if not Path(name_or_file).exists():
        raise QrcdError(f"{name_or_file} is neither a file nor one of the splits {', '.join(SPLITS)}.")
    return None, name_or_file


def open_split(name_or_file: str, *, answers: bool = True) -> Split:
    return Selector(*choose(name_or_file)).load(answers=answers)


def split_of_items(items: Iterable[Any]) -> Split | None:
    listed = list(items)
    for task in TASKS if listed else ():
        if text := task.gold_of(listed):
            split: Split = task.load_gold(TextFile(f"<{task.item}s>", text), Settings())
            return split
    return None


class Detected(NamedTuple):
    task: AnyTask
    document: Document
    replies: Replies | None
    """If it holds a language model's replies, and so is no run yet."""

    def run(self) -> Run:
        """Raises `RunError` where there is no run to look into; other findings are in the result."""
        if self.replies is not None:
            rule = Rule("refusal", "`qrcd-eval fix` makes a run from them.")
            finding = Finding("other-shape", f"It is {REPLIES}, and no run.", rule=rule)
            raise RunError(self.document.name, [finding])
        run: Run = self.task.read_run(self.document)
        return run


def detect(
    source: object,
    selector: Selector,
    encoding: str | None = None,
    fields: Sequence[str | None] | None = None,
) -> Detected:
    """The task of the chosen data, or else the one that the file fits. Replies fit a task by their ids.

    With `fields`, the paths of an id and of a reply, the file is taken for replies.
    """
    allowed = selector.tasks()
    document = open_document(source, [task.suffix for task in (*allowed, *TASKS)], encoding)
    found = replies_in(document, *fields or ()) if fields or holds_replies(document) else None
    shown = document if found is None else document.holding({key: [] for key in found.by_id})
    fits = {task: task.run_likeness(shown) for task in (*allowed, *TASKS)}
    likeliest = _best({task: (fits[task], allowed.get(task, Likeness.NONE)) for task in allowed or TASKS})
    if len(likeliest) != 1:
        raise _of_no_task(document, likeliest)
    [task] = likeliest
    other = next((other for other in TASKS if fits[other] == Likeness.CLEAR), None)
    if other and found is None and not fits[task]:
        message = f"It looks like a {other.name} run, but the data is for {task.name}."
        raise document.refusal("wrong-split", message)
    if found is None and not fits[task] and document.columns:
        raise _of_no_task(document, [])
    return Detected(task, document, found)


def _best(likeness: Mapping[AnyTask, tuple[Likeness, ...]]) -> list[AnyTask]:
    most = max(likeness.values(), default=())
    return [task for task, own in likeness.items() if own == most and any(own)]


def _of_no_task(document: Document, candidates: Sequence[AnyTask]) -> QrcdError:
    if candidates:
        names = " or a ".join(task.name for task in candidates)
        return document.refusal("wrong-split", f"It could be a {names} run.")
    if document.columns:
        columns = ", ".join(filter(None, document.columns))[:200]
        remedy = "Name the column of replies with --reply-field NAME in `qrcd-eval fix`."
        message = f"It is a table with the columns {columns}, and none of them holds replies or answers."
        return RunError(document.name, [Finding("not-a-run", message, rule=Rule("refusal", remedy))])
    # Broken JSON is the first thing to mend, whatever the task.
    is_json = document.file_name.lower().endswith((".json", ".jsonl"))
    content = document.value if is_json or document.plain_text is None else document.plain_text.strip()
    fault = "It is empty, with no pair or question" if content in ("", {}) else "It is not a run of any task"
    formats = " ".join(f"A {task.name} run is {task.run_format}." for task in TASKS)
    return document.refusal("not-a-run", f"{fault}. {formats}")
