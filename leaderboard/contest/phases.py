"""What the times of entry decide on a board: who was late, and who copied whom."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, time

from leaderboard.contest.register import Register
from leaderboard.entries.boards import Board
from leaderboard.entries.submissions import Submission
from qrcd_eval.kit import counted


def late(board: Board, entries: Sequence[Submission], register: Register, now: datetime) -> set[str]:
    """The folders of the late entries. A run that is not in the register counts as entered now."""
    return {entry.slug for entry in entries if board.is_closed(register.entered(entry, board.name) or now)}


def copies(
    board: Board, entries: Sequence[Submission], register: Register, fingerprints: Mapping[str, str | None]
) -> dict[str, Submission]:
    """By folder, another team's entry that has the same answers and came no later."""

    def order(entry: Submission) -> tuple[bool, datetime, bool]:
        entered = register.entered(entry, board.name)
        return entered is None, entered or datetime.combine(entry.date, time(), UTC), entry.kind != "baseline"

    alike: dict[str, list[Submission]] = {}
    for entry in sorted(entries, key=order):
        sha256 = entry.runs[board.name].sha256
        alike.setdefault(fingerprints.get(sha256) or sha256, []).append(entry)
    found = {}
    for group in alike.values():
        for entry in group:
            other = next((other for other in group if other.team != entry.team), None)
            if other and order(other) <= order(entry):
                found[entry.slug] = other
    return found


def remarks(board: Board, entries: Sequence[Submission], register: Register) -> Iterator[str]:
    """What a maintainer should look at. Neither is a fault, since maintainers may enter anything."""
    entries = [entry for entry in entries if entry.kind != "baseline"]
    waiting = [entry for entry in entries if not register.entered(entry, board.name)]
    if board.closes and waiting:
        yield (
            f"{board.name}: {counted(len(waiting), 'run')} not in the register ({waiting[0].folder}). "
            "Such a run counts as entered now, until a maintainer runs `leaderboard accept`."
        )
    for team, runs in Counter(entry.team for entry in entries).items():
        if board.max_runs and runs > board.max_runs:
            yield f"{board.name}: team {team} has {runs} runs, but max_runs is {board.max_runs}."
