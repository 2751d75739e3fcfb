"""Saying "no answer", by a threshold chosen on dev."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import groupby

from baselines.reader.predictions import Prediction, as_run
from qrcd_eval import score
from qrcd_eval.kit.reading import ReadingSplit


def choose_threshold(predictions: Mapping[str, Prediction], dev: ReadingSplit) -> float | None:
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
