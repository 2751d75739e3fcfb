"""Where a retrieval run's points went, and how one question's score comes about."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from qrcd_eval.explaining import Explanation, Line, QuestionExplanation, groups_of
from qrcd_eval.findings import DataUnavailableError
from qrcd_eval.model import Edition, Guide, Result, mean
from qrcd_eval.tasks.retrieval.catalog import MAP
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER, Question
from qrcd_eval.tasks.retrieval.metrics import abstains, relevant_ranks
from qrcd_eval.tasks.retrieval.runs import ranking
from qrcd_eval.tasks.retrieval.splits import RetrievalSplit, as_retrieval
from qrcd_eval.wording import counted

LOSSES = {
    "missing": "the run lacks the question",
    "not_abstained": "it returns passages where none answers",
    "abstained": "it says “no answer” where there is one",
    "missed": "relevant passages were not returned",
    "ranked_low": "relevant passages stand below others",
    "over_cutoff": "more passages are relevant than a run may return",
}
_SIZES = {"none": 0, "1": 1, "2–4": 4, "5–10": 10}
_LARGEST = "over 10"


class _Texts(NamedTuple):
    questions: Mapping[str, str]
    passages: Mapping[str, str]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, split: RetrievalSplit) -> _Texts:
        try:
            return cls(split.questions, split.passages if split.collection else {})
        except DataUnavailableError as error:
            return cls({}, {}, (f"Only ids are shown, without their texts: {error.message}",))


def explain(result: Result) -> Explanation:
    split = as_retrieval(result.split)
    texts = _Texts.of(split)
    views = tuple(_view(result, question, texts) for question in split)
    wording = {view.id: f"{view.id}: {view.text}".removesuffix(": ") for view in views}
    questions = sorted(groups_of(result, lambda q: wording[q.question_id]), key=lambda group: -group.lost)
    kinds = groups_of(result, lambda q: "with answers" if q.answers else "without an answer")
    sizes = sorted(groups_of(result, _size), key=lambda group: [*_SIZES, _LARGEST].index(group.label))
    abstaining = mean(not question.answers for question in split)
    verdict = ", which is more than this run" if abstaining > result[MAP] else ""
    return Explanation(
        result,
        {kind: mean(view.losses.get(kind, 0.0) for view in views) for kind in LOSSES},
        tuple(questions),
        {"kind of question": tuple(sorted(kinds)), "number of relevant passages": tuple(sizes)},
        views,
        (*texts.notes, f"Saying “no answer” to every question scores {abstaining:.3f}{verdict}."),
        LOSSES,
    )


def _size(question: Question) -> str:
    return next((label for label, most in _SIZES.items() if len(question.answers) <= most), _LARGEST)


def explain_item(result: Result, question_id: str) -> QuestionExplanation:
    split = as_retrieval(result.split)
    return _view(result, split.pairs[question_id], _Texts.of(split))


def _view(result: Result, question: Question, texts: _Texts) -> QuestionExplanation:
    key, relevant, cutoff = question.question_id, question.answers, result.split.cutoff
    returned = ranking(result.answers.get(key, ()), cutoff)
    scores = result.per_item[key]

    def line(rank: int, passage: str) -> Line:
        if passage == NO_ANSWER:
            return Line(str(rank), "", remark="-1, no answer", earns=not relevant and abstains(returned))
        remark = f"{passage}, {'relevant' if passage in relevant else 'not relevant'}"
        return Line(str(rank), texts.passages.get(passage, ""), remark=remark, earns=passage in relevant)

    missed = [
        Line("gold", texts.passages.get(p, ""), remark=f"{p}, missed") for p in relevant if p not in returned
    ]
    arithmetic, losses = _account(returned, relevant, cutoff, scores[MAP])
    answers = tuple(line(rank, passage) for rank, passage in enumerate(returned, 1))
    return QuestionExplanation(
        key, texts.questions.get(key, ""), scores, tuple(missed), answers, arithmetic, losses
    )


def _account(
    returned: Sequence[str], relevant: Sequence[str], cutoff: int, score: float
) -> tuple[tuple[str, ...], dict[str, float]]:
    """The steps to the score, and the parts that add up to the rest."""
    if not returned:
        return ("The run lacks this question, so it scores 0.",), {"missing": 1.0}
    if not relevant:
        verdict = (
            "The run abstains, and scores 1."
            if score
            else "The run does not abstain with -1 alone, and scores 0."
        )
        return (f"No passage answers this question. {verdict}",), {"not_abstained": 1 - score}
    ranks, count = relevant_ranks(returned, relevant), len(relevant)
    reachable = min(count, cutoff)
    losses = {
        "abstained" if abstains(returned) else "missed": (reachable - len(ranks)) / count,
        "ranked_low": len(ranks) / count - score,
        "over_cutoff": (count - reachable) / count,
    }
    found = f"The run returns {len(ranks) or 'none'} of the {counted(count, 'relevant passage')}."
    if abstains(returned):
        found = f"The run abstains, but the question has {counted(count, 'relevant passage')}."
    if not ranks:
        return (f"{found} It scores 0.",), losses
    precisions = " + ".join(f"{nth}/{rank}" for nth, rank in enumerate(ranks, 1))
    return (
        found,
        f"AP = ({precisions}) / {count} = {score:.3f}",
        f"RR = 1/{ranks[0]} = {1 / ranks[0]:.3f}",
    ), losses


GUIDE = Guide(
    metric=(
        "A system returns up to ten passages for each question, or says that no passage answers it. "
        "Its passages are ordered by their scores.",
        "A question's average precision (AP) adds up the precision at each relevant passage, and divides the "
        "sum by the number of all its relevant passages, even if there are more than ten. Its reciprocal "
        "rank (RR) is 1 over the rank of the first relevant passage. A question without an answer scores 1 "
        "on both if the system returns `-1` alone, and 0 otherwise.",
        "So abstaining on every question earns the share of questions that have no answer.",
        "MAP and MRR are the means of AP and RR over every judged question, with 0 for one that the run "
        "lacks. The organisers' script, whose figures papers report, gives the same unless the run lacks "
        "questions. Where both are shown, the mean over every question is marked (all).",
    ),
    glossary={
        "A passage": "is one of 1,266 that cover the Qur'an. `2:1-2` is surah 2, verses 1 to 2.",
        "A relevant passage": "is one that the dataset's judges found to hold an answer to the question.",
        "The precision": "at a rank is the share of relevant passages among those down to that rank.",
    },
    example="114\tQ0\t28:76-80\t1\t0.93\tmyrun\n114\tQ0\t29:38-40\t2\t0.41\tmyrun\n260\tQ0\t-1\t1\t1.0\tmyrun",
    run=(
        "A run is a text file with one line for each passage. Its six fields, parted by tabs, are the "
        "question's id, `Q0`, the passage's id, its rank, its score and one word that names the run.",
        "Give at most ten passages for a question, with scores that fall, written as plain decimals. "
        "To say that a question has no answer, give it one line with the passage `-1`.",
    ),
)


def guide(edition: Edition) -> Guide:
    return GUIDE
