"""Which split a run is for, from its question numbers alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from qrcd_eval.data.catalog import SPLITS, index
from qrcd_eval.reading.pairs import question_number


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


def best_fit(ids: Collection[str], likely_edition: str, edition: str | None = None) -> Fit | None:
    """The split that the run covers best; `likely_edition` breaks a tie, and `edition` rules out the other.

    A small part of a split covers the smallest split best by chance, since the editions share ids.
    So where no split is close, the one that holds most of the run's ids wins.
    """
    fits = [_fit(ids, name) for name, files in SPLITS.items() if edition in (None, files.edition)]
    return max(
        (fit for fit in fits if fit.shared),
        key=lambda fit: (
            fit.agreement if fit.close else 0,
            fit.shared,
            SPLITS[fit.split].edition == likely_edition,
            fit.agreement,
        ),
        default=None,
    )


def _fit(ids: Collection[str], name: str) -> Fit:
    known = index()[name]
    judged = Counter(question_number(pq_id) for pq_id in ids if pq_id not in known.unjudged)
    shared = (judged & Counter(known.questions)).total()
    unjudged = len(ids) - judged.total()
    union = judged.total() + sum(known.questions.values()) - shared
    return Fit(name, shared + unjudged, shared / union)
