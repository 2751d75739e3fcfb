"""From a file's bytes to a JSON value, with what is wrong on the way."""

from __future__ import annotations

import json
import re
from collections import Counter
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

from qrcd_eval.core.errors import RunError
from qrcd_eval.core.files import MAX_BYTES, TOO_LARGE, FileError, PathLike, read_bytes
from qrcd_eval.core.findings import Finding

FILE_NAME = re.compile(r"[A-Za-z0-9]{3,9}_[A-Za-z0-9]{2,9}\.json")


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


class _Refusal(Exception):
    """Takes the code and message of a finding after which nothing more can be read."""


def read_document(path: PathLike, encoding: str | None = None) -> Document:
    """The JSON in a file or a zip. `encoding` applies only to a file that is not Unicode."""
    try:
        file_name, data = Path(path).name, read_bytes(path)
        if data.startswith(b"PK"):
            file_name, data = _unzip(data)
        text, encoding = _decode(data, json.detect_encoding(data), encoding)
        value = _parse(text)
    except FileError as error:
        raise RunError(str(path), [Finding("unreadable", f"Cannot read it: {error.reason}.")]) from None
    except _Refusal as refusal:
        raise RunError(str(path), [Finding(*refusal.args)]) from None
    findings = []
    if encoding != "utf-8":
        found = "UTF-8 with a BOM" if encoding == "utf-8-sig" else encoding.upper()
        findings.append(Finding("not-plain-utf8", f"It is {found}; the organisers take plain UTF-8 only."))
    if not FILE_NAME.fullmatch(file_name):
        findings.append(Finding("file-name", f"The name {file_name} is not of the form TeamID_RunID.json."))
    return Document(str(path), value, tuple(findings))


def _unzip(data: bytes) -> tuple[str, bytes]:
    import zipfile

    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            # macOS adds a hidden twin of each file.
            runs = [n for n in names if n.lower().endswith(".json") and PurePosixPath(n).name[0] != "."]
            if len(runs) != 1:
                listing = ", ".join(names[:20]) + (", …" if len(names) > 20 else "") or "nothing"
                raise _Refusal("zip-contents", f"The zip holds {len(runs) or 'no'} runs. In it: {listing}.")
            if archive.getinfo(runs[0]).file_size > MAX_BYTES:
                raise _Refusal("unreadable", f"Cannot read it: unpacked, {TOO_LARGE}.")
            with archive.open(runs[0]) as member:
                return PurePosixPath(runs[0]).name, member.read(MAX_BYTES)
    except _Refusal:
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise _Refusal("unreadable", f"Cannot read it: the zip is damaged or encrypted ({error}).") from None


def _decode(data: bytes, encoding: str, named: str | None = None) -> tuple[str, str]:
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        if named:
            return _decode(data, named)
        line = data.count(b"\n", 0, error.start) + 1
        raise _Refusal(
            "not-utf8",
            f"It is not {encoding.upper().removesuffix('-SIG')}: byte {error.start} (line {line}) is "
            f"0x{error.object[error.start]:02X}. Arabic Windows saves as Windows-1256 (cp1256).",
        ) from None
    except (LookupError, UnicodeError):
        raise _Refusal("unreadable", f"There is no encoding {encoding!r}; try cp1256.") from None


def _object(items: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(items)
    if len(plain) == len(items):
        return plain
    marked = WithRepeats(plain)
    marked.repeated = [key for key, times in Counter(key for key, _ in items).items() if times > 1]
    return marked


def _parse(text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and text.lstrip().startswith("{"):
            return _parse_lines(text, error)
        raise _syntax_refusal(error, error.lineno) from None
    except RecursionError:
        raise _Refusal("too-deep", "It is nested deeper than the JSON parser's limit.") from None
    except ValueError:
        raise _Refusal("invalid-json", "It holds a number with too many digits to read.") from None


def _parse_lines(text: str, whole_file: json.JSONDecodeError) -> JsonLines:
    values = JsonLines()
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                values.append(json.loads(line, object_pairs_hook=_object))
        except (ValueError, RecursionError) as error:
            if len(values) > 1 and isinstance(error, json.JSONDecodeError):
                raise _syntax_refusal(error, number) from None
            raise _syntax_refusal(whole_file, whole_file.lineno) from None
    return values


def _syntax_refusal(error: json.JSONDecodeError, line: int) -> _Refusal:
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
    return _Refusal("invalid-json", f"Not valid JSON at line {line}, column {error.colno}: {cause}.")
