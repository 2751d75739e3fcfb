"""What an edition of the shared task consists of."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from qrcd_eval.reading.gold import GoldFile
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.core.findings import Finding
from qrcd_eval.reading.runs.model import Answer
from qrcd_eval.arabic.segmenters import Segmenter

Judge = Callable[[Sequence[Answer]], tuple[float, ...]]
"""Scores one pair's answers, in the order of the edition's metrics."""


@dataclass(frozen=True)
class Edition:
    name: str
    rules: int
    """The version in the signature. It changes only when a score can."""
    cutoff: int
    metrics: Mapping[str, str]
    """JSON keys and their headings, the ranking metric first. `{}` stands for the cut-off."""
    positional: bool
    """Whether answers carry token indices, and each distinct answer found earns credit."""
    abstains: bool
    """Whether `[]` is an answer."""
    judge: Callable[[Pair, Segmenter, int], Judge]
    check_answers: Callable[[str, Sequence[Answer], Pair | None, Segmenter, int], Iterator[Finding]]
    organisers_line: Callable[[Mapping[str, float], int], str]
    """The last line that the organisers' script prints, from the totals and the cut-off."""
    check_gold: Callable[[GoldFile], None] = lambda gold: None
    subsets: Mapping[str, tuple[str, Callable[[Pair], bool]]] = field(default_factory=dict)
    """Kinds of pair on which the ranking metric is also reported: JSON key, heading and test."""

    @property
    def main_metric(self) -> str:
        return next(iter(self.metrics))

    def headings(self, cutoff: int | None = None) -> dict[str, str]:
        return {key: heading.format(cutoff or self.cutoff) for key, heading in self.metrics.items()}

    def signature(self, gold_sha256: str, segmenter: str = "table", cutoff: int | None = None) -> str:
        """Equal signatures mean comparable scores."""
        changed = "" if cutoff in (None, self.cutoff) else f"|cutoff:{cutoff}"
        return f"qrcd:{self.name}|gold:{gold_sha256[:8]}|seg:{segmenter}|rules:{self.rules}{changed}"
