"""What a training job is given: its schedule, its machine, and who watches it. None of it needs torch."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    """With the examples and the starting weights, this decides the trained weights."""

    epochs: int
    lr: float
    batch_size: int = 8
    warmup: float = 0.1
    seed: int = 1

    def rate(self, step: int, total: int) -> float:
        """A linear rise over the warm-up, then a linear fall."""
        warm = math.ceil(self.warmup * total)
        return self.lr * ((step + 1) / warm if step < warm else (total - step) / (total - warm))


@dataclass(frozen=True)
class Machine:
    """Choices that suit a machine. A job may be resumed with others."""

    device: str = "auto"
    compile: bool = False
    micro_batch: int | None = None
    checkpoint_minutes: float = 10
    cpu_bf16: bool | None = None


class Monitor:
    """How a job reports to whoever watches. This base class shows nothing."""

    def note(self, message: str) -> None:
        pass

    def warn(self, message: str) -> None:
        pass

    def scores(self, label: str, scores: Mapping[str, float]) -> None:
        """Dev scores, by their headings."""

    @contextmanager
    def progress(self, label: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
        """Gives a function to call after each step."""
        yield lambda: None
