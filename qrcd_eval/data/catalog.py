"""A task's named splits, and where their files come from."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path


@dataclass(frozen=True)
class Source:
    """A file of the data folder, or one that ships inside the package."""

    name: str
    sha256: str | None
    urls: tuple[str, ...]
    credit: str = ""
    shipped: Path | None = None


@dataclass(frozen=True)
class SplitFiles:
    edition: str
    gold: Source
    input: Source
    """What systems predict on. For a test split it has no answers, and some items that nobody judged."""
    others: tuple[Source, ...] = ()
    """What else the split needs, such as a collection of passages."""

    @property
    def all(self) -> tuple[Source, ...]:
        return self.gold, self.input, *self.others


@dataclass(frozen=True)
class SplitIndex:
    """What is known of a split without its files."""

    questions: Mapping[str, int]
    """The number of judged items, by question."""
    unjudged: frozenset[str]


@dataclass(frozen=True)
class Catalog:
    """One task's files and named splits."""

    sources: Mapping[str, Source]
    splits: Mapping[str, SplitFiles]
    index_file: Path

    @cached_property
    def index(self) -> dict[str, SplitIndex]:
        entries = json.loads(self.index_file.read_bytes())
        return {name: SplitIndex(e["questions"], frozenset(e["unjudged"])) for name, e in entries.items()}

    def split_with_checksum(self, sha256: str) -> str | None:
        """The split that has a file with this checksum."""
        return next((n for n, f in self.splits.items() if sha256 in (f.gold.sha256, f.input.sha256)), None)

    def unjudged(self, sha256: str) -> frozenset[str]:
        """The input's ids that the gold leaves out, if the file with this checksum is a known one."""
        known = self.split_with_checksum(sha256)
        return self.index[known].unjudged if known else frozenset()


def read_sources(path: Path) -> dict[str, Source]:
    """From a JSON object that gives each file's `sha256`, `urls` and `credit`."""
    entries = json.loads(path.read_bytes()).items()
    return {
        name: Source(name, entry["sha256"], tuple(entry["urls"]), entry["credit"]) for name, entry in entries
    }
