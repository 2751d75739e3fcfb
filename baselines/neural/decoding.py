"""From a model's logits to ranked answers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from baselines.neural.features import Encoded
from baselines.spans import cut_answer
from qrcd_eval import load_segmenter
from qrcd_eval.editions import Edition
from qrcd_eval.runs.model import Answer

Logits = NDArray[np.float64]
"""For one window: a row of start logits and a row of end logits."""


@dataclass(frozen=True)
class Prediction:
    answers: list[Answer]
    doubt: float
    """How far the logits of "no answer" exceed those of the best span."""


def decode(encoded: Encoded, logits: Sequence[Logits], edition: Edition) -> Prediction:
    """The most probable spans of the whole passage, of any length: one may cross windows."""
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
        answer = cut_answer(pair, words[first][0], words[last][1], probability, edition)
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
    texts = [encoded.pair.passage[start:end] for start, end in encoded.words]
    edges = np.full((2, len(texts)), -np.inf)
    context = np.full((2, len(texts)), -1)
    for window, rows in zip(encoded.windows, logits, strict=True):
        for side, tokens in enumerate((window.first_token, window.last_token)):
            low, high = min(tokens.values(), default=0), max(tokens.values(), default=0)
            for word, token in tokens.items():
                # A word in two windows takes its logit from the one that shows more around it.
                if (around := min(token - low, high - token)) > context[side, word]:
                    context[side, word], edges[side, word] = around, rows[side, token]
    edges[:, [not text[0].isalnum() for text in texts]] = -np.inf
    segmenter = load_segmenter()
    terms_before = np.cumsum([0] + [bool(segmenter.terms(text)) for text in texts])
    holds_a_term = terms_before[None, 1:] > terms_before[:-1, None]  # also false where last < first
    return np.where(holds_a_term, edges[0][:, None] + edges[1][None, :], -np.inf)
