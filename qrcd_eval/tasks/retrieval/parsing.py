"""From a run's lines, or its dict, to its passages, with what is wrong on the way."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple, SupportsFloat

from qrcd_eval.documents import ARABIC, Document
from qrcd_eval.findings import Finding, RunError, kept
from qrcd_eval.io import MAX_ANSWERS
from qrcd_eval.tasks.retrieval.catalog import PASSAGE_ID
from qrcd_eval.tasks.retrieval.gold import MOST_FIELDS, field_separator, split_fields
from qrcd_eval.tasks.retrieval.runs import DEFAULT_TAG, RULES, Hit, Listing
from qrcd_eval.wording import counted, quote

_FIELDS = 6
WHOLE_NUMBER = re.compile("[0-9]{1,18}")
_PLAIN_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)


class _Line(NamedTuple):
    number: int
    text: str
    fields: list[str]

    def finding(self, code: str, message: str) -> Finding:
        return RULES.finding(code, message, detail=f"line {self.number}: {quote(self.text)}")


def read_listing(file: Document, suffix: str) -> Listing:
    """Raises `RunError` where there is no run to look into."""
    listing = _read_dict(file, file.value) if file.plain_text is None else _read_lines(file, file.plain_text)
    # The organisers' checker for this task takes a BOM.
    findings = list(file.check_file(suffix, ("utf-8", "utf-8-sig")))
    if file.text is not None and file.plain_text is None:
        message = "It is JSON, as ranx saves a run, but the organisers take lines of text."
        findings.append(RULES.finding("other-shape", message))
    return listing._replace(findings=[*findings, *listing.findings])


def _not_a_run(file: Document, message: str) -> RunError:
    return RunError(file.name, [RULES.finding("not-a-run", message)])


def _too_large(file: Document) -> RunError:
    return file.refusal("too-large", f"It has more lines or passages than the limit of {MAX_ANSWERS:,}.")


def _read_lines(file: Document, text: str) -> Listing:
    texts = [line.rstrip("\n") for line in islice(io.StringIO(text, newline=None), MAX_ANSWERS + 1)]
    if len(texts) > MAX_ANSWERS:
        raise _too_large(file)
    separator = field_separator(next(filter(str.strip, texts), ""))
    lines = [_Line(number, line, split_fields(line, separator)) for number, line in enumerate(texts, 1)]
    findings = list(kept(_blank(line) for line in lines if not line.fields))
    lines = [line for line in lines if line.fields]
    if len(lines) > 1 and _is_header(lines[0]):
        findings.append(lines.pop(0).finding("header", "The file opens with a header."))
    columns = _columns(file, [line.fields for line in lines])
    if separator:
        findings.append(RULES.finding("other-shape", f'It is CSV, with "{separator}" between the fields.'))
    if columns.shape:
        findings.append(RULES.finding("other-shape", columns.shape))
    elif not separator:
        findings += kept(_check_layout(lines))
    if not (columns.shape or text.endswith(("\n", "\r"))) and len(lines[-1].fields) < len(lines[0].fields):
        findings.append(lines.pop().finding("bad-line", "The file is cut off in its last line."))

    hits: dict[str, list[Hit]] = {}
    findings += kept(_collect(lines, columns, hits))
    if not hits:
        raise RunError(file.name, findings)
    tag = "_".join(lines[0].fields[max(columns.rank or 0, columns.score or 0) + 1 :])
    return Listing(hits, findings, tag or DEFAULT_TAG)


def _is_header(line: _Line) -> bool:
    """It names the columns, or numbers them as pandas does."""
    has_values = any(_NUMBER.fullmatch(field) or PASSAGE_ID.fullmatch(field) for field in line.fields)
    return not has_values or line.fields[:5] == list("01234")


def _blank(line: _Line) -> Finding:
    return RULES.finding("blank-line", "A line is blank.", detail=f"line {line.number}")


def _columns(file: Document, rows: Sequence[Sequence[str]]) -> Columns:
    if not rows:
        raise _not_a_run(file, "The file is empty.")
    if holds_texts(rows):
        raise _not_a_run(file, "It is a table of texts, but a run names questions and passages by their ids.")
    if holds_judgments(rows):
        raise file.refusal("gold-as-run", "It is a qrels file: it holds judgments, and no scores.")
    if all(row[2:3] == ["Q0"] for row in rows):
        raise _not_a_run(file, "It has a column before the question's id; in pandas, pass index=False.")
    if all(row[0].endswith(".0") for row in rows):
        raise _not_a_run(file, f"Its question ids are written as decimals, such as {quote(rows[0][0])}.")
    return columns_of(rows)


def _check_layout(lines: Sequence[_Line]) -> Iterator[Finding]:
    """What only the organisers' checker minds."""
    separator = "\t" if "\t" in lines[0].text else " "
    for line in filter(_is_readable, lines):
        if len(line.fields) != _FIELDS:
            fault = "has no tag" if len(line.fields) < _FIELDS else "goes on after its tag"
            yield line.finding("bad-tag", f"A line {fault}, and so has not six fields.")
        elif separator.join(line.fields) != line.text:
            mixed = "The separators are not all tabs or all single spaces."
            yield line.finding("separators", "Fields are in quotation marks." if '"' in line.text else mixed)
        if line.fields[1] != "Q0":
            yield line.finding("not-q0", "The second field is not Q0.")


def _is_readable(line: _Line) -> bool:
    """A missing or a long tag leaves the other fields in their places. Two lines run together don't."""
    fields = line.fields
    if len(fields) == _FIELDS:
        return not PASSAGE_ID.fullmatch(fields[1])
    return _FIELDS - 1 <= len(fields) <= MOST_FIELDS and fields[1] == "Q0" and "Q0" not in fields[2:]


