"""What `fuse` gives, whatever the task."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from qrcd_eval.core.files import PathLike, write_json


@dataclass(frozen=True)
class Fusion:
    run: dict[str, Any] = field(repr=False)
    notes: tuple[str, ...]
    """What was done to the inputs on the way, and what could not be checked."""

    def write(self, path: PathLike) -> None:
        """Save the run as the organisers take it. A task whose runs are not JSON overrides this."""
        write_json(path, self.run)
