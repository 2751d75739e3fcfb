"""The committed record of scores, keyed by the scorer's signature and the run's checksum."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from leaderboard.entries.config import Board
from leaderboard.entries.submissions import Submission
from qrcd_eval import QrcdError
from qrcd_eval.io import check_version, read_json

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Score:
    totals: Mapping[str, float]
    interval: tuple[float, float]
    question_mean: float
    missing: int
    question_sums: tuple[float, ...] | None = None
    """In the order of the board's `questions`. Never on a secret board."""
    like_best: bool | None = None
    """Only on a secret board: elsewhere it follows from `question_sums`."""
    gap_interval: tuple[float, float] | None = None
    """Of the difference from the best run. Only on a secret board, likewise."""
    fingerprint: str | None = None
    """A checksum of the run's ranked answers, which a copy shares however it is laid out."""


@dataclass(frozen=True)
class BoardRecord:
    signature: str
    gold_sha256: str
    pairs: int
    questions: Mapping[str, int] | None
    """The number of pairs, by question. Never on a secret board."""
    field: str | None
    """On a secret board, a checksum of the runs for which the marks hold, and one of any that were late."""
    runs: Mapping[str, Score]
    decimals: int | None = None
    """On a secret board, what every figure was rounded to."""


def read_record(path: Path) -> dict[str, BoardRecord]:
    if not path.exists():
        return {}
    content = read_json(path)
    try:
        check_version(path, content["version"], FORMAT_VERSION)
        return {name: _board(board) for name, board in content["boards"].items()}
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        raise QrcdError(
            f"{path} is damaged. Restore it, or delete it and build with the gold at hand."
        ) from None


def _board(board: Any) -> BoardRecord:
    questions = board["questions"] and {question: _count(n) for question, n in board["questions"].items()}
    runs = {sha256: _score(score) for sha256, score in board["runs"].items()}
    if any(len(score.question_sums or ()) != len(questions or ()) for score in runs.values()):
        raise ValueError
    return BoardRecord(
        str(board["signature"]),
        str(board["gold_sha256"]),
        int(board["pairs"]),
        questions,
        board["field"],
        runs,
        _count(board["decimals"]) if "decimals" in board else None,
    )


def _score(score: Any) -> Score:
    return Score(
        {metric: _number(value) for metric, value in score["totals"].items()},
        _interval(score["interval"]),
        _number(score["question_mean"]),
        int(score["missing"]),
        tuple(map(_number, score["question_sums"])) if "question_sums" in score else None,
        score.get("like_best"),
        _interval(score["gap_interval"]) if "gap_interval" in score else None,
        str(score["fingerprint"]) if "fingerprint" in score else None,
    )


def _interval(ends: Any) -> tuple[float, float]:
    low, high = map(_number, ends)
    return low, high


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError
    return float(value)


def _count(value: Any) -> int:
    if int(value) < 1:
        raise ValueError
    return int(value)


def format_record(boards: Mapping[str, BoardRecord]) -> str:
    """JSON with one line a run, so that a change is easy to review and to merge."""
    blocks = []
    for name, board in boards.items():
        left_out = ("runs",) if board.decimals else ("runs", "decimals")
        head = json.dumps({key: value for key, value in vars(board).items() if key not in left_out})
        runs = (
            f'  "{sha256}": ' + json.dumps({k: v for k, v in asdict(score).items() if v is not None})
            for sha256, score in sorted(board.runs.items())
        )
        blocks.append(f' {json.dumps(name)}: {head[:-1]}, "runs": {{\n' + ",\n".join(runs) + "\n }}")
    return f'{{"version": {FORMAT_VERSION}, "boards": {{\n' + ",\n".join(blocks) + "\n}}\n"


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
