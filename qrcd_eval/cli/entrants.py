"""Whom `compare` sets side by side: the user's runs, and the systems in a leaderboard's standings.json."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from pydantic import ConfigDict, Field

from qrcd_eval import terminal
from qrcd_eval.api import fix, load_gold, score
from qrcd_eval.cli.results import score_all, short_names
from qrcd_eval.data import fetch
from qrcd_eval.detect import Selector, detect
from qrcd_eval.findings import QrcdError
from qrcd_eval.io import read_bytes
from qrcd_eval.model import Result, mean
from qrcd_eval.records import Many, Record
from qrcd_eval.registry import edition_named, run_source, task_of
from qrcd_eval.report.reports import OF_REPLIES, Lineup, Panel, Published, letter
from qrcd_eval.stats import compare, measured


class Row(Record):
    """Its figures stand under their metrics' keys. A published result has no run."""

    model_config = ConfigDict(extra="allow")
    team: str
    system: str
    source: str | None = None
    run: str | None = None
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")] | None = None

    @property
    def key(self) -> str:
        return f"{self.team}/{self.system}"


class Board(Record):
    model_config = ConfigDict(extra="ignore")
    split: str
    signature: str | None
    rows: Many[Row]
    gold: str | None = None
    """An organiser's own file, from the root of the leaderboard's repository."""

    @property
    def settings(self) -> dict[str, str]:
        """The parts of its signature, such as `seg`. Its edition stands under `qrcd`."""
        return defaultdict(str, (part.partition(":")[::2] for part in str(self.signature).split("|")))


class Listing(NamedTuple):
    board: Board
    row: Row


class Standings(Record):
    model_config = ConfigDict(extra="ignore")
    boards: Many[Board]

    def system(self, name: str) -> list[Listing]:
        """By `TEAM/SYSTEM`, or by its name alone if no other team has it."""
        listings, wanted = [Listing(b, row) for b in self.boards for row in b.rows], name.strip().casefold()
        found = [own for own in listings if own.row.key.casefold() == wanted]
        found = found or [own for own in listings if own.row.system.casefold() == wanted]
        if len(keys := dict.fromkeys(row.key for _, row in found or listings)) > 1 and found:
            raise QrcdError(f"Several systems are named {name}. Choose one of {', '.join(keys)}.")
        if not found:
            near = [key for key in keys if wanted in key.casefold()][:5] or get_close_matches(
                name, keys, 3, 0
            )
            hint = f"The nearest are {', '.join(near)}." if near else "It shows no scores yet."
            raise QrcdError(f"The leaderboard has no system {name}. {hint}")
        return found


