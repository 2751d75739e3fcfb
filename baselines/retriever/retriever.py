"""A retriever: a learned sum of signals ranks the passages, and their words say whether to trust them.

Nothing here looks at two questions at once, so a question's result is the same in any file.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from baselines.retriever.collection import PLAIN, Collection
from baselines.retriever.matching import Matrix
from baselines.retriever.models import Models
from baselines.retriever.signals import Evidence, Example, Precedents, Signals, Weights, softmax, weighed
from baselines.retriever.wording import identity
from qrcd_eval import load_split
from qrcd_eval.io import read_json
from qrcd_eval.tasks.retrieval.catalog import EDITION
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER
from qrcd_eval.tasks.retrieval.runs import Hit, RunDict, falling
from qrcd_eval.tasks.retrieval.splits import as_retrieval, load_passages

WEIGHTS = Path(__file__).parent / "weights.json"
"""What the `Teacher` learns, written by tools/learn_retrievers.py. For `thorough` that takes a CPU long."""
LEAST_COVERAGE = 0.4
"""Of a question's stems, by one of its three best passages. A tenth of train and dev have less."""
LEAST_COSINE = 0.08
"""Of a question with one of those passages and its short commentaries. Less is a mention in passing."""
FOLDS = 5
PENALTY = 0.002
_BLOCK = 8
"""Questions with neighbouring ids are often near twins, so a fold takes them in blocks of this size."""


class Found(NamedTuple):
    passages: dict[str, float]
    """The best ones, with their probabilities."""
    matched: bool
    """Whether any passage shares a word, or part of one, with the question."""
    abstains: bool
    doubtful: bool
    """A reader is better warned once too often, so more questions are doubted than abstained on."""


class Lesson(NamedTuple):
    """The examples that one set of weights is learned from, and the questions that it is kept for."""

    examples: list[Example]
    held: list[Example]


def load_examples(part: str) -> list[Example]:
    split = as_retrieval(load_split(f"{EDITION.name}/{part}"))
    return [Example(q.question_id, split.questions[q.question_id], q.answers) for q in split]


