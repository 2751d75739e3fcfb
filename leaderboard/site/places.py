"""Where the site's pages and files are. Every page belongs to one board, and addresses start at the root."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from leaderboard.entries.config import Board
from leaderboard.entries.submissions import Submission

RECORD = "record.json"


class Places(NamedTuple):
    """What the masthead leads to while the reader is on one board."""

    standings: str
    explorer: str | None
    metrics: str
    submit: str


def places(board: Board, *, first: bool, explored: bool) -> Places:
    explorer = f"explorer/{board.slug}/index.html" if explored else None
    ending = ".html" if first else f"-{board.slug}.html"
    return Places(
        "index.html" if first else f"board{ending}", explorer, f"metrics{ending}", f"submit{ending}"
    )


def system_address(entry: Submission, board: Board, boards: Iterable[str]) -> str:
    first = board.name == next(name for name in boards if name in entry.runs)
    return f"systems/{entry.slug}.html" if first else f"systems/{entry.slug}/{board.slug}.html"


def run_address(entry: Submission, board: Board) -> str | None:
    """`None` for a run that is kept elsewhere.

    The name is of the organisers' form, TeamID_RunID, so that a downloaded run validates without a warning.
    The RunID's nine letters go to the split, the system, and two digits of the checksum, as in devRera30.
    """
    run = entry.runs[board.name]
    if run.path is None:
        return None
    names = entry.team, entry.system, board.name.rpartition("/")[2]
    team, system, split = (re.sub("[^A-Za-z0-9]", "", name) for name in names)
    run_id = (split[:5] + system[:1].upper() + system[1:])[:7] + run.sha256[:2]
    team_id = team[:9] if len(team) >= 3 else f"team{team}"
    return f"runs/{entry.slug}/{board.slug}/{team_id}_{run_id}{run.path.suffix}"


def record_address(entry: Submission) -> str | None:
    """Of the record that `baselines train` keeps. A link could lead to any file of the builder's."""
    path = entry.folder / RECORD
    return f"runs/{entry.slug}/{RECORD}" if path.is_file() and not path.is_symlink() else None