class Site:
    """The systems that the user chose from a built leaderboard, with their runs and their boards' gold."""

    def __init__(self, path: Path, systems: Sequence[str], split: str | None) -> None:
        self.file = path / "standings.json" if path.is_dir() else path
        try:
            standings = Standings.read(self.file) if systems else Standings(boards=())
        except QrcdError as error:
            raise QrcdError(f"{error} Give --board the folder that `leaderboard build` writes.") from None
        self.systems = [standings.system(name) for name in systems]
        wanted = {split, *(board.split for board, _ in chain(*self.systems))}
        self.own = {board.split: board for board in standings.boards if board.gold and board.split in wanted}
        """The boards that have gold of their own."""
        self.named = self.own.get(split or "")
        self._loaded: dict[str, Selector] = {}

    def files(self) -> list[Path]:
        runs = (self.file.parent / row.run for _, row in chain(*self.systems) if row.run)
        return [self.file, *runs, *map(self._gold, self.own.values())]

    def _gold(self, board: Board) -> Path:
        """Beside the site, or else in the current folder."""
        beside = self.file.resolve().parent.parent / str(board.gold)
        return beside if beside.exists() else Path(str(board.gold))

    def data_of(self, board: Board, choice: Selector) -> Selector:
        """The board's own gold, unless the user named other data."""
        if not (board.gold and choice.detects):
            return choice
        if board.split not in self._loaded:
            if not (path := self._gold(board)).exists():
                raise QrcdError(
                    f"The gold of the board {board.split}, {path}, is not here. Ask its organisers."
                )
            plain = choice.segmenter.name == "table" and board.settings["seg"] == "none"
            segmenter, edition = (
                "none" if plain else choice.segmenter,
                choice.edition or board.settings["qrcd"],
            )
            gold = load_gold(path, edition=edition, segmenter=segmenter, cutoff=choice.cutoff)
            self._loaded[board.split] = Selector(replace(gold, name=board.split))
            terminal.note(f"The board {board.split} is scored against {path}.")
        return self._loaded[board.split]

    def data_for(self, run: str, choice: Selector) -> Selector:
        """The board that has most of the run's ids, if it has at least half of them or they half of its."""
        if self.named or not (self.own and choice.detects and Path(run).is_file()):
            return self.data_of(self.named, choice) if self.named else choice
        found, fits = detect(run, choice), defaultdict(list)
        ids = (found.replies.by_id if found.replies else found.run().answers).keys()
        absent = [board for board in self.own.values() if not self._gold(board).exists()]
        for board in (board for board in self.own.values() if board not in absent):
            gold = self.data_of(board, choice).load()
            if (shared := len(ids & gold.items.keys())) and 2 * shared >= min(len(ids), len(gold)):
                fits[shared, -len(gold)].append(board)
        if len(best := fits[max(fits)] if fits else absent[:1]) > 1:
            names = " and ".join(board.split for board in best)
            raise QrcdError(f"{run} fits the boards {names} alike. Choose one with --split.")
        return self.data_of(best[0], choice) if best else choice

    def run_of(self, board: Board, row: Row) -> Path:
        if (run := str(row.run)).startswith(("https://", "http://")):
            return fetch(
                run_source(run, str(row.sha256), task_of(edition_named(board.settings["qrcd"])).suffix)
            )
        if (
            not (path := self.file.parent / run).is_file()
            or hashlib.sha256(read_bytes(path)).hexdigest() != row.sha256
        ):
            raise QrcdError(
                f"The run of {row.key} is not at {path}, or has changed. Give --board the whole site "
                "that `leaderboard build` writes, or download the run from the system's page and name it."
            )
        return path


def _holds_replies(file: str, data: Selector) -> bool:
    """A pipe can be read only once, and a file's faults are named when it is scored."""
    with suppress(QrcdError):
        return Path(file).is_file() and detect(file, data).replies is not None
    return False


