"""One submitted run: is it valid, and what does it score?"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from leaderboard.entries.boards import Board
from leaderboard.entries.submissions import Submission
from leaderboard.scores.record import Score
from qrcd_eval import Finding, QrcdError, RunError, Split
from qrcd_eval.kit import Run, check, evaluate, read_run, total

T = TypeVar("T")


def examine(
    board: Board, entries: Sequence[Submission], how: Callable[[Path], T]
) -> tuple[dict[str, T], list[str]]:
    """What `how` makes of each good run, by its checksum, and what is wrong with each of the others."""
    found, problems = {}, []
    for entry in entries:
        run = entry.runs[board.name]
        try:
            found[run.sha256] = how(run.fetch())
        except QrcdError as error:
            problems.append(f"{entry.folder}, {board.name}: {error}")
    return found, problems


def validated(passages: Split, path: Path) -> str:
    """The fingerprint of a valid run."""
    run = read_run(path, passages)
    _require_valid(run, check(run, passages))
    return _fingerprint(run)


def scored(gold: Split, passages: Split, path: Path) -> Score:
    """Without its interval, since those are quicker to compute for many runs at once.

    The input decides whether it is valid, as it did when the run was accepted without the gold.
    """
    run = read_run(path, gold)
    result = evaluate(run, gold)
    _require_valid(run, result.findings if passages is gold else check(run, passages))
    sums = tuple(round(total(scores), 12) for scores in result.by_question().values())
    return Score(
        result.totals, (0, 0), result.question_mean(), result.missing, sums, fingerprint=_fingerprint(run)
    )


def _require_valid(run: Run, findings: Iterable[Finding]) -> None:
    if errors := [finding for finding in findings if finding.severity == "error"]:
        raise RunError(run.name, errors)


def _fingerprint(run: Run) -> str:
    return hashlib.sha256(json.dumps(run.task.ranking(run), sort_keys=True).encode()).hexdigest()[:32]
