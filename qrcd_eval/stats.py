"""Comparing runs by bootstrap intervals and paired randomisation tests, over units that hold some items.

`sums` has one row a system and one column a unit: the sum of its weighted scores on that unit's items.
`sizes` has the sums of those weights, in one row for each system or in one for all. A score is their ratio.
`luck` has one row a system and one column a resample: what other seeds would have added to its sum.
A row's result does not depend on the other rows, since all share the same draws.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import stdev

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qrcd_eval.api import RunSource, SplitChoice, as_result, as_selector, on_answered, several
from qrcd_eval.findings import NotSupportedError, QrcdError
from qrcd_eval.model import Result, mean, total

RESAMPLES = 10_000
ALPHA = 0.05
_CELLS_AT_ONCE = 2_000_000
Floats = NDArray[np.float64]


def _chunks(total: int, width: int) -> Iterator[tuple[int, int]]:
    step = max(_CELLS_AT_ONCE // width, 1)
    return ((start, min(step, total - start)) for start in range(0, total, step))


def _ratio(above: Floats, below: Floats) -> Floats:
    """0 where nothing has weight."""
    return above / np.where(below > 0, below, np.inf)


def luck_of_seeds(sums: ArrayLike, resamples: int, seed: int, stream: int = 0) -> Floats:
    """Draws of how far the mean of one system's runs (the rows) may lie from that of all possible seeds.

    What a seed does to single units is already part of the variation between units. This is the rest:
    what it does to all units together. Few runs measure that badly, so the draws follow Student's t.
    """
    table = np.asarray(sums, dtype=float)
    runs = len(table)
    if runs == 1:
        return np.zeros(resamples)
    shared = max(table.sum(axis=1).var(ddof=1) - table.var(axis=0, ddof=1).sum(), 0.0)
    draws = np.random.default_rng([seed, 1 + stream]).standard_t(runs - 1, resamples)
    return draws * float(np.sqrt(shared / runs))


def _resampled(sums: Floats, sizes: Floats, resamples: int, seed: int, luck: Floats | None) -> Floats:
    """Each row's scores when whole units are drawn with replacement."""
    generator, units, scores = np.random.default_rng(seed), sums.shape[1], []
    for _, count in _chunks(resamples, units):
        drawn = generator.integers(units, size=(count, units)) + units * np.arange(count)[:, None]
        times = np.bincount(drawn.ravel(), minlength=count * units).reshape(count, units).astype(float)
        scores.append(_ratio(sums @ times.T, sizes @ times.T))
    return np.hstack(scores) + (0 if luck is None else _ratio(luck, sizes.sum(axis=1, keepdims=True)))


def _middle(draws: Floats, least: float) -> list[tuple[float, float]]:
    """Each row's central 95%. The luck of two or three seeds can reach past what any score can be."""
    # Rounded, because the last bits of a matrix product depend on its shape and on the processor.
    lows, highs = np.quantile(draws, [0.025, 0.975], axis=1).round(12).clip(least, 1).tolist()
    return list(zip(lows, highs, strict=True))


def intervals(
    sums: ArrayLike, sizes: ArrayLike, resamples: int = RESAMPLES, seed: int = 0, luck: Floats | None = None
) -> list[tuple[float, float]]:
    """Each row's 95% percentile interval."""
    table, weights = np.broadcast_arrays(np.asarray(sums, dtype=float), np.asarray(sizes, dtype=float))
    return _middle(_resampled(table, weights, resamples, seed, luck), -1 if table.min() < 0 else 0)


def p_values(
    differences: ArrayLike,
    resamples: int = RESAMPLES,
    seed: int = 0,
    luck: Floats | None = None,
    tilts: Floats | None = None,
) -> list[float]:
    """Two-sided: how often swapping the two systems within units gives a difference at least as large.

    Exact where there are no more ways to swap than resamples. The observed case counts, so p is never 0.
    `tilts` are the differences of the units' sizes, over the sum of both systems' sizes.
    """
    table = np.asarray(differences, dtype=float)
    units = table.shape[1]

    def gaps(signs: Floats, more: Floats | float) -> Floats:
        plain = np.abs(table @ signs + more)
        return plain if tilts is None or not tilts.any() else _ratio(plain, 1 - (tilts @ signs) ** 2)

    exact = 2**units <= resamples
    rounds = 1 if luck is None else resamples // 2**units  # of all swaps, each time with other luck
    total = rounds * 2**units if exact else resamples
    observed, extreme = gaps(np.ones((units, 1)), 0) - 1e-9, np.zeros(len(table))
    generator = np.random.default_rng(seed)
    for start, count in _chunks(total, units):
        swaps: NDArray[np.int64]
        if exact:
            swaps = np.arange(start, start + count)[:, None] >> np.arange(units) & 1
        else:
            swaps = generator.integers(2, size=(count, units))
        swapped = gaps((1 - 2 * swaps).T.astype(float), 0 if luck is None else luck[:, start : start + count])
        extreme += (swapped >= observed).sum(axis=1)
    return [float(p) for p in (np.maximum(extreme, 1) / total if exact else (extreme + 1) / (total + 1))]


