"""Matching a question's words: with passages by BM25, and with other questions by TF-IDF."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence

import bm25s
import numpy as np
from Stemmer import Stemmer

from baselines.retriever.learning import Matrix
from qrcd_eval import load_segmenter
from qrcd_eval.kit.retrieval import words

Analyser = Callable[[list[str]], list[str]]

K1, B = 1.2, 0.3
"""BM25's constants. A long passage holds more answers, so length is penalised less than is usual."""

_FOLD = str.maketrans("أإآىة", "ااايه")
_FUNCTION_WORDS = (
    "ما ماذا بماذا لماذا من هل كم كيف اين متي اي باي هو هي هم هن الذي التي الذين في علي الي عن مع ان او ام "
    "ثم لا لم لن قد كان هذا هذه ذلك تلك هناك كما بين به له لهم فيها فيه عليه بان انه الا لو لكن ولكن تم يتم"
)
_FRAMING_WORDS = (
    "القران بالقران للقران الكريم سيدنا السيده ص ايه الايه الايات سوره ذكر ذكرت ذكروا ورد المذكوره "
    "المذكورين المذكورون اشار اشاره اشارات الاشارات الدلائل الدليل تشير معني لفظ كلمه موضوع تتحدث الاحداث "
    "المتعلقه قصه تعالي قوله"
)
"""With these a question refers to the Qur'an ("is it mentioned in a verse…"). They don't name its subject."""
_PASSAGE_STOPS = frozenset(_FUNCTION_WORDS.split())
_QUESTION_STOPS = _PASSAGE_STOPS | frozenset(_FRAMING_WORDS.split())
_HONORIFICS = re.compile("عليه السلام|صلى الله عليه وسلم")
_STEMMER = Stemmer("arabic")


def stems(given: list[str]) -> list[str]:
    """By the Snowball stemmer, which the organisers' baseline uses too."""
    return list(_STEMMER.stemWords(given))


def terms(given: list[str]) -> list[str]:
    """Without their prefixes, as the reading task compares words."""
    return load_segmenter().stems(given)


def grams(given: list[str]) -> list[str]:
    """Each term's runs of three and four letters, which related forms of a word tend to share."""
    padded = (f"_{term.translate(_FOLD)}_" for term in terms(given))
    return [word[at : at + n] for word in padded for n in (3, 4) for at in range(max(1, len(word) - n + 1))]


def _without(stops: frozenset[str], text: str) -> list[str]:
    return [word for word in words(text) if word.translate(_FOLD) not in stops]


def _subject(question: str) -> list[str]:
    return _without(_QUESTION_STOPS, _HONORIFICS.sub(" ", question))


class Bm25:
    def __init__(self, texts: Sequence[str], analyse: Analyser) -> None:
        self._analyse = analyse
        self._index = bm25s.BM25(k1=K1, b=B)
        self._index.index([analyse(_without(_PASSAGE_STOPS, text)) for text in texts], show_progress=False)

    def scores(self, questions: Sequence[str]) -> Matrix:
        """A row for each question, as shares of its best score."""
        # bm25s refuses an empty query, and gives an unknown token no score.
        rows = np.array([self._index.get_scores(self._analyse(_subject(q)) or ["?"]) for q in questions])
        shares: Matrix = rows / np.maximum(rows.max(axis=1, keepdims=True), 1e-9)
        return shares


def similarity(questions: Sequence[str], examples: Sequence[str]) -> Matrix:
    """The cosine of each question with each example. A gram weighs more the fewer examples have it."""
    counts = {text: Counter(grams(_subject(text))) for text in {*questions, *examples}}
    having = Counter(gram for text in examples for gram in counts[text])
    columns = {gram: column for column, gram in enumerate(having)}

    def vector(text: str) -> Matrix:
        weights = {
            gram: (1 + math.log(times)) * (1 + math.log((1 + len(examples)) / (1 + having[gram])))
            for gram, times in counts[text].items()
        }
        row, length = np.zeros(len(columns)), math.hypot(*weights.values())
        for gram in weights.keys() & columns.keys():
            row[columns[gram]] = weights[gram] / length
        return row

    cosines: Matrix = np.array(list(map(vector, questions))) @ np.array(list(map(vector, examples))).T
    return cosines