class Entrants:
    """The rows' names, and by signature and row what they have: a result for each seed, or figures."""

    def __init__(self, site: Site, choice: Selector, only_answered: bool) -> None:
        self.site, self.choice, self.only_answered = site, choice, only_answered
        self.names: list[str] = []
        self.results: dict[str, dict[int, list[Result]]] = defaultdict(dict)
        self.published: dict[str, dict[int, Published]] = defaultdict(dict)
        self.quotes: dict[str, Mapping[str, Any]] = defaultdict(dict)
        """What was counted in each file of replies."""

    def add_runs(self, runs: Sequence[str], files: Sequence[Sequence[str]], names: Sequence[str]) -> None:
        """Each of `runs` stands for some files. Runs that are given one name share a row."""
        scored: list[Result] = []
        for data, alike in groupby(chain(*files), lambda file: self.site.data_for(file, self.choice)):
            for replies, some in groupby(alike, partial(_holds_replies, data=data)):
                if replies:
                    scored += [self._of_replies(file, data) for file in some]
                else:
                    scored += score_all(list(some), data, brief=True, only_answered=self.only_answered)
        if len(scored) < sum(map(len, files)):
            raise typer.Exit(1)
        results = [[scored.pop(0) for _ in own] for own in files]
        short = short_names([own[0] for own in results])
        unnamed = [run if own[1:] else name for run, own, name in zip(runs, results, short, strict=True)]
        self.names = list(dict.fromkeys(names)) or unnamed
        for at, own in enumerate(results):
            row = self.names.index(names[at]) if names else at
            for result in own:
                seeds = self.results[result.signature].setdefault(row, [])
                if any(Path(result.run).resolve() == Path(other.run).resolve() for other in seeds):
                    raise QrcdError(
                        f"{result.run} is given twice as a seed of {self.names[row]}. Name it once."
                    )
                seeds.append(result)
        if len(self.results) > 1 and not names:
            first, other, *_ = map(self._first, self.results)
            raise QrcdError(
                f"{first.run} was scored on {first.split.name} and {other.run} on {other.split.name}. "
                "Compare runs of one split, or give each run a --name: runs with one name share a row."
            )

    def _of_replies(self, file: str, data: Selector) -> Result:
        """Of the run that `fix` makes from them."""
        repair = fix(file, data)
        if repair.quotes:
            self.quotes[file] = repair.quotes.to_dict()
            terminal.note(f"{file}: {repair.quotes}")
        result = score(repair, data)
        result.run = file
        return result

    def _counts(self, seeds: Sequence[Result]) -> dict[str, float]:
        counts: dict[str, Any] = {
            key: [self.quotes[result.run].get(key) for result in seeds] for key in OF_REPLIES
        }
        return {key: mean(own) for key, own in counts.items() if None not in own}

    def _first(self, signature: str) -> Result:
        return next(iter(self.results[signature].values()))[0]

    def add_systems(self, names: Sequence[str]) -> None:
        """On the splits of the user's runs; without any, on those where one of these systems has a run."""
        split = self.site.named.split if self.site.named else self.choice.split
        rescored = (b for b, row in chain(*self.site.systems) if row.run and split in (None, b.split))
        if not (signatures := list(self.results) or list(dict.fromkeys(str(b.signature) for b in rescored))):
            raise QrcdError("None of these systems has a run to score there. Name one that has, or your own.")
        for at, listings in enumerate(self.site.systems):
            row = listings[0].row
            if not (found := [own for own in listings if own.board.signature in signatures]):
                has = ", ".join(f"{board.split} ({board.signature})" for board, _ in listings)
                raise QrcdError(
                    f"{row.key} has results only for {has}, but the other runs were scored as "
                    f"{', '.join(signatures)}. Only scores with one signature can be compared."
                )
            told = row.system.casefold().startswith(row.team.casefold())
            self.names.append(names[at] if names else row.system if told else f"{row.team} {row.system}")
            for listing in found:
                self._enter(len(self.names) - 1, *listing)

    def _enter(self, at: int, board: Board, row: Row) -> None:
        signature, metrics = str(board.signature), edition_named(board.settings["qrcd"]).metrics
        if not row.run:
            figures = {k: float(v) for k, v in row if k in metrics and isinstance(v, int | float)}
            self.published[signature][at] = Published(figures, row.source)
            return
        data = (
            self._first(signature).split
            if signature in self.results
            else self.site.data_of(board, self.choice)
        )
        if (result := score(self.site.run_of(board, row), data)).signature != signature:
            raise QrcdError(
                f"The board {board.split} is scored as {signature}, but {row.key} was scored "
                f"here as {result.signature}. Name the board's data with --split."
            )
        self.results[signature][at] = [result]

    def compared(self, metrics: Sequence[str], **settings: Any) -> Lineup:
        # Rows may have equal names, and must still not be taken for one system's seeds.
        labels = [f"{n} ({letter(row)})" if n in self.names[:row] else n for row, n in enumerate(self.names)]
        panels = []
        for signature, rows in self.results.items():
            comparison = compare(
                [measured(result, metrics) for result in chain(*rows.values())],
                names=[labels[row] for row, seeds in rows.items() for _ in seeds],
                metric=metrics[0] if metrics else None,
                only_answered=self.only_answered,
                **settings,
            )
            if self.published[signature] and comparison.results[0].signature != signature:
                raise QrcdError("A published figure is of the whole split. Leave out --only-answered.")
            counts = {row: self._counts(seeds) for row, seeds in rows.items()}
            panels.append(Panel(comparison, list(rows), self.published[signature], metrics, counts))
        return Lineup(self.names, panels)