def folds(examples: Sequence[Example], count: int = FOLDS) -> Iterator[Lesson]:
    ordered = sorted(examples, key=lambda example: int(example.question_id))
    for fold in range(count):
        held = [example for at, example in enumerate(ordered) if at // _BLOCK % count == fold]
        yield Lesson([example for example in ordered if example not in held], held)


def lessons() -> dict[str, Lesson]:
    """Dev is predicted from train, train by folds, and any other question from both."""
    train, dev = load_examples("train"), load_examples("dev")
    by_folds = {f"fold-{number}": fold for number, fold in enumerate(folds(train + dev), 1)}
    return {"train": Lesson(train, dev), **by_folds, "all": Lesson(train + dev, [])}


def fit(features: Matrix, relevant: Matrix) -> Matrix:
    """The weights whose softmax best predicts the relevant passages. Every question counts alike.

    `features` is questions × passages × signals. The loss is convex, so no seed is needed.
    """
    from scipy import optimize, special

    worth = relevant / np.maximum(relevant.sum(axis=1, keepdims=True), 1) / relevant.any(axis=1).sum()
    of_question, flat = worth.sum(axis=1, keepdims=True), features.reshape(-1, features.shape[2])

    def loss_and_slope(weights: Matrix) -> tuple[float, Matrix]:
        logs = special.log_softmax(features @ weights, axis=1)
        slope = (np.exp(logs) * of_question - worth).ravel() @ flat + 2 * PENALTY * weights
        return PENALTY * weights @ weights - (worth * logs).sum(), slope

    start = np.zeros(features.shape[2])
    best: Matrix = optimize.minimize(loss_and_slope, start, jac=True, options={"gtol": 1e-7}).x
    return best


class Teacher:
    """Learns weights from judged questions, on the Qur'an's passages."""

    def __init__(self, signals: Signals, examples: Sequence[Example]) -> None:
        self._collection = signals.collection
        texts = [example.text for example in examples if example.relevant]
        self._evidence = dict(zip(texts, signals.of(texts), strict=True))
        self.names = [*self._evidence[texts[0]], *["similar"] * self._collection.commented]

    def learn(self, examples: Sequence[Example]) -> Weights:
        """From some of its examples."""
        precedents = Precedents(examples, self._collection.ids)
        judged = {at: example for at, example in enumerate(examples) if example.relevant}
        rows = (
            self._evidence[e.text] | {"similar": precedents.similar(e.text, e.question_id)}
            for e in judged.values()
        )
        features = np.array([np.column_stack([row[name] for name in self.names]) for row in rows])
        weights = fit(features, precedents.relevant[list(judged)])
        return dict(zip(self.names, weights.round(3).tolist(), strict=True))


class Retriever:
    """`system` is bm25, fast or thorough. The first reads no commentary, and only the last uses `models`."""

    def __init__(self, system: str, models: Models, passages: Mapping[str, str] | None = None) -> None:
        self.collection = Collection(
            passages or load_passages(), models.monitor, commentaries=system != "bm25"
        )
        self.signals = Signals(self.collection, models if system == "thorough" else None)
        self.variant = system if self.collection.commented else f"{system}, plain"
        self._models = models
        self._learned: dict[str, tuple[Weights, Precedents | None]] = {}

    def retrieve(self, questions: Mapping[str, str]) -> dict[str, Found]:
        """No question is predicted from its own judgments, however it is typed."""
        held = {identity(e.text): name for name, each in reversed(self.lessons.items()) for e in each.held}
        evidence = self.signals.of(list(questions.values()))
        return {
            key: self.rank(question, signals, *self.taught(held.get(identity(question), "all")))
            for (key, question), signals in zip(questions.items(), evidence, strict=True)
        }

    def rank(
        self, question: str, evidence: Evidence, weights: Weights, precedents: Precedents | None
    ) -> Found:
        evidence = evidence | ({"similar": precedents.similar(question)} if precedents else {})
        chances = softmax(weighed(evidence, weights))
        best = np.argsort(-chances, kind="stable")[: EDITION.cutoff]
        passages = falling([Hit(self.collection.ids[at], float(f"{chances[at]:.5g}")) for at in best])
        if not self.collection.commented:
            matched = any(evidence[name].any() for name in PLAIN if name in weights)
            return Found(passages, matched, not matched, not matched)
        indexes = self.collection.indexes
        coverage = float(indexes["all-stems"].coverage(question)[best[:3]].max())
        cosine = float(indexes["short-grams"].cosines(question)[best[:3]].max())
        abstains = coverage < LEAST_COVERAGE
        return Found(passages, coverage + cosine > 0, abstains, abstains or cosine < LEAST_COSINE)

    @cached_property
    def lessons(self) -> dict[str, Lesson]:
        """Without commentaries there is one small set of weights, and no judgment is drawn on."""
        return lessons() if self.collection.commented else {}

    @cached_property
    def teacher(self) -> Teacher:
        quran = Collection(load_passages(), self._models.monitor, commentaries=self.collection.commented)
        return Teacher(Signals(quran, self.signals.models), lessons()["all"].examples)

    def taught(self, lesson: str) -> tuple[Weights, Precedents | None]:
        if lesson not in self._learned:
            if self._models.trained:  # its logits are not those that the shipped weights are for
                weights = self.teacher.learn(lessons()[lesson].examples)
            else:
                weights = read_json(WEIGHTS)[self.variant][lesson]
            ids = self.collection.ids
            self._learned[lesson] = (
                weights,
                Precedents(self.lessons[lesson].examples, ids) if self.lessons else None,
            )
        return self._learned[lesson]


def as_run(found: Mapping[str, Found], *, abstain: bool = True) -> RunDict:
    return {key: {NO_ANSWER: 1.0} if abstain and f.abstains else f.passages for key, f in found.items()}
