"""Validating and scoring the submitted runs, and bringing a board's record up to date with them."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from leaderboard.entries.boards import Board
from leaderboard.entries.submissions import Submission
from leaderboard.scores.record import BoardRecord, Score
from leaderboard.scores.secrecy import conceal, field_of
from qrcd_eval import QrcdError, RunError, stats
from qrcd_eval.api.loading import read_run
from qrcd_eval.model import Run, check, total

T = TypeVar("T")


def current(board: Board, stored: BoardRecord | None, late: Collection[str]) -> BoardRecord | None:
    """The stored scores as the board may show them, if they were made with today's gold and rules."""
    if stored is None or stored.signature != board.signature(stored.gold_sha256):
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
    return hashlib.sha256(json.dumps(run.task.ranking(run), sort_keys=True).encode()).hexdigest()[:32]
