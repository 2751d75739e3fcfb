"""Where the record of scores differs from what rescoring gives."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from leaderboard.entries.boards import Board
from leaderboard.entries.submissions import Submission
from leaderboard.scores.record import BoardRecord, Score


def differences(
    board: Board, entries: Sequence[Submission], stored: BoardRecord, fresh: BoardRecord
) -> Iterator[str]:
    if _layout(stored) != _layout(fresh):
        yield f"{board.name}: the record's questions are not the gold's. Remove the board from it, and build."
        return
    for entry in entries:
        old, new = (record.runs.get(entry.runs[board.name].sha256) for record in (stored, fresh))
        if old and new and (found := _difference(old, new, fresh, same_rivals=stored.field == fresh.field)):
            yield (
                f"{entry.folder}, {board.name}: the stored scores differ from the run's ({found}). "
                "Remove its line from the record of scores, and run `leaderboard build`."
            )


def _layout(record: BoardRecord) -> tuple[int, list[tuple[str, int]]]:
    return record.pairs, list((record.questions or {}).items())


def _difference(old: Score, new: Score, record: BoardRecord, *, same_rivals: bool) -> str | None:
    computed = _figures(new, record, same_rivals)
    for name, stored in _figures(old, record, same_rivals).items():
        if not abs(stored - computed.get(name, math.nan)) < 1e-9:
            return f"{name} is stored as {stored}, and computed as {computed.get(name)}"
    return "its fingerprint" if old.fingerprint not in (None, new.fingerprint) else None


def _figures(score: Score, record: BoardRecord, with_gap: bool) -> dict[str, float]:
    figures = {**score.totals, "question_mean": score.question_mean, "missing": score.missing}
    figures["the interval's lower end"], figures["the interval's upper end"] = score.interval
    sums = zip(record.questions or (), score.question_sums or (), strict=True)
    figures |= {f"the sum of question {question}": value for question, value in sums}
    if with_gap:
        figures["like_best"] = bool(score.like_best)
        if score.gap_interval:
            figures["the gap's lower end"], figures["the gap's upper end"] = score.gap_interval
    return figures
