"""From a JSON value to a `Run`: the rules of the format that both editions share."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise
from numbers import Integral, Real
from typing import Any

from qrcd_eval.core.display import quote
from qrcd_eval.core.document import Document, WithRepeats
from qrcd_eval.core.errors import RunError
from qrcd_eval.core.files import MAX_ANSWERS
from qrcd_eval.core.findings import COMMON, Finding, kept
from qrcd_eval.model.task import AnyTask
from qrcd_eval.quran.replies.files import REPLIES, is_gold
from qrcd_eval.reading.rules import NULL_ANSWER, RULES
from qrcd_eval.reading.runs.model import END, START, Answer, ReadingRun
from qrcd_eval.reading.runs.shapes import name_shape


def parse_run(document: Document, task: AnyTask) -> ReadingRun:
    value = _run_shaped(document)
    count = sum(
        len(entries) if isinstance(entries, list | tuple) and entries else 1 for entries in value.values()
    )
    if count > MAX_ANSWERS:
        message = f"It has {count:,} answers, more than the limit of {MAX_ANSWERS:,}."
        raise RunError(document.name, [COMMON.finding("too-large", message)])
    readable = {pq_id: entries for pq_id, entries in value.items() if _readable(entries)}
    answers = {pq_id: [parse_answer(entry) for entry in readable.get(pq_id, ())] for pq_id in value}
    has_indices = any(START in entry or END in entry for entries in readable.values() for entry in entries)
    findings = kept(chain(document.findings, _check_run(value, answers)))
    damaged = frozenset(value.keys() - readable.keys())
    return ReadingRun(document.name, answers, findings, has_indices, damaged, task=task)


def _check_run(value: Mapping[str, Any], answers: Mapping[str, Sequence[Answer]]) -> Iterator[Finding]:
    if isinstance(value, WithRepeats):
        yield from (RULES.finding("repeated-key", "The pq_id is given twice.", key) for key in value.repeated)
    if tabbed := next((pq_id for pq_id in value if "\t" in pq_id), None):
        yield RULES.finding("tab-in-id", "Its ids have a tab where QRCD's have _.", tabbed)
    for pq_id, entries in value.items():
        yield from _check_entries(pq_id, entries)
        if answers[pq_id]:
            yield from _check_ranks(pq_id, entries)
            yield from _check_scores(pq_id, entries, answers[pq_id])


def _run_shaped(document: Document) -> Mapping[str, Any]:
    value = document.value
    shape = name_shape(value)
    if is_gold(value) and shape != REPLIES:
        finding = COMMON.finding("gold-as-run", "It is a gold file, not a run.")
    elif shape:
        finding = RULES.finding("other-shape", f"Its shape is not a run's, but {shape}.")
    elif not isinstance(value, Mapping):
        finding = RULES.finding("not-a-run", f"It holds {describe(value)}, not an object.")
    elif not value:
        finding = RULES.finding("not-a-run", "It holds no pair.")
    elif not all(isinstance(key, str) for key in value):
        finding = RULES.finding("not-a-run", "It has ids that are not strings.")
    else:
        return value
    raise RunError(document.name, [finding])


def describe(value: object) -> str:
    """A short account of a JSON value, however large or deep it is."""
    if isinstance(value, str):
        return f"the string {quote(value, 30)}"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, Real):
        return "NaN" if value != value else str(value)[:30]
    return "an object" if isinstance(value, Mapping) else f"a {type(value).__name__}"


def _field(entry: Mapping[str, Any], key: str) -> str:
    return f"{key} is {describe(entry[key]) if key in entry else 'missing'}"


def _readable(entries: object) -> bool:
    return isinstance(entries, list | tuple) and all(
        isinstance(entry, dict) and isinstance(entry.get("answer"), str) for entry in entries
    )


def _check_entries(pq_id: str, entries: object) -> Iterator[Finding]:
    if entries is None:
        yield RULES.finding(
            "bad-answer", "The pair has null in place of its answers.", pq_id, rule=NULL_ANSWER
        )
        return
    if not isinstance(entries, list | tuple):
        yield RULES.finding(
            "bad-answer", "The pair's answers are not a list.", pq_id, detail=describe(entries)
        )
        return
    for position, entry in enumerate(entries, 1):
        if entry is None or (isinstance(entry, dict) and entry.get("answer", "") is None):
            yield RULES.finding("bad-answer", "The answer is null.", pq_id, position, rule=NULL_ANSWER)
        elif not isinstance(entry, dict):
            yield RULES.finding(
                "bad-answer", "The answer is not an object.", pq_id, position, describe(entry)
            )
        elif not isinstance(entry.get("answer"), str):
            yield RULES.finding(
                "bad-answer", "The answer has no text.", pq_id, position, _field(entry, "answer")
            )
        if isinstance(entry, WithRepeats):
            for key in entry.repeated:
                yield RULES.finding("repeated-key", "A field is given twice.", pq_id, position, key)


def _is_integer(value: object) -> bool:
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))


def as_number(value: Any) -> float | None:
    """The finite number that a value stands for, `"1"` and `true` included."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def parse_answer(entry: Mapping[str, Any]) -> Answer:
    score = entry.get("score")
    indexed = START in entry and _is_integer(entry[START]) and _is_integer(entry.get(END))
    return Answer(
        entry["answer"],
        None if isinstance(score, (str, bool)) else as_number(score),
        (int(entry[START]), int(entry[END])) if indexed else None,
    )


def _check_ranks(pq_id: str, entries: Sequence[Mapping[str, Any]]) -> Iterator[Finding]:
    ranks = [entry.get("rank") for entry in entries]
    wrong = [at for at, rank in enumerate(ranks, 1) if not _is_integer(rank) or rank != at]
    if not wrong:
        return
    numbers = [(at, number) for at, rank in enumerate(ranks, 1) if (number := as_number(rank)) is not None]
    for (_, earlier), (position, later) in pairwise(numbers):
        if later < earlier:
            message = "The ranks order the answers differently from the list, so the ranking is ambiguous."
            yield RULES.finding(
                "rank-order", message, pq_id, position, f"rank {later:g} follows rank {earlier:g}"
            )
            return
    for at in wrong:
        yield RULES.finding(
            "bad-rank", "The ranks are not 1, 2, 3…", pq_id, at, _field(entries[at - 1], "rank")
        )


def _check_scores(pq_id: str, entries: Sequence[Any], answers: Sequence[Answer]) -> Iterator[Finding]:
    previous = math.inf
    for position, (_, score, _) in enumerate(answers, 1):
        if score is None:
            detail = _field(entries[position - 1], "score")
            yield RULES.finding("bad-score", "The score is not a finite number.", pq_id, position, detail)
            continue
        if score > previous:
            detail = f"{score} follows {previous}"
            yield RULES.finding("rising-score", "The scores rise down the list.", pq_id, position, detail)
        elif score == previous:
            yield RULES.finding(
                "tied-score", "The score ties with the one before.", pq_id, position, str(score)
            )
        previous = score
