"""A reader's answers to one pair, and the run that such predictions make."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from qrcd_eval.kit.reading import Answer, ReadingEdition, RunDict, to_dict


@dataclass(frozen=True)
class Prediction:
    answers: list[Answer]
    doubt: float
    """How far the reader prefers "no answer" to these answers, on its head's own scale."""


def as_run(
    predictions: Mapping[str, Prediction], edition: ReadingEdition, threshold: float | None
) -> RunDict:
    """Abstain where the doubt reaches the threshold, if the edition allows it."""
    if not edition.abstains:
        return to_dict({pq_id: p.answers for pq_id, p in predictions.items() if p.answers})
    limit = float("inf") if threshold is None else threshold
    return to_dict({pq_id: [] if p.doubt >= limit else p.answers for pq_id, p in predictions.items()})
