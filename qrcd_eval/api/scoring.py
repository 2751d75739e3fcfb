"""Scoring a run, and explaining its score."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from qrcd_eval.api.loading import RunSource, SplitChoice, as_selector, read_run
from qrcd_eval.findings import QrcdError, RunError
from qrcd_eval.model import Result, Run, Split, check

if TYPE_CHECKING:
    from qrcd_eval.explaining import Explanation


def score(run: RunSource, split: SplitChoice = None, *, only_answered: bool = False) -> Result:
    """Score a run, given as a path or a dict. Raises `RunError` where a number would be a guess.

    With `only_answered`, the items that the run lacks are left out, where they would score 0.
    """
    selector = as_selector(split, run)
    parsed = read_run(run, selector)
    result = evaluate(parsed, selector.split_for(parsed))
    return on_answered([result])[0] if only_answered else result


def evaluate(parsed: Run, gold: Split) -> Result:
    """Score a run that has been read."""
    gold.check_scorable()
    findings = check(parsed, gold)
    if refusals := [finding for finding in findings if finding.blocks_scoring]:
        raise RunError(parsed.name, refusals)
    noticed = tuple(finding for finding in findings if finding.code != "file-name")
    return Result(parsed.name, gold, gold.task.score(parsed, gold), parsed.answers, noticed)


def as_result(run: RunSource | Result, split: SplitChoice) -> Result:
    return run if isinstance(run, Result) else score(run, split)


def on_answered(results: Sequence[Result]) -> list[Result]:
    """The results on the items that all of the runs answer. Saying "no answer" is answering."""
    shared = set.intersection(*(result.per_item.keys() & result.answers.keys() for result in results))
    if not shared:
        split, runs = results[0].split, " and ".join(result.run for result in results)
        raise QrcdError(
            f"No judged {split.task.item} of {split.name} is answered by {runs}: nothing is left to score."
        )
    return [result.only(shared) for result in results]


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
