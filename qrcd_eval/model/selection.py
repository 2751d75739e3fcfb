"""Choosing the split for a run: the one that the user named, or the one that its ids point to."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

from qrcd_eval.data.catalog import SPLITS, split_files
from qrcd_eval.reading.detection import best_fit
from qrcd_eval.reading.gold import GoldFile, read_gold
from qrcd_eval.data.store import location
from qrcd_eval.reading.editions import Edition, edition_named, edition_of_gold, edition_of_run
from qrcd_eval.core.errors import DataUnavailableError, RunError
from qrcd_eval.core.files import PathLike
from qrcd_eval.core.findings import Finding
from qrcd_eval.reading.runs.model import Run
from qrcd_eval.reading.splits import Split, load_split, make_split, only_gold_at_hand
from qrcd_eval.arabic.segmenters import Segmenter, table

NO_SPLIT = "None of its ids belongs to a known split."


@dataclass
class Selector:
    """The user's choices. It loads each split once, however many runs need it."""

    split: Split | str | None = None
    gold: PathLike | None = None
    edition: str | None = None
    segmenter: Segmenter = field(default_factory=table)
    cutoff: int | None = None
    _loaded: dict[tuple[str, bool], Split | DataUnavailableError] = field(default_factory=dict)

    @cached_property
    def _gold_file(self) -> GoldFile:
        assert self.gold is not None
        return read_gold(self.gold)

    @property
    def detects(self) -> bool:
        return self.split is None and self.gold is None

    def name_for(self, run: Run) -> str | None:
        """The split's name, without loading it."""
        if isinstance(self.split, Split):
            return self.split.name
        if not self.detects:
            return self.split if self.gold is None else str(self.gold)
        fit = best_fit(run.answers, edition_of_run(run).name, self.edition)
        return fit.split if fit else None

    def edition_for(self, run: Run) -> Edition:
        if isinstance(self.split, Split):
            return self.split.edition
        if self.edition:
            return edition_named(self.edition)
        if self.gold is not None:
            return edition_of_gold(self._gold_file, run)
        name = self.name_for(run)
        return edition_of_run(run) if name is None else edition_named(split_files(name).edition)

    def by_gold_alone(self) -> Selector:
        """The same choices, except that gold with token positions keeps its edition whatever the run has."""
        if self.gold is None or self.edition or not (own := edition_of_gold(self._gold_file)).positional:
            return self
        return replace(self, edition=own.name, _loaded={})

    def inputs(self) -> list[PathLike]:
        """The data files that a command must not write over."""
        named = [location(source) for files in SPLITS.values() for source in (files.gold, files.input)]
        return [*named, *([self.gold] if self.gold else [])]

    def split_for(self, run: Run, *, answers: bool = True) -> Split:
        """With `answers=False` the passages are enough, so a test split needs no gold."""
        if isinstance(self.split, Split):
            return self.split
        name = self.name_for(run)
        if name is None:
            refusals = [finding for finding in run.findings if finding.blocks_scoring]
            raise RunError(run.name, [*refusals, Finding("wrong-split", NO_SPLIT)])
        key = (name if self.gold is None else self.edition_for(run).name, answers)
        if key not in self._loaded:
            try:
                self._loaded[key] = self._load(name, run, answers)
            except DataUnavailableError as error:  # don't wait for the network once for each run
                self._loaded[key] = error
        loaded = self._loaded[key]
        if isinstance(loaded, DataUnavailableError):
            raise loaded
        return loaded

    def passages_for(self, run: Run) -> tuple[Split | None, str | None]:
        """The run's split for a task that can do without one, or else why there is none."""
        if self.name_for(run) is None:
            return None, NO_SPLIT
        try:
            return self.split_for(run, answers=False), None
        except DataUnavailableError as error:
            return None, str(error)

    def _load(self, name: str, run: Run, answers: bool) -> Split:
        if self.gold is not None:
            split = make_split(name, self._gold_file, self.edition_for(run), self.segmenter, self.cutoff)
            own = self.edition or edition_of_gold(self._gold_file).name
            return (
                split if str(own) == split.edition.name or run.has_indices else replace(split, looks_like=own)
            )
        answers = answers or only_gold_at_hand(name)
        return load_split(
            name, answers=answers, edition=self.edition, segmenter=self.segmenter, cutoff=self.cutoff
        )


SplitChoice = Split | str | Selector | None
"""A loaded split, a split's name, or `None` to find the split from the run's ids."""


def as_selector(choice: SplitChoice) -> Selector:
    return choice if isinstance(choice, Selector) else Selector(choice)
