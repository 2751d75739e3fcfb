"""Reading a versioned TOML file key by key, with errors that name the file and the key."""

from __future__ import annotations

import datetime
import tomllib
from collections.abc import Mapping
from typing import Any

from qrcd_eval.core.errors import QrcdError
from qrcd_eval.core.files import FileError, PathLike, read_text

REQUIRED: Any = object()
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
    def __init__(self, where: str, content: Mapping[str, Any]) -> None:
        self.where = where
        self._content = content
        self._asked: list[str] = []

    @classmethod
    def read(cls, path: PathLike, latest: int) -> TomlTable:
        try:
            table = cls(str(path), tomllib.loads(read_text(path)))
        except (ValueError, RecursionError) as error:
            raise FileError(path, f"it is not valid TOML ({error})") from None
        if not 1 <= (version := table.take("version", int)) <= latest:
            raise table.error(f"this release reads format version {latest}, not {version}; upgrade qrcd-eval")
        return table

    def error(self, problem: str) -> QrcdError:
        return QrcdError(f"{self.where}: {problem}.")

    def names(self) -> list[str]:
        return list(self._content)

    def take(self, key: str, kind: type, default: Any = REQUIRED) -> Any:
        self._asked.append(key)
        if key not in self._content:
            if default is REQUIRED:
                raise self.error(f"{key} is missing; give it as {_KINDS[kind]}")
            return default
        value = self._content[key]
        if type(value) is not kind and (kind, type(value)) != (float, int):
            raise self.error(f"{key} must be {_KINDS[kind]}")
        return value

    def strings(self, key: str) -> tuple[str, ...]:
        values = self.take(key, list, [])
        if not all(isinstance(value, str) for value in values):
            raise self.error(f"{key} must be a list of texts in quotes")
        return tuple(values)

    def table(self, key: str) -> TomlTable:
        return TomlTable(f"{self.where}, [{key}]", self.take(key, dict, {}))

    def tables(self, key: str) -> list[TomlTable]:
        items = self.take(key, list)
        if not items or not all(isinstance(item, dict) for item in items):
            raise self.error(f"give at least one [[{key}]] table")
        return [TomlTable(f"{self.where}, [[{key}]] {number}", item) for number, item in enumerate(items, 1)]

    def finish(self) -> None:
        """Refuse the keys that nobody asked for: a misspelt one must not pass unnoticed."""
        if unknown := [key for key in self._content if key not in self._asked]:
            raise self.error(
                f"unknown key {unknown[0]}; the keys are {', '.join(dict.fromkeys(self._asked))}"
            )
