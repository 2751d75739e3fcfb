"""From a run's bytes to its text. Which task it is for, and so how to parse it, is decided after that."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from qrcd_eval.core.errors import RunError
from qrcd_eval.core.files import FileError, read_bytes
from qrcd_eval.core.findings import COMMON, Finding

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
        from qrcd_eval.core.zips import unzip_run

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
