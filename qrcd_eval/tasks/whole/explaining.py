"""Where a run's points went: in retrieving, in reading, in abstaining, or in the order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from qrcd_eval.explaining import Explanation, Line, QuestionExplanation, groups_of
from qrcd_eval.model import Edition, Guide, Result, mean, total
from qrcd_eval.quran.text import Reference
from qrcd_eval.tasks.whole.metrics import Match, gains, match, spans_of, wanted
from qrcd_eval.tasks.whole.runs import Answers
from qrcd_eval.tasks.whole.splits import Question, Span, as_whole
from qrcd_eval.wording import counted

LOSSES = {
    "missing": "the run lacks the question",
    "not_retrieved": "retrieval: the passages of gold answers were not retrieved",
    "not_read": "reading: gold answers in retrieved passages were not given",
    "inexact": "reading: answers cover more or less than their gold answers",
    "abstained": "abstention: it says “no answer” where there is one",
    "not_abstained": "abstention: it answers where the Qur'an has no answer",
    "order": "order: good answers stand below worse ones",
}
_OWN_MEASURE = "This measure is qrcd-eval's own. No shared task has used it."
_SIZES = {"none": 0, "1": 1, "2–4": 4, "5–10": 10, "over 10": float("inf")}

GUIDE = Guide(
    metric=(
        "A system gets a question, and returns up to ten answers from anywhere in the Qur'an. "
        f"{_OWN_MEASURE} It is built on partial average precision (Malhas and Elsayed, 2022), and on the "
        "2023 reading gold.",
        "Each answer in turn is matched with the gold answer that it overlaps best, and each gold answer "
        "counts once. At each match, the F1 gathered so far is divided by the rank. A question's pAP is the "
        "sum of these, divided by the number of its distinct gold answers, or by ten if there are more. So "
        "an answer from a wrong passage costs a rank. pRR is the first match's F1, divided by its rank.",
        "A question that has no answer scores 1 only if the system gives none, and one that the run lacks "
        "scores 0. A run's score is the mean over the questions.",
    ),
    glossary={
        "A position": "is a word of the Qur'an, known by its sura, its verse and its number in the verse. "
        "Stop words and full stops have none.",
        "F1": "is the harmonic mean of precision, the share of an answer's positions that are gold, "
        "and recall, the share of the gold answer's positions that it holds.",
        "A retrieved passage": "is one that an answer of the run names, or that the run lists as `searched`.",
    },
    example='{"126": [\n  {"passage": "37:62-74",\n   "answer": "إنها شجرة تخرج في أصل الجحيم",\n'
    '   "strt_token_indx": 12, "end_token_indx": 17,\n   "rank": 1, "score": 0.9}],\n "260": []}',
    run=(
        "A run is one JSON object in UTF-8. It lists each question's answers, best first, under the "
        "question's id. Ten answers count, and `[]` says that the Qur'an has no answer.",
        "`passage` is any range of verses in one sura. `strt_token_indx` and `end_token_indx` are the "
        "answer's first and last token in that range. They count from 0, and the full stop after each verse "
        "is a token of its own.",
    ),
)


def explain(result: Result) -> Explanation:
    split = as_whole(result.split)
    views = tuple(explain_item(result, key) for key in split.items)
    questions = groups_of(result, lambda q: f"{q.question_id}: {q.question}")
    sizes = sorted(groups_of(result, _size), key=lambda group: list(_SIZES).index(group.label))
    abstaining = mean(not question.answers for question in split)
    return Explanation(
        result,
        {kind: mean(view.losses.get(kind, 0.0) for view in views) for kind in LOSSES},
        tuple(sorted(questions, key=lambda group: -group.lost)),
        {"number of answers": tuple(sizes)},
        views,
        (_OWN_MEASURE, f"Saying “no answer” to every question scores {abstaining:.3f}."),
        LOSSES,
    )


def _size(question: Question) -> str:
    return next(
        label for label, most in _SIZES.items() if len({gold.key for gold in question.answers}) <= most
    )


def explain_item(result: Result, question_id: str) -> QuestionExplanation:
    split = as_whole(result.split)
    question, scores = split.pairs[question_id], result.per_item[question_id]
    given = result.answers.get(question_id)
    answers = given if isinstance(given, Answers) else Answers()
    spans = spans_of(answers, split)
    matches = match(spans, question.answers)
    retrieved = [*answers.searched, *(answer.passage for answer in answers if answer.passage)]
    found = {m.gold.key for m in matches}
    missed = {gold: _within(gold, retrieved) for gold in question.answers if gold.key not in found}

    arithmetic: tuple[str, ...]
    if given is None:
        arithmetic, losses = ("The run lacks this question, so it scores 0.",), {"missing": 1.0}
    elif not question.answers:
        verdict = "The run answers it, and scores 0." if answers else "The run says so, and scores 1."
        arithmetic, losses = (f"The gold has no answer. {verdict}",), {"not_abstained": float(bool(answers))}
    elif not answers:
        arithmetic, losses = ("The run says “no answer”, but there is one. It scores 0.",), {"abstained": 1.0}
    else:
        count = wanted(question, split.cutoff)
        arithmetic = _arithmetic(matches, count, scores)
        losses = _losses(matches, len({gold.key for gold, seen in missed.items() if seen}), count)
    shown = {m.gold: f"overlapped at rank {m.rank}" for m in matches if m.f1 < 1}
    shown |= {gold: "not read" if seen else "not retrieved" for gold, seen in missed.items()}
    by_rank = {m.rank: m for m in matches}
    return QuestionExplanation(
        question_id,
        question.question,
        scores,
        tuple(Line("gold", gold.text, remark=f"{gold.verses}, {fate}") for gold, fate in shown.items()),
        tuple(_line(rank, span, by_rank.get(rank)) for rank, span in enumerate(spans, 1)),
        arithmetic,
        losses,
    )


def _within(gold: Span, passages: Sequence[Reference]) -> bool:
    return any(map(gold.verses.overlaps, passages))


def _line(rank: int, span: Span | None, matched: Match | None) -> Line:
    if span is None:
        return Line(str(rank), "", remark="no quote of the Qur'an")
    if matched is None:
        return Line(str(rank), span.text, remark=f"{span.verses}, no match")
    exact = (
        "matches a gold answer" if matched.f1 == 1 else f"overlaps the gold answer in {matched.gold.verses}"
    )
    return Line(str(rank), span.text, f1=matched.f1, remark=f"{span.verses}, {exact}", earns=True)


def _arithmetic(matches: Sequence[Match], count: int, scores: Mapping[str, float]) -> tuple[str, ...]:
    found = f"The run matches {len(matches) or 'none'} of the {counted(count, 'answer')} of a perfect run."
    if not matches:
        return (f"{found} It scores 0.",)
    terms = " + ".join(
        f"{gain * m.rank:.3f}/{m.rank}" for m, gain in zip(matches, gains(matches), strict=True)
    )
    return (
        found,
        f"pAP = ({terms}) / {count} = {scores['pAP']:.3f}",
        f"pRR = {matches[0].f1:.3f}/{matches[0].rank} = {scores['pRR']:.3f}",
    )


def _losses(matches: Sequence[Match], readable: int, count: int) -> dict[str, float]:
    """What each mending in turn would gain: the best order, exact answers, the rest of the retrieved ones."""
    best_first = sorted(matches, key=lambda m: -m.f1)
    reordered = total(gains([m._replace(rank=rank) for rank, m in enumerate(best_first, 1)]))
    not_read = min(readable, count - len(matches))
    parts = {
        "not_retrieved": count - len(matches) - not_read,
        "not_read": not_read,
        "inexact": len(matches) - reordered,
        "order": reordered - total(gains(matches)),
    }
    return {kind: max(part, 0.0) / count for kind, part in parts.items()}


def guide(edition: Edition) -> Guide:
    return GUIDE
