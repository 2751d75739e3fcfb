"""The evidence that a passage answers a question. Each signal is a matrix of questions by passages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from baselines.retriever import matching, wording
from baselines.retriever.commentary import Commentaries, Verse, load_commentaries
from baselines.retriever.matching import Index, Matrix, Texts
from baselines.retriever.models import Models
from qrcd_eval import QrcdError
from qrcd_eval.arabic.letters import without_marks
from qrcd_eval.quran.text import Reference

Places = NDArray[np.intp]

MATCHES = {
    "stems": ("text", wording.stems),
    "terms": ("text", wording.terms),
    "grams": ("text", wording.grams),
    "commentary-grams": ("commentary", wording.light_grams),
    "commentary-roots": ("commentary", wording.roots),
    "verse-grams": ("verse", wording.light_grams),
    "verse-roots": ("verse", wording.roots),
}
"""The BM25 signals. A document is a passage's text, that with its commentaries, or one verse with its own."""
SHORTLIST = {
    "stems": 1,
    "length": 0.4,
    "commentary-grams": 1,
    "commentary-roots": 2,
    "verse-grams": 1,
    "verse-roots": 2,
    "topics": 4,
}
"""These weights choose what a cross-encoder reads. They are fixed, so that its scores serve every fold."""
CANDIDATES, FEEDBACK = 20, 10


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
        self.ids, self._texts = list(self.passages), list(self.passages.values())
        self._verses = [[v.strip() for v in text.split(".") if v.strip()] or [text] for text in self._texts]
        self._starts = np.cumsum([0, *map(len, self._verses)])
        self._indexes: dict[tuple[str, wording.Analyser], Index] = {}

    def of(self, name: str, questions: Sequence[str]) -> Matrix:
        """Any signal but `similar` and `reranked`."""
        if name in MATCHES:
            scores = self._bm25(name, questions)
            return self._best_verse(scores) if MATCHES[name][0] == "verse" else scores
        others = {
            "length": self._length,
            "topics": self._topics,
            "feedback": self._feedback,
            "dense": self._dense,
            "read-passage": self._read_passage,
            "read-commentary": self._read_commentary,
        }
        return others[name](questions)

    def relevance(self, examples: Sequence[Example]) -> Matrix:
        places = {key: at for at, key in enumerate(self.passages)}
        relevant = np.zeros((len(examples), len(places)))
        for row, example in zip(relevant, examples, strict=True):
            row[[places[key] for key in example.relevant if key in places]] = 1
        return relevant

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

    def reranked(self, questions: Sequence[str]) -> tuple[Matrix, Matrix]:
        """The cross-encoder's signal for candidates found without a commentary, and its best logit."""
        places = self._candidates(questions, {"grams": 2, "stems": 1, "dense": 0.6})
        pairs = [(wording.typed(q), self._texts[at]) for q, at in _each(questions, places)]
        logits = self.models.rerank(pairs)
        return self._margins(places, logits), logits.reshape(places.shape).max(axis=1) / 5

    def shortlist(self, questions: Sequence[str]) -> Places:
        return self._candidates(questions, SHORTLIST)

    def _candidates(self, questions: Sequence[str], weights: Mapping[str, float]) -> Places:
        return np.argsort(-self._sum(questions, weights), axis=1, kind="stable")[:, :CANDIDATES]

    def _sum(self, questions: Sequence[str], weights: Mapping[str, float]) -> Matrix:
        total: Matrix = np.sum(
            [weight * self.of(name, questions) for name, weight in weights.items()], axis=0
        )
        return total

    def _margins(self, places: Places, logits: Matrix) -> Matrix:
        """How far a cross-encoder puts each candidate above the worst one."""
        logits, margins = logits.reshape(places.shape), np.zeros((len(places), len(self._texts)))
        np.put_along_axis(margins, places, (logits - logits.min(axis=1, keepdims=True)) / 5, axis=1)
        return margins

    def _read_passage(self, questions: Sequence[str]) -> Matrix:
        places = self.shortlist(questions)
        pairs = [(wording.plain(q), self._texts[at]) for q, at in _each(questions, places)]
        return self._margins(places, self.models.rerank_tuned(pairs))

    def _read_commentary(self, questions: Sequence[str]) -> Matrix:
        """Only al-Muyassar on the passage's best verse is read, which is a third as long as all of it."""
        places, pairs = self.shortlist(questions), []
        matches = self._bm25("verse-grams", questions) + self._bm25("verse-roots", questions)
        for question, row, match in zip(map(wording.plain, questions), places, matches, strict=True):
            for at in row:
                best = self._references[at][match[self._starts[at] : self._starts[at + 1]].argmax()]
                pairs.append((question, self._commentaries.muyassar[best]))
        return self._margins(places, self.models.rerank(pairs))

    def _length(self, questions: Sequence[str]) -> Matrix:
        return np.tile(np.log([len(text.split()) for text in self._texts]), (len(questions), 1))

    def _topics(self, questions: Sequence[str]) -> Matrix:
        return self._index("commentary", wording.stems).topics(questions)

    def _feedback(self, questions: Sequence[str]) -> Matrix:
        """How much a passage resembles the best ones, since the Qur'an often returns to a subject."""
        chances = special.softmax(self._sum(questions, SHORTLIST), axis=1)
        least = np.sort(chances, axis=1)[:, -FEEDBACK:][:, :1]
        return _shares(self._index("commentary", wording.stems).resembling(chances * (chances >= least)))

    def _dense(self, questions: Sequence[str]) -> Matrix:
        """The cosine with the passage's closest verse, in units of three standard deviations."""
        closest = self._best_verse(self.models.embed(list(map(wording.typed, questions))) @ self._vectors.T)
        spread = 3 * closest.std(axis=1, keepdims=True) + 1e-9
        scaled: Matrix = (closest - closest.mean(axis=1, keepdims=True)) / spread
        return scaled

    def _bm25(self, name: str, questions: Sequence[str]) -> Matrix:
        return _shares(self._index(*MATCHES[name]).bm25(questions))

    def _best_verse(self, scores: Matrix) -> Matrix:
        return np.maximum.reduceat(scores, self._starts[:-1], axis=1)

    def _index(self, kind: str, analyse: wording.Analyser) -> Index:
        if (kind, analyse) not in self._indexes:
            texts, documents = self._alone if kind == "text" else self._with_commentaries
            self._indexes[kind, analyse] = texts.index(documents[kind], analyse)
        return self._indexes[kind, analyse]

    @cached_property
    def _alone(self) -> tuple[Texts, dict[str, list[list[str]]]]:
        texts = [without_marks(text) for text in self._texts]
        return Texts(texts), {"text": [[text] for text in texts]}

    @cached_property
    def _with_commentaries(self) -> tuple[Texts, dict[str, list[list[str]]]]:
        def document(verses: Sequence[str], references: Sequence[Verse]) -> list[str]:
            return [
                *map(without_marks, verses),
                *dict.fromkeys(book[at] for book in self._commentaries for at in references),
            ]

        by_verse = zip(chain(*self._verses), chain(*self._references), strict=True)
        documents = {
            "commentary": list(map(document, self._verses, self._references)),
            "verse": [document([verse], [reference]) for verse, reference in by_verse],
        }
        return Texts(list(chain(*documents["verse"]))), documents

    @cached_property
    def _commentaries(self) -> Commentaries:
        return load_commentaries()

    @cached_property
    def _references(self) -> list[list[Verse]]:
        return list(map(_verses_of, self.ids, self._verses))

    @cached_property
    def _vectors(self) -> Matrix:
        return self.models.embed(list(chain(*self._verses)))


def _verses_of(passage_id: str, texts: Sequence[str]) -> list[Verse]:
    with suppress(QrcdError):
        reference = Reference.parse(passage_id)
        if len(reference.verses) == len(texts):
            return [(reference.sura, verse) for verse in reference.verses]
    raise QrcdError(
        f"The document {passage_id} has no commentary. For that, its id must be a range such as 37:62-74, "
        "and a full stop must end each verse. The systems bm25, lexical and reranked search any documents."
    )


def _shares(scores: Matrix) -> Matrix:
    """Of each question's best score."""
    shares: Matrix = scores / np.maximum(scores.max(axis=1, keepdims=True), 1e-9)
    return shares


def _each(questions: Sequence[str], places: Places) -> list[tuple[str, int]]:
    return [(question, at) for question, row in zip(questions, places, strict=True) for at in row]
