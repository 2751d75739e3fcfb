"""The committed record of scores, keyed by the scorer's signature and the run's checksum."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self

from pydantic import Strict, model_validator

from leaderboard.entries.values import Count
from qrcd_eval import QrcdError
from qrcd_eval.records import Many, Record

_Interval = Annotated[tuple[float, float], Strict(False)]


class Score(Record):
    totals: dict[str, float]
    interval: _Interval
    question_mean: float
    missing: int
    question_sums: Many[float] | None = None
    """In the order of the board's `questions`. Never on a secret board."""
    question_sizes: Many[float] | None = None
    """What those sums are divided by, where that depends on the run."""
    like_best: bool | None = None
    """Only on a secret board: elsewhere it follows from `question_sums`."""
    gap_interval: _Interval | None = None
    """Of the difference from the best run. Only on a secret board, likewise."""
    fingerprint: str | None = None
    """A checksum of the run's ranked answers, which a copy shares however it is laid out."""

    def difference(self, fresh: Score, *, same_rivals: bool) -> str | None:
        """The first stored figure that rescoring does not give."""
        computed = fresh._figures(same_rivals)
        for name, stored in self._figures(same_rivals).items():
            if not abs(stored - computed.get(name, math.nan)) < 1e-9:
                return f"{name} is stored as {stored}, and computed as {computed.get(name)}"
        return "its fingerprint" if self.fingerprint not in (None, fresh.fingerprint) else None

    def _figures(self, with_gap: bool) -> dict[str, float]:
        figures = {**self.totals, "question_mean": self.question_mean, "missing": self.missing}
        for key in ("interval", "question_sums", "question_sizes", *(["gap_interval"] if with_gap else [])):
            figures |= {f"value {at} of {key}": value for at, value in enumerate(getattr(self, key) or (), 1)}
        figures["the number of question_sizes"] = len(self.question_sizes or ())
        return figures | {"like_best": with_gap and bool(self.like_best)}


class BoardRecord(Record):
    signature: str
    gold_sha256: str
    pairs: int
    """The number of items."""
    questions: dict[str, Count] | None
    """The number of items, by question. Never on a secret board."""
    field: str | None
    """On a secret board, a checksum of the runs for which the marks hold, and one of any that were late."""
    decimals: Count | None = None
    """On a secret board, what every figure was rounded to."""
    runs: dict[str, Score]

    @model_validator(mode="after")
    def _whole(self) -> Self:
        rows = (row for run in self.runs for row in self.by_question(run))
        if any(len(row) != len(self.questions or ()) for row in rows):
            raise ValueError("a run does not have one sum for each question")
        return self

    def by_question(self, run: str) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """The run's sums and sizes. Its score is the ratio of their totals."""
        score = self.runs[run]
        return score.question_sums or (), score.question_sizes or tuple((self.questions or {}).values())


class _File(Record):
    boards: dict[str, BoardRecord]


def read_record(path: Path) -> dict[str, BoardRecord]:
    try:
        return _File.read(path, is_json=True).boards if path.exists() else {}
    except QrcdError as error:
        raise QrcdError(f"{error} Restore it, or delete it and build with the gold at hand.") from None


def format_record(boards: Mapping[str, BoardRecord]) -> str:
    """JSON with one line a run, so that a change is easy to review and to merge."""
    blocks = []
    for name, board in boards.items():
        head = json.dumps(board.model_dump(exclude={"runs"}, exclude_defaults=True))
        runs = (
            f'  "{sha256}": {json.dumps(score.model_dump(exclude_none=True))}'
            for sha256, score in sorted(board.runs.items())
        )
        blocks.append(f' {json.dumps(name)}: {head[:-1]}, "runs": {{\n' + ",\n".join(runs) + "\n }}")
    return f'{{"version": {_File.VERSION}, "boards": {{\n' + ",\n".join(blocks) + "\n}}\n"
