"""From a run's lines, or its dict, to its passages, with what is wrong on the way."""

from __future__ import annotations

import io
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, SupportsFloat

from qrcd_eval.documents import RunFile, opens_as_json
from qrcd_eval.findings import Finding, RunError, kept
from qrcd_eval.io import MAX_ANSWERS
from qrcd_eval.replies.files import refuse_replies
from qrcd_eval.tasks.retrieval import shapes
from qrcd_eval.tasks.retrieval.gold import MOST_FIELDS, split_fields
from qrcd_eval.tasks.retrieval.rules import RULES
from qrcd_eval.tasks.retrieval.runs import DEFAULT_TAG, Hit, Listing
from qrcd_eval.wording import counted, quote

_FIELDS = 6
_PLAIN_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)


class _Line(NamedTuple):
    number: int
    text: str
    fields: list[str]

    def finding(self, code: str, message: str) -> Finding:
        return RULES.finding(code, message, detail=f"line {self.number}: {quote(self.text)}")


def read_listing(file: RunFile, suffix: str) -> Listing:
    """Raises `RunError` where there is no run to look into."""
    refuse_replies(file)
    if file.text is None:
        return _read_dict(file, file.value)
    listing = _read_json(file, file.text) if opens_as_json(file.text) else _read_lines(file, file.text)
    # The organisers' checker for this task takes a BOM.
    of_file = [*(() if file.encoding == "utf-8-sig" else file.check_encoding()), *file.check_name(suffix)]
    return listing._replace(findings=[*of_file, *listing.findings])


def _not_a_run(file: RunFile, message: str) -> RunError:
    return RunError(file.name, [RULES.finding("not-a-run", message)])


def _too_large(file: RunFile) -> RunError:
    return file.refusal("too-large", f"It has more lines or passages than the limit of {MAX_ANSWERS:,}.")


def _read_lines(file: RunFile, text: str) -> Listing:
    texts = [line.rstrip("\n") for line in islice(io.StringIO(text, newline=None), MAX_ANSWERS + 1)]
    if len(texts) > MAX_ANSWERS:
        raise _too_large(file)
    separator = shapes.field_separator(text)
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
    has_values = any(_NUMBER.fullmatch(field) or shapes.PASSAGE_ID.fullmatch(field) for field in line.fields)
    return not has_values or line.fields[:5] == list("01234")


def _blank(line: _Line) -> Finding:
    return RULES.finding("blank-line", "A line is blank.", detail=f"line {line.number}")


def _columns(file: RunFile, rows: Sequence[Sequence[str]]) -> shapes.Columns:
    if not rows:
        raise _not_a_run(file, "The file is empty.")
    if shapes.holds_texts(rows):
        raise _not_a_run(file, "It is a table of texts, but a run names questions and passages by their ids.")
    if shapes.holds_judgments(rows):
        raise file.refusal("gold-as-run", "It is a qrels file: it holds judgments, and no scores.")
    if all(row[2:3] == ["Q0"] for row in rows):
        raise _not_a_run(file, "It has a column before the question's id; in pandas, pass index=False.")
    if all(row[0].endswith(".0") for row in rows):
        raise _not_a_run(file, f"Its question ids are written as decimals, such as {quote(rows[0][0])}.")
    return shapes.columns_of(rows)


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
        return not shapes.PASSAGE_ID.fullmatch(fields[1])
    return _FIELDS - 1 <= len(fields) <= MOST_FIELDS and fields[1] == "Q0" and "Q0" not in fields[2:]


def _collect(
    lines: Sequence[_Line], columns: shapes.Columns, hits: dict[str, list[Hit]]
) -> Iterator[Finding]:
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
        if rank and not shapes.WHOLE_NUMBER.fullmatch(rank):
            yield line.finding("bad-rank", "A rank is not a whole number.")
        if not (is_number := _NUMBER.fullmatch(score)):
            fault = "has a comma" if "," in score else "is not a number"
            yield line.finding("bad-score", f"A score {fault}.")
        elif not _PLAIN_DECIMAL.fullmatch(score):
            yield line.finding("score-notation", "A score is not a plain decimal.")
        whole = shapes.WHOLE_NUMBER.fullmatch(rank.removesuffix(".0"))
        value = float(score) if is_number else math.nan
        hit = Hit(line.fields[columns.passage], value, int(whole[0]) if whole else None, line.number)
        hits.setdefault(line.fields[0], []).append(hit)


def _read_json(file: RunFile, text: str) -> Listing:
    def without_repeats(items: list[tuple[str, object]]) -> dict[str, object]:
        if len(plain := dict(items)) < len(items):
            [(key, _)] = Counter(key for key, _ in items).most_common(1)
            raise _not_a_run(file, f"It is JSON, and gives the key {quote(key)} twice.")
        return plain

    if sum(map(text.count, ",[{")) > 2 * MAX_ANSWERS:
        raise _too_large(file)
    try:
        listing = _read_dict(file, json.loads(text, object_pairs_hook=without_repeats))
    except (ValueError, RecursionError) as error:
        raise _not_a_run(file, f"It is neither lines of text nor valid JSON ({error}).") from None
    shape = RULES.finding(
        "other-shape", "It is JSON, as ranx saves a run, but the organisers take lines of text."
    )
    return listing._replace(findings=[shape, *listing.findings])


def _read_dict(file: RunFile, value: object) -> Listing:
    if not isinstance(value, Mapping) or not all(isinstance(given, Mapping) for given in value.values()):
        raise _not_a_run(file, "It does not map each question to its passages and their scores.")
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
