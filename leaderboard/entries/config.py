"""`leaderboard.toml`: the title, where things are, and the boards with the gold that each is scored on."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from dataclasses import fields
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from leaderboard.entries.values import MAY_BE_EMPTY, Address, Count, Time, slug
from qrcd_eval import DataUnavailableError, QrcdError, Result, Split, load_gold, load_split
from qrcd_eval.data import at_hand
from qrcd_eval.findings import NotSupportedError
from qrcd_eval.gold import check_gold
from qrcd_eval.model import AnyTask, Edition, Run
from qrcd_eval.records import Many, Record
from qrcd_eval.registry import EDITIONS, SPLITS, task_of

SECRET_RUNS = 10
"""A secret board's `max_runs` unless it gives one, since every score tells a little about the gold."""
_MOVED = {f"leaderboard/{name}": f"board/{name}" for name in ("scores.json", "published.tsv")}
"""This project's own board kept these files inside the package, and its forks' settings may still say so."""


def _located(name: object, info: ValidationInfo) -> Path:
    """The context is the path of the settings."""
    if not isinstance(name, str) or "\0" in name:
        raise ValueError("must be a path in quotes")
    given, moved = (Path(str(info.context)).parent / part for part in (name, _MOVED.get(name, name)))
    return moved if moved.exists() and not given.exists() else given


_Place = Annotated[Path, BeforeValidator(_located), Field(validate_default=True)]
_File = Annotated[Path | None, BeforeValidator(lambda name, info: _located(name, info) if name else None)]


class Board(Record):
    name: str = Field(alias="split")
    title: str
    edition_name: str = Field("", alias="edition")
    note: str = ""
    decimals: Annotated[int, Field(ge=1, le=6)] = 3
    gold_file: _File = Field(None, alias="gold")
    """The organiser's own. Without one, `name` is one of QRCD's splits."""
    input_file: _File = Field(None, alias="input")
    secret: bool
    explore: Many[str] = ()
    """The folders of the systems that the explorer shows."""
    segmenter: Literal["table", "farasa", "none"] = "table"
    opens: Time | None = None
    closes: Time | None = None
    reveal: Time | None = None
    max_runs: Count | None
    official_runs: Count | None = None
    """How many runs the task ranked, where the published results list fewer."""

    @model_validator(mode="before")
    @classmethod
    def _defaults(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict):
            return given
        name, gold = str(given.get("split")), str(given.get("gold", ""))
        root = os.path.realpath(Path(str(info.context)).parent)
        linked = os.path.relpath(os.path.realpath(Path(root, gold.replace("\0", ""))), root)
        hidden = any("secret" in Path(path.casefold()).parent.parts for path in (gold, linked))
        secret = bool(given.get("secret", hidden or "input" in given))
        defaults = {"title": name.replace("/", " "), "secret": secret}
        return defaults | {"max_runs": SECRET_RUNS if secret else None} | given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not slug(self.name):
            raise ValueError("split needs some Latin letters or digits, since it names the board's page")
        if self.gold_file and self.edition_name not in EDITIONS:
            raise ValueError(f"edition must name the rules for its gold: {' or '.join(EDITIONS)}")
        if not self.gold_file and self.name not in SPLITS:
            raise ValueError(f"{self.name} is not one of {', '.join(SPLITS)}, so it needs a gold file")
        if not self.gold_file and self.edition_name not in ("", self.edition.name):
            raise ValueError(f"{self.name} has the rules of {self.edition.name}, so leave out edition")
        if self.opens and any(time and time <= self.opens for time in (self.closes, self.reveal)):
            raise ValueError("closes and reveal must come after opens")
        if self.secret and self.gold_file and not self.input_file:
            raise ValueError(
                "its gold is secret, so it needs an input file to validate runs, which `qrcd-eval data "
                "input` writes. To publish the gold, set secret = false"
            )
        return self

    def is_sealed(self, now: datetime) -> bool:
        return self.reveal is not None and now < self.reveal

    def is_closed(self, now: datetime) -> bool:
        return self.closes is not None and now > self.closes

    @cached_property
    def edition(self) -> Edition:
        """Today's rules, except in the copy that shows scores which can't be made again."""
        return EDITIONS[self.edition_name if self.gold_file else SPLITS[self.name].edition]

    @property
    def task(self) -> AnyTask:
        return task_of(self.edition)

    @property
    def slug(self) -> str:
        return slug(self.name)

    @property
    def gold_at_hand(self) -> bool:
        return self.gold_file.exists() if self.gold_file else at_hand(SPLITS[self.name].gold)

    @property
    def outdated(self) -> bool:
        return self.edition.rules != EDITIONS[self.edition.name].rules

    @property
    def explorable(self) -> bool:
        """Whether a site may quote its gold, and can explain its scores."""
        return self.gold_at_hand and not (self.secret or self.outdated)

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
            siblings = len(self.task.editions) > 1
            own = load_gold(self.gold_file, segmenter=self.segmenter).edition.name if siblings else None
        except QrcdError:
            if not self.secret:
                raise
            raise QrcdError(self._unquoted("a fault")) from None
        if own not in (None, self.edition.name) and self.gold_faults():
            raise QrcdError(
                f"{self.name} is to be scored by the rules of {self.edition.name}, but {self.gold_file} is "
                f'gold of {own}. Set edition = "{own}" for the board, or mend the file.'
            )
        return gold

    def gold_faults(self) -> list[str]:
        """What `qrcd-eval data check` finds in the organiser's own gold."""
        if not (self.gold_file and self.gold_at_hand):
            return []
        try:
            faults = check_gold(self.gold_file, self.edition.name, self.segmenter).faults
        except NotSupportedError:
            return []
        if faults and self.secret:
            return [self._unquoted("a fault" if len(faults) == 1 else f"{len(faults)} faults")]
        return [f"{self.gold_file}: {fault}" for fault in faults]

    def _unquoted(self, faults: str) -> str:
        """The cause may quote an answer, and this may be a public log."""
        return (
            f"The secret gold of {self.name} has {faults}. Run `qrcd-eval data check {self.gold_file} "
            f"--edition {self.edition.name}` where nobody else reads the output."
        )

    @cached_property
    def input(self) -> Split:
        """What teams predict on, and runs are validated against: never a secret file."""
        if self.input_file:
            return self.load(self.input_file)
        # Where a run is accepted before it is scored, both must go by one file, whatever is at hand.
        if self.gold_file or (self.gold_at_hand and not (self.reveal or self.secret)):
            return self.gold
        return load_split(self.name, answers=False, segmenter=self.segmenter)

    def input_fault(self) -> str | None:
        """The input file decides what is valid, so it must hold the gold's items, and no secret answer."""
        if not self.input_file:
            return None
        remedy = f"Write it again with `qrcd-eval data input GOLD --edition {self.edition.name} -o FILE`."
        if self.secret and (secrets := given_away(self.input)):
            return (
                f"{self.name}: its input file {self.input_file} holds {secrets}, which are to be secret. "
                f"{remedy} If it was ever pushed, they are public."
            )
        for key, item in self.gold.items.items() if self.gold_at_hand else ():
            if not _poses(self.input.items.get(key), item):
                return f"{self.name}: {key} is not in {self.input_file} as it is in the gold. {remedy}"
        return None

    def result(self, run: Run) -> Result:
        """Of a run that is valid for the input. The gold may lack items, and has no say in that."""
        return Result.of(run.name, self.gold, self.task.score(run, self.gold), run.answers, ())

    def load(self, path: Path) -> Split:
        return load_gold(path, edition=self.edition.name, segmenter=self.segmenter)

    def signature(self, stored_gold_sha256: str) -> str:
        """Of its scores. The stored checksum serves where the gold is neither known nor at hand."""
        known = None if self.gold_file else SPLITS[self.name].gold.sha256
        checksum = known or (self.gold.sha256 if self.gold_at_hand else stored_gold_sha256)
        return self.edition.signature(checksum, self.segmenter)


