"""Fusing several runs into one."""

from __future__ import annotations

from collections.abc import Sequence

from qrcd_eval.api.loading import RunSource, SplitChoice, as_selector, read_run, several
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.model.repair import Fusion


def fuse(
    runs: Sequence[RunSource], method: str | None = None, split: SplitChoice = None, *, abstain: float = 0.5
) -> Fusion:
    """Pool the runs' answers and rank them again. No gold answer is read.

    The method is the task's first unless one is named: `mean`, for reading. Where "no answer" is an answer,
    the result says so if more than the share `abstain` of the runs do.
    """
    selector = as_selector(split)
    first, *others = parsed = [read_run(source, selector) for source in several(runs)]
    task = first.task
    if other := next((run for run in others if run.task != task), None):
        raise QrcdError(
            f"{first.name} is a {task.name} run, and {other.name} a {other.task.name} run. "
            "Fuse runs of one task."
        )
    if not task.fusion_methods:
        raise task.unsupported("Fusing runs")
    if method is not None and method not in task.fusion_methods:
        raise QrcdError(
            f"There is no fusion method {method!r} for {task.name}. Choose {', '.join(task.fusion_methods)}."
        )
    return task.fuse(parsed, selector, method or task.fusion_methods[0], abstain)
