"""From a run's bytes to its text. Which task it is for, and so how to parse it, is decided after that."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZIP_BZIP2, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from qrcd_eval.findings import COMMON, Finding, RunError
from qrcd_eval.io import (
    MAX_ANSWERS,
    MAX_BYTES,
    MAX_JSON_VALUES,
    TOO_LARGE,
    FileError,
    LineError,
    parse_json_lines,
    read_bytes,
)

HEAD = 10_000
"""So many characters are enough to tell what a file is."""


def opens_as_json(text: str) -> bool:
    return text[:HEAD].lstrip().startswith(("{", "["))


@dataclass(frozen=True)
class RunFile:
    name: str
    """What messages call the run."""
    text: str | None = None
    """`None` for a run that was given as a Python value, which is then in `value`."""
    value: object = None
    file_name: str = ""
    """Without folders. For a zip, it is that of the run inside."""
    encoding: str = "utf-8"

    @cached_property
    def head(self) -> str:
        """The start of the text. A Python value is written out as JSON, so that one test serves both."""
        if self.text is not None:
            return self.text[:HEAD]
        head = ""
        with suppress(ValueError, RecursionError):  # what is wrong with the value is for its task to say
            for part in json.JSONEncoder(ensure_ascii=False, skipkeys=True, default=_plain).iterencode(
                self.value
            ):
                if len(head := head + part) >= HEAD:
                    break
        return head[:HEAD]

    def refusal(self, code: str, message: str) -> RunError:
        return RunError(self.name, [COMMON.finding(code, message)])

    def check_encoding(self) -> Iterator[Finding]:
        if self.encoding != "utf-8":
            found = "UTF-8 with a BOM" if self.encoding == "utf-8-sig" else self.encoding.upper()
            yield COMMON.finding("not-plain-utf8", f"It is {found}; the organisers take plain UTF-8 only.")

    def check_name(self, suffix: str) -> Iterator[Finding]:
        accepted = r"[A-Za-z0-9]{3,9}_[A-Za-z0-9]{2,9}" + re.escape(suffix)
        if self.text is not None and not re.fullmatch(accepted, self.file_name):
            yield COMMON.finding(
                "file-name", f"The name {self.file_name} is not of the form TeamID_RunID{suffix}."
            )


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else None


def open_run(source: object, suffixes: Sequence[str], encoding: str | None = None) -> RunFile:
    """A zip's run is its one file with the first of `suffixes` that occurs in it.

    `encoding` applies only to a file that is not Unicode.
    """
    if not isinstance(source, str | os.PathLike):
        return RunFile("<dict>", value=source)
    file = RunFile(str(source), file_name=Path(source).name)
    try:
        data = read_bytes(source)
    except FileError as error:
        raise file.refusal("unreadable", f"Cannot read it: {error.reason}.") from None
    if data.startswith(b"PK"):
        file_name, data = unzip_run(file.name, data, suffixes)
        file = replace(file, file_name=file_name)
    elif data.startswith(b"\x1f\x8b"):
        raise file.refusal(
            "unreadable", "Cannot read it: it is packed with gzip. Unpack it with gunzip, or zip it."
        )
    return _decoded(file, data, json.detect_encoding(data), encoding)


def _decoded(file: RunFile, data: bytes, encoding: str, named: str | None = None) -> RunFile:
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


def unzip_run(run: str, data: bytes, suffixes: Sequence[str]) -> tuple[str, bytes]:
    """The name and the content of the zip's one run."""
    try:
        with ZipFile(BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            runs = _runs_among(names, suffixes)
            if len(runs) != 1:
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
