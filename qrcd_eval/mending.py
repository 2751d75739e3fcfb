"""The runs that `fix` and `fuse` make, whatever the task."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from qrcd_eval.findings import Finding
from qrcd_eval.io import PathLike, write_json
from qrcd_eval.model import Split
from qrcd_eval.wording import counted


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


class Tally(Protocol):
    """What a task counted while it mended. `str` gives it as a sentence."""

    def to_dict(self) -> Mapping[str, object]: ...


@dataclass(frozen=True)
class MadeRun:
    """A run that the program made. Every function that takes a run takes this too."""

    run: dict[str, Any] = field(repr=False)
    split: Split | None = field(default=None, kw_only=True, repr=False, compare=False)
    """The data that the run was made for, if any was needed."""

    def write(self, path: PathLike) -> None:
        """Save the run as the organisers take it. A task whose runs are not JSON overrides this."""
        write_json(path, self.run)


@dataclass(frozen=True)
class Repair(MadeRun):
    changes: tuple[Change, ...]
    quotes: Tally | None = field(default=None, kw_only=True)

    def unmended(self, findings: Sequence[Finding]) -> list[str]:
        """What is still wrong, given the findings of the mended run."""
        errors = sum(finding.severity == "error" for finding in findings)
        return [f"{counted(errors, 'finding')} for which it is not valid"] if errors else []


@dataclass(frozen=True)
class Fusion(MadeRun):
    notes: tuple[str, ...]
    """What was done to the inputs on the way, and what could not be checked."""