def given_away(split: Split) -> str | None:
    """What a file tells of the gold. For a system that gets bare questions, their pairs are half of it."""
    if split.has_answers:
        return "answers"
    return "the questions' passages" if any(getattr(item, "pairs", ()) for item in split) else None


def _poses(given: Any, judged: Any) -> bool:
    """Whether an item of the input has the texts of the gold's item, such as its question and passage."""
    said = {field.name: getattr(judged, field.name) for field in fields(judged)}
    return given is not None and all(getattr(given, k) == v for k, v in said.items() if isinstance(v, str))


class Reference(Record):
    """A team whose rows are pointed out."""

    team: str
    label: str
    url: Address


class Config(Record):
    title: str
    description: str = ""
    repository: Annotated[Address | None, MAY_BE_EMPTY] = None
    install: str = "qrcd-eval"
    """What follows `pip install` for a team that stands in the repository's folder."""
    maintainers: Many[str] = ()
    submissions: _Place = Field("submissions")  # type: ignore[assignment]
    scores: _Place = Field("scores.json")  # type: ignore[assignment]
    register_file: _Place = Field("register.toml", alias="register")  # type: ignore[assignment]
    reported: _File = None
    reference: Annotated[Reference | None, MAY_BE_EMPTY] = None
    listed: Many[Board] = Field(alias="boards")
    _path: Path

    def model_post_init(self, path: Path, /) -> None:
        self._path = path

    @field_validator("listed")
    @classmethod
    def _distinct(cls, boards: tuple[Board, ...]) -> tuple[Board, ...]:
        if not boards or len({board.slug for board in boards}) < len(boards):
            raise ValueError("must be one or more [[boards]] tables, each with a split name of its own")
        hidden = {os.path.realpath(b.gold_file) for b in boards if b.gold_file and b.secret}
        for board in boards:
            if board.gold_file and not board.secret and os.path.realpath(board.gold_file) in hidden:
                raise ValueError(f"must keep a gold file secret on all or none, but {board.name} shows one")
        return boards

    @property
    def path(self) -> Path:
        return self._path

    @cached_property
    def boards(self) -> dict[str, Board]:
        return {board.name: board for board in self.listed}

    def board(self, name: str | None) -> Board:
        """By its split's name, or by its gold or input file. Without a name, the first."""
        if name is None or name in self.boards:
            return self.boards[name] if name else self.listed[0]
        for board in self.listed:
            if Path(name).resolve() in (f.resolve() for f in (board.gold_file, board.input_file) if f):
                return board
        raise QrcdError(f"There is no board {name}. Choose one of {', '.join(self.boards)}.")

    def is_maintainer(self, account: str | None) -> bool:
        return account is not None and account.casefold() in map(str.casefold, self.maintainers)

    def lock(self) -> AbstractContextManager[object]:
        """Held by a command that changes what it has read, so that two at once lose nothing."""
        from filelock import FileLock

        return FileLock(self.path.with_name(".leaderboard.lock"))


def read_config(path: Path) -> Config:
    if not path.exists():
        raise QrcdError(f"There is no {path}. Run this in the leaderboard's repository, or give --config.")
    return Config.read(path, path)
