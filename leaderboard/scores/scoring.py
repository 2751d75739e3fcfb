"""Bringing a board's record up to date with its submissions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from leaderboard.entries.boards import Board
from leaderboard.entries.submissions import Submission
from leaderboard.scores import runs
from leaderboard.scores.record import BoardRecord
from leaderboard.scores.secrecy import conceal, field_of
from qrcd_eval.kit import statistics


def current(board: Board, stored: BoardRecord | None) -> BoardRecord | None:
    """The stored scores as the board may show them, if they were made with today's gold and rules."""
    if stored is None or stored.signature != board.signature(stored.gold_sha256):
        return None
    if any(score.totals.keys() != board.edition.metrics.keys() for score in stored.runs.values()):
        return None
    if not board.secret:
        return stored if stored.questions else None
    return conceal(stored, board.decimals) if stored.decimals in (None, board.decimals) else None


def update(
    board: Board, entries: Sequence[Submission], stored: BoardRecord | None
) -> tuple[BoardRecord, list[str]]:
    """The board's record, and what is wrong with its bad entries. Only runs that `stored` lacks are scored.

    A secret board's record can't be checked by those who read it, so it serves only in place of absent gold.
    """
    wanted = {entry.runs[board.name].sha256 for entry in entries}
    if stored and board.secret:
        whole = stored.field == field_of(wanted) and stored.runs.keys() == wanted
        stored = stored if whole and not board.gold_at_hand else None
    known = {sha256: score for sha256, score in stored.runs.items() if sha256 in wanted} if stored else {}
    if stored and known.keys() == wanted:
        return replace(stored, runs=known), []

    gold = board.gold
    questions = Counter(item.question_id for item in gold)
    unknown = [entry for entry in entries if entry.runs[board.name].sha256 not in known]
    fresh, problems = runs.examine(board, unknown, partial(runs.scored, gold, board.input))
    if fresh:
        sums = [score.question_sums or () for score in fresh.values()]
        intervals = statistics.intervals(sums, list(questions.values()))
        known |= {key: replace(fresh[key], interval=ci) for key, ci in zip(fresh, intervals, strict=True)}
    record = BoardRecord(gold.signature, gold.sha256, len(gold), dict(questions), None, known)
    return conceal(record, board.decimals) if board.secret else record, problems
