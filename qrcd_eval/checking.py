"""What a run's ids tell, in any task: which split it was made for, and what it lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from qrcd_eval.findings import COMMON, Finding, QrcdError, Rule, kept, refuse
from qrcd_eval.model import MISSING, Run, Settings, Split
from qrcd_eval.wording import counted, quote

MOSTLY_MISSING = Rule(
    "warning",
    "To score a pilot on what it answers, give --only-answered to score, compare or explain.",
)


def check(run: Run, split: Split) -> tuple[Finding, ...]:
    """All findings of a run against its split."""
    if mismatch := check_split(run, split):
        return (*run.findings, mismatch)
    own = split.task.check(run, Settings(split.edition, split.segmenter, split.cutoff), split)
    return kept(chain(run.findings, own, _check_ids(run, split)))


def check_split(run: Run, split: Split) -> Finding | None:
    """The refusal for a run that was made for other data."""
    shared = len(run.answers.keys() & {*split.items, *split.unjudged})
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


def _check_ids(run: Run, split: Split) -> Iterator[Finding]:
    """The items that the run lacks, and the ids that the split lacks."""
    item, unjudged, edition = split.task.item, split.unjudged, split.edition
    judged = [item_id for item_id in split.items if item_id not in unjudged]
    missing = [item_id for item_id in judged if item_id not in run.answers]
    message = f"The run lacks {len(missing)} of the {len(judged)} judged {item}s; a missing {item} scores 0."
    message = f"{message} {edition.when_missing}".strip()
    remedy = f"Answer them all. {edition.no_answer}".strip()
    rule = MOSTLY_MISSING if 2 * len(missing) > len(judged) else COMMON[MISSING]._replace(remedy=remedy)
    yield from (COMMON.finding(MISSING, message, item_id, rule=rule) for item_id in missing)
    unknown = [key for key in run.answers if key not in split.items and key not in unjudged]
    message = f"The run has {counted(len(unknown), 'id')} that {split.name} lacks; such an id is ignored."
    yield from (COMMON.finding("unknown-id", message, item_id) for item_id in unknown)


@dataclass(frozen=True)
class Fit:
    split: str
    shared: int
    """How many of the run's ids can belong to the split."""
    agreement: float
    """The shared ids over the ids of run and split together."""

    @property
    def close(self) -> bool:
        return self.agreement >= 0.5


def best_fit(run: Run, edition: str | None = None) -> Fit | None:
    """The split that the run covers best; its likeliest edition breaks a tie, and `edition` rules out others.

    A small part of a split covers the smallest split best by chance, since the editions share ids.
    So where no split is close, the one that holds most of the run's ids wins.
    """
    splits, likely_edition = run.task.catalog.splits, run.task.edition_of_run(run).name
    fits = [_fit(run, name) for name, files in splits.items() if edition in (None, files.edition)]
    return max(
        (fit for fit in fits if fit.shared),
        key=lambda fit: (
            fit.agreement if fit.close else 0,
            fit.shared,
            splits[fit.split].edition == likely_edition,
            fit.agreement,
        ),
        default=None,
    )


def _fit(run: Run, name: str) -> Fit:
    known = run.task.catalog.index[name]
    judged = Counter(
        run.task.question_of(item_id) for item_id in run.answers if item_id not in known.unjudged
    )
    shared = (judged & Counter(known.questions)).total()
    unjudged = len(run.answers) - judged.total()
    union = judged.total() + sum(known.questions.values()) - shared
    return Fit(name, shared + unjudged, shared / union)


def require_usable(run: Run, task: str) -> None:
    """For a job that builds on a run of one task."""
    if run.task.name != task:
        raise QrcdError(f"{run.name} is a {run.task.name} run, but a {task} run belongs here.")
    refuse(run.name, run.findings)
