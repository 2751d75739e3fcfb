"""What mending a reading run takes and gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from qrcd_eval.findings import Finding, QrcdError
from qrcd_eval.mending import Repair
from qrcd_eval.model import AnyTask, known_options
from qrcd_eval.wording import advice, counted, option


@dataclass(frozen=True)
class FixOptions:
    order: str | None = None
    snap: bool = False
    drop_wasted: bool = False
    drop_outside: bool = False
    reindex: bool = False
    nearest: bool = False
    keep_ranks: bool = False
    replies: bool = False

    @classmethod
    def of(cls, task: AnyTask, given: Mapping[str, Any]) -> FixOptions:
        options = cls(**known_options(task, given, [own.name for own in fields(cls)]))
        if options.keep_ranks and options.drop_outside:
            raise QrcdError(
                advice("Give ", option("keep_ranks"), " or ", option("drop_outside"), ", not both.")
            )
        return options


@dataclass(frozen=True)
class QuoteCounts:
    """How a system's quotes match their passages, before anything is moved or dropped."""

    exact: int = 0
    respelt: int = 0
    misquoted: int = 0
    not_in_passage: int = 0
    abstained: int = 0
    """This and the next two count pairs, not quotes."""
    without_quote: int = 0
    failed: int = 0

    @property
    def total(self) -> int:
        return self.exact + self.respelt + self.misquoted + self.not_in_passage

    @property
    def misquote_rate(self) -> float | None:
        return self.misquoted / self.total if self.total else None

    def to_dict(self) -> dict[str, float | None]:
        return {"total": self.total, **asdict(self), "misquote_rate": self.misquote_rate}

    def __str__(self) -> str:
        rate = f" ({self.misquote_rate:.1%})" if self.misquoted else ""
        unusable = {"gave no quote": self.without_quote, "failed or cut off": self.failed}
        return (
            f"{counted(self.total, 'quote')}: {self.exact:,} exact, {self.respelt:,} respelt, "
            f"{self.misquoted:,} misquoted{rate}, {self.not_in_passage:,} not in the passage. "
            f"Pairs: {self.abstained:,} abstained"
            f"{''.join(f', {number:,} {what}' for what, number in unusable.items() if number)}."
        )


@dataclass(frozen=True)
class ReadingRepair(Repair):
    quotes: QuoteCounts | None = field(default=None, kw_only=True)
    """For replies, and wherever an option has the answers looked up in their passages."""
    lost: int = field(default=0, kw_only=True, repr=False)
    """The quotes of replies that were dropped unasked, because they can be given no indices."""

    def unmended(self, findings: Sequence[Finding]) -> list[str]:
        outside = sum(finding.code == "not-in-passage" for finding in findings)
        unusable = self.quotes.failed + self.quotes.without_quote if self.quotes else 0
        problems = (
            (outside, "answer", "not in the passage"),
            (self.lost, "quote", "dropped for want of a place in the passage"),
            (unusable, "pair", "left out for want of a usable reply"),
        )
        own = [f"{counted(number, noun)} {what}" for number, noun, what in problems if number]
        return [*super().unmended(findings), *own]
