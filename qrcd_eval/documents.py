"""From a run or a file of replies to its structure. It is parsed once, whichever task it is for."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from qrcd_eval.findings import COMMON, Finding, RunError
from qrcd_eval.io import (
    MAX_ANSWERS,
    MAX_BYTES,
    MAX_JSON_VALUES,
    TOO_LARGE,
    FileError,
    LineError,
    Row,
    TextFile,
    csv_table,
    parse_json_lines,
    read_bytes,
)

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

ID_KEYS = ("pq_id", "custom_id", "question_id", "id", "qid")
TEXT_KEYS = ("answer", "text", "prediction_text", "prediction")
LIST_KEYS = ("answers", "predictions")
ARABIC = re.compile("[\u0621-\u064a]")
_JSON = re.compile(r"\s*[{\[]")
_OFFICE = "it is a Word or Excel document. Save what it holds as JSON or CSV, in UTF-8"


class WithRepeats(dict[str, Any]):
    """A JSON object that gave some keys more than once."""

    repeated: list[str]


class JsonLines(list[Any]):
    """The values of a file that has one on each line."""


class Table(list[dict[str, str]]):
    """The rows of a CSV file, by the names in its header."""


def opens_as_json(text: str) -> bool:
    return bool(_JSON.match(text))


@dataclass(frozen=True)
class Document:
    name: str
    """What messages call it."""
    text: str | None = None
    given: object = None
    """In place of a text, the Python value that was passed."""
    file_name: str = ""
    """Without folders. For a zip, it is that of the file inside."""
    encoding: str = "utf-8"
    header: Sequence[str] = (*ID_KEYS, "response")
    """A table's header is the row that has one of these names."""

    @property
    def plain_text(self) -> str | None:
        """The text, unless it is JSON."""
        return None if self.text is None or opens_as_json(self.text) else self.text

    @cached_property
    def columns(self) -> list[str]:
        """The names in a table's header, in lower case."""
        return column_names(found[0].cells) if (found := self._table()) else []

    @cached_property
    def value(self) -> Any:
        """The Python value, a `Table`, or else the text as JSON or `JsonLines`. Raises `RunError`."""
        if self.text is None:
            return self.given
        if found := self._table():
            return self._records(found[1])
        # Parsing takes some thirty times a text's size where its values are tiny, so they are counted first.
        if sum(map(self.text.count, ",[{")) > MAX_JSON_VALUES:
            limit = f"{MAX_JSON_VALUES:,} JSON values (commas and opening brackets)"
            raise self.refusal("too-large", f"It has more than the limit of {limit}.")
        return _parse(self, self.text)

    @property
    def json(self) -> Any:
        """As `value`, but `None` for a text that does not open as JSON."""
        return self.value if self.plain_text is None else None

    def holding(self, value: object) -> Document:
        """Another value under the same name."""
        return Document(self.name, given=value)

    def refusal(self, code: str, message: str) -> RunError:
        return RunError(self.name, [COMMON.finding(code, message)])

    def check_file(self, suffix: str, encodings: Collection[str] = ("utf-8",)) -> Iterator[Finding]:
        """What the organisers' checker minds of its encoding and its name."""
        if self.encoding not in encodings:
            found = "UTF-8 with a BOM" if self.encoding == "utf-8-sig" else self.encoding.upper()
            yield COMMON.finding("not-plain-utf8", f"It is {found}; the organisers take plain UTF-8 only.")
        accepted = r"[A-Za-z0-9]{3,9}_[A-Za-z0-9]{2,9}" + re.escape(suffix)
        if self.text is not None and not re.fullmatch(accepted, self.file_name):
            message = f"The name {self.file_name} is not of the form TeamID_RunID{suffix}."
            yield COMMON.finding("file-name", message)

    def _table(self) -> tuple[Row, Iterator[Row]] | None:
        file = TextFile(self.name, self.plain_text or "")
        return csv_table(file, lambda cells: bool(first_key(column_names(cells), self.header)))

    def _records(self, rows: Iterator[Row]) -> Table:
        table, names = Table(), self.columns
        try:
            for line, cells in rows:
                if any(cells[len(names) :]):
                    fault = "more cells than the header has; put a text that holds the separator in quotes"
                    raise self.refusal("unreadable", f"Not valid CSV at line {line}: {fault}.")
                if len(table) == MAX_ANSWERS:
                    raise self.refusal("too-large", f"It has more than the limit of {MAX_ANSWERS:,} rows.")
                padded = zip(names, [*cells, *[""] * len(names)], strict=False)
                table.append({name: cell for name, cell in padded if name})
        except FileError as error:
            raise self.refusal("unreadable", f"Not valid CSV: {error.reason}.") from None
        return table


def column_names(cells: Sequence[str]) -> list[str]:
    return [re.sub(r"[\s-]", "_", cell.lower()) for cell in cells]


def open_document(source: object, suffixes: Sequence[str], encoding: str | None = None) -> Document:
    """From a path or a Python value. A zip stands for its one file with the first of `suffixes` that occurs.

    `encoding` applies only to a file that is not Unicode.
    """
    if isinstance(source, Document):
        return source
    if not isinstance(source, str | os.PathLike):
        return Document("<dict>", given=source)
    file = Document(str(source), file_name=Path(source).name)
    try:
        data = read_bytes(source)
    except FileError as error:
        raise file.refusal("unreadable", f"Cannot read it: {error.reason}.") from None
    if file.file_name.lower().endswith(".eval") and data.startswith(b"PK"):
        return replace(file, given=_inspect_log(file, data))
    if data.startswith(b"PK"):
        file_name, data = _unzip(file.name, data, suffixes)
        file = replace(file, file_name=file_name)
    elif data.startswith(b"\x1f\x8b"):
        raise file.refusal(
            "unreadable", "Cannot read it: it is packed with gzip. Unpack it with gunzip, or zip it."
        )
    return _decoded(file, data, json.detect_encoding(data), encoding)


