"""Comparing runs: is a gain larger than the luck of which questions were asked, and of the seeds?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from statistics import stdev
from typing import Any

import numpy as np

from qrcd_eval.analysis import significance
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.model.results import Result, mean, total

ALPHA = 0.05


@dataclass(frozen=True, repr=False)
class MeanResult(Result):
    """The mean scores of runs that differ only in their seeds. An item is missing if any of them lacks it."""

    seeds: tuple[Result, ...] = field(repr=False)

    @property
    def totals(self) -> dict[str, float]:
        return {key: mean(result[key] for result in self.seeds) for key in self.seeds[0]}

    def __reduce__(self) -> tuple[Any, ...]:
        return mean_of, (self.run, self.seeds)


def mean_of(name: str, seeds: Sequence[Result]) -> Result:
    first = seeds[0]
    if len(seeds) == 1:
        return first
    check_comparable(seeds)
    per_item = {
        item: {key: mean(result.per_item[item][key] for result in seeds) for key in scores}
        for item, scores in first.per_item.items()
    }
    answered = {item: () for item in first.answers if all(item in result.answers for result in seeds)}
    return MeanResult(name, first.split, per_item, answered, (), tuple(seeds))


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

    def seeds(self, run: int) -> tuple[Result, ...]:
        """The runs of which this result is the mean. A single run is its own."""
        return _seeds(self.results[run])

    def spread(self, run: int, metric: str | None = None) -> float | None:
        """The sample standard deviation between those runs, if there are several."""
        totals = [result[metric or self.metric] for result in self.seeds(run)]
        return stdev(totals) if len(totals) > 1 else None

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

    sizes = [len(scores) for scores in _units(first, metric, unit)]
    by_seed = [
        np.array([[total(scores) for scores in _units(run, metric, unit)] for run in _seeds(result)])
        for result in results
    ]
    sums = np.array([table.mean(axis=0) for table in by_seed])
    couples = list(combinations(range(len(results)), 2))
    gaps = np.array([sums[a] - sums[b] for a, b in couples]).reshape(len(couples), len(sizes))
    luck = luck_of_gaps = None
    if any(len(table) > 1 for table in by_seed):
        ours, theirs = (
            [significance.luck_of_seeds(table, resamples, seed, stream) for table in by_seed]
            for stream in (0, 1)
        )
        luck = np.array([*ours, *(ours[a] - theirs[b] for a, b in couples)])
        luck_of_gaps = luck[len(results) :]
    bounds = significance.intervals(np.vstack([sums, gaps]), sizes, resamples, seed, luck)
    # The luck of two or three seeds can reach past what any score, or any gap, can be.
    least = [0.0] * len(results) + [-1.0] * len(couples)
    intervals = [(max(low, floor), min(high, 1.0)) for (low, high), floor in zip(bounds, least, strict=True)]
    raw = significance.p_values(gaps, resamples, seed, luck_of_gaps) if couples else []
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


def _seeds(result: Result) -> tuple[Result, ...]:
    return result.seeds if isinstance(result, MeanResult) else (result,)
