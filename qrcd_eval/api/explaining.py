"""Explaining a run's score."""

from __future__ import annotations

from typing import Any

from qrcd_eval.api.loading import RunSource, SplitChoice
from qrcd_eval.api.scoring import as_result, on_answered
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.model.explanation import Explanation
from qrcd_eval.model.results import Result


def explain(
    run: RunSource | Result, split: SplitChoice = None, *, only_answered: bool = False
) -> Explanation:
    """Where the points went; the worst questions; and the score by kind of item."""
    result = as_result(run, split)
    return result.split.task.explain(on_answered([result])[0] if only_answered else result)


def explain_pair(run: RunSource | Result, pq_id: str, split: SplitChoice = None) -> Any:
    """One item's answers and the arithmetic of its score. For the reading task, a `PairExplanation`."""
    result = as_result(run, split)
    gold, item = result.split, result.split.task.item
    if pq_id not in gold.items:
        reason = "was never judged" if pq_id in gold.unjudged else f"is not a {item} of {gold.name}"
        if gold.whole and pq_id in gold.whole.items:
            reason = "is not answered by the run"
        raise QrcdError(f"{pq_id} {reason}. Name a {item} such as {next(iter(gold.items))}.")
    return gold.task.explain_item(result, pq_id)
