"""Qur'an QA 2023, Task B: ten answers a pair or none, matched by their token positions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from qrcd_eval.arabic.segmenters import Segmenter, words
from qrcd_eval.findings import Finding, QrcdError
from qrcd_eval.tasks.reading.edition import ReadingEdition
from qrcd_eval.tasks.reading.gold import CATALOG, GoldFile
from qrcd_eval.tasks.reading.pairs import Pair, TokenSpan
from qrcd_eval.tasks.reading.pap import PapJudge
from qrcd_eval.tasks.reading.runs import RULES, Answer, check_blank, check_text
from qrcd_eval.wording import quote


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


_ATTACHED_STOP = re.compile(r"\.(?<=\S\.)")


def is_of_2023(gold: GoldFile) -> bool:
    """The 2023 files put a space before each full stop.

    A copy of a 2023 split without those spaces counts too: that is a mistake to be named, not a 2022 file.
    """
    passages = "\n".join(pair.passage for pair in gold.pairs.values())
    spaced = " ." in passages and not _ATTACHED_STOP.search(passages)
    return spaced or _split_with_same_questions(gold) is not None


def _split_with_same_questions(gold: GoldFile) -> str | None:
    """The 2023 split of which this is a copy, preprocessed or not."""
    ids = Counter(pair.question_id for pair in gold.pairs.values())
    of_2023 = (name for name, files in CATALOG.splits.items() if files.edition == "2023")
    return next((name for name in of_2023 if ids == CATALOG.index[name].questions), None)


def prepare_gold(gold: GoldFile, edition_named: bool) -> GoldFile:
    """Pairs without answers have no offsets to keep, so on request their full stops are spaced."""
    if edition_named and not any(pair.answers for pair in gold.pairs.values()):
        pairs = {
            key: replace(p, passage=_ATTACHED_STOP.sub(" .", p.passage)) for key, p in gold.pairs.items()
        }
        return replace(gold, pairs=pairs)
    for pair in gold.pairs.values():
        if _ATTACHED_STOP.search(pair.passage):
            twin = _split_with_same_questions(gold)
            remedy = (
                f"Use {CATALOG.splits[twin].gold.name}, where each is a token."
                if twin
                else "Put a space before each full stop, and move each start_char along with its answer."
            )
            raise QrcdError(
                f"{gold.path} has full stops attached to words (first in {pair.pq_id}), so its token "
                f"positions are not those of the 2023 edition. {remedy}"
            )
        if any(answer.text.strip() for answer in pair.misplaced_answers()):
            how = "`qrcd-eval data check` lists all such answers."
            fault = f"an answer of {pair.pq_id} does not stand at its start_char, and 2023 scores by position"
            raise QrcdError(f"{gold.path}: {fault}. {how}")
    return gold


def check_indices(
    pq_id: str, position: int, text: str, span: TokenSpan | None, tokens: list[str] | None
) -> Finding | None:
    if span is None:
        return RULES.finding(
            "bad-indices", "The token indices are missing or are not integers.", pq_id, position
        )
    start, end = span
    given = text.split()
    if end < start:
        code, message = "bad-indices", "The end index is before the start index."
    elif start < 0 or (tokens is not None and end >= len(tokens)):
        code, message = "bad-indices", "The indices lie outside the passage."
    elif len(given) != end - start + 1:
        code, message = "token-count", "The answer does not have end - start + 1 tokens."
    elif tokens is not None and given != tokens[start : end + 1]:
        code, message = "text-differs", "The text differs from the tokens at its indices."
    else:
        return None
    if tokens and (mistake := _usual_mistake(text, span, tokens)):
        code, message = "shifted-indices" if code == "text-differs" else code, f"{message} {mistake}"
    return RULES.finding(code, message, pq_id, position, f"{start}-{end} for {quote(text)}")


def _usual_mistake(text: str, span: TokenSpan, tokens: list[str]) -> str | None:
    start, end = span
    wanted = words(text)
    if not wanted or not 0 <= start <= end:
        return None
    spaced = " ".join(tokens)
    attached = spaced.replace(" .", ".")
    if any(p[start:stop].strip() == text.strip() for p in (spaced, attached) for stop in (end, end + 1)):
        return "They fit as character offsets."
    if tokens[start:end] == text.split():
        return "They fit with an exclusive end."
    if words(" ".join(tokens[start : end + 1])) == wanted:
        return None
    if start and tokens[start - 1 : end] == text.split():
        return "They fit when counted from 1."
    if words(" ".join(attached.split()[start : end + 1])) == wanted:
        return "They fit the passage without spaced full stops; each full stop is a token of its own."
    return None


QA2023 = ReadingEdition(
    name="2023",
    rules=1,
    cutoff=10,
    metrics={"pAP": "pAP@{}"},
    positional=True,
    abstains=True,
    no_answer="To say that a passage has no answer, give its pair [].",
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
