"""A leaderboard's systems, from the standings.json of its site, and the gold of its boards."""

from __future__ import annotations

import hashlib
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from qrcd_eval.data import Source, fetch
from qrcd_eval.findings import QrcdError
from qrcd_eval.io import check_version, read_bytes, read_json, read_text
from qrcd_eval.registry import EDITIONS, edition_named, run_source, task_of

FORMAT_VERSION = 1
_SETTINGS_VERSION = 1
_METRICS = {key for edition in EDITIONS.values() for key in edition.metrics}


@dataclass(frozen=True)
class Listing:
    """One system on one board."""

    team: str
    system: str
    split: str
    signature: str
    figures: Mapping[str, float]
    source: str | None
    run: Path | Source | None
    """A file of the site, or an address. A published result has none."""
    sha256: str

    @property
    def key(self) -> str:
        return f"{self.team}/{self.system}"

    @property
    def name(self) -> str:
        told = self.system.casefold().startswith(self.team.casefold())
        return self.system if told else f"{self.team} {self.system}"

    def fetch(self) -> Path:
        assert self.run
        if isinstance(self.run, Source):
            return fetch(self.run)
        if not self.run.is_file() or hashlib.sha256(read_bytes(self.run)).hexdigest() != self.sha256:
            raise QrcdError(
                f"The run of {self.key} is not at {self.run}, or has changed. Give --board the whole site "
                "that `leaderboard build` writes, or download the run from the system's page and name it."
            )
        return self.run


def standings_file(board: Path) -> Path:
    return board / "standings.json" if board.is_dir() else board


def read_standings(board: Path) -> list[Listing]:
    """`board` is the site's folder, or that file."""
    path = standings_file(board)
    remedy = "Give --board the folder that `leaderboard build` writes."
    if not path.exists():
        raise QrcdError(f"There is no {path}. {remedy}")
    content = read_json(path)
    try:
        check_version(path, content["version"], FORMAT_VERSION)
        return [_listing(row, table, path.parent) for table in content["boards"] for row in table["rows"]]
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        raise QrcdError(f"{path} is not a leaderboard's standings. {remedy}") from None


class OwnGold(NamedTuple):
    """Of a board that is scored on no public split."""

    path: Path
    edition: str
    segmenter: str


def own_gold(board: Path) -> dict[str, OwnGold]:
    """By the boards' names, from the leaderboard.toml beside the site, or else in the current folder."""
    beside = standings_file(board).resolve().parent.parent / "leaderboard.toml"
    here = Path(beside.name)
    path = beside if beside.is_file() and beside != here.resolve() else here
    if not path.is_file():
        return {}
    try:
        settings = tomllib.loads(read_text(path))
        check_version(path, settings.get("version", 1), _SETTINGS_VERSION)
        return {
            str(b["split"]): OwnGold(
                path.parent / b["gold"], str(b["edition"]), str(b.get("segmenter", "table"))
            )
            for b in settings["boards"]
            if b.get("gold")
        }
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError):
        raise QrcdError(
            f"{path} has a fault, which `leaderboard build` names. Mend it, or give --gold."
        ) from None


def _listing(row: Any, table: Any, site: Path) -> Listing:
    run, sha256 = row.get("run"), row.get("sha256")
    figures = {key: float(row[key]) for key in row if key in _METRICS and row[key] is not None}
    if (run and not re.fullmatch("[0-9a-f]{64}", sha256)) or not all(0 <= v <= 1 for v in figures.values()):
        raise ValueError
    if run and run.startswith(("https://", "http://")):
        run = run_source(run, sha256, task_of(edition_named(table["edition"])).suffix)
    elif run:
        run = site / run
    names = (str(name) for name in (row["team"], row["system"], table["split"], table["signature"]))
    team, system, split, signature = names
    return Listing(team, system, split, signature, figures, row["source"], run or None, str(sha256))


def named(name: str, listings: Sequence[Listing]) -> list[Listing]:
    """One system's listings, by `TEAM/SYSTEM`, or by its name alone if no other team has it."""
    wanted = name.strip().casefold()
    found = [listing for listing in listings if listing.key.casefold() == wanted] or [
        listing for listing in listings if listing.system.casefold() == wanted
    ]
    keys = list(dict.fromkeys(listing.key for listing in found))
    if len(keys) > 1:
        raise QrcdError(f"Several systems are named {name}. Choose one of {', '.join(keys)}.")
    if not found:
        known = list(dict.fromkeys(listing.key for listing in listings))
        near = [key for key in known if wanted in key.casefold()][:5] or get_close_matches(name, known, 3, 0)
        hint = f"The nearest are {', '.join(near)}." if near else "It shows no scores yet."
        raise QrcdError(f"The leaderboard has no system {name}. {hint}")
    return found
