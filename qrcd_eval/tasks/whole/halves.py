"""Between the halves: from a retrieval run to pairs, from their answers to a whole run, and back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from qrcd_eval.api import RunSource, SplitChoice, as_selector, load_split, read_run
from qrcd_eval.arabic.segmenters import table
from qrcd_eval.checking import require_usable
from qrcd_eval.findings import QrcdError, RunError, refuse
from qrcd_eval.mending import Fusion
from qrcd_eval.model import AnyTask
from qrcd_eval.quran.text import NoSuchVersesError, Reference, load_quran
from qrcd_eval.tasks.reading.fusion import softmax
from qrcd_eval.tasks.reading.pairs import Pair
from qrcd_eval.tasks.reading.qa2023 import check_indices
from qrcd_eval.tasks.reading.runs import Answer as ReadingAnswer
from qrcd_eval.tasks.reading.runs import ReadingRun
from qrcd_eval.tasks.reading.task import READING
from qrcd_eval.tasks.retrieval.catalog import passages_holding
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER
from qrcd_eval.tasks.retrieval.runs import Hit, RetrievalRun, as_text, ranking_of
from qrcd_eval.tasks.retrieval.splits import RetrievalSplit
from qrcd_eval.tasks.retrieval.task import RETRIEVAL
from qrcd_eval.tasks.whole.runs import Answer, WholeRun, as_entries, check_answers
from qrcd_eval.tasks.whole.splits import EDITION, Position, Text, WholeSplit
from qrcd_eval.tasks.whole.task import WHOLE
from qrcd_eval.wording import counted, quote


class Evidence(NamedTuple):
    """What the two halves say of one answer. Ranks count from 1."""

    passage_rank: int
    passage_share: float
    answer_rank: int
    answer_share: float


MERGING: Mapping[str, Callable[[Evidence], float]] = {
    "ranks": lambda e: 1 / (e.passage_rank * e.answer_rank),
    "turns": lambda e: 1 / (e.answer_rank + 1 - 1 / e.passage_rank),
    "reader": lambda e: e.answer_share / e.passage_rank,
    "scores": lambda e: e.passage_share * e.answer_share,
}
"""An answer's score in the joined run. A tie goes to the better passage, and then to the better answer."""


def _passages(run: RetrievalRun, question: str, top: int | None) -> dict[Reference, Hit]:
    """Its best passages. Only the Qur'an's verses can be read."""
    if top is not None and top < 1:
        raise QrcdError(f"The number of passages is {top}, but must be at least 1.")
    hits = [hit for hit in run.answers[question] if hit.passage != NO_ANSWER][:top]
    try:
        return {Reference.parse(hit.passage): hit for hit in hits}
    except NoSuchVersesError as error:
        raise QrcdError(f"{run.name}, question {question}: {error}") from None


def _pair_id(passage: Reference, question: str) -> str:
    return f"{passage.passage_id}_{question}"


def _read(source: RunSource, task: AnyTask) -> Any:
    run = read_run(source)
    require_usable(run, task.name)
    return run


def make_pairs(retrieval_run: RunSource, split: SplitChoice = None, *, top: int = 10) -> list[Pair]:
    """Each question with its `top` passages, for any reader. A question with "no answer" gets no pair."""
    run: RetrievalRun = _read(retrieval_run, RETRIEVAL)
    selector = as_selector(split)
    named = selector.split
    asked = (
        load_split(named, answers=False) if isinstance(named, str) else selector.split_for(run, answers=False)
    )
    if not isinstance(asked, RetrievalSplit | WholeSplit):
        raise QrcdError(f"{asked.name} is for {asked.task.name}. Name a split of questions.")
    questions = {key: text for key, text in asked.questions.items() if text}
    if unknown := [key for key in run.answers if key not in questions and key not in asked.unjudged]:
        raise QrcdError(
            f"{run.name} has {counted(len(unknown), 'question')} whose text is not known, such as "
            f"{quote(unknown[0])}. Name the split, or the file of questions, that the run was made for."
        )
    quran = load_quran()
    return [
        Pair(_pair_id(passage, question), quran.text(passage, spaced=True), questions[question])
        for question in run.answers
        if question in questions
        for passage in _passages(run, question, top)
    ]


