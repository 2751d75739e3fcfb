"""From a repository and a point in time to its standings: for a build, and for a check."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime

from leaderboard.contest import phases
from leaderboard.contest.register import Register
from leaderboard.entries import values
from leaderboard.entries.boards import Board
from leaderboard.entries.config import Config
from leaderboard.entries.reported import read_reported, strays
from leaderboard.entries.submissions import Submission, read_submissions
from leaderboard.scores import audit, gaps, scoring, secrecy
from leaderboard.scores.record import BoardRecord, read_record
from leaderboard.scores.standings import Standings, rank, sealed
from qrcd_eval.wording import counted


@dataclass
class Outcome:
    now: datetime
    submissions: list[Submission]
    problems: list[str]
    """Every bad entry, by name. With any, the standings are incomplete."""
    standings: list[Standings] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    shown: list[Submission] = field(default_factory=list)
    """The submissions as the site may know them: without sealed runs, and dated by the register."""
    over_limit: dict[str, bool] = field(default_factory=dict)
    """Each breach of `max_runs`, and whether a maintainer has accepted it. None stops a build."""


def assess(
    config: Config, *, rescore: bool, now: datetime | None = None, only: Board | None = None
) -> Outcome:
    """With `rescore`, no stored score is trusted: each is computed again and compared."""
    outcome = Outcome(now or values.present(), *read_submissions(config.submissions, config.boards))
    record, register = read_record(config.scores), Register.read(config)
    outcome.shown = [s for entry in outcome.submissions if (s := _shown(entry, register, outcome.now)).runs]
    outcome.over_limit = phases.over_limit(outcome.submissions, register, outcome.now)
    if unused := strays(config.reported, config.boards):
        outcome.notes.append(f"Left out {counted(len(unused), 'published row')} of no board: {unused[0]}.")
    for board in [only] if only else config.boards.values():
        outcome.problems += secrecy.input_faults(board)
        if board.is_sealed(outcome.now) or (rescore and board.secret and not board.gold_at_hand):
            _validate(outcome, board, register)
        else:
            _score(outcome, board, register, record.get(board.name), rescore)
        outcome.notes += phases.unregistered(board, _on(board, outcome.submissions), register)
    for table in outcome.standings:
        outcome.notes += (
            f"{table.board.name}: {row.team}/{row.system} has the same answers as {twin.team}/{twin.system}."
            for row in (*table.rows, *table.entered)
            if (twin := row.copy_of)
        )
    return outcome


def _on(board: Board, entries: list[Submission]) -> list[Submission]:
    return [entry for entry in entries if board.name in entry.runs]


def _shown(entry: Submission, register: Register, now: datetime) -> Submission:
    boards = register.config.boards
    revealed = {name: run for name, run in entry.runs.items() if not boards[name].is_sealed(now)}
    return replace(_dated(entry, register), runs=revealed)


def _dated(entry: Submission, register: Register) -> Submission:
    times = [time for board in entry.runs if (time := register.entered(entry, board))]
    return replace(entry, date=max(times).date()) if times else entry


def _validate(outcome: Outcome, board: Board, register: Register) -> None:
    """Nothing is scored, so no score can reach the record, the site or a log."""
    entries = _on(board, outcome.submissions)
    fingerprints, problems = scoring.examine(board, entries, scoring.validated)
    outcome.problems += problems
    late = phases.late(board, entries, register, outcome.now)
    copies = phases.copies(board, entries, register, fingerprints)
    dated = [_dated(entry, register) for entry in entries]
    outcome.standings.append(sealed(board, dated, late=late, copies=copies))
    reason = "its gold is secret, so its stored scores were not checked"
    if board.reveal and board.is_sealed(outcome.now):
        reason = f"scores are revealed at {values.shown_time(board.reveal)}"
    outcome.notes.append(f"{board.name}: {counted(len(entries), 'run')} only validated; {reason}.")


def _score(
    outcome: Outcome, board: Board, register: Register, stored: BoardRecord | None, rescore: bool
) -> None:
    entries = _on(board, outcome.shown)
    late = phases.late(board, entries, register, outcome.now)
    late_runs = gaps.late_runs(board, entries, late)
    stored = scoring.current(board, stored, late_runs)
    fresh, problems = scoring.update(board, entries, None if rescore else stored, late_runs)
    standings, wrong_claims = rank(
        board,
        entries,
        fresh,
        read_reported(register.config.reported, board),
        late=late,
        copies=phases.copies(board, entries, register, {k: s.fingerprint for k, s in fresh.runs.items()}),
    )
    outcome.standings.append(standings)
    outcome.problems += problems + wrong_claims
    differences = list(audit.differences(board, entries, stored, fresh)) if stored else []
    if rescore:
        outcome.problems += differences
    elif differences:
        outcome.notes.append(f"{board.name}: the record differed from the gold's scores, which replace it.")
    if new := len(fresh.runs.keys() - (stored.runs.keys() if stored else set())):
        done = "not in the record yet; `leaderboard build` adds them" if rescore else "newly scored"
        outcome.notes.append(f"{board.name}: {counted(new, 'run')} {done}.")
