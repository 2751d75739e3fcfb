"""`submission.toml`: one system's metadata and runs. Everything in it is a stranger's input."""

from __future__ import annotations

import datetime
import hashlib
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, ValidationInfo, field_validator, model_validator

from leaderboard.entries.config import Board
from leaderboard.entries.values import MAY_BE_EMPTY, SAFE_NAME, Address
from qrcd_eval import QrcdError
from qrcd_eval.data import Source, at_hand, fetch
from qrcd_eval.io import read_bytes
from qrcd_eval.records import Many, Record
from qrcd_eval.registry import run_source

METADATA = "submission.toml"
_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class RunFile(Record):
    file: str = ""
    url: Annotated[Address | None, MAY_BE_EMPTY] = None
    sha256: str = ""
    """Given with an address. That of a file is filled in when its submission is read."""
    reported_as: str | None = None
    """`TEAM/RUN` of the published result that this run is."""
    command: str = ""
    _path: Path | None = None
    _suffix: str = ""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        linked = self.url and re.fullmatch("[0-9a-fA-F]{64}", self.sha256)
        if (self.url or self.sha256) if self.file else not linked:
            raise ValueError("give either file, or url with the 64 hexadecimal digits of sha256")
        return self

    def located(self, folder: Path, suffix: str) -> Self:
        """With its path and checksum. The site serves the file by its suffix, so it may not be a page's."""
        path = _inside(folder, self.file) if self.file else None
        if path and not (SAFE_NAME.fullmatch(path.name) and path.suffix in (suffix, ".zip")):
            raise QrcdError(
                f"{folder}: {self.file} must end in {suffix} or .zip, "
                "and have only Latin letters, digits and . - _"
            )
        sha256 = hashlib.sha256(read_bytes(path)).hexdigest() if path else self.sha256.lower()
        run = self.model_copy(update={"sha256": sha256})
        run._path, run._suffix = path, suffix
        return run

    @property
    def path(self) -> Path | None:
        return self._path

    @property
    def may_drift(self) -> bool:
        """Whether its address names no commit, so that the file there can change."""
        return bool(self.url and not re.search("/[0-9a-f]{40}/", self.url))

    @property
    def _source(self) -> Source:
        return run_source(str(self.url), self.sha256, self._suffix)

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


class Submission(Record):
    """The context of its validation is its folder, and the boards."""

    team: _Name
    system: _Name
    kind: Literal["participant", "baseline"] = "participant"
    date: datetime.date
    description: str = ""
    command: str = ""
    """Given for all of its runs, where they have none of their own."""
    extra_data: Many[str] = ()
    outside_text: Many[str] = ()
    """The texts beyond the Qur'an that the system reads, such as commentaries."""
    after_task: bool = False
    """The entry says that it was made after the shared task. Otherwise nothing is known."""
    links: dict[str, Address] = Field(default_factory=dict)
    runs: dict[str, RunFile] = Field(default_factory=dict, validate_default=True)
    """By board."""
    _folder: Path

    def model_post_init(self, context: Any, /) -> None:
        self._folder = context[0]

    @field_validator("runs")
    @classmethod
    def _of_boards(cls, runs: dict[str, RunFile], info: ValidationInfo) -> dict[str, RunFile]:
        assert info.context
        folder, boards = info.context
        if not runs:
            raise ValueError(f'must hold a run; add a table such as [runs."{next(iter(boards))}"]')
        if unknown := runs.keys() - boards.keys():
            raise ValueError(f"can go to no board {min(unknown)}; the boards are {', '.join(boards)}")
        return {name: run.located(folder, boards[name].task.suffix) for name, run in runs.items()}

    @property
    def folder(self) -> Path:
        return self._folder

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
    for folder in filter(_is_entry, sorted(root.iterdir()) if root.is_dir() else []):
        try:
            entry = read_submission(folder, boards)
        except QrcdError as error:
            problems.append(str(error))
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
    return Submission.read(folder / METADATA, (folder, boards))


def _inside(folder: Path, name: str) -> Path:
    path = folder / name
    try:
        if path.resolve().is_relative_to(folder.resolve()) and not Path(name).is_absolute():
            return path
    except (OSError, RuntimeError, ValueError):  # a loop of links, or a name that no file can have
        pass
    raise QrcdError(f"{folder}: the path {name} leaves the submission's folder. Put the file itself there.")
