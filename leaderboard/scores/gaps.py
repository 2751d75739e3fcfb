"""How far each rescored run lies behind the best one, and whether the questions suffice to say so."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from qrcd_eval.kit import statistics, total


class Gap(NamedTuple):
    """A run's score minus the best run's."""

    difference: float
    interval: tuple[float, float] | None
    p_value: float | None
    """Holm-corrected over the comparisons with the best run. A secret board does not keep it."""
    like_best: bool
    """True of the best run, and wherever the test is inconclusive. It is no evidence of equality."""


def against_best(sums: Mapping[str, Sequence[float]], sizes: Sequence[int]) -> dict[str, Gap]:
    """From each run's sums of scores by question, and the questions' numbers of items."""
    if not sums:
        return {}
    best, *others = sorted(sums, key=lambda run: (-total(sums[run]), run))
    gaps = {best: Gap(0.0, (0.0, 0.0), None, like_best=True)}
    if not others:
        return gaps
    table = [[a - b for a, b in zip(sums[run], sums[best], strict=True)] for run in others]
    resamples = max(statistics.RESAMPLES, 100 * len(others))  # or the correction outgrows the least p
    corrected = statistics.holm(statistics.p_values(table, resamples))
    for run, row, interval, p in zip(
        others, table, statistics.intervals(table, sizes), corrected, strict=True
    ):
        gaps[run] = Gap(round(total(row) / sum(sizes), 12), interval, p, like_best=p >= statistics.ALPHA)
    return gaps
