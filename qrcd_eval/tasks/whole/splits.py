"""Questions with their gold answers, as words of the Qur'an. Nothing is joined by a passage's id."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from qrcd_eval.arabic.segmenters import STOP_WORDS, Segmenter, Terms
from qrcd_eval.documents import opens_as_json
from qrcd_eval.findings import QrcdError
from qrcd_eval.io import TextFile
from qrcd_eval.model import AnyTask, Edition, Settings, Split
from qrcd_eval.quran.text import SURA_LENGTHS, NoSuchVersesError, Quran, Reference, load_quran
from qrcd_eval.tasks.reading.gold import read_gold
from qrcd_eval.tasks.reading.pairs import Pair, TokenSpan
from qrcd_eval.tasks.retrieval.task import RETRIEVAL
from qrcd_eval.wording import quote

EDITION = Edition(
    name="2023-whole",
    rules=2,
    cutoff=10,
    metrics={"pF": "pF", "pAP": "pAP@{}", "pRR": "pRR"},
    # A question counts once for having an answer, and once for being given one.
    weights={"pF": lambda question, answers: bool(question.answers) + bool(answers)},
    compares_terms=True,
    no_answer="To say that a question has no answer, give it [].",
    subsets={
        "pAP_answerable": ("with answers", lambda question: bool(question.answers)),
        "pAP_none": ("none", lambda question: not question.answers),
    },
)

Position = tuple[int, int]
"""A word's sura, and its token's number in that sura. Positions sort in the Qur'an's order."""


class Span(NamedTuple):
    """An answer as the measure sees it."""

    verses: Reference
    text: str
    positions: tuple[Position, ...]
    """Of its words that have a term."""
    key: Terms


class Text:
    """The Qur'an's tokens, with a full stop after each verse. A sura is split when it is first needed."""

    def __init__(self, quran: Quran, segmenter: Segmenter) -> None:
        self.quran, self.segmenter = quran, segmenter
        self._suras: dict[int, tuple[list[str], list[int]]] = {}

    def _sura(self, sura: int) -> tuple[list[str], list[int]]:
        """Its tokens, and how many of them stand before each verse and after the last."""
        if sura not in self._suras:
            text = self.quran.text(Reference(sura, 1, SURA_LENGTHS[sura - 1]), spaced=True)
            sizes = (verse.count(" ") + 2 for verse in text.removesuffix(" .").split(" . "))
            self._suras[sura] = text.split(), list(accumulate(sizes, initial=0))
        return self._suras[sura]

    def tokens(self, passage: Reference) -> list[str]:
        tokens, starts = self._sura(passage.sura)
        return tokens[starts[passage.first - 1] : starts[passage.last]]

    def span(self, passage: Reference, indices: TokenSpan) -> Span:
        tokens, starts = self._sura(passage.sura)
        first, last = (starts[passage.first - 1] + index for index in indices)
        held = tokens[first : last + 1]
        stems = enumerate(self.segmenter.stems(held), first)
        terms = {
            (passage.sura, at): stem for at, stem in stems if stem and stem != "." and stem not in STOP_WORDS
        }
        opening = first + (len(held) > 1 and held[0] == ".")
        verses = Reference(passage.sura, bisect_right(starts, opening), bisect_right(starts, last))
        return Span(verses, " ".join(held), tuple(terms), tuple(terms.values()))


@dataclass(frozen=True)
class Question:
    question_id: str
    question: str
    answers: tuple[Span, ...] = field(default=(), repr=False)
    """In the Qur'an's order."""
    pairs: tuple[Pair, ...] = field(default=(), repr=False)
    """The reading pairs that its answers come from."""


@dataclass(frozen=True, eq=False, kw_only=True)
class WholeSplit(Split):
    items: Mapping[str, Question] = field(repr=False)
    text: Text = field(repr=False)

    def __iter__(self) -> Iterator[Question]:
        return iter(self.items.values())

    @property
    def questions(self) -> Mapping[str, str]:
        """The text of every question by its id, as a retrieval split has them."""
        return {question.question_id: question.question for question in self}


def make_split(task: AnyTask, file: TextFile, settings: Settings) -> WholeSplit:
    """From reading gold, or from a file of questions."""
    text = Text(load_quran(), settings.segmenter)
    if opens_as_json(file.text):
        gold = read_gold(file)
        grouped: dict[str, list[Pair]] = {}
        for pair in gold.pairs.values():
            grouped.setdefault(pair.question_id, []).append(pair)
        questions = [_question(key, pairs, text, file) for key, pairs in grouped.items()]
        sha256 = gold.sha256
    else:
        asked = RETRIEVAL.load_gold(file, Settings())
        if asked.has_answers:
            raise QrcdError(f"{file.path} judges passages, but the whole task's gold is a reading gold file.")
        questions, sha256 = [Question(*question) for question in asked.questions.items()], asked.sha256
    return WholeSplit(
        name=str(file.path),
        items={question.question_id: question for question in questions},
        edition=EDITION,
        cutoff=settings.cutoff or EDITION.cutoff,
        path=Path(file.path),
        sha256=sha256,
        segmenter=settings.segmenter,
        text=text,
        task=task,
    )


def _question(question_id: str, pairs: list[Pair], text: Text, file: TextFile) -> Question:
    try:
        answers = {span for pair in pairs for span in _gold_spans(pair, text)}
    except ValueError as error:
        raise QrcdError(f"{file.path}: {error}. `qrcd-eval data check` lists all such faults.") from None
    ordered = sorted(answers, key=lambda span: (span.positions[0], span.positions[-1], span.text))
    return Question(question_id, pairs[0].question, tuple(ordered), tuple(pairs))


def _gold_spans(pair: Pair, text: Text) -> Iterator[Span]:
    """An answer holds each word in which one of its characters lies."""
    try:
        passage = Reference.parse(pair.pq_id.rpartition("_")[0])
    except NoSuchVersesError:
        raise ValueError(
            f"the id {pair.pq_id} does not name verses and a question, as 9:60-61_316 does"
        ) from None
    if _tokens(pair.passage) != text.tokens(passage):
        raise ValueError(f"the passage of {pair.pq_id} is not the Qur'an's text of {passage}")
    if pair.misplaced_answers():
        raise ValueError(f"an answer of {pair.pq_id} does not stand at its start_char")
    for answer in pair.answers:
        start, end = answer.characters
        start += len(answer.text) - len(answer.text.lstrip())
        span = text.span(
            passage, (len(_tokens(pair.passage[: start + 1])) - 1, len(_tokens(pair.passage[:end])) - 1)
        )
        if not span.positions:
            raise ValueError(f"the answer {quote(answer.text)} of {pair.pq_id} has only stop words")
        yield span


def _tokens(passage: str) -> list[str]:
    return passage.replace(".", " .").split()


def as_whole(split: Split) -> WholeSplit:
    if not isinstance(split, WholeSplit):
        raise QrcdError(f"{split.name} is for {split.task.name}. Name a split such as {EDITION.name}/dev.")
    return split
