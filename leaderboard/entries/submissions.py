"""`submission.toml`: one system's metadata and runs. Everything in it is a stranger's input."""

from __future__ import annotations

import datetime
import hashlib
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from leaderboard.entries.config import Board
from leaderboard.entries.values import SAFE_NAME, take_address
from qrcd_eval import QrcdError
from qrcd_eval.data import Source, at_hand, fetch
from qrcd_eval.io import read_bytes
from qrcd_eval.registry import run_source
from qrcd_eval.toml_table import TomlTable

FORMAT_VERSION = 1
METADATA = "submission.toml"
KINDS = ("participant", "baseline")
_LONGEST_NAME = 100


@dataclass(frozen=True)
class RunFile:
    sha256: str
    suffix: str
    """That of its task's runs."""
    path: Path | None = None
    url: str | None = None
    reported_as: str | None = None
    """`TEAM/RUN` of the published result that this run is."""

    @property
    def _source(self) -> Source:
        return run_source(str(self.url), self.sha256, self.suffix)

    @property
    def at_hand(self) -> bool:
        return self.path is not None or at_hand(self._source)

    def fetch(self) -> Path:
        return self.path or fetch(self._source)

    def check_address(self) -> None:
        """A copy in the data folder proves nothing about an address, unless it came from that address."""
        if self.url:
            key = hashlib.sha256(f"{self.url} {self.sha256}".encode()).hexdigest()
            fetch(Source(f"runs/{key}", self.sha256, (self.url,)))


@dataclass(frozen=True)
class Submission:
    folder: Path
    team: str
    system: str
    kind: str
    date: datetime.date
    description: str
    command: str
    extra_data: tuple[str, ...]
    links: Mapping[str, str]
    runs: Mapping[str, RunFile]
    """By board."""
    outside_text: tuple[str, ...] = ()
    """The texts beyond the Qur'an that the system reads, such as commentaries."""
    after_task: bool = False
    """The entry says that it was made after the shared task. Otherwise nothing is known."""

    @property
    def slug(self) -> str:
        return self.folder.name

    @property
    def identity(self) -> tuple[str, str]:
        return self.team.casefold(), self.system.casefold()


def read_submissions(root: Path, boards: Mapping[str, Board]) -> tuple[list[Submission], list[str]]:
    """The good entries, and what is wrong with each of the others."""
    found: dict[tuple[str, str], Submission] = {}
    problems = []
    listed = sorted(root.iterdir()) if root.is_dir() else []
    folders = [f for f in listed if _is_entry(f)]
    with ThreadPoolExecutor(4) as pool:  # most of the time goes into checksums
        readings = {folder: pool.submit(read_submission, folder, boards) for folder in folders}
    for folder, reading in readings.items():
        try:
            entry = reading.result()
        except QrcdError as error:
            problems.append(error.worded("settings"))
            continue
        if (twin := found.setdefault(entry.identity, entry)) is not entry:
            problems.append(f"{folder}: {twin.folder} has the same team and system. Give it another name.")
    return list(found.values()), problems


def misnamed_folders(root: Path) -> list[str]:
    """What is wrong with each folder that was meant to be `root`, and so enters nothing."""
    beside = [path for path in root.parent.glob("*/") if not (root.exists() and path.samefile(root))]
    return [
        f"{path} is not read, so it enters nothing. Move its entries to {root}."
        for path in sorted(beside)
        if get_close_matches(path.name.casefold(), [root.name.casefold()], cutoff=0.85) and _is_entry(path)
    ]


def _is_entry(path: Path) -> bool:
    """Not a hidden file, a note, or a folder with nothing visible in it."""
    if path.name.startswith("."):
        return False
    if path.is_dir() and not path.is_symlink():
        return any(not inner.name.startswith(".") for inner in path.iterdir())
    return not (path.is_file() and path.suffix == ".md")


def read_submission(folder: Path, boards: Mapping[str, Board]) -> Submission:
    if folder.is_symlink() or not folder.is_dir() or not SAFE_NAME.fullmatch(folder.name):
        raise QrcdError(
            f"{folder}: a submission is a real folder, named with Latin letters, digits and . - _ "
            "`leaderboard add` writes one."
        )
    if not _inside(folder, METADATA).exists():
        raise QrcdError(f"{folder} has no {METADATA}. Run `leaderboard add` for it again, or remove it.")
    table = TomlTable.read(_inside(folder, METADATA), FORMAT_VERSION)
    links, runs = table.table("links"), table.table("runs")
    if not runs.names():
        table.fault("runs", f'it has no run; add a table such as [runs."{next(iter(boards))}"]')
    files = {}
    for name in runs.names():
        if name not in boards:
            runs.fault(name, f"there is no board {name}; the boards are {', '.join(boards)}")
        elif file := _run_file(runs.table(name), folder, boards[name].task.suffix):
            files[name] = file
    entry = Submission(
        folder=folder,
        team=_name(table, "team"),
        system=_name(table, "system"),
        kind=table.choice("kind", KINDS, KINDS[0]),
        date=table.take("date", datetime.date),
        description=table.take("description", str, ""),
        command=table.take("command", str, ""),
        extra_data=table.strings("extra_data"),
        links={name: take_address(links, name, required=True) for name in links.names()},
        runs=files,
        outside_text=table.strings("outside_text"),
        after_task=table.take("after_task", bool, False),
    )
    table.finish()
    return entry


def _name(table: TomlTable, key: str) -> str:
    name: str = table.take(key, str).strip()
    if not 0 < len(name) <= _LONGEST_NAME:
        table.fault(key, f"{key} must have 1 to {_LONGEST_NAME} characters")
    return name


def _run_file(table: TomlTable, folder: Path, suffix: str) -> RunFile | None:
    """`None` after a fault, which is noted in the table."""
    file, sha256, reported_as = (table.take(key, str, None) for key in ("file", "sha256", "reported_as"))
    url = take_address(table, "url")
    if url and not file and re.fullmatch("[0-9a-fA-F]{64}", sha256 or ""):
        return RunFile(sha256.lower(), suffix, None, url, reported_as)
    problem = "give either file, or url with the 64 hexadecimal digits of sha256"
    if file and not (url or sha256):
        problem = f"file must end in {suffix} or .zip, and have only Latin letters, digits and . - _"
        try:
            path = _inside(folder, file)
            # The site serves the file under this name, so it must not be able to pass for a page.
            if SAFE_NAME.fullmatch(path.name) and path.suffix in (suffix, ".zip"):
                return RunFile(hashlib.sha256(read_bytes(path)).hexdigest(), suffix, path, None, reported_as)
        except QrcdError as error:
            problem = error.worded("settings").removeprefix(f"{folder}: ").removesuffix(".")
    table.fault("file", problem)
    return None


def _inside(folder: Path, name: str) -> Path:
    path = folder / name
    try:
        if path.resolve().is_relative_to(folder.resolve()) and not Path(name).is_absolute():
            return path
    except (OSError, RuntimeError, ValueError):  # a loop of links, or a name that no file can have
        pass
    raise QrcdError(f"{folder}: the path {name} leaves the submission's folder. Put the file itself there.")
