"""A reader's answers to each pair, the run that they make, and where that run abstains."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby

from qrcd_eval import score
from qrcd_eval.tasks.reading.edition import ReadingEdition
from qrcd_eval.tasks.reading.runs import Answer, RunDict, to_dict
from qrcd_eval.tasks.reading.splits import ReadingSplit

STANDARD_ERRORS = 2
"""A gain from abstaining counts as shown where it is this far above 0."""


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


def best_threshold(predictions: Mapping[str, Prediction], split: ReadingSplit) -> float | None:
    """The threshold that gives the best score on the split; `None` where never abstaining is as good."""
    if not split.edition.abstains:
        return None
    gains = _gains(predictions, split)
    best, best_gain, gain = None, 1e-9, 0.0
    most_doubtful_first = sorted(predictions, key=lambda pq_id: -predictions[pq_id].doubt)
    for doubt, ids in groupby(most_doubtful_first, key=lambda pq_id: predictions[pq_id].doubt):
        gain += sum(gains[pq_id] for pq_id in ids)
        if gain > best_gain:
            best, best_gain = doubt, gain
    if best is None:
        return None
    below = [prediction.doubt for prediction in predictions.values() if prediction.doubt < best]
    return (best + max(below, default=best - 1)) / 2  # halfway, so that rounding decides no pair


def proven_threshold(predictions: Mapping[str, Prediction], split: ReadingSplit) -> float | None:
    """The best threshold, if its gain is more than one or two lucky questions would give."""
    if (threshold := best_threshold(predictions, split)) is None:
        return None
    by_question: dict[str, float] = defaultdict(float)
    for pq_id, gain in _gains(predictions, split).items():
        by_question[split.items[pq_id].question_id] += gain * (predictions[pq_id].doubt >= threshold)
    # The standard error of the sum, if each question were as likely to lose its gain as to win it.
    error = math.hypot(*by_question.values())
    return threshold if sum(by_question.values()) >= STANDARD_ERRORS * error else None


def _gains(predictions: Mapping[str, Prediction], split: ReadingSplit) -> dict[str, float]:
    """What abstaining earns on each pair, less what its answers do."""
    answered = score(as_run(predictions, split.edition, None), split).per_item
    silent = score({pq_id: [] for pq_id in predictions}, split).per_item
    metric = split.edition.main_metric
    return {pq_id: silent[pq_id][metric] - answered[pq_id][metric] for pq_id in predictions}
