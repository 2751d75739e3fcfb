"""Qur'an QA 2023, Task B: ten answers a pair or none, matched by their token positions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.core.display import quote
from qrcd_eval.core.findings import Finding
from qrcd_eval.reading.edition import ReadingEdition
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.reading.qa2023.gold import prepare_gold
from qrcd_eval.reading.qa2023.indices import check_indices
from qrcd_eval.reading.qa2023.pap import PapJudge
from qrcd_eval.reading.rules import RULES
from qrcd_eval.reading.runs.content import check_blank, check_text
from qrcd_eval.reading.runs.model import Answer


def _answer_at(pair: Pair, start: int, end: int, score: float) -> Answer:
    span = pair.tokens.holding(start, end)
    return Answer(pair.passage[slice(*pair.tokens.characters(span))], score, span)


def _as_judged(answer: Answer, pair: Pair | None) -> Answer:
    """The indices decide, so the text is that of their tokens."""
    if pair and answer.span:
        return answer._replace(text=pair.passage[slice(*pair.tokens.characters(answer.span))])
    return answer


def _check_answers(
    pq_id: str, answers: Sequence[Answer], pair: Pair | None, segmenter: Segmenter, cutoff: int
) -> Iterator[Finding]:
    if len(answers) > cutoff:
        message = f"The pair has more than {cutoff} answers; only the first {cutoff} not dropped count."
        yield RULES.finding("too-many-answers", message, pq_id, detail=f"{len(answers)} answers")
    tokens = pair.passage.split() if pair else None
    seen = set()
    for position, (text, _, span) in enumerate(answers, 1):
        if wrong := check_indices(pq_id, position, text, span, tokens):
            yield wrong
        if blank := check_blank(pq_id, position, text, segmenter, "it is dropped"):
            yield blank
            continue
        if span and (text, span) in seen:
            message = "The answer repeats an earlier one, with the same indices."
            yield RULES.finding("repeated-answer", message, pq_id, position, quote(text))
        seen.add((text, span))
        if flaw := check_text(pq_id, position, text, pair, "only its indices can score"):
            yield flaw


QA2023 = ReadingEdition(
    name="2023",
    rules=1,
    cutoff=10,
    metrics={"pAP": "pAP@{}"},
    positional=True,
    abstains=True,
    judge=PapJudge,
    check_answers=_check_answers,
    organisers_line=lambda totals, cutoff: f"pAP@{cutoff} = {totals['pAP']:.3f}",
    answer_at=_answer_at,
    as_judged=_as_judged,
    prepare_gold=prepare_gold,
    subsets={
        "pAP_single": ("one answer", lambda pair: len(pair.answers) == 1),
        "pAP_multi": ("several", lambda pair: len(pair.answers) > 1),
        "pAP_none": ("none", lambda pair: not pair.answers),
    },
)
