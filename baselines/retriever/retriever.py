"""A retriever: a learned sum of signals ranks the passages, and a learned threshold says when to abstain."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from baselines.retriever import learning, matching
from baselines.retriever.learning import Matrix
from baselines.retriever.signals import Example, Signals
from qrcd_eval import load_split
from qrcd_eval.kit.retrieval import EDITION, NO_ANSWER, Hit, RunDict, as_retrieval, falling, judge

SYSTEMS = {
    "bm25": ("stems",),
    "lexical": ("stems", "grams", "similar", "length"),
    "reranked": ("stems", "grams", "similar", "length", "dense", "reranked"),
}
"""The signals of each."""

FOLDS = 5
_BLOCK = 8
"""Questions with neighbouring ids are often near twins, so a fold takes them in blocks of this size."""
_AT_ONCE = 256
_ANALYSERS = {"stems": matching.stems, "terms": matching.terms, "grams": matching.grams}


class _Evidence(NamedTuple):
    passages: Matrix
    """Questions × passages × signals."""
    questions: list[Matrix]
    """What bears on whether each question has an answer at all."""
    matched: NDArray[np.bool_]
    """Whether any passage shares a word, or part of one, with each question."""


def load_examples(part: str) -> list[Example]:
    split = as_retrieval(load_split(f"{EDITION.name}/{part}"))
    return [Example(q.question_id, split.questions[q.question_id], q.answers) for q in split]


class Retriever:
    """It learns from the examples when it is made."""

    def __init__(self, names: Sequence[str], signals: Signals, examples: Sequence[Example]) -> None:
        self._names, self._signals, self._examples = names, signals, examples
        self._ids = list(signals.passages)
        evidence = self._evidence([example.text for example in examples], own=True)
        relevant = signals.relevance(examples)
        shares = relevant / np.maximum(relevant.sum(axis=1, keepdims=True), 1)
        self._weights = learning.fit(evidence.passages, shares)

        # Abstaining earns 1 where there is no answer, and answering earns the ranking's AP.
        chances, cues = self._rank(evidence)
        worth = [
            (not example.relevant, judge(list(self._best(row)), example.relevant)[EDITION.main_metric])
            for example, row in zip(examples, chances, strict=True)
        ]
        self._abstention = learning.fit(np.stack([np.zeros_like(cues), cues], axis=1), np.array(worth))

    def retrieve(self, questions: Mapping[str, str], *, abstain: bool = True) -> RunDict:
        """Each question's best passages with their probabilities, or `-1`."""
        run: RunDict = {}
        keys = list(questions)
        for start in range(0, len(keys), _AT_ONCE):
            part = keys[start : start + _AT_ONCE]
            evidence = self._evidence([questions[key] for key in part])
            chances, cues = self._rank(evidence)
            confident = evidence.matched & (cues @ self._abstention >= 0)
            for key, row, answers in zip(part, chances, confident, strict=True):
                run[key] = self._best(row) if answers or not abstain else {NO_ANSWER: 1.0}
        return run

    def _evidence(self, questions: Sequence[str], *, own: bool = False) -> _Evidence:
        signals, columns = self._signals, []
        cues = [np.log([1 + len(question.split()) for question in questions]) - 2]
        matched = np.zeros(len(questions), bool)
        for name in self._names:
            if name == "reranked":
                margins, best = signals.reranked(questions)
                columns.append(margins)
                cues.append(best)
            elif name == "similar":
                columns.append(signals.similar(questions, self._examples, own=own))
            elif name in _ANALYSERS:
                columns.append(signals.bm25(questions, _ANALYSERS[name]))
                matched |= columns[-1].max(axis=1) > 0
            else:
                columns.append({"length": signals.length, "dense": signals.dense}[name](questions))
        return _Evidence(np.stack(columns, axis=2).astype(float), cues, matched)

    def _rank(self, evidence: _Evidence) -> tuple[Matrix, Matrix]:
        """Each passage's probability, and the cues for abstaining, among them how far the best stand out."""
        chances = learning.probabilities(evidence.passages @ self._weights)
        lead = np.sort(chances, axis=1)[:, -3:].sum(axis=1)
        return chances, np.stack([np.ones_like(lead), 4 * lead, *evidence.questions], axis=1)

    def _best(self, chances: Matrix) -> dict[str, float]:
        best = np.argsort(-chances, kind="stable")[: EDITION.cutoff]
        return falling([Hit(self._ids[at], float(f"{chances[at]:.5g}")) for at in best])


def folds(examples: Sequence[Example]) -> Iterator[tuple[list[Example], dict[str, str]]]:
    """For each fold, the examples of the other folds, and its own questions."""
    ordered = sorted(examples, key=lambda example: int(example.question_id))
    for fold in range(FOLDS):
        held = {e.question_id: e.text for at, e in enumerate(ordered) if at // _BLOCK % FOLDS == fold}
        yield [example for example in ordered if example.question_id not in held], held


def predict(
    names: Sequence[str], signals: Signals, questions: Mapping[str, str], *, abstain: bool = True
) -> RunDict:
    """No question is predicted by a retriever that learned from it.

    So a question of train is predicted from the other folds, one of dev from train, and any other from both.
    """
    train, dev = load_examples("train"), load_examples("dev")
    run: RunDict = {}
    for examples, texts in (
        (train, {example.text for example in dev}),
        *((others, set(held.values())) for others, held in folds(train + dev)),
        (train + dev, set(questions.values())),
    ):
        if part := {key: text for key, text in questions.items() if text in texts and key not in run}:
            run |= Retriever(names, signals, examples).retrieve(part, abstain=abstain)
    return {key: run[key] for key in questions}
