"""`leaderboard.toml`: the title, the boards, and where things are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from leaderboard.entries.boards import Board
from leaderboard.entries.values import slug, take_time, web_address
from qrcd_eval import QrcdError
from qrcd_eval.kit import EDITIONS, SPLITS, TomlTable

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

    def board(self, name: str) -> Board:
        if name not in self.boards:
            raise QrcdError(f"There is no board {name}. Choose one of {', '.join(self.boards)}.")
        return self.boards[name]


def read_config(path: Path) -> Config:
    if not path.exists():
        raise QrcdError(f"There is no {path}. Run this in the leaderboard's repository, or give --config.")
    table, root = TomlTable.read(path, FORMAT_VERSION), path.parent
    boards = [_board(entry, root) for entry in table.tables("boards")]
    if len({board.slug for board in boards}) < len(boards):
        raise table.error("two boards have the same split name")
    repository, reported = table.take("repository", str, None), table.take("reported", str, None)
    config = Config(
        path=path,
        title=table.take("title", str),
        description=table.take("description", str, ""),
        repository=repository and web_address(repository, table.where),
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
    team, label, url = (table.take(key, str) for key in Reference._fields)
    table.finish()
    return Reference(team, label, web_address(url, table.where))


def _board(table: TomlTable, root: Path) -> Board:
    name, gold, given = (
        table.take("split", str),
        table.take("gold", str, None),
        table.take("input", str, None),
    )
    if not slug(name):
        raise table.error("split needs some Latin letters or digits, since it names the board's page")
    if not gold and name not in SPLITS:
        raise table.error(f"{name} is not one of {', '.join(SPLITS)}, so it needs a gold file")
    edition = table.take("edition", str) if gold else SPLITS[name].edition
    if edition not in EDITIONS:
        raise table.error(f"edition must be {' or '.join(map(repr, EDITIONS))}")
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
        segmenter=table.take("segmenter", str, _SEGMENTERS[0]),
        opens=take_time(table, "opens"),
        closes=take_time(table, "closes"),
        reveal=take_time(table, "reveal"),
        max_runs=table.take("max_runs", int, None),
    )
    table.finish()
    if not 1 <= board.decimals <= 6:
        raise table.error("decimals must lie between 1 and 6")
    if board.segmenter not in _SEGMENTERS:
        raise table.error(f"segmenter must be one of {', '.join(_SEGMENTERS)}")
    if board.max_runs is not None and board.max_runs < 1:
        raise table.error("max_runs must be at least 1")
    if board.opens and any(time and time <= board.opens for time in (board.closes, board.reveal)):
        raise table.error("closes and reveal must come after opens")
    if board.secret and gold and not given:
        raise table.error(
            "a secret board needs an input file to validate runs; `qrcd-eval data input` writes it"
        )
    return board
