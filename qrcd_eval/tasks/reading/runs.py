"""A reading run: parsing it, checking what both editions share, and writing one."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from numbers import Integral, Real
from typing import Any, NamedTuple

from qrcd_eval.arabic.segmenters import Segmenter, clean
from qrcd_eval.documents import TEXT_KEYS, Document, JsonLines, Table, WithRepeats, first_key, is_gold
from qrcd_eval.findings import COMMON, Finding, Rule, Rules, RunError, kept
from qrcd_eval.io import MAX_ANSWERS
from qrcd_eval.model import AnyTask, Run
from qrcd_eval.tasks.reading.pairs import Pair, TokenSpan
from qrcd_eval.wording import quote

START, END = "strt_token_indx", "end_token_indx"

FORMAT = '{"pq_id": [{"answer": "…", "rank": 1, "score": 0.9}, …]}'
_WASTED = Rule("warning", "Remove it, so that the next answer moves up.", "--drop-wasted")
_INDICES = "Give strt_token_indx and end_token_indx: inclusive, from 0, into passage.split()."
RULES = Rules(
    {
        "other-shape": Rule("refusal", f"A run is {FORMAT}", ""),
        "not-a-run": Rule("refusal", f"A run is {FORMAT}"),
        "tab-in-id": Rule("warning", "Write _ in its place.", ""),
        "repeated-key": Rule("refusal", "Keep the one that you mean."),
        "bad-answer": Rule("refusal", 'Give each answer as {"answer": "…", "rank": 1, "score": 0.9}.'),
        "rank-order": Rule("refusal", "List the answers best first.", "--order list|rank|score"),
        "bad-rank": Rule("error", "Number each pair's answers 1, 2, 3… as integers.", ""),
        "bad-score": Rule("error", "Give each answer a finite number as its score.", ""),
        "rising-score": Rule("error", "The list's order is the ranking; make the scores fall with it.", ""),
        "tied-score": Rule("warning", "The list's order decides; make the scores fall with it.", ""),
        "no-answers": Rule("error", "Give at least one answer, or leave the pair out.", ""),
        "too-many-answers": Rule("warning", "Remove the rest.", ""),
        "empty-answer": _WASTED,
        "repeated-answer": _WASTED,
        "stop-words-only": _WASTED,
        "not-in-passage": Rule("warning", "Cut answers from the passage's own text.", "--snap"),
        "mostly-not-in-passage": Rule("error", "Cut answers from the passage's own text.", "--snap"),
        "split-word": Rule("warning", "Cut answers from the passage's own text.", "--snap"),
        "risky-mark": Rule("warning", "Remove the mark; here it counts as punctuation."),
        "bad-indices": Rule("refusal", _INDICES, ""),
        "token-count": Rule("error", _INDICES, ""),
        "text-differs": Rule("warning", "The indices decide the score; check them.", "--reindex"),
        "shifted-indices": Rule("warning", _INDICES, ""),
        "other-edition": Rule("refusal", "The gold decides the rules, never the run."),
    }
)
NULL_ANSWER = Rule(
    "refusal", 'To say "no answer" in 2023, give the pair []. If the system failed on it, leave the pair out.'
)


class Answer(NamedTuple):
    """One answer. Its rank is its position in the pair's list."""

    text: str
    score: float | None = None
    span: TokenSpan | None = None
    """Inclusive token indices, where the run gives both as integers."""

    def __str__(self) -> str:
        return self.text

    @property
    def identity(self) -> TokenSpan | str:
        """What makes it the same as another: its place if it has one, else its text."""
        return self.span or self.text


@dataclass(frozen=True)
class ReadingRun(Run):
    answers: Mapping[str, Sequence[Answer]]
    has_indices: bool = False
    damaged: frozenset[str] = frozenset()
    """The ids whose answers could not be read; they have none in `answers`."""


RunDict = dict[str, list[dict[str, Any]]]
"""A run as it is stored in JSON."""


def falling(scores: Sequence[float | None]) -> list[float]:
    """Strictly falling scores: ties are parted by the least step, and unusable ones become 1/rank."""
    given = [score for score in scores if score is not None]
    if len(given) < len(scores) or given != sorted(given, reverse=True):
        return [1 / rank for rank in range(1, len(scores) + 1)]
    parted = list(given)
    for at in range(1, len(parted)):
        parted[at] = min(parted[at], math.nextafter(parted[at - 1], -math.inf))
    if parted and parted[-1] < given[-1] and (given[-1] == 0 or math.isinf(parted[-1])):
        parted[-1] = given[-1]  # probabilities stay at or above 0, and all scores finite
        for at in reversed(range(len(parted) - 1)):
            parted[at] = max(parted[at], math.nextafter(parted[at + 1], math.inf))
    return parted


def to_dict(answers: Mapping[str, Sequence[Answer]]) -> RunDict:
    """The run in the organisers' format, ranked in the order given."""
    return {
        pq_id: [
            {"answer": answer.text, "rank": rank, "score": score}
            | ({START: answer.span[0], END: answer.span[1]} if answer.span else {})
            for rank, (answer, score) in enumerate(
                zip(ranked, falling([a.score for a in ranked]), strict=True), 1
            )
        ]
        for pq_id, ranked in answers.items()
    }


_RISKY_MARK = re.compile(r"[$&'*<>|}~#@:;](?<!\S[#@:;])")  # the last four only at the start of a word
_PIECE_MARK = re.compile(r"(\+|##)\w")
_MOJIBAKE = re.compile("[ØÙطظ][\x80-\xbf\u0152-\u02dc\u2013-\u2122]")
_MISQUOTED = Rule("warning", "Cut answers from the passage's own text.", "--nearest")


