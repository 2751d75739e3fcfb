"""From a run's text to a JSON value, with what is wrong on the way."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

from qrcd_eval.core.files import MAX_ANSWERS, MAX_JSON_VALUES
from qrcd_eval.core.findings import Finding
from qrcd_eval.core.json_lines import LineError, parse_json_lines
from qrcd_eval.core.run_file import RunFile


class WithRepeats(dict[str, Any]):
    """A JSON object that gave some keys more than once."""

    repeated: list[str]


class JsonLines(list[Any]):
    """The values of a file that has one on each line."""


@dataclass(frozen=True)
class Document:
    name: str
    value: object
    findings: tuple[Finding, ...] = ()


def read_document(file: RunFile) -> Document:
    if file.text is None:
        return Document(file.name, file.value)
    # Parsing takes some thirty times a text's size where its values are tiny, so they are counted first.
    if sum(map(file.text.count, ",[{")) > MAX_JSON_VALUES:
        message = (
            f"It has more than the limit of {MAX_JSON_VALUES:,} JSON values (commas and opening brackets)."
        )
        raise file.refusal("too-large", message)
    return Document(file.name, _parse(file, file.text), (*file.check_encoding(), *file.check_name(".json")))


def _object(items: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(items)
    if len(plain) == len(items):
        return plain
    marked = WithRepeats(plain)
    marked.repeated = [key for key, times in Counter(key for key, _ in items).items() if times > 1]
    return marked


_loads = json.JSONDecoder(object_pairs_hook=_object).decode


def _parse(file: RunFile, text: str) -> object:
    try:
        return _loads(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and text.lstrip().startswith("{"):
            return _parse_lines(file, text, error)
        raise file.refusal("invalid-json", _syntax_mistake(error, error.lineno)) from None
    except RecursionError:
        raise file.refusal("too-deep", "It is nested deeper than the JSON parser's limit.") from None
    except ValueError:
        raise file.refusal("invalid-json", "It holds a number with too many digits to read.") from None


def _parse_lines(file: RunFile, text: str, whole_file: json.JSONDecodeError) -> JsonLines:
    if max(map(text.count, "\r\n")) > MAX_ANSWERS:
        raise file.refusal(
            "too-large", f"It is JSON Lines with more than the limit of {MAX_ANSWERS:,} lines."
        )
    values = JsonLines()
    try:
        for _, value in parse_json_lines(text, _loads):
            values.append(value)
    except LineError as error:
        if len(values) > 1 and isinstance(error.cause, json.JSONDecodeError):
            raise file.refusal("invalid-json", _syntax_mistake(error.cause, error.number)) from None
        raise file.refusal("invalid-json", _syntax_mistake(whole_file, whole_file.lineno)) from None
    return values


def _syntax_mistake(error: json.JSONDecodeError, line: int) -> str:
    before, after = error.doc[: error.pos].strip(), error.doc[error.pos :].strip()
    if not before and not after:
        cause = "the file is empty"
    elif not after or error.msg.startswith("Unterminated"):
        cause = "the file is cut off"
    elif before.startswith('"') and after.startswith(":"):
        cause = "the outer braces { } are missing"
    elif (before.endswith(",") and after[0] in "]}") or "trailing comma" in error.msg:
        cause = "a trailing comma"
    elif after.startswith("```"):
        cause = "a Markdown code fence"
    elif after.startswith(("//", "/*", "#")):
        cause = "a comment, which JSON does not allow"
    elif after[0] == "'":
        cause = "Python's single quotes, where JSON has double quotes"
    else:
        cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
    return f"Not valid JSON at line {line}, column {error.colno}: {cause}."
