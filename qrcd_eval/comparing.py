"""Comparing runs."""

from __future__ import annotations

from collections.abc import Sequence

from qrcd_eval.api import RunSource, SplitChoice, as_result, as_selector, on_answered, several
from qrcd_eval.findings import QrcdError
from qrcd_eval.model import Result
from qrcd_eval.stats import RESAMPLES, Comparison, check_comparable, compare_results, mean_of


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
    selector = as_selector(split)
    results = [as_result(run, selector) for run in several(runs)]
    if names is not None and (isinstance(names, str) or len(names) != len(results)):
        raise QrcdError(f"Give a list of {len(results)} names, one for each run.")
    if only_answered:
        check_comparable(results)
        results = on_answered(results)
    if names is not None:
        systems: dict[str, list[Result]] = {}
        for name, result in zip(names, results, strict=True):
            systems.setdefault(name, []).append(result)
        results = [mean_of(name, seeds) for name, seeds in systems.items()]
    return compare_results(results, metric, unit, resamples, seed)
