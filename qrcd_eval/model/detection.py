"""Which split a run is for, from its question numbers alone."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from qrcd_eval.model.split import Run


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