def holm(p: Sequence[float]) -> list[float]:
    """The p-values adjusted so that the chance of any false claim among them stays below the level."""
    adjusted, floor = [0.0] * len(p), 0.0
    for smaller, at in enumerate(sorted(range(len(p)), key=lambda at: p[at])):
        floor = adjusted[at] = max(floor, min(p[at] * (len(p) - smaller), 1.0))
    return adjusted


class MeanResult(Result):
    """The mean scores of runs that differ only in their seeds. An item is missing if any of them lacks it."""

    seeds: tuple[Result, ...]

    @property
    def totals(self) -> dict[str, float]:
        return {key: mean(result[key] for result in self.seeds) for key in self.seeds[0]}


def _mean_of(name: str, seeds: Sequence[Result]) -> Result:
    first = seeds[0]
    per_item = {
        item: {key: mean(result.per_item[item][key] for result in seeds) for key in scores}
        for item, scores in first.per_item.items()
    }
    answered = {item: own for item, own in first.answers.items() if all(item in r.answers for r in seeds)}
    return MeanResult.of(name, first.split, per_item, answered, seeds=tuple(seeds))


@dataclass(frozen=True)
class PairedTest:
    """Row `a` minus row `b`."""

    a: int
    b: int
    difference: float
    interval: tuple[float, float]
    p_value: float
    """Holm-corrected over all differences of the comparison."""
    p_uncorrected: float

    @property
    def significant(self) -> bool:
        return self.p_value < ALPHA


@dataclass(frozen=True)
class Difference(PairedTest):
    """Of two runs, whose indices are those of `Comparison.results`."""

    wins: int
    """The units on which `a` scores higher, by `Comparison.item_metric`."""
    ties: int
    losses: int


def differences(
    sums: ArrayLike,
    sizes: ArrayLike,
    couples: Sequence[tuple[int, int]],
    resamples: int = RESAMPLES,
    seed: int = 0,
    luck: tuple[Floats, Floats] | None = None,
) -> list[PairedTest]:
    """Of each couple of rows. Its two sides draw their luck apart."""
    if not couples:
        return []
    table, weights = np.broadcast_arrays(np.asarray(sums, dtype=float), np.asarray(sizes, dtype=float))
    a, b = np.transpose(couples)
    ours, theirs = (_resampled(table, weights, resamples, seed, own) for own in luck or (None, None))
    # Two ratios differ in proportion to sum(gaps) / (1 - sum(tilts)²), and a swap only turns a unit's signs.
    tilts = _ratio(weights[a] - weights[b], (weights[a] + weights[b]).sum(axis=1, keepdims=True))
    gaps = table[a] - table[b] - tilts * (table[a] + table[b]).sum(axis=1, keepdims=True)
    raw = p_values(gaps, resamples, seed, None if luck is None else luck[0][a] - luck[1][b], tilts)
    scores = _ratio(table.sum(axis=1), weights.sum(axis=1)).tolist()
    return [
        PairedTest(one, other, scores[one] - scores[other], interval, corrected, p)
        for (one, other), interval, corrected, p in zip(
            couples, _middle(ours[a] - theirs[b], -1), holm(raw), raw, strict=True
        )
    ]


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

    @property
    def item_metric(self) -> str:
        return _item_metric(self.results[0], self.metric)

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
        scores = [(item, first[item][self.item_metric], second[item][self.item_metric]) for item in first]
        return sorted((row for row in scores if row[1] != row[2]), key=lambda row: -abs(row[1] - row[2]))


