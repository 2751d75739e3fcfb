"""A board: one table, and the gold that it is scored against."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from leaderboard.entries.values import slug
from qrcd_eval import DataUnavailableError, QrcdError, Result, Split, load_gold, load_split
from qrcd_eval.data import at_hand
from qrcd_eval.model import AnyTask, Edition, Run
from qrcd_eval.registry import SPLITS, task_of


@dataclass(frozen=True)
class Board:
    name: str
    title: str
    edition: Edition
    note: str = ""
    decimals: int = 3
    gold_file: Path | None = None
    """The organiser's own. Without one, `name` is one of QRCD's splits."""
    input_file: Path | None = None
    secret: bool = False
    explore: tuple[str, ...] = ()
    """The folders of the systems that the explorer shows."""
    segmenter: str = "table"
    opens: datetime | None = None
    closes: datetime | None = None
    reveal: datetime | None = None
    max_runs: int | None = None
    """For each team."""
    official_runs: int | None = None
    """How many runs the task ranked, where the published results list fewer."""

    def is_sealed(self, now: datetime) -> bool:
        return self.reveal is not None and now < self.reveal

    def is_closed(self, now: datetime) -> bool:
        return self.closes is not None and now > self.closes

    @property
    def task(self) -> AnyTask:
        return task_of(self.edition)

    @property
    def slug(self) -> str:
        return slug(self.name)

    @property
    def gold_at_hand(self) -> bool:
        return self.gold_file.exists() if self.gold_file else at_hand(SPLITS[self.name].gold)

    @cached_property
    def gold(self) -> Split:
        if self.gold_file is None:
            return load_split(self.name, segmenter=self.segmenter)
        if not self.gold_at_hand:
            raise DataUnavailableError(
                f"The gold of {self.name} is needed, but {self.gold_file} is not here. "
                "A maintainer who has it must run `leaderboard build` and commit the scores."
            )
        try:
            gold = self.load(self.gold_file)
            gold.check_scorable()
        except QrcdError:
            if not self.secret:
                raise
            raise QrcdError(  # the cause may quote an answer, and this may be a public log
                f"The secret gold of {self.name} has a fault. "
                f"To see it, run `qrcd-eval data check {self.gold_file}` where nobody else reads the output."
            ) from None
        return gold

    @cached_property
    def input(self) -> Split:
        """What teams predict on, and runs are validated against: never a secret file."""
        if self.input_file:
            return self.load(self.input_file)
        # Where a run is accepted before it is scored, both must go by one file, whatever is at hand.
        if self.gold_file or (self.gold_at_hand and not (self.reveal or self.secret)):
            return self.gold
        return load_split(self.name, answers=False, segmenter=self.segmenter)

    def result(self, run: Run) -> Result:
        """Of a run that is valid for the input. The gold may lack items, and has no say in that."""
        return Result(run.name, self.gold, self.task.score(run, self.gold), run.answers, ())

    def load(self, path: Path) -> Split:
        return load_gold(path, edition=self.edition.name, segmenter=self.segmenter)

    def signature(self, stored_gold_sha256: str) -> str:
        """Of scores made today. The stored checksum serves where the gold is neither known nor at hand."""
        return self.edition.signature(self._gold_checksum() or stored_gold_sha256, self.segmenter)

    def _gold_checksum(self) -> str | None:
        if self.gold_file is None and (known := SPLITS[self.name].gold.sha256):
            return known
        return self.gold.sha256 if self.gold_at_hand else None
