"""Qur'an QA 2022: five answers a pair, matched by their text."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from qrcd_eval.arabic.segmenters import Segmenter, Terms
from qrcd_eval.findings import Finding
from qrcd_eval.tasks.reading.edition import ReadingEdition
from qrcd_eval.tasks.reading.pairs import Pair, f1
from qrcd_eval.tasks.reading.runs import RULES, Answer, check_blank, check_text
from qrcd_eval.wording import quote


def _check_answers(
    pq_id: str, answers: Sequence[Answer], pair: Pair | None, segmenter: Segmenter, cutoff: int
) -> Iterator[Finding]:
    if not answers:
        yield RULES.finding(
            "no-answers", "The list is empty: it scores 0, and the organisers' scripts crash.", pq_id
        )
    if len(answers) > cutoff:
        message = f"The pair has more than {cutoff} answers; the rest are ignored."
        yield RULES.finding("too-many-answers", message, pq_id, detail=f"{len(answers)} answers")
    seen = set()
    for position, (text, _, _) in enumerate(answers[:cutoff], 1):
        if blank := check_blank(pq_id, position, text, segmenter, "it wastes a rank"):
            yield blank
            continue
        if text in seen:
            message = "The answer repeats an earlier one, so it wastes a rank."
            yield RULES.finding("repeated-answer", message, pq_id, position, quote(text))
        seen.add(text)
        if flaw := check_text(pq_id, position, text, pair, "it scores 0"):
            yield flaw


def shared_terms(answer: Terms, gold: Terms) -> int:
    """The size of the multiset intersection."""
    return sum(min(answer.count(term), gold.count(term)) for term in set(gold).intersection(answer))


def terms_f1(answer: Terms, gold: Terms) -> float:
    return f1(shared_terms(answer, gold), len(answer), len(gold))


class PrrJudge:
    """One pair's gold, prepared once."""

    def __init__(self, pair: Pair, segmenter: Segmenter, cutoff: int) -> None:
        self.pair = pair
        self.segmenter = segmenter
        self.cutoff = cutoff
        self.golds = [segmenter.terms(answer.text) for answer in pair.answers]

    def match(self, text: str) -> tuple[float, bool]:
        """An answer's best F1, and whether it is an exact match. Outside the passage it gets nothing."""
        return self.match_terms(self.segmenter.terms(text)) if self.pair.holds(text) else (0.0, False)

    def match_terms(self, terms: Terms) -> tuple[float, bool]:
        return max((terms_f1(terms, gold) for gold in self.golds), default=0.0), terms in self.golds

    def __call__(self, answers: Sequence[Answer]) -> tuple[float, float, float]:
        """pRR, EM and F1@1. The first answer with any F1 decides pRR, even if a later one is better."""
        exact_match = f1_at_1 = 0.0
        for rank, answer in enumerate(answers[: self.cutoff], 1):
            best, exact = self.match(answer.text)
            if rank == 1:
                exact_match, f1_at_1 = float(exact), best
            if best > 0:
                return best / rank, exact_match, f1_at_1
        return 0.0, exact_match, f1_at_1


QA2022 = ReadingEdition(
    name="2022",
    rules=1,
    cutoff=5,
    metrics={"pRR": "pRR", "exact_match": "EM", "f1": "F1@1"},
    positional=False,
    abstains=False,
    judge=PrrJudge,
    check_answers=_check_answers,
    answer_at=lambda pair, start, end, score: Answer(pair.passage[start:end], score),
    as_judged=lambda answer, pair: answer._replace(span=None),
    organisers_line=lambda totals, cutoff: json.dumps(dict(totals)),
)
