"""How far each rescored run lies from the best one, and whether the questions suffice to say so.

A late run may have learned from the test, so it is never the best, and changes no timely run's gap.
"""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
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


def is_late(board: Board, entry: Submission, after_deadline: Collection[str]) -> bool:
    """When a baseline or a published run was copied here says nothing of when it was made."""
    return (
        entry.slug in after_deadline and entry.kind != "baseline" and not entry.runs[board.name].reported_as
    )


def late_runs(board: Board, entries: Sequence[Submission], after_deadline: Collection[str]) -> set[str]:
    """The checksums of the runs that nobody entered in time. `after_deadline` goes by the entries' slugs."""
    timely = {entry.runs[board.name].sha256 for entry in entries if not is_late(board, entry, after_deadline)}
    return {entry.runs[board.name].sha256 for entry in entries} - timely


def of_record(board: Board, record: BoardRecord, late: Collection[str]) -> dict[str, Gap]:
    if record.questions:
        sums = {run: score.question_sums or () for run, score in record.runs.items()}
        return against_best(sums, list(record.questions.values()), late)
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


def against_best(
    sums: Mapping[str, Sequence[float]], sizes: Sequence[int], late: Collection[str] = ()
) -> dict[str, Gap]:
    """From each run's sums of scores by question, and the questions' numbers of items."""
    timely = sorted(sums.keys() - set(late), key=lambda run: (-total(sums[run]), run))
    if not timely:
        return {}
    best = timely[0]
    behind = {run: [a - b for a, b in zip(sums[run], sums[best], strict=True)] for run in sums if run != best}
    gaps = _tested(behind, sizes) if len(timely) < len(sums) else {}
    return gaps | _tested({run: behind[run] for run in timely[1:]}, sizes) | {best: OF_THE_BEST}


def _tested(differences: Mapping[str, Sequence[float]], sizes: Sequence[int]) -> dict[str, Gap]:
    if not differences:
        return {}
    table = list(differences.values())
    resamples = max(stats.RESAMPLES, 100 * len(table))  # or the correction outgrows the least p
    corrected = stats.holm(stats.p_values(table, resamples))
    return {
        run: Gap(round(total(differences[run]) / sum(sizes), 12), interval, p, p >= stats.ALPHA)
        for run, interval, p in zip(differences, stats.intervals(table, sizes), corrected, strict=True)
    }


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
