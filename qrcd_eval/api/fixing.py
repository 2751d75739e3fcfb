"""Mending a run."""

from __future__ import annotations

from qrcd_eval.api.loading import RunSource, SplitChoice, as_selector, open_for_task
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.model.repair import Repair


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
