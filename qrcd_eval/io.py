"""Reading and writing files: bounded, atomic, and never over an input."""

from __future__ import annotations

import csv
import json
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from qrcd_eval.findings import QrcdError

MAX_BYTES = 256 * 2**20
"""Of a file, a download, or a run once it is unpacked."""
TOO_LARGE = "it is larger than the limit of 256 MiB"
MAX_ANSWERS = 500_000
"""In one run. The largest split at its full cut-off has about 10,000."""
MAX_JSON_VALUES = 3_200_000
"""In one run file, counted before it is parsed. The largest run in the organisers' format stays below it."""


PathLike = str | os.PathLike[str]


class FileError(QrcdError):
    """A file that cannot be read; `reason` is the message without the file's name."""

    def __init__(self, path: PathLike, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"Cannot read {self.path}: {self.reason}."


def read_bytes(path: PathLike) -> bytes:
    """The content of a file or pipe."""
    path = Path(path)
    try:
        if path.is_dir():
            raise FileError(path, "it is a folder, not a file")
        if path.stat().st_size > MAX_BYTES:
            raise FileError(path, TOO_LARGE)
        with path.open("rb") as stream:
            mebibytes = iter(lambda: stream.read(2**20), b"")  # one large read would reserve all of it
            data = b"".join(islice(mebibytes, MAX_BYTES // 2**20 + 1))
    except OSError as error:
        raise FileError(path, str(error.strerror).lower()) from None
    if len(data) > MAX_BYTES:
        raise FileError(path, TOO_LARGE)
    return data


def read_text(path: PathLike) -> str:
    """The text of a file in UTF-8 or UTF-16, with or without a BOM."""
    data = read_bytes(path)
    if data.startswith(b"\x1f\x8b"):
        raise FileError(path, "it is packed with gzip; unpack it with gunzip")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise FileError(path, f"byte {error.start} is not UTF-8; save the file as UTF-8") from None


class TextFile(NamedTuple):
    """A file that has been read. A pipe can be read only once, so its text is passed around."""

    path: PathLike
    text: str

    @classmethod
    def read(cls, path: PathLike) -> TextFile:
        return cls(path, read_text(path))


def read_json(path: PathLike) -> Any:
    """The value in a JSON file, for the caller to check."""
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"it is not valid JSON ({error})") from None


def check_version(path: PathLike, version: object, latest: int) -> int:
    """The version that a stored file gives for its format, if this release can read it."""
    if type(version) is not int or version < 1:
        raise QrcdError(f"{path} gives no version of its format, so qrcd-eval did not write it as it is now.")
    if version > latest:
        raise QrcdError(f"{path} has format version {version}, from a later release. Upgrade qrcd-eval.")
    return version


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse an output that is a folder, a device or one of the inputs."""
    path = Path(path)
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return
    except OSError as error:
        raise _cannot_write(path, error) from None
    if not stat.S_ISREG(mode):
        raise QrcdError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    if any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise QrcdError(f"Will not write {path}: it is an input of this command. Name another file.")


def _cannot_write(path: PathLike, error: OSError) -> QrcdError:
    return QrcdError(f"Cannot write {path}: {str(error.strerror).lower()}.")


@cache
def _partial_files(folder: Path) -> dict[str, list[int]]:
    """The processes that began each file, by its stem. A folder is listed once, however much is written."""
    found: dict[str, list[int]] = {}
    for path in folder.glob(".*.partial"):
        if parts := re.fullmatch(r"(.*)\.([0-9]{1,9})\.partial", path.name):
            found.setdefault(parts[1], []).append(int(parts[2]))
    return found


def may_be_running(pid: int) -> bool:
    if os.name != "posix":  # Windows would act on the signal, and itself protects a file that is open
        return False
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A stream whose content takes the place of `path` only once it is complete.

    What a killed process left of the same file is removed.
    """
    target = Path(path).resolve()
    stem = f".{target.name[:100]}"
    partial = target.with_name(f"{stem}.{os.getpid()}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        for pid in _partial_files(target.parent).pop(stem, ()):
            if not may_be_running(pid):
                with suppress(OSError):
                    target.with_name(f"{stem}.{pid}.partial").unlink()
        try:
            with partial.open("wb") as stream:
                yield stream
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise _cannot_write(path, error) from None


def write_file(path: PathLike, content: str | bytes, inputs: Iterable[PathLike | None] = ()) -> None:
    """Write a whole file atomically. Text is UTF-8, with lone surrogates as `\\u` escapes."""
    check_output(path, inputs)
    with replacing(path) as stream:
        stream.write(content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content)


def write_json(path: PathLike, value: object, inputs: Iterable[PathLike | None] = ()) -> None:
    """Write JSON with Arabic left readable."""
    try:
        write_file(path, json.dumps(value, ensure_ascii=False, indent=1) + "\n", inputs)
    except RecursionError:
        raise QrcdError(
            f"Cannot write {path}: a field is nested too deep. Remove it from the input."
        ) from None


class LineError(ValueError):
    """A line that is not JSON. `cause` is the parser's own error."""

    def __init__(self, number: int, cause: BaseException) -> None:
        super().__init__(number, cause)
        self.number = number
        self.cause = cause

    def __str__(self) -> str:
        if isinstance(self.cause, json.JSONDecodeError):
            return f"broken JSON at column {self.cause.colno} ({self.cause.msg})"
        if isinstance(self.cause, RecursionError):
            return "it is nested deeper than the JSON parser's limit"
        return str(self.cause)


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number from 1."""
    stripped = enumerate(map(str.strip, StringIO(text, newline=None)), 1)
    return ((number, line) for number, line in stripped if line)


def parse_json_lines(text: str, loads: Callable[[Any], Any] = json.loads) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. Raises `LineError`."""
    for number, line in numbered_lines(text):
        try:
            yield number, loads(line.removeprefix("\ufeff"))  # files that were joined keep their marks
        except (ValueError, RecursionError) as error:
            raise LineError(number, error) from None


def read_json_lines(path: PathLike) -> list[tuple[int, Any]]:
    """The number and the value of each line of a file, for the caller to check."""
    try:
        return list(parse_json_lines(read_text(path)))
    except LineError as error:
        raise FileError(path, f"line {error.number}: {error}") from None


class Row(NamedTuple):
    line: int
    """Where it starts, from 1."""
    cells: list[str]


def csv_rows(file: TextFile, delimiter: str) -> Iterator[Row]:
    """The rows that are not blank, with their cells stripped."""
    csv.field_size_limit(MAX_BYTES)
    ended = False

    def lines() -> Iterator[str]:
        nonlocal ended
        yield from StringIO(file.text, newline=None)
        ended = True

    rows, line = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True), 1
    for row in rows:
        if ended:  # the parser looked for the row's end beyond the last line
            raise FileError(file.path, f"a quotation mark in the row at line {line} is never closed")
        if any(cells := [cell.strip() for cell in row]):
            yield Row(line, cells)
        line = rows.line_num + 1


def csv_table(file: TextFile, is_header: Callable[[list[str]], bool]) -> tuple[Row, Iterator[Row]] | None:
    """The header and the rows below it, if one of the first ten lines is a header. It sets the delimiter."""
    for line, text in islice(numbered_lines(file.text), 10):
        for delimiter in ",;\t|":
            cells = [cell.strip() for cell in next(csv.reader([text[:10_000]], delimiter=delimiter))]
            if len(cells) > 1 and is_header(cells):
                below = "\n" * (line - 1) + "".join(islice(StringIO(file.text, newline=None), line - 1, None))
                rows = csv_rows(TextFile(file.path, below), delimiter)
                header = next(rows)
                return header, (row for row in rows if row.cells != header.cells)
    return None
