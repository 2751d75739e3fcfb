"""What `fix` takes and gives, whatever the task."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from qrcd_eval.core.advice import option
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.core.files import PathLike, write_json


@dataclass(frozen=True)
class FixOptions:
    order: str | None = None
    snap: bool = False
    drop_wasted: bool = False
    drop_outside: bool = False
    reindex: bool = False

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

    def __str__(self) -> str:
        position = f", answer {self.position}" if self.position else ""
        return f"{self.pq_id}{position}: {self.what}" if self.pq_id is not None else self.what


@dataclass(frozen=True)
class Repair:
    run: dict[str, Any] = field(repr=False)
    changes: tuple[Change, ...]

    def write(self, path: PathLike) -> None:
        """Save the run as the organisers take it. A task whose runs are not JSON overrides this."""
        write_json(path, self.run)
