"""A board: one table, and the gold that it is scored against."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from leaderboard.names import slug
from qrcd_eval import DataUnavailableError, Split, load_gold, load_split
from qrcd_eval.data.catalog import SPLITS
from qrcd_eval.data.store import at_hand
from qrcd_eval.editions import Edition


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

    @property
    def slug(self) -> str:
        return slug(self.name)

    @property
    def gold_at_hand(self) -> bool:
        return self.gold_file.exists() if self.gold_file else at_hand(SPLITS[self.name].gold)

    @cached_property
    def gold(self) -> Split:
        if self.gold_file is None:
            return load_split(self.name)
        if not self.gold_at_hand:
            raise DataUnavailableError(
                f"The gold of {self.name} is needed, but {self.gold_file} is not here. "
                "A maintainer who has it must run `leaderboard build` and commit the scores."
            )
        return load_gold(self.gold_file, edition=self.edition.name)

    @cached_property
    def passages(self) -> Split:
        """What runs are validated against: never a secret file."""
        if self.input_file:
            return load_gold(self.input_file, edition=self.edition.name)
        return self.gold if self.gold_file or self.gold_at_hand else load_split(self.name, answers=False)

    def gold_checksum(self) -> str | None:
        """`None` where only the record of scores can tell."""
        if self.gold_file is None and (known := SPLITS[self.name].gold.sha256):
            return known
        return self.gold.sha256 if self.gold_at_hand else None
