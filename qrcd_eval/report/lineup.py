"""Systems side by side: each is a row, and each split on which they were scored is a panel."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import NamedTuple

from qrcd_eval.model import Split
from qrcd_eval.stats import Comparison


class Published(NamedTuple):
    """Figures without a run, against which nothing can be tested."""

    figures: Mapping[str, float]
    source: str | None


@dataclass(frozen=True)
class Panel:
    comparison: Comparison
    rows: Sequence[int]
    """The row of each of the comparison's results."""
    published: Mapping[int, Published]
    """By row."""

    @property
    def split(self) -> Split:
        return self.comparison.results[0].split

    @property
    def headings(self) -> dict[str, str]:
        """The tested metric comes first."""
        return {self.comparison.metric: ""} | self.split.edition.headings(self.split.cutoff)

    @property
    def heading(self) -> str:
        return self.headings[self.comparison.metric]

    @property
    def unit(self) -> str:
        """What was resampled, in the task's own word."""
        return "question" if self.comparison.unit == "question" else self.split.task.item

    @property
    def has_seeds(self) -> bool:
        return any(len(self.comparison.seeds(at)) > 1 for at in range(len(self.rows)))

    def leading(self, figures: Container[str]) -> str | None:
        """The metric that stands for a row: the tested one, or else the first that its source gives."""
        return next((key for key in self.headings if key in figures), None)

    def letter(self, result: int) -> str:
        return letter(self.rows[result])


class Lineup(NamedTuple):
    names: Sequence[str]
    """By row."""
    panels: Sequence[Panel]


def letter(row: int) -> str:
    return (letter(row // 26 - 1) if row >= 26 else "") + ascii_lowercase[row % 26]
