"""Qur'an QA 2022: five answers a pair, matched by their text."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.core.display import quote
from qrcd_eval.core.findings import Finding
from qrcd_eval.reading.edition import ReadingEdition
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.reading.qa2022.prr import PrrJudge
from qrcd_eval.reading.rules import RULES
from qrcd_eval.reading.runs.content import check_blank, check_text
from qrcd_eval.reading.runs.model import Answer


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
