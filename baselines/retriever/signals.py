"""The evidence that a passage answers a question. A signal is one number for each passage."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from baselines.retriever import wording
from baselines.retriever.collection import COMMENTED, PLAIN, Collection, Unit, Verse
from baselines.retriever.matching import Matrix, Places
from baselines.retriever.models import Models, Pair

SHORTLIST = {
    "stems": 0.5,
    "short-roots": 1.5,
    "short-verse-grams": 0.5,
    "short-verse-roots": 1.5,
    "wasit-stems": 0.5,
    "wasit-grams": 0.5,
    "saadi-stems": 0.5,
    "saadi-grams": 1,
    "stretch-stems": 0.5,
    "stretch-grams": 1.5,
    "topics": 4,
    "length": 0.3,
}
"""These weights choose what the cross-encoder reads. They are fixed, so that its scores serve every fold."""
PLAIN_SHORTLIST = {"stems": 2, "grams": 3, "roots": 2, "length": 0.5}
CANDIDATES, FEEDBACK = 30, 10
_AT_ONCE = 64

Weights = Mapping[str, float]
Evidence = dict[str, Matrix]
"""One question's signals by their names. Each is scaled to about 0–1, so that one penalty suits all."""


class Example(NamedTuple):
    """A judged question to learn from."""

    question_id: str
    text: str
    relevant: tuple[str, ...]


@dataclass
class Signals:
    collection: Collection
    models: Models | None = None
    """Without them, no cross-encoder reads."""

    def of(self, questions: Sequence[str]) -> Iterator[Evidence]:
        """All signals but `similar`. Questions go in groups only so that a model is loaded less often."""
        for start in range(0, len(questions), _AT_ONCE):
            group = questions[start : start + _AT_ONCE]
            matched = list(map(self._matched, group))
            if self.models:
                self._read(group, matched, self.models)
            yield from matched

    def shortlist(self, evidence: Evidence) -> Places:
        return np.argsort(-weighed(evidence, self._first_weights), kind="stable")[:CANDIDATES]

    def best_verses(self, question: str, places: Iterable[int]) -> list[Verse]:
        return [self.collection.verses(at)[n] for at, n in self._best("verse", question, places)]

    def _best(self, unit: Unit, question: str, places: Iterable[int]) -> list[tuple[int, int]]:
        """Each of these passages, with the number of its unit that matches the question best."""
        matches = [self._bm25(name, question) for name, field in COMMENTED.items() if field.unit == unit]
        scores, starts = np.sum(matches, axis=0), self.collection.starts(unit)
        return [(at, int(scores[starts[at] : starts[at + 1]].argmax())) for at in places]

    @property
    def _first_weights(self) -> Weights:
        return SHORTLIST if self.collection.commented else PLAIN_SHORTLIST

    def _matched(self, question: str) -> Evidence:
        collection, evidence = self.collection, {}
        for name, field in (COMMENTED if collection.commented else PLAIN).items():
            if name in self._first_weights:
                starts = collection.starts(field.unit)[:-1]
                evidence[name] = np.maximum.reduceat(self._bm25(name, question), starts)
        evidence["length"] = np.log1p(collection.indexes["stems"].arrays["lengths"], dtype=float)
        if collection.commented:
            evidence["topics"] = collection.indexes["all-stems"].topic_cosines(question, collection.topics)
            # The Qur'an often returns to a subject, so passages that resemble the best ones rise.
            chances = softmax(weighed(evidence, SHORTLIST))
            chances *= chances >= np.sort(chances)[-FEEDBACK:][0]
            evidence["feedback"] = _shares(collection.indexes["short-stems"].resembling(chances))
        return evidence

    def _bm25(self, name: str, question: str) -> Matrix:
        return _shares(self.collection.indexes[name].bm25([question])[0])

    def _read(self, questions: Sequence[str], matched: Sequence[Evidence], models: Models) -> None:
        """Add how far the cross-encoder puts each candidate above their median, for each kind of text."""
        shortlists = list(map(self.shortlist, matched))
        readings = list(map(self._readings, questions, shortlists))
        for name in readings[0]:
            rerank = models.rerank_tuned if name == "read-passage" else models.rerank
            logits = rerank(list(chain(*(pairs[name] for pairs in readings)))).reshape(len(questions), -1)
            for evidence, places, row in zip(matched, shortlists, logits, strict=True):
                evidence[name] = np.zeros(len(self.collection.ids))
                evidence[name][places] = np.maximum(row - np.median(row), 0) / 5

    def _readings(self, question: str, places: Places) -> dict[str, list[Pair]]:
        """The question with each passage, and with the best stretch of the long commentaries on it."""
        collection = self.collection
        texts = {"read-passage": [collection.texts[at] for at in places]}
        if collection.commented:
            best = self._best("stretch", question, places)
            texts["read-stretch"] = [collection.stretches(at)[n] for at, n in best]
        asked = wording.plain(question)
        return {name: [(asked, text) for text in each] for name, each in texts.items()}


class Precedents:
    """Judged questions. The passages of those that resemble a new question are likely to answer it too."""

    def __init__(self, examples: Sequence[Example], ids: Sequence[str]) -> None:
        grams = [wording.terms(example.text, wording.light_grams) for example in examples]
        self._examples, self._having = examples, Counter(chain(*grams))
        self._vectors = list(map(self._vector, grams))
        places = {key: at for at, key in enumerate(ids)}
        self.relevant = np.zeros((len(examples), len(ids)))
        for row, example in zip(self.relevant, examples, strict=True):
            row[[places[key] for key in example.relevant if key in places]] = 1

    def similar(self, question: str, own_id: str | None = None) -> Matrix:
        """An example that is asked under its `own_id` does not draw on its own judgments."""
        asked = self._vector(wording.terms(question, wording.light_grams))
        cosines = [sum(asked[gram] * other.get(gram, 0) for gram in asked) for other in self._vectors]
        votes = np.square(cosines) * [example.question_id != own_id for example in self._examples]
        shares: Matrix = 3 * votes / np.sqrt(np.maximum(self.relevant.sum(axis=1), 1)) @ self.relevant
        return shares

    def _vector(self, grams: Counter[str]) -> dict[str, float]:
        """By TF-IDF, as an `Index` has it. To make one of so few texts is not worth importing SciPy."""
        rarity = {gram: math.log((1 + len(self._examples)) / (1 + self._having[gram])) + 1 for gram in grams}
        weights = {gram: (1 + math.log(count)) * rarity[gram] for gram, count in grams.items()}
        length = math.hypot(*weights.values())
        return {gram: weight / length for gram, weight in weights.items()}


def weighed(evidence: Evidence, weights: Weights) -> Matrix:
    scores: Matrix = np.sum([weight * evidence[name] for name, weight in weights.items()], axis=0)
    return scores


def softmax(scores: Matrix) -> Matrix:
    odds: Matrix = np.exp(scores - scores.max())
    return odds / float(odds.sum())


def _shares(scores: Matrix) -> Matrix:
    """Of the best score."""
    return scores / max(float(scores.max()), 1e-9)
