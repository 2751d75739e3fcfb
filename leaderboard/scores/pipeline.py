"""From a repository and a point in time to its standings: for a build, and for a check."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from leaderboard.entries import values
from leaderboard.entries.config import Board, Config
from leaderboard.entries.register import Register, copies, late_entries, over_limit, unregistered
from leaderboard.entries.reported import read_reported, strays
from leaderboard.entries.submissions import Submission, read_submissions
from leaderboard.scores import gaps
from leaderboard.scores.gaps import conceal, field_of
from leaderboard.scores.record import BoardRecord, Score, differences, read_record
from leaderboard.scores.standings import Standings, rank, sealed
from qrcd_eval import QrcdError, RunError, stats
from qrcd_eval.api import read_run
from qrcd_eval.checking import check
from qrcd_eval.model import Run, total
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
    outcome.over_limit = over_limit(outcome.submissions, register, outcome.now)
    if unused := strays(config.reported, config.boards):
        outcome.notes.append(f"Left out {counted(len(unused), 'published row')} of no board: {unused[0]}.")
    for board in [only] if only else config.boards.values():
        outcome.problems += filter(None, [board.input_fault()])
        if board.is_sealed(outcome.now) or (rescore and board.secret and not board.gold_at_hand):
            _validate(outcome, board, register)
        else:
            _score(outcome, board, register, record.get(board.name), rescore)
        outcome.notes += unregistered(board, _on(board, outcome.submissions), register)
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
    return _dated(entry, register).model_copy(update={"runs": revealed})


def _dated(entry: Submission, register: Register) -> Submission:
    times = [time for board in entry.runs if (time := register.entered(entry, board))]
    return entry.model_copy(update={"date": max(times).date()}) if times else entry


def _validate(outcome: Outcome, board: Board, register: Register) -> None:
    """Nothing is scored, so no score can reach the record, the site or a log."""
    entries = _on(board, outcome.submissions)
    fingerprints, problems = examine(board, entries, validated)
    outcome.problems += problems
    late = late_entries(board, entries, register, outcome.now)
    twins = copies(board, entries, register, fingerprints)
    dated = [_dated(entry, register) for entry in entries]
    outcome.standings.append(sealed(board, dated, late=late, copies=twins))
    reason = "its gold is secret, so its stored scores were not checked"
    if board.reveal and board.is_sealed(outcome.now):
        reason = f"scores are revealed at {values.shown_time(board.reveal)}"
    outcome.notes.append(f"{board.name}: {counted(len(entries), 'run')} only validated; {reason}.")


def _score(
    outcome: Outcome, board: Board, register: Register, stored: BoardRecord | None, rescore: bool
) -> None:
    entries = _on(board, outcome.shown)
    late = late_entries(board, entries, register, outcome.now)
    late_runs = gaps.late_runs(board, entries, late)
    stored = current(board, stored, late_runs)
    fresh, problems = update(board, entries, None if rescore else stored, late_runs)
    standings, wrong_claims = rank(
        board,
        entries,
        fresh,
        read_reported(register.config.reported, board),
        late=late,
        copies=copies(board, entries, register, {k: s.fingerprint for k, s in fresh.runs.items()}),
    )
    outcome.standings.append(standings)
    outcome.problems += problems + wrong_claims
    unlike = list(differences(board, entries, stored, fresh)) if stored else []
    if rescore:
        outcome.problems += unlike
    elif unlike:
        outcome.notes.append(f"{board.name}: the record differed from the gold's scores, which replace it.")
    if new := len(fresh.runs.keys() - (stored.runs.keys() if stored else set())):
        done = "not in the record yet; `leaderboard build` adds them" if rescore else "newly scored"
        outcome.notes.append(f"{board.name}: {counted(new, 'run')} {done}.")


T = TypeVar("T")


def current(board: Board, stored: BoardRecord | None, late: Collection[str]) -> BoardRecord | None:
    """The stored scores as the board may show them, if they were made with today's gold and rules."""
    if stored is None or stored.signature != board.edition.signature(
        board.gold_checksum() or stored.gold_sha256, board.segmenter
    ):
        return None
    if any(score.totals.keys() != board.edition.metrics.keys() for score in stored.runs.values()):
        return None
    if not board.secret:
        return stored if stored.questions else None
    return conceal(stored, board.decimals, late) if stored.decimals in (None, board.decimals) else None


def update(
    board: Board, entries: Sequence[Submission], stored: BoardRecord | None, late: Collection[str]
) -> tuple[BoardRecord, list[str]]:
    """The board's record, and what is wrong with its bad entries. Only runs that `stored` lacks are scored.

    A secret board's record can't be checked by those who read it, so it serves only in place of absent gold.
    """
    wanted = {entry.runs[board.name].sha256 for entry in entries}
    if stored and board.secret:
        whole = (stored.field or "").startswith(field_of(wanted)) and stored.runs.keys() == wanted
        stored = stored if whole and not board.gold_at_hand else None
    known = {sha256: score for sha256, score in stored.runs.items() if sha256 in wanted} if stored else {}
    if stored and known.keys() == wanted:
        return replace(stored, runs=known), []

    gold = board.gold
    questions = Counter(item.question_id for item in gold)
    unknown = [entry for entry in entries if entry.runs[board.name].sha256 not in known]
    fresh, problems = examine(board, unknown, _scored)
    if fresh:
        sums = [score.question_sums or () for score in fresh.values()]
        intervals = stats.intervals(sums, list(questions.values()))
        known |= {key: replace(fresh[key], interval=ci) for key, ci in zip(fresh, intervals, strict=True)}
    record = BoardRecord(gold.signature, gold.sha256, len(gold), dict(questions), None, known)
    return conceal(record, board.decimals, late) if board.secret else record, problems


def examine(
    board: Board, entries: Sequence[Submission], how: Callable[[Board, Path], T]
) -> tuple[dict[str, T], list[str]]:
    """What `how` makes of each good run, by its checksum, and what is wrong with each of the others."""
    found, problems = {}, []
    if entries:
        _ = board.input  # its fault is the board's, and no entry's
    for entry in entries:
        run = entry.runs[board.name]
        try:
            found[run.sha256] = how(board, run.fetch())
        except QrcdError as error:
            problems.append(f"{entry.folder}, {board.name}: {error.worded('settings')}")
    return found, problems


def validated(board: Board, path: Path) -> str:
    """The fingerprint of a valid run."""
    return _fingerprint(_valid_run(board, path))


def _scored(board: Board, path: Path) -> Score:
    """Without its interval, since those are quicker to compute for many runs at once."""
    run = _valid_run(board, path)
    result = board.result(run)
    sums = tuple(round(total(scores), 12) for scores in result.by_question().values())
    return Score(
        result.totals, (0, 0), result.question_mean(), result.missing, sums, fingerprint=_fingerprint(run)
    )


def _valid_run(board: Board, path: Path) -> Run:
    run = read_run(path, board.input)
    if errors := [finding for finding in check(run, board.input) if finding.severity == "error"]:
        raise RunError(run.name, errors)
    return run


def _fingerprint(run: Run) -> str:
    return hashlib.sha256(json.dumps(run.ranking(), sort_keys=True).encode()).hexdigest()[:32]
