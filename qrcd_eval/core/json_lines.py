"""Reading JSON Lines, with errors that name the line."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from io import StringIO
from typing import Any

from qrcd_eval.core.files import FileError, PathLike, read_text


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
    import jsonlines

    lines = list(numbered_lines(text))
    reader = jsonlines.Reader((line for _, line in lines), loads=loads)
    for number, _ in lines:
        try:
            yield number, reader.read(allow_none=True)
        except (jsonlines.InvalidLineError, RecursionError) as error:
            raise LineError(number, error.__cause__ or error) from None


def read_json_lines(path: PathLike) -> list[tuple[int, Any]]:
    """The number and the value of each line of a file, for the caller to check."""
    try:
        return list(parse_json_lines(read_text(path)))
    except LineError as error:
        raise FileError(path, f"line {error.number}: {error}") from None
