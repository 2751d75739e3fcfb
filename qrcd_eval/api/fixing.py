"""Making a better run: by mending one, or by fusing several."""

from __future__ import annotations

from collections.abc import Sequence

from qrcd_eval.api.loading import RunSource, SplitChoice, as_selector, open_for_task, read_run, several
from qrcd_eval.findings import QrcdError
from qrcd_eval.mending import Fusion, Repair


def fix(
    run: RunSource,
    split: SplitChoice = None,
    *,
    order: str | None = None,
    snap: bool = False,
    drop_wasted: bool = False,
    drop_outside: bool = False,
    reindex: bool = False,
    encoding: str | None = None,
    nearest: bool = False,
    keep_ranks: bool = False,
    replies: bool = False,
) -> Repair:
    """A copy of the run that the organisers' checker accepts. Fixing that again changes nothing.

    The ranking stays as it is, unless `order` is `rank` or `score`. `snap`, `nearest`, `reindex` and the two
    `drop` options change scores. Records of `pq_id` and `response` are read as a language model's replies,
    and with `replies` so are any texts by id. With `keep_ranks`, a 2023 answer that is not in its passage
    keeps its rank and earns nothing.
    """
    if order not in (None, "list", "rank", "score"):
        raise QrcdError(f"There is no order {order!r}. Choose list, rank or score.")
    selector = as_selector(split, run)
    task, file = open_for_task(run, selector, encoding)
    options = {"order": order, "snap": snap, "nearest": nearest, "reindex": reindex}
    options |= {
        "drop_wasted": drop_wasted,
        "drop_outside": drop_outside,
        "keep_ranks": keep_ranks,
        "replies": replies,
    }
    return task.fix(file, selector, {name: value for name, value in options.items() if value})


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
