"""What a secret board may keep of its scores. Every further digit tells something about the gold."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields, replace
from typing import Any

from leaderboard.entries.boards import Board
from leaderboard.scores.gaps import against_best
from leaderboard.scores.record import BoardRecord, Score
from qrcd_eval import Split


def conceal(record: BoardRecord, decimals: int, late: Collection[str]) -> BoardRecord:
    """Without anything by question, and with every figure rounded. `late` holds the checksums of runs."""
    if record.questions:
        runs = {key: replace(score, question_sums=None) for key, score in record.runs.items()}
        sums = {key: score.question_sums or () for key, score in record.runs.items()}
        for key, gap in against_best(sums, list(record.questions.values()), late).items():
            runs[key] = replace(runs[key], like_best=gap.like_best, gap_interval=gap.interval)
        field = field_of(runs) + (f" late:{field_of(late)}" if late else "")
        record = replace(record, questions=None, field=field, runs=runs)
    rounded = {key: _rounded(score, decimals) for key, score in record.runs.items()}
    return replace(record, runs=rounded, decimals=decimals)


def field_of(checksums: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(sorted(checksums)).encode()).hexdigest()


def _rounded(score: Score, decimals: int) -> Score:
    def ends(interval: tuple[float, float]) -> tuple[float, float]:
        return round(interval[0], decimals) + 0.0, round(interval[1], decimals) + 0.0  # never -0.0

    return replace(
        score,
        totals={metric: round(value, decimals) for metric, value in score.totals.items()},
        interval=ends(score.interval),
        question_mean=round(score.question_mean, decimals),
        gap_interval=score.gap_interval and ends(score.gap_interval),
    )


def input_faults(board: Board) -> Iterator[str]:
    """The input file decides what is valid, so it must hold the gold's questions, and no secret answer."""
    if not board.input_file:
        return
    remedy = f"Write it again with `qrcd-eval data input GOLD --edition {board.edition.name} -o FILE`."
    if board.secret and (secrets := given_away(board.input)):
        yield (
            f"{board.name}: its input file {board.input_file} holds {secrets}, which are to be secret. "
            f"{remedy} If it was ever pushed, they are public."
        )
    elif board.gold_at_hand:
        given = board.input.items
        if unlike := [key for key, item in board.gold.items.items() if not _poses(given.get(key), item)]:
            yield f"{board.name}: {unlike[0]} is not in {board.input_file} as it is in the gold. {remedy}"


def given_away(split: Split) -> str | None:
    """What a file tells of the gold. For a system that gets bare questions, their pairs are half of it."""
    if split.has_answers:
        return "answers"
    return "the questions' passages" if any(getattr(item, "pairs", ()) for item in split) else None


def _poses(given: Any, judged: Any) -> bool:
    """Whether an item of the input has the texts of the gold's item, such as its question and passage."""
    said = {field.name: getattr(judged, field.name) for field in fields(judged)}
    return given is not None and all(getattr(given, k) == v for k, v in said.items() if isinstance(v, str))
