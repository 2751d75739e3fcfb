"""Clues from the retriever: how well each verse of a passage, or its commentary, matches the question."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from baselines.retriever import wording
from baselines.retriever.commentary import load_commentaries
from baselines.retriever.matching import Matrix, Texts
from qrcd_eval.arabic.letters import skeleton
from qrcd_eval.quran.text import load_quran


class VerseScores:
    """BM25 over all verses, on letter grams and on roots. It learns nothing from any judged question."""

    def __init__(self, verses: Sequence[str], documents: Sequence[Sequence[str]]) -> None:
        """Each verse is searched by the texts of its document."""
        self._places = defaultdict(list)
        for place, verse in enumerate(verses):
            self._places[skeleton(verse)].append(place)
        texts = Texts([text for document in documents for text in document])
        self._indexes = [texts.index(documents, analyse) for analyse in (wording.light_grams, wording.roots)]
        self._shares = lru_cache(256)(self._search)

    def clues(self, verses: Sequence[str], question: str) -> NDArray[np.float32]:
        """By verse: its shares of the Qur'an's and the passage's best score, and whether it has the latter.

        A verse is known by its words, so any other sentence gets 0, and a repeated verse its best score.
        """
        shares = self._shares(question)
        own = np.array([shares[self._places.get(skeleton(v), [])].max(axis=0, initial=0) for v in verses])
        in_passage = own / np.maximum(own.max(axis=0), 1e-9)
        return np.hstack([own, in_passage, in_passage == 1]).astype(np.float32)

    def _search(self, question: str) -> Matrix:
        scores = np.column_stack([index.bm25([question])[0] for index in self._indexes])
        shares: Matrix = scores / np.maximum(scores.max(axis=0), 1e-9)
        return shares


@cache
def verse_scores(part: str) -> VerseScores:
    """The part `retrieval` searches a verse's own text, and `commentary` its two commentaries."""
    quran = load_quran()
    if part == "retrieval":
        return VerseScores(quran.verses, [[verse] for verse in quran.verses])
    books = load_commentaries()
    return VerseScores(quran.verses, [[book[sura, number] for book in books] for sura, number, _ in quran])
