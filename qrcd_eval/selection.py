"""Choosing the split for a run: the one that the user named, or the one that its ids point to."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from qrcd_eval.arabic.segmenters import Segmenter, table
from qrcd_eval.data import at_hand
from qrcd_eval.findings import COMMON, DataUnavailableError, QrcdError, RunError
from qrcd_eval.io import PathLike, TextFile
from qrcd_eval.model import AnyTask, Edition, Run, Settings, Split, Task, best_fit

NO_SPLIT = "None of its ids belongs to a known split."


@dataclass
class Selector:
    """The user's choices. It loads each split once, however many runs need it."""

    split: Split | str | None = None
    gold: PathLike | None = None
    edition: str | None = None
    segmenter: Segmenter = field(default_factory=table)
    cutoff: int | None = None
    collection: TextFile | None = None
    _loaded: dict[tuple[str, bool], Split | DataUnavailableError] = field(default_factory=dict)

    @cached_property
    def gold_file(self) -> TextFile | None:
        """Read once, since it may be a pipe."""
        return None if self.gold is None else TextFile.read(self.gold)

    @property
    def detects(self) -> bool:
        return self.split is None and self.gold is None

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
        """With `answers=False` the input is enough, so a test split needs no gold."""
        if isinstance(self.split, Split):
            return self.split
        name = self.name_for(run)
        if name is None:
            refusals = [finding for finding in run.findings if finding.blocks_scoring]
            raise RunError(run.name, [*refusals, COMMON.finding("wrong-split", NO_SPLIT)])
        key = (name, answers or self.gold is not None)
        if key not in self._loaded:
            try:
                self._loaded[key] = self._load(run.task, name, answers)
            except DataUnavailableError as error:  # don't wait for the network once for each run
                self._loaded[key] = error
        loaded = self._loaded[key]
        if isinstance(loaded, DataUnavailableError):
            raise loaded
        return loaded

    def passages_for(self, run: Run) -> tuple[Split | None, str | None]:
        """The run's split for a job that can do without one, or else why there is none."""
        if self.name_for(run) is None:
            return None, NO_SPLIT
        try:
            return self.split_for(run, answers=False), None
        except DataUnavailableError as error:
            return None, error.worded("shell")

    def _load(self, task: Task[Any, Split], name: str, answers: bool) -> Split:
        if self.gold_file:
            return task.load_gold(self.gold_file, self.settings(task))
        files = task.catalog.splits[name]
        spares_download = at_hand(files.gold) and not at_hand(files.input)
        return task.load_split(name, self.settings(task), answers=answers or spares_download)
