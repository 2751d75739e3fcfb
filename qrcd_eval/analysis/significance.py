"""Bootstrap intervals and paired randomisation tests, over units that each hold some pairs.

`sums` has one row a system and one column a unit: the sum of its scores on that unit's pairs.
A row's result does not depend on the other rows, since all share the same draws.
`luck` has one row a system and one column a resample: what other seeds would have added to its sum.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 10_000
_CELLS_AT_ONCE = 2_000_000


def _chunks(total: int, width: int) -> Iterator[tuple[int, int]]:
    step = max(_CELLS_AT_ONCE // width, 1)
    return ((start, min(step, total - start)) for start in range(0, total, step))


def luck_of_seeds(sums: ArrayLike, resamples: int, seed: int, stream: int = 0) -> NDArray[np.float64]:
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


def intervals(
    sums: ArrayLike,
    sizes: Sequence[int],
    resamples: int = RESAMPLES,
    seed: int = 0,
    luck: NDArray[np.float64] | None = None,
) -> list[tuple[float, float]]:
    """Each row's 95% percentile interval for its mean over pairs, when whole units are resampled."""
    table, units = np.asarray(sums, dtype=float), len(sizes)
    generator = np.random.default_rng(seed)
    means = []
    for _, count in _chunks(resamples, units):
        drawn = generator.integers(units, size=(count, units)) + units * np.arange(count)[:, None]
        times = np.bincount(drawn.ravel(), minlength=count * units).reshape(count, units).astype(float)
        means.append(table @ times.T / (times @ np.asarray(sizes, dtype=float)))
    drawn_means = np.hstack(means) if luck is None else np.hstack(means) + luck / sum(sizes)
    # Rounded, because the last bits of a matrix product depend on its shape and on the processor.
    lows, highs = np.quantile(drawn_means, [0.025, 0.975], axis=1).round(12).tolist()
    return list(zip(lows, highs, strict=True))


def p_values(
    differences: ArrayLike, resamples: int = RESAMPLES, seed: int = 0, luck: NDArray[np.float64] | None = None
) -> list[float]:
    """Two-sided: how often swapping the two systems within units gives a difference at least as large.

    Exact where there are no more ways to swap than resamples. The observed case counts, so p is never 0.
    """
    table = np.asarray(differences, dtype=float)
    units = table.shape[1]
    exact = 2**units <= resamples
    rounds = 1 if luck is None else resamples // 2**units  # of all swaps, each time with other luck
    total = rounds * 2**units if exact else resamples
    observed = np.abs(table.sum(axis=1, keepdims=True)) - 1e-9
    generator = np.random.default_rng(seed)
    extreme = np.zeros(len(table))
    for start, count in _chunks(total, units):
        swaps: NDArray[np.int64]
        if exact:
            swaps = np.arange(start, start + count)[:, None] >> np.arange(units) & 1
        else:
            swaps = generator.integers(2, size=(count, units))
        swapped = table @ (1.0 - 2 * swaps).T + (0 if luck is None else luck[:, start : start + count])
        extreme += (np.abs(swapped) >= observed).sum(axis=1)
    return [float(p) for p in (np.maximum(extreme, 1) / total if exact else (extreme + 1) / (total + 1))]


def holm(p: Sequence[float]) -> list[float]:
    """The p-values adjusted so that the chance of any false claim among them stays below the level."""
    adjusted, floor = [0.0] * len(p), 0.0
    for smaller, at in enumerate(sorted(range(len(p)), key=lambda at: p[at])):
        floor = adjusted[at] = max(floor, min(p[at] * (len(p) - smaller), 1.0))
    return adjusted