def compare(
    runs: Sequence[RunSource | Result],
    split: SplitChoice = None,
    *,
    metric: str | None = None,
    unit: str = "question",
    resamples: int = RESAMPLES,
    seed: int = 0,
    only_answered: bool = False,
    names: Sequence[str] | None = None,
) -> Comparison:
    """Each run's 95% interval, and a paired test of every two. One run alone gives just its interval.

    With `only_answered`, the runs are compared on the items that all of them answer.
    With `names`, one for each run, runs of one name are the seeds of one system, whose result is their mean.
    """
    if unit not in ("question", "pair") or resamples < 1 or seed < 0:
        raise QrcdError("Give at least one resample, a seed from 0, and the unit question or pair.")
    selector = as_selector(split)
    results = [as_result(run, selector) for run in several(runs)]
    first, metric = results[0], metric or results[0].split.edition.main_metric
    if other := next((result for result in results if result.signature != first.signature), None):
        raise QrcdError(
            f"{first.run} was scored on {first.split.name} ({first.signature}) and {other.run} on "
            f"{other.split.name} ({other.signature}). Compare runs of one split."
        )
    results = [measured(result, [metric]) for result in (on_answered(results) if only_answered else results)]
    if metric not in (means := results[0].item_metrics):
        raise QrcdError(f"{metric} is no mean, so it cannot be tested. Choose {', '.join(means)}.")
    if names is not None:
        if isinstance(names, str) or len(names) != len(results):
            raise QrcdError(f"Give a list of {len(results)} names, one for each run.")
        systems = {name: [r for n, r in zip(names, results, strict=True) if n == name] for name in names}
        results = [_mean_of(name, seeds) if seeds[1:] else seeds[0] for name, seeds in systems.items()]
    rows = (_over_seeds(_seeds(result), metric, unit, resamples, seed) for result in results)
    sums, sizes, ours, theirs = map(np.array, zip(*rows, strict=True))
    lucky = (ours, theirs) if any(isinstance(result, MeanResult) for result in results) else None
    own = intervals(sums, sizes, resamples, seed, lucky[0] if lucky else None)
    plain = np.array([by_unit(result, _item_metric(result, metric), unit)[0] for result in results])
    gaps = []
    for test in differences(sums, sizes, list(combinations(range(len(results)), 2)), resamples, seed, lucky):
        exact = replace(test, difference=results[test.a][metric] - results[test.b][metric])
        lead = plain[test.a] - plain[test.b]
        wins, losses = int((lead > 1e-12).sum()), int((lead < -1e-12).sum())
        gaps.append(Difference(**vars(exact), wins=wins, ties=len(lead) - wins - losses, losses=losses))
    return Comparison(tuple(results), tuple(own), tuple(gaps), metric, unit, len(sums[0]), resamples, seed)


def _item_metric(result: Result, metric: str) -> str:
    """A weighted metric says little of one item, so a plain mean stands in for it there."""
    edition = result.split.edition
    return edition.item_metric if metric in edition.weights else metric


def measured(result: Result, metrics: Sequence[str]) -> Result:
    """With the further measures that its task offers, if one of them is asked for."""
    if set(metrics) - result.keys():
        with suppress(NotSupportedError):
            result = result.split.task.job("measures").extended(result)
    for metric in set(metrics) - result.keys():
        raise QrcdError(f"{result.split.name} has no metric {metric!r}. Choose {', '.join(result)}.")
    return result


def by_unit(result: Result, metric: str, unit: str = "question") -> tuple[list[float], list[float]]:
    """A run's row of sums, and its row of sizes."""
    weights, units = result.weights(metric), defaultdict(list)
    for key, item in result.split.items.items():
        units[item.question_id if unit == "question" else key].append(key)
    sums = [total(weights[key] * result.per_item[key][metric] for key in keys) for keys in units.values()]
    return sums, [sum(weights[key] for key in keys) for keys in units.values()]


def _over_seeds(
    runs: Sequence[Result], metric: str, unit: str, resamples: int, seed: int
) -> tuple[Floats, ...]:
    """Sums and sizes whose ratio is the mean of the runs' scores, and two draws of luck."""
    sums, sizes = np.array([by_unit(run, metric, unit) for run in runs]).swapaxes(0, 1)
    totals = sizes.sum(axis=1, keepdims=True)
    scale = _ratio(totals.mean(), totals)
    surplus = scale * (sums - _ratio(sums.sum(), sizes.sum()) * sizes)
    luck = (luck_of_seeds(surplus, resamples, seed, stream) for stream in (0, 1))
    return (scale * sums).mean(axis=0), sizes.mean(axis=0), *luck


def _seeds(result: Result) -> tuple[Result, ...]:
    return result.seeds if isinstance(result, MeanResult) else (result,)
