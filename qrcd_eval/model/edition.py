"""An edition: one set of a task's rules, what its scores are called, and what pages say of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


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
