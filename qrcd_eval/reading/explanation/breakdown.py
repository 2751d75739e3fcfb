"""Where a run's points went, and on which kinds of pair."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from qrcd_eval.data.catalog import SPLITS, split_with_checksum
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.data.store import at_hand
from qrcd_eval.core.errors import DataUnavailableError
from qrcd_eval.model.results import Result, mean, score
from qrcd_eval.reading.explanation.pairs import LOSSES, explain_pair
from qrcd_eval.reading.explanation.view import PairExplanation
from qrcd_eval.reading.runs.parsing import RunSource
from qrcd_eval.model.selection import SplitChoice
from qrcd_eval.reading.splits import Split, load_split
from qrcd_eval.arabic.normalise import words

_QUESTION_WORDS = {
    word: label
    for label, forms in {
        "what": "ما ماذا ماهي ماهو بماذا بم فما وما",
        "who": "من",
        "yes or no": "هل فهل ألا أليس",
        "why": "لماذا فلماذا ولماذا",
        "how": "كيف فكيف",
        "when": "متى",
        "where": "أين اين",
        "how many": "كم",
        "which": "أي بأي",
    }.items()
    for word in forms.split()
}
_LENGTHS = ((0, "no answer"), (2, "1–2 words"), (5, "3–5 words"), (10, "6–10 words"), (20, "11–20 words"))
_LONGEST = "over 20 words"


class Group(NamedTuple):
    label: str
    pairs: int
    score: float
    lost: float
    """The part of the run's total that these pairs lose."""


@dataclass(frozen=True)
class Explanation:
    result: Result
    losses: Mapping[str, float]
    """Parts that add up to 1 minus the ranking metric."""
    questions: tuple[Group, ...] = field(repr=False)
    """Those that lose most come first."""
    groups: Mapping[str, tuple[Group, ...]] = field(repr=False)
    pairs: tuple[PairExplanation, ...] = field(repr=False)
    notes: tuple[str, ...]

    @property
    def loss_labels(self) -> Mapping[str, str]:
        return LOSSES[self.result.split.edition.main_metric]


def explain(run: RunSource | Result, split: SplitChoice = None) -> Explanation:
    """Where the points went; the worst questions; and the score by kind of pair."""
    result = run if isinstance(run, Result) else score(run, split)
    gold = result.split
    pairs = tuple(explain_pair(result, pq_id) for pq_id in gold.pairs)
    losses = {key: mean(p.losses.get(key, 0.0) for p in pairs) for key in LOSSES[gold.edition.main_metric]}
    wording = {pair.question_id: f"{pair.question_id}: {pair.question}" for pair in gold}
    lengths = [*(label for _, label in _LENGTHS), _LONGEST]
    groups = {
        "question word": sorted(_groups(result, question_word), key=lambda group: -group.pairs),
        "answer length": sorted(
            _groups(result, _answer_length), key=lambda group: lengths.index(group.label)
        ),
    }
    notes: tuple[str, ...] = ()
    try:
        seen = _training_passages(gold)
        groups["passage"] = sorted(
            _groups(result, lambda p: "in train" if p.passage in seen else "not in train")
        )
    except DataUnavailableError as error:
        notes = (f"No score by whether the passage occurs in train: {error}",)
    questions = sorted(_groups(result, lambda pair: wording[pair.question_id]), key=lambda group: -group.lost)
    return Explanation(
        result, losses, tuple(questions), {k: tuple(v) for k, v in groups.items()}, pairs, notes
    )


def _groups(result: Result, label: Callable[[Pair], str]) -> list[Group]:
    scores: dict[str, list[float]] = {}
    for pair in result.split:
        scores.setdefault(label(pair), []).append(
            result.per_pair[pair.pq_id][result.split.edition.main_metric]
        )
    return [Group(k, len(v), mean(v), (len(v) - sum(v)) / len(result.split)) for k, v in scores.items()]


def question_word(pair: Pair) -> str:
    """By the first interrogative of the last clause that has one early: inside a clause, من is "from"."""
    for clause in reversed(pair.question.replace("،", ".").replace(",", ".").split(".")):
        opening = words(clause)[:2]
        if label := next((_QUESTION_WORDS[word] for word in opening if word in _QUESTION_WORDS), None):
            return label
    later = (_QUESTION_WORDS[w] for w in words(pair.question) if w in _QUESTION_WORDS and w != "من")
    return next(later, "other")


def _answer_length(pair: Pair) -> str:
    length = mean(len(words(answer.text)) for answer in pair.answers) if pair.answers else 0
    return next((label for limit, label in _LENGTHS if length <= limit), _LONGEST)


def _training_passages(gold: Split) -> set[str]:
    name = f"{gold.edition.name}/train"
    if not (split_with_checksum(gold.sha256) or at_hand(SPLITS[name].gold)):
        raise DataUnavailableError(f"{name} is not at hand. `qrcd-eval data fetch {name}` gets it.")
    return {pair.passage for pair in load_split(name)}
