"""Comparing runs: is a gain larger than the luck of which questions were asked?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from qrcd_eval.analysis import significance
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.model.results import Result, total

ALPHA = 0.05


@dataclass(frozen=True)
class Difference:
    """Run `a` minus run `b`; both are indices into `Comparison.results`."""

    a: int
    b: int
    difference: float
    interval: tuple[float, float]
    wins: int
    """The units on which `a` scores higher."""
    ties: int
    losses: int
    p_value: float
    """Holm-corrected over all differences of the comparison."""
    p_uncorrected: float

    @property
    def significant(self) -> bool:
        return self.p_value < ALPHA


@dataclass(frozen=True)
class Comparison:
    results: tuple[Result, ...]
    intervals: tuple[tuple[float, float], ...]
    differences: tuple[Difference, ...]
    metric: str
    unit: str
    units: int
    resamples: int
    seed: int

    def beaten_by(self, run: int) -> list[int]:
        """The runs that this one beats significantly."""
        ordered = [(d.a, d.b) if d.difference > 0 else (d.b, d.a) for d in self.differences if d.significant]
        return sorted(loser for winner, loser in ordered if winner == run)

    def differing(self, a: int = 0, b: int = 1) -> list[tuple[str, float, float]]:
        """The items on which two runs differ, the largest gap first: each id, with the two scores."""
        first, second = (self.results[run].per_item for run in (a, b))
        scores = [(item, first[item][self.metric], second[item][self.metric]) for item in first]
        return sorted((row for row in scores if row[1] != row[2]), key=lambda row: -abs(row[1] - row[2]))


def check_comparable(results: Sequence[Result]) -> None:
    first = results[0]
    if other := next((result for result in results if result.signature != first.signature), None):
        raise QrcdError(
            f"{first.run} was scored on {first.split.name} ({first.signature}) and {other.run} on "
            f"{other.split.name} ({other.signature}). Compare runs of one split."
        )


def compare_results(
    results: Sequence[Result], metric: str | None, unit: str, resamples: int, seed: int
) -> Comparison:
    if unit not in ("question", "pair") or resamples < 1 or seed < 0:
        raise QrcdError("Give at least one resample, a seed from 0, and the unit question or pair.")
    check_comparable(results)
    first = results[0]
    metric = metric or first.split.edition.main_metric
    if metric not in first.item_metrics:
        raise QrcdError(
            f"{first.split.name} has no metric {metric!r} that is a mean over its {first.split.task.item}s. "
            f"Choose {', '.join(first.item_metrics)}."
        )

    grouped = [_units(result, metric, unit) for result in results]
    sizes = [len(scores) for scores in grouped[0]]
    sums = np.array([[total(scores) for scores in units] for units in grouped])
    couples = list(combinations(range(len(results)), 2))
    gaps = np.array([sums[a] - sums[b] for a, b in couples]).reshape(len(couples), len(sizes))
    intervals = significance.intervals(np.vstack([sums, gaps]), sizes, resamples, seed)
    raw = significance.p_values(gaps, resamples, seed) if couples else []
    totals = [result[metric] for result in results]
    differences = []
    for (a, b), gap, interval, corrected, p in zip(
        couples, gaps, intervals[len(results) :], significance.holm(raw), raw, strict=True
    ):
        wins, losses = int((gap > 1e-12).sum()), int((gap < -1e-12).sum())
        ties = len(sizes) - wins - losses
        differences.append(
            Difference(a, b, totals[a] - totals[b], interval, wins, ties, losses, corrected, p)
        )
    own = tuple(intervals[: len(results)])
    return Comparison(tuple(results), own, tuple(differences), metric, unit, len(sizes), resamples, seed)


def _units(result: Result, metric: str, unit: str) -> list[list[float]]:
    if unit == "pair":
        return [[scores[metric]] for scores in result.per_item.values()]
    return list(result.by_question(metric).values())
