"""Qur'an QA 2023, Task B: ten answers a pair or none, matched by their token positions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from qrcd_eval.data.catalog import SPLITS, index
from qrcd_eval.reading.gold import GoldFile
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.reading.edition import Edition
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.reading.qa2023.pap import PapJudge
from qrcd_eval.reading.runs.content import check_blank, check_text
from qrcd_eval.core.findings import Finding
from qrcd_eval.reading.qa2023.indices import check_indices
from qrcd_eval.reading.runs.model import Answer
from qrcd_eval.core.display import quote
from qrcd_eval.arabic.segmenters import Segmenter

_ATTACHED_STOP = re.compile(r"\.(?<=\S\.)")


def has_spaced_stops(gold: GoldFile) -> bool:
    """Whether full stops are tokens of their own, as in the `_preprocessed` files."""
    passages = "\n".join(pair.passage for pair in gold.pairs.values())
    return " ." in passages and not _ATTACHED_STOP.search(passages)


def split_with_same_questions(gold: GoldFile) -> str | None:
    """The 2023 split of which this is a copy, preprocessed or not."""
    ids = Counter(pair.question_id for pair in gold.pairs.values())
    return next((n for n, f in SPLITS.items() if f.edition == "2023" and ids == index()[n].questions), None)


def _check_gold(gold: GoldFile) -> None:
    for pair in gold.pairs.values():
        if _ATTACHED_STOP.search(pair.passage):
            twin = split_with_same_questions(gold)
            right = SPLITS[twin].gold.name if twin else "the _preprocessed file"
            raise QrcdError(
                f"{gold.path} has full stops attached to words (first in {pair.pq_id}), so its token "
                f"positions are not those of the 2023 edition. Use {right}, where each is a token."
            )
        if pair.misplaced_answers():
            raise QrcdError(
                f"{gold.path}: an answer of {pair.pq_id} does not stand at its start_char, and 2023 "
                "scores by position. `qrcd-eval data check` lists all such answers."
            )


def _check_answers(
    pq_id: str, answers: Sequence[Answer], pair: Pair | None, segmenter: Segmenter, cutoff: int
) -> Iterator[Finding]:
    if len(answers) > cutoff:
        message = f"The pair has more than {cutoff} answers; only the first {cutoff} not dropped count."
        yield Finding("too-many-answers", message, pq_id, detail=f"{len(answers)} answers")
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
            yield Finding("repeated-answer", message, pq_id, position, quote(text))
        seen.add((text, span))
        if flaw := check_text(pq_id, position, text, pair, "only its indices can score"):
            yield flaw


QA2023 = Edition(
    name="2023",
    rules=1,
    cutoff=10,
    metrics={"pAP": "pAP@{}"},
    positional=True,
    abstains=True,
    judge=PapJudge,
    check_answers=_check_answers,
    organisers_line=lambda totals, cutoff: f"pAP@{cutoff} = {totals['pAP']:.3f}",
    check_gold=_check_gold,
    subsets={
        "pAP_single": ("one answer", lambda pair: len(pair.answers) == 1),
        "pAP_multi": ("several", lambda pair: len(pair.answers) > 1),
        "pAP_none": ("none", lambda pair: not pair.answers),
    },
)
