"""Whom `compare` sets side by side: the user's runs, and a leaderboard's systems."""

from __future__ import annotations

import glob
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from qrcd_eval import terminal
from qrcd_eval.api import load_gold, read_run, score
from qrcd_eval.cli.results import short_names
from qrcd_eval.detect import Selector
from qrcd_eval.findings import QrcdError
from qrcd_eval.model import Result, Split
from qrcd_eval.report.lineup import Published
from qrcd_eval.report.standings import Listing, OwnGold


def files_of(run: str) -> list[str]:
    """A pattern stands for its files, so that one --name serves all seeds."""
    return [run] if Path(run).exists() else sorted(glob.glob(run)) or [run]  # noqa: PTH207


class Data:
    """What each run is scored on: the user's choice, or else the gold of a contest's own board."""

    def __init__(self, choice: Selector, boards: Mapping[str, OwnGold], named: str | None) -> None:
        self.choice, self.named = choice, named
        self._boards = boards if choice.detects else {}
        self._loaded: dict[str, Selector] = {}

    def of_board(self, name: str) -> Selector:
        if name not in self._boards:
            return self.choice
        if name not in self._loaded:
            (path, edition, segmenter), choice = self._boards[name], self.choice
            if not path.exists():
                raise QrcdError(f"{self._absent(name)} Ask its organisers, or choose another with --split.")
            chosen = segmenter if choice.segmenter.name == "table" else choice.segmenter
            gold = load_gold(path, edition=choice.edition or edition, segmenter=chosen, cutoff=choice.cutoff)
            self._loaded[name] = Selector(replace(gold, name=name))
            terminal.note(f"The board {name} is scored against {path}.")
        return self._loaded[name]

    def of_run(self, run: str) -> Selector:
        """The board that has most of the run's ids, if it has at least half of them or they half of its."""
        if self.named or not (self._boards and Path(run).is_file()):
            return self.of_board(self.named or "")
        ids = read_run(run).answers.keys()
        fits = {}
        for name in (name for name, gold in self._boards.items() if gold.path.exists()):
            gold = self.of_board(name).split
            assert isinstance(gold, Split)
            if (shared := len(ids & gold.items.keys())) and 2 * shared >= min(len(ids), len(gold)):
                fits[name] = shared, -len(gold)
        best = [name for name, fit in fits.items() if fit == max(fits.values())]
        if len(best) > 1:
            raise QrcdError(f"{run} fits the boards {' and '.join(best)} alike. Choose one with --split.")
        for name in (name for name, gold in self._boards.items() if not (best or gold.path.exists())):
            terminal.warn(self._absent(name))
        return self.of_board(best[0]) if best else self.choice

    def _absent(self, name: str) -> str:
        return f"The gold of the board {name}, {self._boards[name].path}, is not here."


@dataclass
class Field:
    """What the rows have on one split."""

    results: dict[int, list[Result]] = field(default_factory=dict)
    """Several are the seeds of one system."""
    published: dict[int, Published] = field(default_factory=dict)


class Entrants:
    def __init__(
        self, runs: Sequence[str], results: Sequence[Sequence[Result]], names: Sequence[str]
    ) -> None:
        """Each of `runs` has the results of its files. Runs that are given one name share a row."""
        short = short_names([own[0] for own in results])
        unnamed = [run if own[1:] else name for run, own, name in zip(runs, results, short, strict=True)]
        self.names = list(dict.fromkeys(names)) or unnamed
        self.fields: dict[str, Field] = {}
        """By signature."""
        for at, own in enumerate(results):
            row = self.names.index(names[at]) if names else at
            for result in own:
                seeds = self.fields.setdefault(result.signature, Field()).results.setdefault(row, [])
                if any(Path(result.run).resolve() == Path(other.run).resolve() for other in seeds):
                    raise QrcdError(
                        f"{result.run} is given twice as a seed of {self.names[row]}. Name it once."
                    )
                seeds.append(result)
        if len(self.fields) > 1 and not names:
            first, other = [next(iter(field.results.values()))[0] for field in self.fields.values()][:2]
            raise QrcdError(
                f"{first.run} was scored on {first.split.name} and {other.run} on {other.split.name}. "
                "Compare runs of one split, or give each run a --name: runs with one name share a row."
            )

    def add(self, systems: Sequence[Sequence[Listing]], names: Sequence[str], data: Data) -> None:
        """On the splits of the user's runs; without any, on those where one of these systems has a run."""
        signatures = list(self.fields) or [
            listing.signature
            for listings in systems
            for listing in listings
            if listing.run and (data.named or data.choice.split) in (None, listing.split)
        ]
        if not signatures:
            raise QrcdError("None of these systems has a run to score there. Name one that has, or your own.")
        for at, listings in enumerate(systems):
            if not (found := [listing for listing in listings if listing.signature in signatures]):
                has = ", ".join(f"{listing.split} ({listing.signature})" for listing in listings)
                raise QrcdError(
                    f"{listings[0].key} has results only for {has}, but the other runs were scored as "
                    f"{', '.join(dict.fromkeys(signatures))}. Only scores with one signature can be compared."
                )
            self.names.append(names[at] if names else listings[0].name)
            for listing in found:
                self._enter(len(self.names) - 1, listing, data)

    def _enter(self, row: int, listing: Listing, data: Data) -> None:
        entered = self.fields.setdefault(listing.signature, Field())
        if listing.run is None:
            entered.published[row] = Published(listing.figures, listing.source)
            return
        split = next((seeds[0].split for seeds in entered.results.values()), None)
        result = score(listing.fetch(), data.of_board(listing.split) if split is None else split)
        entered.results[row] = [result]
        if result.signature != listing.signature:
            raise QrcdError(
                f"The board {listing.split} is scored as {listing.signature}, but {listing.key} was scored "
                f"here as {result.signature}. Name the board's data with --split or --gold."
            )
