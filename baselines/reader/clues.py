"""What can be seen of a passage's words without a model: verses, shared words, and matching commentaries."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from baselines.reader.features import WORD
from qrcd_eval import load_segmenter
from qrcd_eval.arabic.letters import skeleton, without_marks
from qrcd_eval.quran.text import load_quran

VERSE_ENDS = frozenset(".!?؟")
EDGE_CLUES = {"verses": 2, "overlap": 5, "roots": 5, "clauses": 2, "commentary": 6, "retrieval": 6}
"""The groups of clues about a span's first and last word, and how many each group has."""
_ARTICLE = re.compile("^[وف]?(?:[بك]?ال|لل)")
_WEAK_LETTERS = re.compile("[اأإآىيوءئؤة]")


@dataclass(frozen=True)
class Clues:
    """Each array has one row for each word or punctuation mark of the passage."""

    words_before: NDArray[np.int64]
    """How many words come before it, punctuation aside."""
    verse: NDArray[np.int64]
    likeness: NDArray[np.int64]
    """2 where it shares a term with the question, 1 where it seems to share a root, else 0."""
    edges: dict[str, NDArray[np.float32]]


def find_clues(texts: Sequence[str], question: str, parts: Collection[str] = ()) -> Clues:
    """The groups that search the whole Qur'an are found only where `parts` names them."""
    terms, asked = load_segmenter().terms, WORD.findall(question)
    verse = np.cumsum([0] + [text in VERSE_ENDS for text in texts])[:-1]
    is_word = np.array([text[0].isalnum() for text in texts], dtype=bool)
    same_term = _shared([set(terms(text)) for text in texts], [set(terms(word)) for word in asked])
    same_root = _shared([_roots(text) for text in texts], [_roots(word) for word in asked])
    joined = np.array([text[0] in "وف" for text in texts], dtype=bool)
    columns = {
        "verses": [~_previous(is_word), ~_next(is_word)],
        "overlap": _overlap(same_term, verse),
        "roots": _overlap(same_root, verse),
        "clauses": [joined, _next(joined)],
    }
    edges = {name: np.stack(group, axis=1).astype(np.float32) for name, group in columns.items()}
    for part in {"commentary", "retrieval"} & {*parts}:
        verses = [
            " ".join(own) for own in np.split(np.array(texts, object), np.flatnonzero(np.diff(verse)) + 1)
        ]
        edges[part] = verse_scores(part).clues(verses, question)[verse]
    return Clues(
        np.cumsum(is_word) - is_word,
        verse,
        np.maximum(2 * same_term.any(axis=1), same_root.any(axis=1)),
        edges,
    )


def _roots(word: str) -> set[str]:
    """Each three consonants in a row. `الجهاد` and `جاهدوا` share `جهد`, although their terms differ."""
    consonants = _WEAK_LETTERS.sub("", _ARTICLE.sub("", without_marks(word).lower()))
    return {consonants[at : at + 3] for at in range(len(consonants) - 2)}


def _shared(passage: Sequence[set[str]], question: Sequence[set[str]]) -> NDArray[np.bool_]:
    """By word of the passage and word of the question."""
    table = [[not word.isdisjoint(asked) for asked in question] for word in passage]
    return np.array(table, dtype=bool).reshape(len(passage), len(question))


def _overlap(shared: NDArray[np.bool_], verse: NDArray[np.int64]) -> list[NDArray[np.bool_]]:
    """Whether the word, a neighbour or its verse shares anything, and whether no verse shares more."""
    in_verse = np.zeros((verse.max(initial=0) + 1, shared.shape[1]), dtype=bool)
    np.logical_or.at(in_verse, verse, shared)
    count, word = in_verse.sum(axis=1)[verse], shared.sum(axis=1) > 0
    return [word, _previous(word), _next(word), count > 0, count == count.max(initial=1)]


def _previous(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.append(False, flags)[:-1]


def _next(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.append(flags, False)[1:]


class VerseScores:
    """BM25 over all verses, on letter grams and on roots. It learns nothing from any judged question."""

    def __init__(self, verses: Sequence[str], documents: Sequence[Sequence[str]]) -> None:
        """Each verse is searched by the texts of its document."""
        from baselines.retriever import wording
        from baselines.retriever.matching import Texts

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

    def _search(self, question: str) -> NDArray[np.float64]:
        scores = np.column_stack([index.bm25([question])[0] for index in self._indexes])
        shares: NDArray[np.float64] = scores / np.maximum(scores.max(axis=0), 1e-9)
        return shares


@cache
def verse_scores(part: str) -> VerseScores:
    """The part `retrieval` searches a verse's own text, and `commentary` its two commentaries."""
    from baselines.retriever.collection import load_commentary

    quran = load_quran()
    if part == "retrieval":
        return VerseScores(quran.verses, [[verse] for verse in quran.verses])
    books = load_commentary("muyassar"), load_commentary("jalalayn")
    return VerseScores(quran.verses, [[book[sura, number] for book in books] for sura, number, _ in quran])
