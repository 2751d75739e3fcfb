"""`leaderboard.toml`: the title, the boards, and where things are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from leaderboard.boards import Board
from leaderboard.names import slug, web_address
from qrcd_eval import QrcdError
from qrcd_eval.data.catalog import SPLITS
from qrcd_eval.editions import EDITIONS
from qrcd_eval.toml_table import TomlTable

FORMAT_VERSION = 1


class Reference(NamedTuple):
    """A team whose rows are pointed out."""

    team: str
    label: str
    url: str


@dataclass(frozen=True)
class Config:
    title: str
    description: str
    repository: str | None
    submissions: Path
    scores: Path
    reported: Path | None
    reference: Reference | None
    boards: Mapping[str, Board]


def read_config(path: Path) -> Config:
    if not path.exists():
        raise QrcdError(f"There is no {path}. Run this in the leaderboard's repository, or give --config.")
    table, root = TomlTable.read(path, FORMAT_VERSION), path.parent
    boards = [_board(entry, root) for entry in table.tables("boards")]
    if len({board.slug for board in boards}) < len(boards):
        raise table.error("two boards have the same split name")
    repository, reported = table.take("repository", str, None), table.take("reported", str, None)
    config = Config(
        title=table.take("title", str),
        description=table.take("description", str, ""),
        repository=repository and web_address(repository, table.where),
        submissions=root / table.take("submissions", str, "submissions"),
        scores=root / table.take("scores", str, "scores.json"),
        reported=root / reported if reported else None,
        reference=_reference(table.table("reference")),
        boards={board.name: board for board in boards},
    )
    table.finish()
    return config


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
    )
    table.finish()
    if not 1 <= board.decimals <= 6:
        raise table.error("decimals must lie between 1 and 6")
    if board.secret and gold and not given:
        raise table.error(
            "a secret board needs an input file to validate runs; `qrcd-eval data input` writes it"
        )
    return board
