"""Reading a versioned TOML file key by key, with one error that names all of its mistakes."""

from __future__ import annotations

import datetime
import re
import tomllib
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from qrcd_eval.findings import QrcdError
from qrcd_eval.io import FileError, PathLike, check_version, read_text
from qrcd_eval.wording import quote

REQUIRED: Any = object()
_MOST_SHOWN = 10
_KINDS = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
    datetime.datetime: "a time without quotes, such as 2025-05-31T23:59:59-12:00",
    datetime.date: "a date without quotes, such as 2024-05-31",
}


class TomlTable:
    """A faulty value is noted and read as an empty one, so use the values only after `finish`."""

    def __init__(self, file: str, content: Mapping[str, Any], place: str = "") -> None:
        self.where = ", ".join(filter(None, [file, place]))
        self._file, self._content, self._place = file, content, place
        self._asked: dict[str, None] = {}
        self._faults: dict[str, str] = {}
        """The first of each key."""
        self._inner: list[TomlTable] = []

    @classmethod
    def read(cls, path: PathLike, latest: int) -> TomlTable:
        text = read_text(path)
        try:
            table = cls(str(path), tomllib.loads(text))
        except (ValueError, RecursionError) as error:
            number = re.search(r"at line (\d+)", str(error))
            line = text.split("\n")[int(number[1]) - 1 if number else -1]  # its repr shows what is invisible
            raise FileError(path, f"it is not valid TOML ({error}): {line[:80]!r}") from None
        version = table.take("version", int)
        if not table._faults:
            check_version(path, version, latest)
        return table

    def names(self) -> list[str]:
        return list(self._content)

    def take(self, key: str, kind: type, default: Any = REQUIRED) -> Any:
        self._asked[key] = None
        if key in self._content:
            value = self._content[key]
            if type(value) is kind or (kind, type(value)) == (float, int):
                return value
            self.fault(key, f"{key} must be {_KINDS[kind]}")
        elif default is REQUIRED:
            self.fault(key, f"{key} is missing; give it as {_KINDS[kind]}")
        if default is not REQUIRED:
            return default
        return kind.min if issubclass(kind, datetime.date) else kind()

    def choice(self, key: str, options: Collection[str], default: Any = REQUIRED) -> str:
        """One of the options, whatever the file says."""
        value: str = self.take(key, str, default)
        if value in options:
            return value
        self.fault(key, f"{key} must be {' or '.join(options)}, not {quote(value)}")
        return next(iter(options))

    def strings(self, key: str) -> tuple[str, ...]:
        self._asked[key] = None
        values = self._content.get(key, [])
        if isinstance(values, list) and all(isinstance(value, str) for value in values):
            return tuple(values)
        self.fault(key, f'{key} must be a list of texts in quotes, such as ["one", "two"]')
        return ()

    def table(self, key: str) -> TomlTable:
        return self._open(f"[{key}]", self.take(key, dict, {}))

    def tables(self, key: str, *, required: bool = True) -> list[TomlTable]:
        items = self.take(key, list, [])
        if (required and not items) or not all(isinstance(item, dict) for item in items):
            self.fault(key, f"give at least one [[{key}]] table")
            return []
        return [self._open(f"[[{key}]] {number}", item) for number, item in enumerate(items, 1)]

    def _open(self, place: str, content: Mapping[str, Any]) -> TomlTable:
        self._inner.append(TomlTable(self._file, content, f"{self._place} {place}".strip()))
        return self._inner[-1]

    def fault(self, key: str, problem: str) -> None:
        self._faults.setdefault(key, problem)

    def error(self, problem: str) -> QrcdError:
        """For a mistake after which nothing more can be read. It comes with those noted so far."""
        return self._summary([(self, found) for found in (*self._faults.values(), problem)])

    def finish(self) -> None:
        """Refuse what is wrong in this table and those inside it, and the keys that nobody asked for."""
        if mistakes := self._mistakes():
            raise self._summary(mistakes)

    def _mistakes(self) -> list[tuple[TomlTable, str]]:
        faults = dict(self._faults)
        absent = [key for key in self._asked if key not in self._content]
        for key in [key for key in self._content if key not in self._asked][:_MOST_SHOWN]:
            hint = f"the keys are {', '.join(self._asked)}"
            for meant in get_close_matches(key[:100].casefold(), absent, 1, 0.75):
                faults.pop(meant, None)  # that it is missing is the same mistake
                hint = f"did you mean {meant}?"
            faults.setdefault(key, f"unknown key {key[:100]}; {hint}")
        own = [(self, problem) for problem in faults.values()]
        return own + [mistake for inner in self._inner for mistake in inner._mistakes()]

    def _summary(self, mistakes: list[tuple[TomlTable, str]]) -> QrcdError:
        ended = [(table, text if text.endswith("?") else f"{text}.") for table, text in mistakes]
        if len(ended) == 1:
            return QrcdError(f"{ended[0][0].where}: {ended[0][1]}")
        listed = (
            f"({number}) {table._place and f'{table._place}: '}{text}"
            for number, (table, text) in enumerate(ended[:_MOST_SHOWN], 1)
        )
        return QrcdError(f"{self._file} has {len(ended)} mistakes: {' '.join(listed)}")
