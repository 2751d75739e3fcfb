"""From a pair's distribution over spans to its ranked answers."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from baselines.reader.features import Encoded
from baselines.reader.predictions import Prediction
from baselines.reader.spans.choice import Floats, best_ranking, f1_table, likeliest
from qrcd_eval import load_segmenter
from qrcd_eval.kit.reading import Answer, ReadingEdition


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
