"""Mending a run."""

from __future__ import annotations

from qrcd_eval.api.loading import open_for_task
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.core.run_file import RunSource
from qrcd_eval.model.repair import FixOptions, Repair
from qrcd_eval.model.selection import SplitChoice, as_selector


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
) -> Repair:
    """A copy of the run that the organisers' checker accepts. Fixing that again changes nothing.

    The ranking stays as it is, unless `order` is `rank` or `score`. `snap`, `nearest`, `reindex` and the two
    `drop` options change scores. Records of `pq_id` and `response` are read as a language model's replies.
    """
    if order not in (None, "list", "rank", "score"):
        raise QrcdError(f"There is no order {order!r}. Choose list, rank or score.")
    selector = as_selector(split)
    task, file = open_for_task(run, selector, encoding)
    return task.fix(file, selector, FixOptions(order, snap, drop_wasted, drop_outside, reindex, nearest))
