"""`leaderboard.toml`: the title, the boards, and where things are."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from leaderboard.entries.boards import Board
from leaderboard.entries.values import slug, take_address, take_time
from qrcd_eval import QrcdError
from qrcd_eval.registry import EDITIONS, SPLITS
from qrcd_eval.toml_table import TomlTable

FORMAT_VERSION = 1
_SEGMENTERS = ("table", "farasa", "none")
_MOVED = {f"leaderboard/{name}": f"board/{name}" for name in ("scores.json", "published.tsv")}
"""This project's own board kept these files inside the package, and its forks' settings may still say so."""


class Reference(NamedTuple):
    """A team whose rows are pointed out."""

    team: str
    label: str
    url: str


@dataclass(frozen=True)
class Config:
    path: Path
    title: str
    description: str
    repository: str | None
    submissions: Path
    scores: Path
    reported: Path | None
    reference: Reference | None
    boards: Mapping[str, Board]
    register: Path
    maintainers: tuple[str, ...]
    install: str
    """What follows `pip install` for a team that stands in the repository's folder."""

    def is_maintainer(self, account: str | None) -> bool:
        return account is not None and account.casefold() in map(str.casefold, self.maintainers)

    def lock(self) -> AbstractContextManager[object]:
        """Held by a command that changes what it has read, so that two at once lose nothing."""
        from filelock import FileLock

        return FileLock(self.path.with_name(".leaderboard.lock"))

    def board(self, name: str | None) -> Board:
        """Without a name, the first."""
        if name is None:
            return next(iter(self.boards.values()))
        if name not in self.boards:
            raise QrcdError(f"There is no board {name}. Choose one of {', '.join(self.boards)}.")
        return self.boards[name]


def read_config(path: Path) -> Config:
    if not path.exists():
        raise QrcdError(f"There is no {path}. Run this in the leaderboard's repository, or give --config.")
    table, root = TomlTable.read(path, FORMAT_VERSION), path.parent
    boards = [_board(entry, root) for entry in table.tables("boards")]
    if len({board.slug for board in boards}) < len(boards):
        table.fault("boards", "two boards have the same split name")
    reported = table.take("reported", str, None)
    config = Config(
        path=path,
        title=table.take("title", str),
        description=table.take("description", str, ""),
        repository=take_address(table, "repository") or None,
        submissions=root / table.take("submissions", str, "submissions"),
        scores=_located(root, table.take("scores", str, "scores.json")),
        reported=_located(root, reported) if reported else None,
        reference=_reference(table.table("reference")),
        boards={board.name: board for board in boards},
        register=root / table.take("register", str, "register.toml"),
        maintainers=table.strings("maintainers"),
        install=table.take("install", str, "qrcd-eval"),
    )
    table.finish()
    return config


def _located(root: Path, name: str) -> Path:
    moved = root / _MOVED.get(name, name)
    return moved if moved.exists() and not (root / name).exists() else root / name


def _reference(table: TomlTable) -> Reference | None:
    if not table.names():
        return None
    return Reference(
        table.take("team", str), table.take("label", str), take_address(table, "url", required=True)
    )


def _board(table: TomlTable, root: Path) -> Board:
    name = table.take("split", str)
    gold, given = table.take("gold", str, None), table.take("input", str, None)
    if not slug(name):
        table.fault("split", "split needs some Latin letters or digits, since it names the board's page")
    if not gold and name not in SPLITS:
        table.fault("gold", f"{name} is not one of {', '.join(SPLITS)}, so it needs a gold file")
    edition = SPLITS[name].edition if not gold and name in SPLITS else table.choice("edition", EDITIONS)
    board = Board(
        name=name,
        title=table.take("title", str, name.replace("/", " ")),
        edition=EDITIONS[edition],
        note=table.take("note", str, ""),
        decimals=table.take("decimals", int, 3),
        gold_file=root / gold if gold else None,
        input_file=root / given if given else None,
        secret=table.take("secret", bool, False),
        explore=table.strings("explore"),
        segmenter=table.choice("segmenter", _SEGMENTERS, _SEGMENTERS[0]),
        opens=take_time(table, "opens"),
        closes=take_time(table, "closes"),
        reveal=take_time(table, "reveal"),
        max_runs=table.take("max_runs", int, None),
        official_runs=table.take("official_runs", int, None),
    )
    if not 1 <= board.decimals <= 6:
        table.fault("decimals", "decimals must lie between 1 and 6")
    for key, count in {"max_runs": board.max_runs, "official_runs": board.official_runs}.items():
        if count is not None and count < 1:
            table.fault(key, f"{key} must be at least 1")
    if board.opens and any(time and time <= board.opens for time in (board.closes, board.reveal)):
        table.fault("opens", "closes and reveal must come after opens")
    if board.secret and gold and not given:
        table.fault(
            "input", "a secret board needs an input file to validate runs; `qrcd-eval data input` writes it"
        )
    return board
