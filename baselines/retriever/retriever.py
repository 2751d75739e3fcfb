"""A retriever: a learned sum of signals ranks the passages, and a rule says which rankings are doubtful."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from baselines.retriever.matching import Matrix
from baselines.retriever.signals import MATCHES, SHORTLIST, Example, Signals
from baselines.retriever.wording import identity
from qrcd_eval import load_split
from qrcd_eval.tasks.retrieval.catalog import EDITION
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER
from qrcd_eval.tasks.retrieval.metrics import judge
from qrcd_eval.tasks.retrieval.runs import Hit, RunDict, falling
from qrcd_eval.tasks.retrieval.splits import as_retrieval

SHARE = 0.15
"""As many of the training questions have no answer."""
MANY = 20
"""Fewer questions than this have no meaningful share."""
FOLDS = 5
PENALTY = 0.002
_BLOCK = 8
"""Questions with neighbouring ids are often near twins, so a fold takes them in blocks of this size."""
_AT_ONCE = 256


class System(NamedTuple):
    signals: tuple[str, ...]
    share: float | None = SHARE
    """Of the questions, on which it abstains. With `None` it learns when to abstain."""


SYSTEMS = {
    "bm25": System(("stems",), None),
    "lexical": System(("stems", "grams", "similar", "length"), None),
    "reranked": System(("stems", "grams", "similar", "length", "dense", "reranked"), None),
    "fast": System((*SHORTLIST, "similar")),
    "thorough": System((*SHORTLIST, "similar", "read-passage", "read-commentary", "feedback")),
}


class Found(NamedTuple):
    passages: dict[str, float]
    """The best ones, with their probabilities."""
    confidence: float
    threshold: float

    @property
    def matched(self) -> bool:
        """Whether any passage shares a word, or part of one, with the question."""
        return self.confidence > -np.inf

    @property
    def doubtful(self) -> bool:
        return self.confidence < self.threshold


class _Evidence(NamedTuple):
    passages: Matrix
    """Questions × passages × signals."""
    questions: list[Matrix]
    """What a learned rule for abstaining also weighs."""
    matched: NDArray[np.bool_]


def load_examples(*parts: str) -> list[Example]:
    splits = (as_retrieval(load_split(f"{EDITION.name}/{part}")) for part in parts)
    return [Example(q.question_id, s.questions[q.question_id], q.answers) for s in splits for q in s]


def fit(features: Matrix, worth: Matrix) -> Matrix:
    """The weights whose softmax best predicts the options that are worth something.

    `features` is cases × options × features, and `worth` is cases × options. The loss is convex, so it has
    one minimum, and no seed is needed.
    """
    worth = worth / worth.sum()
    case_worth, size = worth.sum(axis=1, keepdims=True), features.shape[2]
    flat = features.reshape(-1, size)

    def loss_and_slope(weights: Matrix) -> tuple[float, Matrix]:
        logs = special.log_softmax(features @ weights, axis=1)
        slope = (np.exp(logs) * case_worth - worth).ravel() @ flat + 2 * PENALTY * weights
        return PENALTY * weights @ weights - (worth * logs).sum(), slope

    def curvature(weights: Matrix) -> Matrix:
        chances = special.softmax(features @ weights, axis=1)
        means = (chances[:, None] @ features)[:, 0]
        spread: Matrix = (flat.T * (chances * case_worth).ravel()) @ flat - (means * case_worth).T @ means
        return spread + 2 * PENALTY * np.eye(size)

    options = {"gtol": 1e-8, "initial_trust_radius": 4}
    best: Matrix = optimize.minimize(
        loss_and_slope, np.zeros(size), method="trust-exact", jac=True, hess=curvature, options=options
    ).x
    return best


def cut(confidences: Sequence[float], share: float) -> float:
    """The threshold below which this share of them lies. Equal ones stay on one side of it."""
    return max([*sorted(confidences), np.inf][round(share * len(confidences))], 0.0)


class Retriever:
    """It learns from the examples when it is made."""

    def __init__(self, system: System, signals: Signals, examples: Sequence[Example]) -> None:
        self._system, self._signals, self._examples = system, signals, examples
        evidence = self._evidence(signals, [example.text for example in examples], own=True)
        relevant = signals.relevance(examples)
        self._weights = fit(evidence.passages, relevant / np.maximum(relevant.sum(axis=1, keepdims=True), 1))
        chances, cues = self._rank(evidence)
        if system.share is None:
            # Abstaining earns 1 where there is no answer, and answering earns the ranking's AP.
            worth = [
                (
                    not example.relevant,
                    judge(list(_best(signals, row)), example.relevant)[EDITION.main_metric],
                )
                for example, row in zip(examples, chances, strict=True)
            ]
            self._rule = fit(np.stack([np.zeros_like(cues), cues], axis=1), np.array(worth))
            self._threshold = 0.0
        else:
            self._rule = np.eye(cues.shape[1])[1]  # only how far the best passages stand out
            self._threshold = cut(self._confidences(evidence, cues), system.share)

    def retrieve(self, questions: Mapping[str, str], searched: Signals | None = None) -> dict[str, Found]:
        """`searched` is a collection other than the one that it learned from."""
        found, keys, signals = {}, list(questions), searched or self._signals
        for start in range(0, len(keys), _AT_ONCE):
            part = keys[start : start + _AT_ONCE]
            evidence = self._evidence(signals, [questions[key] for key in part])
            chances, cues = self._rank(evidence)
            for key, row, confidence in zip(part, chances, self._confidences(evidence, cues), strict=True):
                found[key] = Found(_best(signals, row), confidence, self._threshold)
        return found

    def _evidence(self, signals: Signals, questions: Sequence[str], *, own: bool = False) -> _Evidence:
        columns = []
        cues = [np.log([1 + len(question.split()) for question in questions]) - 2]
        matched = np.zeros(len(questions), bool)
        for name in self._system.signals:
            if name == "reranked":
                margins, best = signals.reranked(questions)
                columns.append(margins)
                cues.append(best)
            elif name == "similar":
                columns.append(signals.similar(questions, self._examples, own=own))
            else:
                columns.append(signals.of(name, questions))
            if name in MATCHES:
                matched |= columns[-1].max(axis=1) > 0
        return _Evidence(np.stack(columns, axis=2, dtype=float), cues, matched)

    def _rank(self, evidence: _Evidence) -> tuple[Matrix, Matrix]:
        """Each passage's probability, and the cues for abstaining."""
        chances = special.softmax(evidence.passages @ self._weights, axis=1)
        lead = np.sort(chances, axis=1)[:, -3:].sum(axis=1)
        return chances, np.stack([np.ones_like(lead), 4 * lead, *evidence.questions], axis=1)

    def _confidences(self, evidence: _Evidence, cues: Matrix) -> list[float]:
        return list(map(float, np.where(evidence.matched, (cues @ self._rule).round(9), -np.inf)))


