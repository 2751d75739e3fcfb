"""The submitted files that the site serves, and the names that it gives them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from leaderboard.entries.boards import Board
from leaderboard.entries.submissions import Submission
from qrcd_eval.kit import read_bytes

_RECORD = "record.json"


def run_address(entry: Submission, board: Board) -> str | None:
    """From the site's root, or `None` for a run that is kept elsewhere.

    The name is of the organisers' form, TeamID_RunID, so that a downloaded run validates without a warning.
    """
    run = entry.runs[board.name]
    if run.path is None:
        return None
    team, system = (re.sub("[^A-Za-z0-9]", "", name) for name in (entry.team, entry.system))
    # The checksum's digits tell apart runs whose names are alike once they are cut.
    name = f"{team[:9] if len(team) >= 3 else 'team' + team}_{system[:6]}{run.sha256[:3]}{run.path.suffix}"
    return f"runs/{entry.slug}/{board.slug}/{name}"


def record_address(entry: Submission) -> str | None:
    """Of the record that `baselines train` keeps. A link could lead to any file of the builder's."""
    path = entry.folder / _RECORD
    return f"runs/{entry.slug}/{_RECORD}" if path.is_file() and not path.is_symlink() else None


def files(entry: Submission, boards: list[Board]) -> Iterator[tuple[str, bytes]]:
    for board in boards:
        if address := run_address(entry, board):
            yield address, read_bytes(entry.runs[board.name].fetch())
    if address := record_address(entry):
        yield address, read_bytes(entry.folder / _RECORD)
