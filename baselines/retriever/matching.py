"""Matching a question's words: with documents by BM25 and by topic, and with other questions by TF-IDF."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from baselines.retriever import wording
from baselines.retriever.wording import Analyser

Matrix = NDArray[np.floating[Any]]

K1, B = 1.2, 0.3
"""BM25's constants. A long passage holds more answers, so length is penalised less than is usual."""
TOPICS = 100


class _Counts:
    """How often each item is in each row. It is far quicker than scikit-learn's CountVectorizer."""

    def __init__(self, rows: Iterable[Sequence[str]]) -> None:
        self.columns: dict[str, int] = defaultdict(count().__next__)
        self.matrix = self._matrix(rows)

    def of(self, rows: Iterable[Iterable[str]]) -> Any:
        """The counts in other rows, without the items that these rows lack."""
        return self._matrix(filter(self.columns.__contains__, row) for row in rows)

    def _matrix(self, rows: Iterable[Iterable[str]]) -> Any:
        column, places, starts = self.columns.__getitem__, array("i"), array("i", [0])
        for row in rows:
            places.extend(map(column, row))
            starts.append(len(places))
        shape = len(starts) - 1, len(self.columns)
        matrix = sparse.csr_array((np.ones(len(places)), np.array(places), np.array(starts)), shape)
        matrix.sum_duplicates()
        return matrix


def _terms(question: str, analyse: Analyser) -> list[str]:
    return [term for word in wording.subject(question) for term in analyse(word)]


class Texts:
    """Each text is split once, and each distinct word analysed once, however many documents hold them.

    So the half million words of the commentaries are indexed anew at every start, and no index is stored.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = _Counts([texts])
        self._words = _Counts(map(wording.words, self._texts.columns))
        self._stops = set(filter(wording.is_function_word, self._words.columns))
        self._terms: dict[Analyser, _Counts] = {}

    def index(self, documents: Sequence[Sequence[str]], analyse: Analyser) -> Index:
        """Each document is made of some of the texts."""
        if analyse not in self._terms:
            self._terms[analyse] = _Counts(
                () if w in self._stops else analyse(w) for w in self._words.columns
            )
        terms = self._terms[analyse]
        counts = self._texts.of(documents) @ self._words.matrix @ terms.matrix
        return Index(counts, lambda questions: terms.of(_terms(question, analyse) for question in questions))


class Index:
    """The counts of terms in documents. Its scores have a row for each question."""

    def __init__(self, counts: Any, count_questions: Callable[[Sequence[str]], Any]) -> None:
        self._counts, self._asked = counts, count_questions

    def bm25(self, questions: Sequence[str]) -> Matrix:
        """By Lucene's formula."""
        scores: Matrix = (self._weights @ self._asked(questions).T).T.toarray()
        return scores

    def topics(self, questions: Sequence[str]) -> Matrix:
        """The cosine by latent semantic analysis, in which words that occur together stand for each other."""
        weigh, vectors, axes, strengths = self._topics
        asked = (weigh.transform(self._asked(questions)) @ vectors.T) @ (axes / strengths)
        cosines: Matrix = normalize(asked) @ normalize(axes * strengths).T
        return cosines

    def resembling(self, shares: Matrix) -> Matrix:
        """Each document's TF-IDF cosines with the other documents, summed by their shares."""
        vectors = self._topics[1]
        cosines = (vectors @ vectors.T).toarray()
        np.fill_diagonal(cosines, 0)
        sums: Matrix = shares @ cosines
        return sums

    @cached_property
    def _weights(self) -> Any:
        weights = self._counts.copy()
        having = np.bincount(weights.indices)
        rarity = np.log1p((weights.shape[0] - having + 0.5) / (having + 0.5))
        lengths = np.asarray(weights.sum(axis=1)).ravel()
        damping = np.repeat(K1 * (1 - B + B * lengths / lengths.mean()), np.diff(weights.indptr))
        weights.data *= rarity[weights.indices] / (weights.data + damping)
        return weights

    @cached_property
    def _topics(self) -> tuple[Any, Any, Matrix, Matrix]:
        """With far fewer documents than terms, their products give the exact SVD quickly."""
        weigh = TfidfTransformer(sublinear_tf=True)
        vectors = weigh.fit_transform(self._counts)
        size = vectors.shape[0]
        strongest = max(0, size - TOPICS), size - 1
        squares, axes = linalg.eigh((vectors @ vectors.T).toarray(), subset_by_index=strongest)
        return weigh, vectors, axes, np.sqrt(np.maximum(squares, 1e-12))


def similarity(questions: Sequence[str], examples: Sequence[str]) -> Matrix:
    """The cosine of each question with each example. A gram weighs more the fewer examples have it."""
    counts = _Counts(_terms(text, wording.grams) for text in [*questions, *examples]).matrix
    split = len(questions)
    vectors = TfidfTransformer(sublinear_tf=True).fit(counts[split:]).transform(counts)
    cosines: Matrix = (vectors[:split] @ vectors[split:].T).toarray()
    return cosines
