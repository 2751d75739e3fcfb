"""Saying "no answer", by a threshold chosen on dev."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import groupby

from baselines.neural.decoding import Prediction
from qrcd_eval import Split, score
from qrcd_eval.editions import Edition
from qrcd_eval.runs.writing import RunDict, to_dict


def as_run(predictions: Mapping[str, Prediction], edition: Edition, threshold: float | None) -> RunDict:
    """Abstain where the doubt reaches the threshold, if the edition allows it."""
    if not edition.abstains:
        return to_dict({pq_id: p.answers for pq_id, p in predictions.items() if p.answers})
    limit = float("inf") if threshold is None else threshold
    return to_dict({pq_id: [] if p.doubt >= limit else p.answers for pq_id, p in predictions.items()})


def choose_threshold(predictions: Mapping[str, Prediction], dev: Split) -> float | None:
    """The threshold that gives the best dev score; `None` where never abstaining is as good."""
    if not dev.edition.abstains:
        return None
    answered = score(as_run(predictions, dev.edition, None), dev).per_pair
    silent = score({pq_id: [] for pq_id in predictions}, dev).per_pair
    metric = dev.edition.main_metric
    best, best_gain, gain = None, 1e-9, 0.0
    most_doubtful_first = sorted(predictions, key=lambda pq_id: -predictions[pq_id].doubt)
    for doubt, ids in groupby(most_doubtful_first, key=lambda pq_id: predictions[pq_id].doubt):
        gain += sum(silent[pq_id][metric] - answered[pq_id][metric] for pq_id in ids)
        if gain > best_gain:
            best, best_gain = doubt, gain
    if best is None:
        return None
    below = [prediction.doubt for prediction in predictions.values() if prediction.doubt < best]
    return (best + max(below, default=best - 1)) / 2  # halfway, so that rounding decides no dev pair
