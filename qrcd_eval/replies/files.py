"""A file of replies, as `baselines prompt`, a provider's batch service or a spreadsheet saves it."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from io import StringIO
from typing import Any, NamedTuple

from qrcd_eval.documents import Document, RunFile, opens_as_json, read_document
from qrcd_eval.findings import Finding, Rule, RunError
from qrcd_eval.io import MAX_ANSWERS, MAX_BYTES
from qrcd_eval.wording import advice, command

MAX_REPLY = 50_000
"""In characters, without the reasoning."""
REPLIES = "a language model's replies"
ID_KEYS = ("pq_id", "custom_id", "question_id", "id", "qid")
REPLY_KEYS = ("response", "reply", "output", "completion", "generated_text", "result")
TEXT_KEYS = ("answer", "text", "prediction_text", "prediction")
LIST_KEYS = ("answers", "predictions")

_ENVELOPE = ("body", "choices", "candidates", "message", "content", "parts", "output")
"""The keys under which the providers nest a reply."""
_CUT_OFF = re.compile("length|max_|incomplete|content_filter|recitation|safety|refusal", re.I)
_MARKUP = re.compile(r"\S\s?\n\s?\S|\*\*|[«﴿]|</think>|^\d[.)] |(?:جابة|جواب|(?i:answer))\b|^\{\"")
"""What no span of a passage has."""
_OPENS_AS_RECORDS = re.compile(r"""\s*+\[?\s*+\{\s*+["']""")
"""A text too may open with a bracket, or with a verse in braces."""
_NUMBER_AS_ID = re.compile(rf'"({"|".join(ID_KEYS)})"\s*:\s*"?[0-9.]+"?\s*[,}}]')
_REPLY_BY_NUMBER = re.compile(rf'\s*{{\s*"[0-9]+"\s*:\s*("|{{\s*"(id|{"|".join(REPLY_KEYS + _ENVELOPE)})")')
_UNREADABLE = Rule("refusal", "Give each reply an id and a response.")


class Table(list[dict[str, str]]):
    """The rows of a CSV file, by the names in its header."""


class Reply(NamedTuple):
    text: str
    """Without reasoning, chat tokens and an echo of the prompt."""
    failure: str | None = None
    offset: int = 0
    """Where that text starts in the reply as it was saved."""


class Replies(NamedTuple):
    by_id: dict[str, Reply]
    repeats: list[str]
    """The ids with more than one usable reply, of which the first counts."""


def read_replies(file: RunFile, *, assume: bool = False) -> Replies | None:
    """None for a file that holds something else. With `assume`, any texts by id are taken for replies."""
    if not (_OPENS_AS_RECORDS.match(file.head) or _header(file.head)):
        return None
    document = read_records(file)
    return replies_in(document) if assume or holds_replies(document.value) else None


def answers_questions(file: RunFile) -> bool:
    """Whether the file opens as replies by question number. The id of a pair names its verses too."""
    if opens_as_json(head := file.head):
        has_reply = any(f'"{key}"' in head for key in REPLY_KEYS)
        return bool(_REPLY_BY_NUMBER.match(head) or (has_reply and _NUMBER_AS_ID.search(head)))
    header = _header(head)
    return bool(header and first_key(header[2], REPLY_KEYS) and not re.search("[0-9]_[0-9]", head))


def refuse_replies(file: RunFile) -> None:
    """For a task whose runs are by question."""
    if answers_questions(file):
        rule = Rule("refusal", advice(command("fix"), " makes a run from them."))
        raise RunError(file.name, [Finding("other-shape", f"It is {REPLIES}, and no run.", rule=rule)])


def read_records(file: RunFile) -> Document:
    """JSON, JSON Lines, or a table whose header names an id and a text."""
    if file.text is None or opens_as_json(file.text) or not (header := _header(file.head)):
        return read_document(file)
    line, delimiter, names = header
    csv.field_size_limit(MAX_BYTES)
    lines = StringIO(file.text, newline="")
    for _ in range(line):
        next(lines)
    rows, table = csv.reader(lines, delimiter=delimiter, strict=True), Table()
    try:
        for row in rows:
            if any(map(str.strip, row[len(names) :])):
                raise csv.Error(f"more cells than the header has; put a text with {delimiter!r} in quotes")
            if len(table) == MAX_ANSWERS:
                raise file.refusal("too-large", f"It has more than the limit of {MAX_ANSWERS:,} rows.")
            cells = dict(zip(names, map(str.strip, [*row, *[""] * len(names)]), strict=False))
            if any(cells.values()) and _names(row) != names:
                table.append({name: cell for name, cell in cells.items() if name})
    except csv.Error as error:
        raise file.refusal("unreadable", f"Not valid CSV at line {line + rows.line_num}: {error}.") from None
    return Document(file.name, table, tuple(file.check_encoding()))


def _header(head: str) -> tuple[int, str, list[str]] | None:
    """Its line's number, its delimiter and its names. A title may stand above it."""
    for number, line in zip(range(1, 11), StringIO(head, newline=""), strict=False):
        for delimiter in ",;\t":
            names = _names(next(csv.reader([line], delimiter=delimiter), []))
            if first_key(names, ID_KEYS) and first_key(names, REPLY_KEYS + TEXT_KEYS):
                return number, delimiter, names
    return None


def _names(row: Sequence[str]) -> list[str]:
    return [re.sub(r"[\s-]", "_", cell.strip().lower()) for cell in row]


def first_key(record: Mapping[str, Any] | Sequence[str], keys: Sequence[str]) -> str | None:
    return next((key for key in keys if key in record), None)


def is_gold(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, Mapping) or "passage" not in first:
        return False
    answers = first.get("answers")
    return isinstance(answers, list) and all(isinstance(a, Mapping) and "start_char" in a for a in answers)


def holds_replies(value: object) -> bool:
    """Texts by id are answers as they stand, unless one has markup."""
    if isinstance(value, Table):
        return bool(value) and (
            bool(first_key(value[0], REPLY_KEYS))
            or any(_MARKUP.search(row[key]) for row in value for key in TEXT_KEYS if key in row)
        )
    if isinstance(value, Mapping) and not first_key(value, ID_KEYS):
        return any(
            _MARKUP.search(item) if isinstance(item, str) else _is_reply(item) or _is_envelope(item)
            for item in value.values()
        )
    records: list[Any] = value if isinstance(value, list) else [value]
    return any(_is_reply(record) and first_key(record, ID_KEYS) for record in records)


def _is_reply(record: object) -> bool:
    """A record that also has a prediction is read by that. A copy of the gold beside the reply is ignored."""
    if not isinstance(record, Mapping) or not first_key(record, REPLY_KEYS):
        return False
    return is_gold(record) or not first_key(record, TEXT_KEYS + LIST_KEYS)


def _is_envelope(value: object) -> bool:
    if not isinstance(value, Mapping) or first_key(value, TEXT_KEYS + LIST_KEYS):
        return False
    return bool(first_key(value, _ENVELOPE) or value.get("error"))


def replies_in(document: Document) -> Replies:
    """Another try may follow a failed reply."""
    replies = Replies({}, [])
    try:
        for item_id, record in _records(document.value):
            reply, earlier = _reply(record), replies.by_id.get(item_id)
            if not earlier or earlier.failure:
                replies.by_id[item_id] = reply
            elif not reply.failure:
                replies.repeats.append(item_id)
    except (ValueError, RecursionError) as error:
        fault = error if isinstance(error, ValueError) else "one is nested too deeply"
        finding = Finding("other-shape", f"It is {REPLIES}, but {fault}.", rule=_UNREADABLE)
        raise RunError(document.name, [finding]) from None
    return replies


def _records(value: Any) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if isinstance(value, Mapping) and not first_key(value, ID_KEYS):
        for item_id, item in once(value).items():
            has_key = isinstance(item, Mapping) and first_key(item, REPLY_KEYS)
            yield str(item_id), item if has_key else {"response": item}
        return
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        item_id = id_of(record, number)
        if not (first_key(record, REPLY_KEYS + TEXT_KEYS) or record.get("error")):
            raise ValueError(f"record {number} has no response")
        yield item_id, record


def id_of(record: object, number: int) -> str:
    """Raises `ValueError`."""
    if not isinstance(record, Mapping):
        raise ValueError(f"record {number} is not an object")
    if not (key := first_key(once(record), ID_KEYS)) or record[key] == "":
        raise ValueError(f"record {number} has no pq_id")
    if type(record[key]) not in (str, int):
        raise ValueError(f"the id of record {number} is not a string")
    return str(record[key])


def once(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """Raises `ValueError` for a JSON object with a repeated key."""
    if repeated := getattr(record, "repeated", None):
        raise ValueError(f"the key {repeated[0]} is given twice")
    return record


def _reply(record: Mapping[str, Any]) -> Reply:
    from qrcd_eval.replies.markup import final_text  # every run is asked whether it is replies; few are

    failures = list(_failures(record))
    text = _text(record.get(first_key(record, REPLY_KEYS + TEXT_KEYS) or ""), failures)
    if failures or text is None:
        return Reply("", failures[0] if failures else "the request failed")
    final = final_text(text)
    if len(final.strip()) > MAX_REPLY:
        return Reply("", f"the reply has over {MAX_REPLY:,} characters")
    return Reply(
        final.strip(), None if text.strip() else "the reply is empty", len(final) - len(final.lstrip())
    )


def _failures(record: Mapping[str, Any]) -> Iterator[str]:
    if record.get("error") or str(record.get("status_code") or 200) != "200":
        yield "the request failed"
    if record.get("refusal"):
        yield "the model refused"
    reasons = (record.get(key) for key in ("finish_reason", "finishReason", "stop_reason", "status", "type"))
    if any(isinstance(reason, str) and _CUT_OFF.match(reason) for reason in reasons):
        yield "the reply was cut off"


def _text(value: object, failures: list[str], inside: bool = False) -> str | None:
    """The text `inside` a provider's envelope. Any other JSON is the reply itself."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list) and inside:
        return "".join(_text(part, failures, True) or "" for part in value)
    if not (isinstance(value, Mapping) and (inside or _is_envelope(value))):
        return json.dumps(value, ensure_ascii=False, default=str)
    failures += _failures(value)
    if value.get("thought") or value.get("type") in ("reasoning", "thinking"):
        return None
    key = first_key(value, (*_ENVELOPE, "text"))
    inner = value.get(key or "")
    alternatives = key in ("choices", "candidates") and isinstance(inner, list)
    return _text(inner[:1] if alternatives and inner else inner, failures, True)
