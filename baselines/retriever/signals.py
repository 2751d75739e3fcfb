"""The evidence that a passage answers a question. Each signal is a matrix of questions by passages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from baselines.retriever import matching
from baselines.retriever.learning import Matrix
from baselines.retriever.models import Models

RERANKED = 20
"""How many passages of each question the cross-encoder reads."""


class Example(NamedTuple):
    """A judged question to learn from."""

    question_id: str
    text: str
    relevant: tuple[str, ...]


@dataclass
class Signals:
    """Each is scaled to about 0–1, so that one penalty suits the weights of all."""

    passages: Mapping[str, str]
    models: Models

    def __post_init__(self) -> None:
        self._texts = list(self.passages.values())
        self._indexes: dict[matching.Analyser, matching.Bm25] = {}

    def bm25(self, questions: Sequence[str], analyse: matching.Analyser) -> Matrix:
        if analyse not in self._indexes:
            self._indexes[analyse] = matching.Bm25(self._texts, analyse)
        return self._indexes[analyse].scores(questions)

    def length(self, questions: Sequence[str]) -> Matrix:
        return np.tile(np.log([len(text.split()) for text in self._texts]), (len(questions), 1))

    def relevance(self, examples: Sequence[Example]) -> Matrix:
        return np.array([[key in example.relevant for key in self.passages] for example in examples], float)

    def similar(self, questions: Sequence[str], examples: Sequence[Example], *, own: bool) -> Matrix:
        """The passages of examples that resemble the question.

        With `own`, the questions are the examples themselves, and none may draw on its own judgments.
        """
        votes = matching.similarity(questions, [example.text for example in examples]) ** 2
        if own:
            np.fill_diagonal(votes, 0)
        relevant = self.relevance(examples)
        shares: Matrix = 3 * votes @ (relevant / np.sqrt(np.maximum(relevant.sum(axis=1, keepdims=True), 1)))
        return shares

    @cached_property
    def _verses(self) -> tuple[Matrix, list[int]]:
        """Every verse's vector, and the row at which each passage starts."""
        verses = [[verse.strip() for verse in text.split(".") if verse.strip()] for text in self._texts]
        starts = np.cumsum([0, *map(len, verses[:-1])])
        return self.models.embed([verse for passage in verses for verse in passage]), starts.tolist()

    def dense(self, questions: Sequence[str]) -> Matrix:
        """The cosine with the passage's closest verse, in units of three standard deviations."""
        vectors, starts = self._verses
        closest = np.maximum.reduceat(self.models.embed(questions) @ vectors.T, starts, axis=1)
        spread = 3 * closest.std(axis=1, keepdims=True) + 1e-9
        scaled: Matrix = (closest - closest.mean(axis=1, keepdims=True)) / spread
        return scaled

    def reranked(self, questions: Sequence[str]) -> tuple[Matrix, Matrix]:
        """How far the cross-encoder puts each candidate above the worst one, and its best logit.

        The candidates depend on no judgment, so that its scores serve every fold and every split.
        """
        lexical = 2 * self.bm25(questions, matching.grams) + self.bm25(questions, matching.stems)
        first = lexical + 0.6 * self.dense(questions)
        candidates = np.argsort(-first, axis=1, kind="stable")[:, :RERANKED]
        pairs = [(q, self._texts[at]) for q, row in zip(questions, candidates, strict=True) for at in row]
        logits = self.models.rerank(pairs).reshape(candidates.shape)
        margins = np.zeros_like(first)
        np.put_along_axis(margins, candidates, (logits - logits.min(axis=1, keepdims=True)) / 5, axis=1)
        return margins, logits.max(axis=1) / 5
