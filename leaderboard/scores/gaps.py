"""How far each rescored run lies from the best one, and whether the questions suffice to say so.

A late run may have learned from the test, so it is never the best, and changes no timely run's gap.
"""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from leaderboard.entries.config import Board
from leaderboard.entries.submissions import Submission
from leaderboard.scores.record import BoardRecord, Score
from qrcd_eval import stats
from qrcd_eval.model import total


class Gap(NamedTuple):
    """A run's score minus the best run's."""

    difference: float
    interval: tuple[float, float] | None = None
    p_value: float | None = None
    """Holm-corrected over the comparisons with the best run. A secret board does not keep it."""
    like_best: bool | None = None
    """True of the best run, and wherever the test is inconclusive. It is no evidence of equality."""


OF_THE_BEST = Gap(0.0, (0.0, 0.0), None, like_best=True)


def late_runs(board: Board, entries: Sequence[Submission], late: Collection[str]) -> set[str]:
    """The checksums of the runs that nobody entered in time. `late` holds the entries' folders."""
    timely = {entry.runs[board.name].sha256 for entry in entries if entry.slug not in late}
    return {entry.runs[board.name].sha256 for entry in entries} - timely


def of_record(board: Board, record: BoardRecord, late: Collection[str]) -> dict[str, Gap]:
    if record.questions:
        return _against_best(record, late)
    # A secret board keeps only the outcome of its tests, which holds if it was measured from the same run.
    totals = {run: score.totals[board.edition.main_metric] for run, score in record.runs.items()}
    measured_from = {run for run, score in record.runs.items() if score.gap_interval == (0, 0)} or {
        run for run in totals if totals[run] == max(totals.values())
    }
    timely = sorted(totals.keys() - set(late), key=lambda run: (-totals[run], run not in measured_from, run))
    if not timely:
        return {}
    best, gaps = timely[0], {}
    for run, score in record.runs.items():
        tested = (score.gap_interval, None, score.like_best) if best in measured_from else ()
        gaps[run] = Gap(round(totals[run] - totals[best], board.decimals), *tested)
    return gaps | {best: OF_THE_BEST}


def _against_best(record: BoardRecord, late: Collection[str]) -> dict[str, Gap]:
    rows = {run: record.by_question(run) for run in record.runs}
    scores = {run: total(sums) / (total(sizes) or 1) for run, (sums, sizes) in rows.items()}
    timely = sorted(rows.keys() - set(late), key=lambda run: (-scores[run], run))
    gaps: dict[str, Gap] = {}
    if not timely:
        return gaps
    everyone = [*timely, *sorted(rows.keys() & late)]
    for best, *others in [everyone, timely] if late else [timely]:
        sums, sizes = zip(*(rows[run] for run in (best, *others)), strict=True)
        resamples = max(stats.RESAMPLES, 100 * len(others))  # or the correction outgrows the least p
        tests = stats.differences(sums, sizes, [(at + 1, 0) for at in range(len(others))], resamples)
        for run, test in zip(others, tests, strict=True):
            gaps[run] = Gap(round(test.difference, 12), test.interval, test.p_value, not test.significant)
    return gaps | {best: OF_THE_BEST}


def conceal(record: BoardRecord, decimals: int, late: Collection[str]) -> BoardRecord:
    """What a secret board may keep: nothing by question, and every figure rounded.

    Every further digit tells something about the gold. `late` holds the checksums of runs.
    """

    def rounded(ends: tuple[float, float]) -> tuple[float, float]:
        return round(ends[0], decimals) + 0.0, round(ends[1], decimals) + 0.0  # never -0.0

    runs, gaps = {}, _against_best(record, late) if record.questions else {}
    for key, score in record.runs.items():
        gap = gaps.get(key, Gap(0, score.gap_interval, None, score.like_best))
        runs[key] = Score(
            totals={metric: round(value, decimals) for metric, value in score.totals.items()},
            interval=rounded(score.interval),
            question_mean=round(score.question_mean, decimals),
            missing=score.missing,
            like_best=gap.like_best,
            gap_interval=gap.interval and rounded(gap.interval),
            fingerprint=score.fingerprint,
        )
    field = field_of(runs) + (f" late:{field_of(late)}" if late else "") if record.questions else record.field
    return record.model_copy(update={"questions": None, "field": field, "decimals": decimals, "runs": runs})


def field_of(checksums: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(sorted(checksums)).encode()).hexdigest()