def _best(signals: Signals, chances: Matrix) -> dict[str, float]:
    best = np.argsort(-chances, kind="stable")[: EDITION.cutoff]
    return falling([Hit(signals.ids[at], float(f"{chances[at]:.5g}")) for at in best])


def folds(examples: Sequence[Example], count: int = FOLDS) -> Iterator[tuple[list[Example], dict[str, str]]]:
    """For each fold, the examples of the other folds, and its own questions."""
    ordered = sorted(examples, key=lambda example: int(example.question_id))
    for fold in range(count):
        held = {e.question_id: e.text for at, e in enumerate(ordered) if at // _BLOCK % count == fold}
        yield [example for example in ordered if example.question_id not in held], held


def predict(
    system: System, signals: Signals, questions: Mapping[str, str], searched: Signals | None = None
) -> dict[str, Found]:
    """No question is predicted by a retriever that learned from it, however it is typed.

    So a question of train is predicted from the other folds, one of dev from train, and any other from both.
    """
    train, dev = load_examples("train"), load_examples("dev")
    identities = {key: identity(text) for key, text in questions.items()}
    found: dict[str, Found] = {}
    for examples, texts in (
        (train, [example.text for example in dev]),
        *((others, held.values()) for others, held in folds(train + dev)),
        (train + dev, questions.values()),
    ):
        unseen = set(map(identity, texts))
        if part := {key: q for key, q in questions.items() if identities[key] in unseen and key not in found}:
            found |= Retriever(system, signals, examples).retrieve(part, searched)
    return among_themselves({key: found[key] for key in questions}, system.share)


def among_themselves(found: dict[str, Found], share: float | None) -> dict[str, Found]:
    """Many questions set their own threshold, since one from train misses the share on another kind."""
    if share is None or len(found) < MANY:
        return found
    threshold = cut([each.confidence for each in found.values()], share)
    return {key: each._replace(threshold=threshold) for key, each in found.items()}


def as_run(found: Mapping[str, Found], *, abstain: bool = True) -> RunDict:
    return {key: {NO_ANSWER: 1.0} if abstain and f.doubtful else f.passages for key, f in found.items()}
