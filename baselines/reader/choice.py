"""From a head's scores to ranked answers: by expected gain for `spans`, and by probability for `edges`."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from baselines.reader.features import Encoded
from baselines.reader.predictions import Prediction
from qrcd_eval import load_segmenter
from qrcd_eval.tasks.reading.edition import ReadingEdition
from qrcd_eval.tasks.reading.runs import Answer

Floats = NDArray[np.float32]
Logits = NDArray[np.float64]
"""For one window: a row of start logits and a row of end logits."""
POOL = 1500
"""Only this many of the likeliest spans are weighed, both as answers and as the gold."""


def choose_answers(encoded: Encoded, probabilities: Floats, edition: ReadingEdition) -> Prediction:
    """`probabilities` holds the table of spans, flattened, and then "no answer".

    An answer's score is what it is expected to earn, and no more than the score of the one above it. The
    doubt is what abstaining is expected to earn, less what all the answers are.
    """
    pair, words = encoded.pair, encoded.words
    table, none = probabilities[:-1].reshape(len(words), len(words)), float(probabilities[-1])
    if not (answerable := float(table.sum())):
        return Prediction([], none)
    spans, weights = likeliest(table)
    weights = weights / weights.sum() * (answerable if edition.abstains else 1)
    picks, earned = best_ranking(f1_table(spans, _units(encoded, edition)), weights, edition.cutoff)
    answers: dict[object, Answer] = {}
    score = 1.0
    for (first, last), expected in zip(spans[picks], earned, strict=True):
        score = min(score, expected)
        answer = edition.answer_at(pair, words[first][0], words[last][1], score)
        if expected > 0 and pair.holds(answer.text):
            answers.setdefault(answer.span or answer.text, answer)
    return Prediction(list(answers.values()), none - sum(earned))


def _units(encoded: Encoded, edition: ReadingEdition) -> list[Sequence[Hashable]]:
    """What the edition's F1 counts in each word: its terms in 2022, and its position in 2023."""
    terms: list[Sequence[Hashable]] = list(map(load_segmenter().terms, encoded.texts()))
    return [[at] if own else [] for at, own in enumerate(terms)] if edition.positional else terms


def likeliest(probabilities: Floats) -> tuple[NDArray[np.int64], Floats]:
    """The pool, as rows of first and last word, and the probability of each."""
    flat = probabilities.ravel()
    order = np.argsort(-flat, kind="stable")[: min(POOL, np.count_nonzero(flat))]
    return np.stack(np.unravel_index(order, probabilities.shape), axis=1), flat[order]


def f1_table(spans: NDArray[np.int64], units: Sequence[Sequence[Hashable]]) -> Floats:
    """The F1 of each span against each. `units` holds what F1 counts in each word: terms or positions."""
    numbers = {unit: at for at, unit in enumerate(dict.fromkeys(unit for word in units for unit in word))}
    before = np.zeros((len(units) + 1, len(numbers)), dtype=np.int32)
    for word, own in enumerate(units):
        for unit in own:
            before[word + 1, numbers[unit]] += 1
    before = before.cumsum(axis=0)
    counts = before[spans[:, 1] + 1] - before[spans[:, 0]]
    # With a column for each repeat of a unit, a product of rows is the size of a multiset intersection.
    most = counts.max(axis=0)
    bags = np.hstack([counts[:, most > seen] > seen for seen in range(most.max())]).astype(np.float32)
    sizes = bags.sum(axis=1)
    table: Floats = 2 * (bags @ bags.T) / (sizes[:, None] + sizes[None, :])
    return table


def best_ranking(f1: Floats, probabilities: Floats, ranks: int) -> tuple[list[int], list[float]]:
    """Rows of the table, and the score that each is expected to earn.

    The first answer that touches the gold earns its F1 over its rank, and later ones earn nothing. Each
    rank in turn gets the span that is best given the others. The first round sees no later ranks yet. The
    second does, and so avoids an answer that grazes a span which a later answer would match well.
    """
    misses = (f1 == 0).astype(np.float32)
    ranks = min(ranks, len(f1))
    picks: list[int] = []
    for _round in range(2):
        earlier, picks, earned, open_mass = picks, [], [], probabilities
        for rank in range(1, ranks + 1):
            later = np.zeros_like(probabilities)
            for at in reversed(range(rank, len(earlier))):
                later = f1[earlier[at]] / (at + 1) + misses[earlier[at]] * later
            own = f1 @ open_mass / rank
            value = own + misses @ (open_mass * later)
            value[picks] = -1
            picks.append(int(value.argmax()))
            earned.append(float(own[picks[-1]]))
            open_mass = open_mass * misses[picks[-1]]
    return picks, earned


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
