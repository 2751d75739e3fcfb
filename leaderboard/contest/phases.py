"""What the times of entry decide on a board: who was late, who copied whom, and who has too many runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, time

from leaderboard.contest.register import Register
from leaderboard.entries.boards import Board
from leaderboard.entries.submissions import Submission
from qrcd_eval.wording import counted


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


def unregistered(board: Board, entries: Sequence[Submission], register: Register) -> Iterator[str]:
    waiting = [e for e in entries if e.kind != "baseline" and not register.entered(e, board.name)]
    if board.closes and waiting:
        yield (
            f"{board.name}: {counted(len(waiting), 'run')} not in the register ({waiting[0].folder}). "
            "Such a run counts as entered now, until a maintainer runs `leaderboard accept`."
        )


def over_limit(entries: Sequence[Submission], register: Register, now: datetime) -> dict[str, bool]:
    """Each breach of `max_runs`, and whether a maintainer has accepted all of its runs."""
    counting = register.caught_up(entries, now)
    baselines = {entry.slug for entry in entries if entry.kind == "baseline"}
    found: dict[str, bool] = {}
    for board in (board for board in register.config.boards.values() if board.max_runs):
        for entry in (e for e in entries if board.name in e.runs and e.slug not in baselines):
            teams = {entry.team}.union(*map(counting.teams_of, counting.teams[entry.team]))
            if excess := counting.excess(teams, board, baselines):
                found[excess] = found.get(excess, True) and bool(register.entered(entry, board.name))
    return found
