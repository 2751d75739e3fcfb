"""A task's named splits, and where their files come from."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from qrcd_eval.findings import DataUnavailableError, QrcdError
from qrcd_eval.io import read_bytes, write_file


@dataclass(frozen=True)
class Source:
    """A file of the data folder, or one that ships inside the package."""

    name: str
    sha256: str | None
    urls: tuple[str, ...]
    credit: str = ""
    shipped: Path | None = None
    parts: int = 0
    """Above 0, it is a folder of so many files. In its addresses `{part}` runs from 1, and its checksum is
    that of the files' bytes, joined in this order."""

    @property
    def copies(self) -> list[list[str]]:
        """For each of its addresses, that of every file."""
        return [[url.replace("{part}", str(n + 1)) for n in range(self.parts or 1)] for url in self.urls]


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
    index_file: Path | None = None

    @cached_property
    def index(self) -> dict[str, SplitIndex]:
        entries = json.loads(self.index_file.read_bytes()) if self.index_file else {}
        return {name: SplitIndex(e["questions"], frozenset(e["unjudged"])) for name, e in entries.items()}

    def split_with_checksum(self, sha256: str) -> str | None:
        """The split that has a file with this checksum."""
        return next((n for n, f in self.splits.items() if sha256 in (f.gold.sha256, f.input.sha256)), None)

    def unjudged(self, sha256: str) -> frozenset[str]:
        """The input's ids that the gold leaves out, if the file with this checksum is a known one."""
        known = self.split_with_checksum(sha256)
        return self.index[known].unjudged if known else frozenset()


def read_sources(path: Path) -> dict[str, Source]:
    """From a JSON object that gives each file's `sha256`, `urls` and `credit`, and a folder's `parts`."""
    entries = json.loads(path.read_bytes()).items()
    return {name: Source(name, **entry | {"urls": tuple(entry["urls"])}) for name, entry in entries}


OnProgress = Callable[[int, int | None], None]
"""Takes the bytes received so far, and the total if it is known."""


def _silent(name: str) -> AbstractContextManager[OnProgress]:
    return nullcontext(lambda done, total: None)


progress_display = ContextVar("progress_display", default=_silent)
"""The commands put a progress bar here; the library prints nothing."""


def data_folder() -> Path:
    if folder := os.environ.get("QRCD_DATA_DIR"):
        return Path(folder).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("qrcd-eval")


def location(source: Source) -> Path:
    return source.shipped or data_folder() / source.name


def files_of(source: Source) -> list[Path]:
    """Where its file lies, or a folder's files in their order."""
    path = location(source)
    return [path / url.rpartition("/")[2] for url in source.copies[0]] if source.parts else [path]


def at_hand(source: Source) -> bool:
    return all(file.exists() for file in files_of(source))


def fetch(source: Source) -> Path:
    """The verified file or folder, downloaded if it is not at hand."""
    path, files = location(source), files_of(source)
    if not at_hand(source):
        for file, content in zip(files, _download(source), strict=True):
            if not file.exists():
                write_file(file, content)
    if (
        source.sha256
        and (found := hashlib.sha256(b"".join(map(read_bytes, files))).hexdigest()) != source.sha256
    ):
        raise QrcdError(
            f"{path} has the wrong checksum: SHA-256 {found}, not {source.sha256}. It was left as it is. "
            "Move it away to have it downloaded again; a gold file of your own goes with --gold."
        )
    return path


def _download(source: Source) -> list[bytes]:
    reason = "QRCD_OFFLINE is set"
    if os.environ.get("QRCD_OFFLINE", "0") in ("", "0"):
        from qrcd_eval.download import DownloadError, download

        try:
            with progress_display.get()(source.name) as on_progress:
                return download(source.copies, source.sha256, on_progress)
        except DownloadError as error:
            reason = str(error)
    parts = f" (a folder of {source.parts} files, with {{part}} from 1)" if source.parts else ""
    raise DataUnavailableError(
        f"{source.name} is not at hand and could not be downloaded ({reason}). "
        f"Get it from {' or '.join(source.urls)}{parts} and save it under that name in {data_folder()}"
    )