def has_terms(text: str, segmenter: Segmenter) -> bool:
    """Whether anything of the text is compared. Its first characters usually tell."""
    return bool(segmenter.terms(text[:24].rpartition(" ")[0]) or segmenter.terms(text))


def has_word_pieces(text: str) -> bool:
    """Cleaning deletes these marks, so such an answer can be in its passage while its terms fall apart."""
    return ("+" in text or "##" in text) and bool(_PIECE_MARK.search(text))


def check_blank(pq_id: str, position: int, text: str, segmenter: Segmenter, effect: str) -> Finding | None:
    """The finding for an answer without terms. `effect` is what the edition does with one."""
    if has_terms(text, segmenter):
        return None
    if not text.strip():
        return RULES.finding("empty-answer", f"The answer is empty, so {effect}.", pq_id, position)
    message = f"The answer has only stop words or punctuation, so {effect}."
    return RULES.finding("stop-words-only", message, pq_id, position, quote(text))


def check_text(pq_id: str, position: int, text: str, pair: Pair | None, effect: str) -> Finding | None:
    """`effect` is what the edition does with an answer that is not in its passage."""
    if pair and not pair.holds(text):
        return _not_in_passage(pq_id, position, text, pair, effect)
    if has_word_pieces(text) and not (pair and text in pair.passage):
        message = "The answer has Farasa's + or word pieces (##), which split its words into other terms."
        return RULES.finding("split-word", message, pq_id, position, quote(text))
    if mark := _RISKY_MARK.search(text):
        message = "The answer has a mark that the organisers' Farasa may read as a letter."
        return RULES.finding("risky-mark", message, pq_id, position, f"{mark[0]} in {quote(text)}")
    return None


def _not_in_passage(pq_id: str, position: int, text: str, pair: Pair, effect: str) -> Finding:
    from qrcd_eval.quran.alignment import Alignment, align  # most runs never need its tables

    # No spelling makes a quote this much longer than its passage, and aligning costs more than scoring.
    found = align(pair, text) if len(text) <= 10 * len(pair.passage) + 1000 else Alignment("not_in_passage")
    cause = _cause(text, pair, found.how)
    message = f"The answer is not in its passage, so {effect}. Cause: {cause}."
    if found.nearest:
        detail = f"{quote(text)} is {found.reason}"
        return RULES.finding("not-in-passage", message, pq_id, position, detail, cause=cause, rule=_MISQUOTED)
    return RULES.finding(
        "not-in-passage", message, pq_id, position, quote(text), mendable=bool(found), cause=cause
    )


def _cause(text: str, pair: Pair, how: str) -> str:
    from qrcd_eval.arabic.letters import INVISIBLE, fold_letters, skeleton, without_marks

    if how == "not_in_passage" and _MOJIBAKE.search(text):
        return "UTF-8 read as Latin-1 or Windows-1256"
    if "[UNK]" in text or "<unk>" in text:
        return "the tokenizer's [UNK] in place of a word"
    if "##" in text or "▁" in text:
        return "word pieces (## or ▁) from the tokenizer"
    if "+" in text:
        return "Farasa's + between the parts of a word"
    if how in ("misquoted", "not_in_passage"):
        return "a misquote" if how == "misquoted" else "none found"
    if re.search(f"[{INVISIBLE}]", text):
        return "invisible direction or joining marks"
    if pair.holds(unicodedata.normalize("NFC", text)):
        return "letters in Unicode's decomposed form, NFD"
    if pair.holds(without_marks(text)):
        return "diacritics or tatweel"
    if clean(fold_letters(without_marks(text))) in clean(fold_letters(pair.passage)):
        also = ", and diacritics" if without_marks(text) != text else ""
        return f"another form of alef, ya or a similar letter{also}"
    if skeleton(text) in skeleton(pair.passage):
        return "spacing or punctuation"
    return "another spelling, such as the Uthmani, or verse numbers, a reference or an ellipsis"


def name_shape(value: object) -> str | None:
    """The name of a known shape that is not a run's."""
    if isinstance(value, Table):
        return "CSV"
    if isinstance(value, JsonLines) or (isinstance(value, Mapping) and isinstance(value.get("pq_id"), str)):
        return "JSON Lines"
    if isinstance(value, list):
        return "a list of records" if value and all(isinstance(item, Mapping) for item in value) else None
    if not isinstance(value, Mapping) or not value:
        return None
    # Whatever the shape, a pair without an answer may have null or [].
    entries = [entry for entry in value.values() if entry is not None and entry != []]
    if not entries:
        return None
    if all(isinstance(entry, str) for entry in entries):
        return "SQuAD predictions, {id: text}"
    if all(isinstance(entry, Mapping) and first_key(entry, TEXT_KEYS) for entry in entries):
        return "one answer a pair, {id: {answer}}"
    if not all(isinstance(entry, list) for entry in entries):
        return None
    if all(isinstance(item, str) for entry in entries for item in entry):
        return "lists of strings, {id: [text]}"
    if all(_is_nbest(item) for entry in entries for item in entry):
        return "an n-best file, {id: [{text, probability}]}"
    return None


def _is_nbest(item: object) -> bool:
    return isinstance(item, Mapping) and "text" in item and "answer" not in item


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
    findings = kept(chain(document.check_file(task.suffix), _check_run(value, answers)))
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
    if is_gold(value):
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
