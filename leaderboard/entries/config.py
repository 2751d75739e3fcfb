"""A board: one table, and the gold that it is scored against."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from leaderboard.entries.values import slug, take_address, take_time
from qrcd_eval import DataUnavailableError, QrcdError, Result, Split, load_gold, load_split
from qrcd_eval.data import at_hand
from qrcd_eval.model import AnyTask, Edition, Run
from qrcd_eval.registry import EDITIONS, SPLITS, task_of
from qrcd_eval.toml_table import TomlTable


@dataclass(frozen=True)
class Board:
    name: str
    title: str
    edition: Edition
    note: str = ""
    decimals: int = 3
    gold_file: Path | None = None
    """The organiser's own. Without one, `name` is one of QRCD's splits."""
    input_file: Path | None = None
    secret: bool = False
    explore: tuple[str, ...] = ()
    """The folders of the systems that the explorer shows."""
    segmenter: str = "table"
    opens: datetime | None = None
    closes: datetime | None = None
    reveal: datetime | None = None
    max_runs: int | None = None
    """For each team."""
    official_runs: int | None = None
    """How many runs the task ranked, where the published results list fewer."""

    def is_sealed(self, now: datetime) -> bool:
        return self.reveal is not None and now < self.reveal

    def is_closed(self, now: datetime) -> bool:
        return self.closes is not None and now > self.closes

    @property
    def task(self) -> AnyTask:
        return task_of(self.edition)

    @property
    def slug(self) -> str:
        return slug(self.name)

    @property
    def gold_at_hand(self) -> bool:
        return self.gold_file.exists() if self.gold_file else at_hand(SPLITS[self.name].gold)

    @cached_property
    def gold(self) -> Split:
        if self.gold_file is None:
            return load_split(self.name, segmenter=self.segmenter)
        if not self.gold_at_hand:
            raise DataUnavailableError(
                f"The gold of {self.name} is needed, but {self.gold_file} is not here. "
                "A maintainer who has it must run `leaderboard build` and commit the scores."
            )
        try:
            gold = self.load(self.gold_file)
            gold.check_scorable()
        except QrcdError:
            if not self.secret:
                raise
            raise QrcdError(  # the cause may quote an answer, and this may be a public log
                f"The secret gold of {self.name} has a fault. "
                f"To see it, run `qrcd-eval data check {self.gold_file}` where nobody else reads the output."
            ) from None
        return gold

    @cached_property
    def input(self) -> Split:
        """What teams predict on, and runs are validated against: never a secret file."""
        if self.input_file:
            return self.load(self.input_file)
        # Where a run is accepted before it is scored, both must go by one file, whatever is at hand.
        if self.gold_file or (self.gold_at_hand and not (self.reveal or self.secret)):
            return self.gold
        return load_split(self.name, answers=False, segmenter=self.segmenter)

    def result(self, run: Run) -> Result:
        """Of a run that is valid for the input. The gold may lack items, and has no say in that."""
        return Result(run.name, self.gold, self.task.score(run, self.gold), run.answers, ())

    def load(self, path: Path) -> Split:
        return load_gold(path, edition=self.edition.name, segmenter=self.segmenter)

    def signature(self, stored_gold_sha256: str) -> str:
        """Of scores made today. The stored checksum serves where the gold is neither known nor at hand."""
        return self.edition.signature(self._gold_checksum() or stored_gold_sha256, self.segmenter)

    def _gold_checksum(self) -> str | None:
        if self.gold_file is None and (known := SPLITS[self.name].gold.sha256):
            return known
        return self.gold.sha256 if self.gold_at_hand else None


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
