"""From a model's logits to ranked answers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from baselines.reader.features import Encoded
from baselines.reader.predictions import Prediction
from qrcd_eval.tasks.reading.edition import ReadingEdition
from qrcd_eval.tasks.reading.runs import Answer

Logits = NDArray[np.float64]
"""For one window: a row of start logits and a row of end logits."""


def decode(encoded: Encoded, logits: Sequence[Logits], edition: ReadingEdition) -> Prediction:
    """The most probable spans of the whole passage, of any length: one may cross windows.

    The doubt is how far the logits of "no answer" exceed those of the best span.
    """
    pair, words = encoded.pair, encoded.words
    scores = _span_scores(encoded, logits)
    best = float(scores.max(initial=-np.inf))
    if not np.isfinite(best):
        return Prediction([], 0.0)
    total = np.exp(scores - best).sum()
    answers: dict[object, Answer] = {}
    while len(answers) < edition.cutoff and np.isfinite(scores.max()):
        first, last = np.unravel_index(scores.argmax(), scores.shape)
        probability = float(np.exp(scores[first, last] - best) / total)
        answer = edition.answer_at(pair, words[first][0], words[last][1], probability)
        scores[first, last] = -np.inf
        if answer.span:  # each distinct answer earns credit, so none may overlap a better one
            start, end = pair.tokens.characters(answer.span)
            inside = [at for at, word in enumerate(words) if start <= word[0] < end]
            scores[: inside[-1] + 1, inside[0] :] = -np.inf
        if pair.holds(answer.text):
            answers.setdefault(answer.span or answer.text, answer)
    return Prediction(list(answers.values()), min(float(rows[:, 0].sum()) for rows in logits) - best)


def _span_scores(encoded: Encoded, logits: Sequence[Logits]) -> NDArray[np.float64]:
    """Start plus end logit, by first and last word; minus infinity for a span that cannot score."""
    edges = np.full((2, len(encoded.words)), -np.inf)
    for side, view in enumerate(encoded.views()):
        for word, (window, token) in view.items():
            edges[side, word] = logits[window][side, token]
    return np.where(encoded.possible_spans(), edges[0][:, None] + edges[1][None, :], -np.inf)
