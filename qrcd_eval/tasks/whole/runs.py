"""Reading and checking a run. It is a 2023 reading run by question, whose answers name their passages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.documents import Document
from qrcd_eval.findings import Finding, Rule, Rules, RunError, kept
from qrcd_eval.model import AnyTask, Run
from qrcd_eval.quran.text import NoSuchVersesError, Reference
from qrcd_eval.tasks.reading.pairs import Pair, TokenSpan
from qrcd_eval.tasks.reading.qa2023 import check_indices
from qrcd_eval.tasks.reading.runs import RULES as READING_RULES
from qrcd_eval.tasks.reading.runs import Answer as ReadingAnswer
from qrcd_eval.tasks.reading.runs import check_blank, check_text, parse_run, to_dict
from qrcd_eval.tasks.whole.splits import Text
from qrcd_eval.wording import quote

SEARCHED = "searched"
"""An optional field of any answer: the passages that were read for its question, with or without result."""
_FORMAT = (
    'A run is {"question id": [{"passage": "37:62-74", "answer": "…", "strt_token_indx": 12, '
    '"end_token_indx": 17, "rank": 1, "score": 0.9}, …]}'
)
RULES = Rules(
    {
        "bad-passage": Rule(
            "refusal",
            'Give each answer verses of one sura, as "passage": "37:62-74", or null if it is no quote.',
            "",
        ),
        "other-shape": Rule("refusal", _FORMAT, ""),
        "not-a-run": Rule("refusal", _FORMAT),
    }
)
"""Beside those of reading."""


class Answer(NamedTuple):
    text: str
    score: float | None
    span: TokenSpan | None
    passage: Reference | None
    """`None` for an answer that was offered as a quote and is none. It takes a rank, and earns nothing."""

    def __str__(self) -> str:
        return self.text

    @property
    def place(self) -> tuple[Reference, TokenSpan]:
        assert self.passage and self.span  # a passage without indices is refused before it is scored
        return self.passage, self.span


class Answers(list[Answer]):
    """One question's answers, best first."""

    searched: tuple[Reference, ...] = ()


@dataclass(frozen=True)
class WholeRun(Run):
    answers: Mapping[str, Answers]


def parse(document: Document, task: AnyTask) -> WholeRun:
    if document.text is None and isinstance(by_number := document.value, dict):  # a number may be an integer
        keyed = {str(key) if type(key) is int else key: answers for key, answers in by_number.items()}
        document = document.holding(keyed) if len(keyed) == len(by_number) else document
    try:
        parsed = parse_run(document, task)
    except RunError as error:
        own = [replace(found, rule=RULES.get(found.code, found.rule)) for found in error.findings]
        raise RunError(error.run, own) from None
    given: Any = document.value
    answers = {question: Answers() for question in parsed.answers}
    faults = []
    for question, ranked in parsed.answers.items():
        for position, answer in enumerate(ranked, 1):
            entry, passage = given[question][position - 1], None
            try:
                passage = None if is_no_quote(entry) else _passage(entry.get("passage"))
            except NoSuchVersesError as error:
                message = "The answer does not name its verses."
                faults.append(RULES.finding("bad-passage", message, question, position, str(error)))
            answers[question].append(Answer(*answer, passage))
            if isinstance(entry.get(SEARCHED), list):
                with suppress(
                    NoSuchVersesError
                ):  # no score depends on it, and it may be a field of the user's own
                    answers[question].searched += tuple(map(_passage, entry[SEARCHED]))
    return WholeRun(parsed.name, answers, kept(chain(parsed.findings, faults)), task=task)


def is_no_quote(entry: Mapping[str, Any]) -> bool:
    return "passage" in entry and entry["passage"] is None


def _passage(given: object) -> Reference:
    if not isinstance(given, str):
        raise NoSuchVersesError(f"passage is {'missing' if given is None else 'not a string'}")
    return Reference.parse(given)


def check_answers(run: WholeRun, segmenter: Segmenter, cutoff: int, quran: Text | None) -> Iterator[Finding]:
    """The findings of each question; those that need the Qur'an's text only with `quran`."""
    for question, answers in run.answers.items():
        if len(answers) > cutoff:
            message = f"The question has more than {cutoff} answers; the rest are ignored."
            yield READING_RULES.finding(
                "too-many-answers", message, question, detail=f"{len(answers)} answers"
            )
        seen = set()
        for position, answer in enumerate(answers, 1):
            text, _, span, passage = answer
            if passage is None:
                continue
            tokens = quran.tokens(passage) if quran else None
            wrong = check_indices(question, position, text, span, tokens)
            blank = check_blank(question, position, text, segmenter, "it wastes a rank")
            yield from filter(None, (wrong, blank))
            if blank or not (quran and tokens):
                continue
            if wrong:
                pair = Pair(question, " ".join(tokens), "")
                yield from filter(
                    None, [check_text(question, position, text, pair, "only its indices can score")]
                )
            elif position <= cutoff:
                if (positions := quran.span(*answer.place).positions) in seen:
                    message = "The answer repeats an earlier one, with the same words of the same verses."
                    yield READING_RULES.finding("repeated-answer", message, question, position, quote(text))
                seen.add(positions)


def as_entries(answers: Sequence[Answer], searched: Sequence[Reference] = ()) -> list[dict[str, Any]]:
    """One question's answers as a run stores them, ranked in the order given."""
    [entries] = to_dict({"": [ReadingAnswer(*answer[:3]) for answer in answers]}).values()
    named = [
        {"passage": a.passage and a.passage.passage_id} | entry
        for a, entry in zip(answers, entries, strict=True)
    ]
    if named and searched:
        named[0][SEARCHED] = [passage.passage_id for passage in searched]
    return named
