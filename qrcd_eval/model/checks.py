"""The checks that need only a run's ids, and so are the same for every task."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from qrcd_eval.core.advice import Advice, advice
from qrcd_eval.core.display import counted, quote
from qrcd_eval.core.findings import COMMON, Finding, Rule, kept
from qrcd_eval.model.detection import best_fit
from qrcd_eval.model.split import Run, Split

MISSING = "missing-pair"
MOSTLY_MISSING = Rule(
    "warning",
    advice(
        "To score a pilot on what it answers, ",
        Advice("give --only-answered to score, compare or explain.", "pass only_answered=True."),
    ),
)


def check(run: Run, split: Split) -> tuple[Finding, ...]:
    """All findings of a run against its split."""
    if mismatch := check_split(run, split):
        return (*run.findings, mismatch)
    return kept(chain(run.findings, split.task.check(run, split)))


def check_split(run: Run, split: Split) -> Finding | None:
    """The refusal for a run that was made for other data."""
    shared = sum(item_id in split.items or item_id in split.unjudged for item_id in run.answers)
    if 2 * shared >= len(split):
        return None
    fit = best_fit(run)
    if fit and fit.split != split.name and (fit.close or fit.shared > shared):
        message = f"It has {shared} of the {len(split)} {split.task.item}s of {split.name}"
        return COMMON.finding("wrong-split", f"{message}; its ids fit {fit.split}.")
    if shared:
        return None
    own, right = (quote(next(iter(ids), "")) for ids in (run.answers, split.items))
    return COMMON.finding(
        "wrong-split",
        f"None of its ids belongs to {split.name}. It has ids such as {own}, and the data {right}.",
    )


def check_ids(run: Run, split: Split) -> Iterator[Finding]:
    """The items that the run lacks, and the ids that the split lacks."""
    item = split.task.item
    judged = [item_id for item_id in split.items if item_id not in split.unjudged]
    missing = [item_id for item_id in judged if item_id not in run.answers]
    message = f"The run lacks {len(missing)} of the {len(judged)} judged {item}s; a missing {item} scores 0."
    rule = MOSTLY_MISSING if 2 * len(missing) > len(judged) else COMMON[MISSING]
    yield from (COMMON.finding(MISSING, message, item_id, rule=rule) for item_id in missing)
    unknown = [key for key in run.answers if key not in split.items and key not in split.unjudged]
    message = f"The run has {counted(len(unknown), 'id')} that {split.name} lacks; such an id is ignored."
    yield from (COMMON.finding("unknown-id", message, item_id) for item_id in unknown)
