"""Between the halves: from a retrieval run to pairs, from their answers to a whole run, and back."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from qrcd_eval.arabic.segmenters import table
from qrcd_eval.findings import QrcdError, RunError
from qrcd_eval.mending import Fusion
from qrcd_eval.quran.text import NoSuchVersesError, Reference, load_quran
from qrcd_eval.tasks.reading.pairs import Pair
from qrcd_eval.tasks.reading.qa2023 import check_indices
from qrcd_eval.tasks.reading.runs import Answer as ReadingAnswer
from qrcd_eval.tasks.reading.runs import ReadingRun
from qrcd_eval.tasks.retrieval.catalog import passages_holding
from qrcd_eval.tasks.retrieval.fusion import RetrievalFusion
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER
from qrcd_eval.tasks.retrieval.runs import Hit, RetrievalRun, ranking_of
from qrcd_eval.tasks.retrieval.splits import RetrievalSplit
from qrcd_eval.tasks.whole.runs import Answer, WholeRun, as_entries, check_answers
from qrcd_eval.tasks.whole.splits import Position, Text, WholeSplit
from qrcd_eval.tasks.whole.task import EDITION
from qrcd_eval.wording import advice, command, counted, quote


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
    hits = [hit for hit in run.answers[question] if hit.passage != NO_ANSWER][:top]
    try:
        return {Reference.parse(hit.passage): hit for hit in hits}
    except NoSuchVersesError as error:
        raise QrcdError(advice(f"{run.name}, question {question}: ", error.message)) from None


def _pair_id(passage: Reference, question: str) -> str:
    return f"{passage.passage_id}_{question}"


def pairs_of(run: RetrievalRun, split: RetrievalSplit | WholeSplit, top: int) -> list[Pair]:
    """Each question with each of its best passages, spaced as in the 2023 edition."""
    questions = {key: text for key, text in split.questions.items() if text}
    if unknown := [key for key in run.answers if key not in questions and key not in split.unjudged]:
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


def join(retrieved: RetrievalRun, read: ReadingRun, rule: str, top: int | None) -> Fusion:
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
    return (lambda scores: scores) if all(0 <= score <= 1 for score in all_scores) else _softmax


def _softmax(scores: Sequence[float]) -> list[float]:
    best = max(scores, default=0)
    weights = [math.exp(score - best) if score < best else 1.0 for score in scores]
    return [weight / math.fsum(weights) for weight in weights]


def _check_indices(run: str, pq_id: str, answers: Sequence[ReadingAnswer], tokens: list[str]) -> None:
    for position, (text, _, span) in enumerate(answers, 1):
        if (wrong := check_indices(pq_id, position, text, span, tokens)) and wrong.code != "text-differs":
            fault = f"{run}: {wrong.place}: {wrong.message} "
            raise QrcdError(
                advice(fault, command("fix"), " mends that, given the file of pairs as the gold.")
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


def as_retrieval_run(run: WholeRun) -> RetrievalFusion:
    """The collection's passages in which the answers stand, in the order of their first answers."""
    text, rankings = Text(load_quran(), table()), {}
    if refusals := [f for f in check_answers(run, text.segmenter, EDITION.cutoff, text) if f.blocks_scoring]:
        raise RunError(run.name, refusals)
    for question, answers in run.answers.items():
        places = (answer.place for answer in answers)
        verses = (own if len(passages_holding(own)) == 1 else text.span(own, at).verses for own, at in places)
        rankings[question] = ranking_of(verses, EDITION.cutoff)
    return RetrievalFusion(rankings, (), "whole")
