"""What `fix` takes and gives, whatever the task."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, fields
from typing import Any, NamedTuple

from qrcd_eval.core.advice import option
from qrcd_eval.core.display import counted
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.core.files import PathLike, write_json
from qrcd_eval.model.split import Split


@dataclass(frozen=True)
class FixOptions:
    order: str | None = None
    snap: bool = False
    drop_wasted: bool = False
    drop_outside: bool = False
    reindex: bool = False
    nearest: bool = False

    def allow_only(self, task: str, *names: str) -> None:
        """Refuse the options that mean nothing to a task, rather than ignore them."""
        for name in (f.name for f in fields(self) if f.name not in names and getattr(self, f.name)):
            raise QrcdError(
                f"{option(name, getattr(self, name))} does not apply to {task} runs. Leave it out."
            )


class Change(NamedTuple):
    what: str
    pq_id: str | None = None
    position: int | None = None
    """The answer's place in the input's list, from 1."""

    @property
    def place(self) -> str:
        return f"{self.pq_id}, answer {self.position}" if self.position else str(self.pq_id)

    def __str__(self) -> str:
        return f"{self.place}: {self.what}" if self.pq_id is not None else self.what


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
class Repair:
    run: dict[str, Any] = field(repr=False)
    changes: tuple[Change, ...]
    quotes: QuoteCounts | None = field(default=None, kw_only=True)
    """For replies, and wherever an option has the answers looked up in their passages."""
    split: Split | None = field(default=None, kw_only=True, repr=False, compare=False)
    """The data that the run was mended for, if any was needed."""
    lost: int = field(default=0, kw_only=True, repr=False)
    """The quotes of replies that were dropped unasked, because they can be given no indices."""

    def write(self, path: PathLike) -> None:
        """Save the run as the organisers take it. A task whose runs are not JSON overrides this."""
        write_json(path, self.run)