def _inspect_log(file: Document, data: bytes) -> object:
    """Only Inspect itself reads its packed logs. The value is that of the same log as JSON."""
    try:
        from inspect_ai.log import read_eval_log

        return read_eval_log(BytesIO(data), resolve_attachments=True, format="eval").model_dump(mode="json")
    except ImportError:
        cause = (
            "Inspect's logs need the extra `inspect`. In a clone of qrcd-eval, run: pip install '.[inspect]'"
        )
    except Exception as error:  # the zip, its JSON and Inspect's schema each have errors of their own
        cause = f"Inspect does not take it for a log ({str(error)[:200]})"
    raise file.refusal("unreadable", f"Cannot read it: {cause}.")


def _decoded(file: Document, data: bytes, encoding: str, named: str | None = None) -> Document:
    try:
        return replace(file, text=data.decode(encoding), encoding=encoding)
    except UnicodeDecodeError as error:
        if named:
            return _decoded(file, data, named)
        line = data.count(b"\n", 0, error.start) + 1
        raise file.refusal(
            "not-utf8",
            f"It is not {encoding.upper().removesuffix('-SIG')}: byte {error.start} (line {line}) is "
            f"0x{error.object[error.start]:02X}. Arabic Windows saves as Windows-1256 (cp1256).",
        ) from None
    except (LookupError, UnicodeError):
        raise file.refusal("unreadable", f"There is no encoding {encoding!r}; try cp1256.") from None


_STEP = 4096
"""zipfile unpacks all that it reads of an LZMA member at once, so it is given little at a time."""


def _unzip(run: str, data: bytes, suffixes: Sequence[str]) -> tuple[str, bytes]:
    """The name and the content of the zip's one run."""
    from zipfile import ZipFile

    try:
        with ZipFile(BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            runs = _runs_among(names, suffixes)
            if "[Content_Types].xml" in names:
                finding = COMMON.finding("unreadable", f"Cannot read it: {_OFFICE}.")
            elif len(runs) != 1:
                listing = ", ".join(names[:20]) + (", …" if len(names) > 20 else "") or "nothing"
                finding = COMMON.finding(
                    "zip-contents", f"The zip holds {len(runs) or 'no'} runs. In it: {listing}."
                )
            elif (member := archive.getinfo(runs[0])).file_size > MAX_BYTES:
                finding = COMMON.finding("unreadable", f"Cannot read it: unpacked, {TOO_LARGE}.")
            else:
                return PurePosixPath(runs[0]).name, _unpack(archive, member)
    except Exception as error:  # each decompressor has errors of its own
        finding = COMMON.finding("unreadable", f"Cannot read it: the zip is damaged or encrypted ({error}).")
    raise RunError(run, [finding])


def _runs_among(names: Sequence[str], suffixes: Sequence[str]) -> list[str]:
    visible = [name for name in names if not PurePosixPath(name).name.startswith(".")]  # macOS adds twins
    by_suffix = ([name for name in visible if name.lower().endswith(suffix)] for suffix in suffixes)
    return next(filter(None, by_suffix), [])


def _unpack(archive: ZipFile, member: ZipInfo) -> bytes:
    """At most the declared size is unpacked. A member that holds more fails its checksum."""
    from zipfile import ZIP_BZIP2, ZIP_STORED, BadZipFile

    if member.compress_type != ZIP_BZIP2:
        with archive.open(member) as stream:
            return b"".join(iter(lambda: stream.read(_STEP), b""))
    # Even one step of bzip2 can hold gigabytes, so bz2 itself unpacks it, since it stops when asked to.
    import bz2

    packed = copy(member)
    packed.compress_type, packed.file_size = ZIP_STORED, member.compress_size
    del packed.CRC
    with archive.open(packed) as stream, bz2.open(stream) as unpacked:
        data = unpacked.read(member.file_size)
    if zlib.crc32(data) != member.CRC:
        raise BadZipFile(f"Bad CRC-32 for file {member.filename!r}")
    return data


def _object(items: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(items)
    if len(plain) == len(items):
        return plain
    marked = WithRepeats(plain)
    marked.repeated = [key for key, times in Counter(key for key, _ in items).items() if times > 1]
    return marked


_loads = json.JSONDecoder(object_pairs_hook=_object).decode


def _parse(file: Document, text: str) -> object:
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


def _parse_lines(file: Document, text: str, whole_file: json.JSONDecodeError) -> JsonLines:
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


# Records: the objects of a list or of JSON Lines, and the rows of a table.


def first_key(record: Mapping[str, Any] | Sequence[str], keys: Sequence[str]) -> str | None:
    return next((key for key in keys if key in record), None)


def is_gold(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, Mapping) or "passage" not in first:
        return False
    answers = first.get("answers")
    return isinstance(answers, list) and all(isinstance(a, Mapping) and "start_char" in a for a in answers)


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