def join(
    retrieval_run: RunSource, reading_run: RunSource, *, rule: str = "scores", top: int | None = None
) -> Fusion:
    """A run of the whole task, from a retrieval run and a reader's answers to its pairs."""
    retrieved: RetrievalRun = _read(retrieval_run, RETRIEVAL)
    read: ReadingRun = _read(reading_run, READING)
    if rule not in MERGING:
        raise QrcdError(f"There is no merging rule {rule!r}. Choose {', '.join(MERGING)}.")
    if rule in ("reader", "scores") and (unscored := [f for f in read.findings if f.code == "bad-score"]):
        raise RunError(read.name, unscored)
    text = Text(load_quran(), table())
    of_passages = _as_probabilities(
        [hit.score for hits in retrieved.answers.values() for hit in hits if hit.passage != NO_ANSWER]
    )
    of_answers = _as_probabilities(
        [answer.score or 0 for answers in read.answers.values() for answer in answers]
    )
    joined: dict[str, list[dict[str, Any]]] = {}
    used = unread = 0
    for question in retrieved.answers:
        passages = _passages(retrieved, question, top)
        shares = of_passages([hit.score for hit in passages.values()])
        scored, searched = [], []
        for passage_rank, (passage, share) in enumerate(zip(passages, shares, strict=True), 1):
            if (given := read.answers.get(pq_id := _pair_id(passage, question))) is None:
                continue
            searched.append(passage)
            _check_indices(read.name, pq_id, given, text.tokens(passage))
            weights = of_answers([answer.score or 0 for answer in given])
            for rank, (answer, weight) in enumerate(zip(given, weights, strict=True), 1):
                score = MERGING[rule](Evidence(passage_rank, share, rank, weight))
                scored.append(Answer(answer.text, score, answer.span, passage))
        used += len(searched)
        answers = list(_distinct(sorted(scored, key=lambda answer: -(answer.score or 0)), text))
        if answers or not (scored or (passages and not searched)):
            joined[question] = as_entries(answers, searched)
        else:
            unread += 1
    if unread and not used:
        raise QrcdError(f"{read.name} answers none of the pairs of {retrieved.name}. Read those pairs first.")
    notes = []
    if unread:
        notes.append(f"Left out {counted(unread, 'question')} without a usable answer; each scores 0.")
    if ignored := len(read.answers) - used:
        notes.append(f"Ignored {counted(ignored, 'pair')} outside the retrieved passages.")
    return Fusion(joined, tuple(notes))


def _as_probabilities(all_scores: Sequence[float]) -> Callable[[Sequence[float]], Sequence[float]]:
    """A run whose scores all lie from 0 to 1 keeps them. In any other, each list goes through a softmax."""
    return (lambda scores: scores) if all(0 <= score <= 1 for score in all_scores) else softmax


def _check_indices(run: str, pq_id: str, answers: Sequence[ReadingAnswer], tokens: list[str]) -> None:
    for position, (text, _, span) in enumerate(answers, 1):
        if (wrong := check_indices(pq_id, position, text, span, tokens)) and wrong.code != "text-differs":
            raise QrcdError(
                f"{run}: {wrong.place}: {wrong.message} `qrcd-eval fix` mends that, given the file of "
                "pairs as the gold."
            )


def _distinct(ranked: Sequence[Answer], text: Text) -> Iterator[Answer]:
    """The best answers that have words of their own, each in the Qur'an's spelling."""
    taken: set[Position] = set()
    count = 0
    for answer in ranked:
        span = text.span(*answer.place)
        if span.positions and taken.isdisjoint(span.positions):
            taken.update(span.positions)
            yield answer._replace(text=span.text)
            if (count := count + 1) == EDITION.cutoff:
                return


def to_retrieval(whole_run: RunSource) -> Fusion:
    """The collection's passages in which the answers stand, in the order of their first answers."""
    run: WholeRun = _read(whole_run, WHOLE)
    text, rankings = Text(load_quran(), table()), {}
    refuse(run.name, check_answers(run, text.segmenter, EDITION.cutoff, text))
    for question, answers in run.answers.items():
        places = [answer.place for answer in answers if answer.passage]
        verses = (own if len(passages_holding(own)) == 1 else text.span(own, at).verses for own, at in places)
        if places or not answers:  # answers that are no quotes don't say "no answer"
            rankings[question] = ranking_of(verses, EDITION.cutoff)
    return Fusion(rankings, as_text=partial(as_text, tag="whole"))