def _collect(lines: Sequence[_Line], columns: Columns, hits: dict[str, list[Hit]]) -> Iterator[Finding]:
    """Put each line into `hits`, and yield what is wrong with its values."""
    for line in lines:
        if not (columns.shape or _is_readable(line)):
            found = "The fields of a line are out of order."
            if len(line.fields) != _FIELDS:
                many = f"over {MOST_FIELDS} fields" if len(line.fields) > MOST_FIELDS else ""
                found = f"A line has {many or counted(len(line.fields), 'field')}, not six."
            yield line.finding("bad-line", found)
            continue
        rank = "" if columns.rank is None else line.fields[columns.rank]
        score = f"-{rank}" if columns.score is None else line.fields[columns.score]
        if rank and not WHOLE_NUMBER.fullmatch(rank):
            yield line.finding("bad-rank", "A rank is not a whole number.")
        if not (is_number := _NUMBER.fullmatch(score)):
            fault = "has a comma" if "," in score else "is not a number"
            yield line.finding("bad-score", f"A score {fault}.")
        elif not _PLAIN_DECIMAL.fullmatch(score):
            yield line.finding("score-notation", "A score is not a plain decimal.")
        whole = WHOLE_NUMBER.fullmatch(rank.removesuffix(".0"))
        value = float(score) if is_number else math.nan
        hit = Hit(line.fields[columns.passage], value, int(whole[0]) if whole else None, line.number)
        hits.setdefault(line.fields[0], []).append(hit)


def _read_dict(file: Document, value: object) -> Listing:
    if not isinstance(value, Mapping) or not all(isinstance(given, Mapping) for given in value.values()):
        raise _not_a_run(file, "It does not map each question to its passages and their scores.")
    for given in (value, *value.values()):
        if repeated := getattr(given, "repeated", None):
            raise _not_a_run(file, f"It is JSON, and gives the key {quote(repeated[0])} twice.")
    if sum(map(len, value.values())) + len(value) > MAX_ANSWERS:
        raise _too_large(file)
    hits: dict[str, list[Hit]] = {}
    for question, given in value.items():
        for place, (passage, score) in enumerate(given.items(), 1):
            if any(len(str(key).split()) != 1 for key in (question, passage)):
                raise _not_a_run(file, f"An id is empty or holds a space: {question!r:.40}, {passage!r:.40}.")
            hit = Hit(str(passage).strip(), _number(score), None, place)
            hits.setdefault(str(question).strip(), []).append(hit)
    if not hits:
        raise _not_a_run(file, "It has no passage for any question.")
    findings = (
        RULES.finding("bad-score", "A score is not a number.", question, detail=hit.passage)
        for question, listed in hits.items()
        for hit in listed
        if math.isnan(hit.score)
    )
    return Listing(hits, kept(findings))


def _number(score: object) -> float:
    try:
        return float(score) if isinstance(score, SupportsFloat) else math.nan
    except (OverflowError, TypeError, ValueError, RuntimeError):  # a huge int, or an array of several scores
        return math.nan


# The shapes that people write in place of a run.


class Columns(NamedTuple):
    """Where a line's fields stand. The question's id comes first."""

    passage: int
    rank: int | None
    score: int | None
    shape: str | None = None
    """What the file is, if it isn't in the organisers' format."""


def holds_texts(rows: Sequence[Sequence[str]]) -> bool:
    """Whether most lines have Arabic where a run has ids and numbers."""
    return 2 * sum(any(map(ARABIC.search, row[:5])) for row in rows) > len(rows)


def holds_judgments(rows: Sequence[Sequence[str]]) -> bool:
    return all(len(row) == 4 and row[1] in ("0", "Q0") and row[3] in ("0", "1") for row in rows)


def columns_of(rows: Sequence[Sequence[str]]) -> Columns:
    if all(len(row) == 3 for row in rows):
        if _are_ranks(rows):
            return Columns(1, 2, None, "It has three columns: question, passage and rank.")
        return Columns(1, None, 2, "It has three columns: question, passage and score.")
    if all(len(row) == 5 and PASSAGE_ID.fullmatch(row[1]) for row in rows):
        if _holds_ranks(rows, 2) and not _holds_ranks(rows, 3):
            return Columns(1, 2, 3, "It has five columns, without Q0.")
        return Columns(1, 3, 2, "It has five columns: no Q0, and the score before the rank.")
    if all(len(row) >= 5 for row in rows):
        ranks_are_whole = all(WHOLE_NUMBER.fullmatch(row[3].removesuffix(".0")) for row in rows)
        if not ranks_are_whole and _holds_ranks(rows, 4):
            return Columns(2, 4, 3, "It has the score before the rank.")
    return Columns(2, 3, 4)


def _are_ranks(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the third column numbers each question's lines from 0 or 1, in whatever order they stand."""
    given: dict[str, list[str]] = {}
    for question, _, value in rows:
        given.setdefault(question, []).append(value.removesuffix(".0"))
    numbered = (
        any(set(values) == set(map(str, range(first, first + len(values)))) for first in (0, 1))
        for values in given.values()
    )
    return all(numbered) or _holds_ranks(rows, 2)


def _holds_ranks(rows: Sequence[Sequence[str]], column: int) -> bool:
    """Whether the column counts upwards through each question's lines."""
    return all(WHOLE_NUMBER.fullmatch(row[column]) for row in rows) and all(
        int(above[column]) < int(below[column]) for above, below in pairwise(rows) if above[0] == below[0]
    )
