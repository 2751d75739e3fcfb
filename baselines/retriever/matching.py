"""Matching a question's words with documents: by BM25, by TF-IDF and by topic.

Only counting needs SciPy, which is slow to import. An index is a few plain arrays, and so can be stored.
"""

from __future__ import annotations

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baselines.retriever import wording
from baselines.retriever.wording import Analyser

Matrix = NDArray[np.floating[Any]]
Places = NDArray[np.intp]

K1, B = 1.2, 0.3
"""BM25's constants. A long passage holds more answers, so length is penalised less than is usual."""
TOPICS = 100


def _counts(rows: Iterable[Iterable[str]], columns: Mapping[str, int]) -> Any:
    """How often each item is in each row. A `defaultdict` of columns grows as it is read."""
    from scipy import sparse

    places, starts = array("i"), array("i", [0])
    for row in rows:
        places.extend(map(columns.__getitem__, row))
        starts.append(len(places))
    shape = len(starts) - 1, len(columns)
    matrix = sparse.csr_array((np.ones(len(places), np.int32), np.array(places), np.array(starts)), shape)
    matrix.sum_duplicates()
    return matrix


def _hashed(term: str) -> int:
    return int.from_bytes(blake2b(term.encode(), digest_size=8).digest(), signed=True)


class Texts:
    """Each text is split once, and each distinct word analysed once, however many documents hold them."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        self._words: dict[str, int] = defaultdict(count().__next__)
        self._counts = _counts(map(wording.words, self._texts), self._words)
        self._terms: dict[Analyser, tuple[NDArray[np.int64], Any]] = {}

    def index(self, documents: Sequence[Sequence[str]], analyse: Analyser) -> Index:
        """Each document is made of some of the texts."""
        if analyse not in self._terms:
            columns: dict[str, int] = defaultdict(count().__next__)
            counts = _counts(
                (() if wording.is_function_word(w) else analyse(w) for w in self._words), columns
            )
            hashes = np.array(list(map(_hashed, columns)), np.int64)
            self._terms[analyse] = np.sort(hashes), counts[:, hashes.argsort()]
        terms, of_words = self._terms[analyse]
        counts = (_counts(documents, self._texts) @ self._counts @ of_words).tocsc()
        used = np.diff(counts.indptr) > 0
        parts = {
            "starts": counts.indptr[np.append(used, True)],
            "documents": counts.indices,
            "counts": counts.data,
            "lengths": counts.sum(axis=1),
        }
        small = {name: part.astype(np.min_scalar_type(part.max(initial=0))) for name, part in parts.items()}
        return Index(analyse, {"terms": terms[used], **small})


class Index:
    """For each term, in the order of their hashes, the documents that have it and how often."""

    def __init__(self, analyse: Analyser, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._analyse, self.arrays = analyse, arrays
        self._starts = arrays["starts"].astype(np.intp)
        self._documents, self._counts = arrays["documents"], arrays["counts"]
        lengths = arrays["lengths"]
        self._size, self._damping = len(lengths), K1 * (1 - B + B * lengths / (lengths.mean() or 1))

    def bm25(self, questions: Sequence[str]) -> Matrix:
        """By Lucene's formula, with a row for each question."""
        scores = np.zeros((len(questions), self._size))
        for row, question in zip(scores, questions, strict=True):
            for repeats, at in self._postings(question):
                documents, counts = self._documents[at], self._counts[at]
                rarity = math.log1p((self._size - len(documents) + 0.5) / (len(documents) + 0.5))
                row[documents] += repeats * rarity * counts / (counts + self._damping[documents])
        return scores

    def coverage(self, question: str) -> Matrix:
        """The share of the question's terms that each document has. A rare term weighs more."""
        covered, total = np.zeros(self._size), 0.0
        for _, at in self._postings(question):
            rarity = math.log((1 + self._size) / (1 + at.stop - at.start))
            covered[self._documents[at]] += rarity
            total += rarity
        return covered / (total or 1)

    def cosines(self, question: str) -> Matrix:
        """Of the question's TF-IDF vector with each document's."""
        products, weights = np.zeros(self._size), []
        for repeats, at in self._postings(question):
            weights.append((1 + math.log(repeats)) * float(self._rarity(at.stop - at.start)))
            products[self._documents[at]] += weights[-1] * self._vectors[at]
        return products / (math.hypot(*weights) or 1)

    def resembling(self, shares: Matrix) -> Matrix:
        """Each document's TF-IDF cosines with the other documents, summed by their shares."""
        blend = np.add.reduceat(self._vectors * shares[self._documents], self._starts[:-1])
        products = self._vectors * np.repeat(blend, np.diff(self._starts))
        return np.maximum(np.bincount(self._documents, products, self._size) - shares, 0)

    def topics(self) -> Matrix:
        """Each document's place by latent semantic analysis, where words that occur together are alike.

        With far fewer documents than terms, their products give the exact SVD quickly.
        """
        from scipy import linalg, sparse

        vectors = sparse.csc_array(
            (self._vectors, self._documents, self._starts), (self._size, len(self._starts) - 1)
        )
        strongest = max(0, self._size - TOPICS), self._size - 1
        squares, axes = linalg.eigh((vectors @ vectors.T).toarray(), subset_by_index=strongest)
        places: Matrix = axes[:, squares > 1e-9] * np.sqrt(squares[squares > 1e-9])
        return places

    def topic_cosines(self, question: str, topics: Matrix) -> Matrix:
        asked = self.cosines(question) @ topics / (topics**2).sum(axis=0)
        cosines: Matrix = topics @ asked / (np.linalg.norm(topics, axis=1) * np.linalg.norm(asked) + 1e-12)
        return cosines

    def _postings(self, question: str) -> Iterator[tuple[int, slice]]:
        """For each of the question's terms, how often it is asked, and where its documents are listed."""
        asked = wording.terms(question, self._analyse)
        hashes = np.array(list(map(_hashed, asked)), np.int64)
        first, after = (self.arrays["terms"].searchsorted(hashes, side) for side in ("left", "right"))
        return zip(asked.values(), map(slice, self._starts[first], self._starts[after]), strict=True)

    def _rarity(self, having: Places) -> Matrix:
        return np.log((1 + self._size) / (1 + having)) + 1

    @cached_property
    def _vectors(self) -> Matrix:
        """The TF-IDF weight of each count. A document's vector has length 1."""
        having = np.diff(self._starts)
        weights = (1 + np.log(self._counts, dtype=float)) * np.repeat(self._rarity(having), having)
        vectors: Matrix = weights / np.sqrt(np.bincount(self._documents, weights**2))[self._documents]
        return vectors
