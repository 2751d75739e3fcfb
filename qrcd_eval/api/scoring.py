"""Scoring a run."""

from __future__ import annotations

from collections.abc import Sequence

from qrcd_eval.api.loading import RunSource, SplitChoice, as_selector, read_run
from qrcd_eval.core.errors import QrcdError, RunError
from qrcd_eval.model.checks import check
from qrcd_eval.model.results import Result
from qrcd_eval.model.run import Run
from qrcd_eval.model.split import Split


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
