"""How training reports to whoever watches. This base class shows nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager


class Monitor:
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
