"""Settings and records: versioned TOML and JSON files, read into models, with one error for all mistakes.

This imports pydantic, which takes longer than scoring a run, so the scoring path must not import it.
"""

from __future__ import annotations

import datetime
import re
import tomllib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Strict, ValidationError

from qrcd_eval.findings import QrcdError
from qrcd_eval.io import FileError, PathLike, check_version, read_json, read_text
from qrcd_eval.wording import quote

_T = TypeVar("_T")
Many = Annotated[tuple[_T, ...], Strict(False)]
"""A list in the file, and a tuple in the record: `Many[str]`."""

_MOST_SHOWN = 10
_KINDS = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    datetime.datetime: "a time without quotes, such as 2025-05-31T23:59:59-12:00",
    datetime.date: "a date without quotes, such as 2024-05-31",
}
_BOUNDS = {
    "ge": "be at least {}",
    "gt": "be above {}",
    "le": "be at most {}",
    "lt": "be below {}",
    "min_length": "have a length of at least {}",
    "max_length": "have a length of at most {}",
}


class Record(BaseModel):
    """A table of a file. No value is converted to another type, and no unknown key is let through.

    A validator raises `ValueError`. That of a field goes on from the key's name ("must be …"), and that of a
    whole table is a sentence without its full stop.
    """

    model_config = ConfigDict(
        strict=True,
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
        protected_namespaces=(),
    )
    VERSION: ClassVar[int] = 1
    """Of the file's format, where this is the outermost table."""

    @classmethod
    def read(cls, path: PathLike, context: Any = None, *, is_json: bool = False) -> Self:
        """From JSON if the caller or the file's name says so, else from TOML. Validators get `context`."""
        is_json |= Path(path).suffix == ".json"
        content = read_json(path) if is_json else read_toml(path)
        version = content.pop("version", None) if isinstance(content, dict) else None
        if not is_json and type(version) is not int:  # people write these by hand
            raise QrcdError(f"{path} must begin with the version of its format: version = {cls.VERSION}")
        return cls.checked(cls.upgraded(content, check_version(path, version, cls.VERSION)), path, context)

    @classmethod
    def upgraded(cls, content: dict[str, Any], version: int) -> dict[str, Any]:
        """What a file of that version would hold today. The content has not been checked yet."""
        return content

    @classmethod
    def checked(cls, content: object, where: object, context: Any = None) -> Self:
        """From values that are parsed already. The error names `where` as their source."""
        try:
            return cls.model_validate(content, context=context)
        except ValidationError as error:
            found = list(dict.fromkeys(_mistakes(cls, error.errors(include_url=False))))
        ended = [(place, text if text.endswith("?") else f"{text}.") for place, text in found]
        if len(ended) == 1:
            raise QrcdError(f"{where}{ended[0][0] and f', {ended[0][0]}'}: {ended[0][1]}")
        shown = enumerate(ended[:_MOST_SHOWN], 1)
        listed = " ".join(f"({number}) {place and f'{place}: '}{text}" for number, (place, text) in shown)
        raise QrcdError(f"{where} has {len(ended)} mistakes: {listed}")


def read_toml(path: PathLike) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1 if number else -1]  # its repr shows what is invisible
        raise FileError(path, f"it is not valid TOML ({error}): {line[:80]!r}") from None


def _mistakes(model: type[Record], errors: list[Any]) -> Iterator[tuple[str, str]]:
    """The table and the problem of each. A key that is misspelt is not also said to be missing."""
    unknown = [error["loc"] for error in errors if error["type"] == "extra_forbidden"]
    meant = {
        path: close
        for path in unknown[:_MOST_SHOWN]
        for close in get_close_matches(path[-1][:100].casefold(), _keys(_follow(model, path)[1]), 1, 0.75)
    }
    misspelt = {(*path[:-1], close) for path, close in meant.items()}
    for error in errors:
        path, table, kind = _follow(model, error["loc"])
        named = bool(path) and isinstance(path[-1], str)
        key, place = (path[-1][:100], _place(path[:-1])) if named else ("it", _place(path))
        if error["type"] == "extra_forbidden":
            known = ", ".join(_keys(table))
            hint = f"did you mean {meant[path]}?" if path in meant else f"the keys are {known}"
            yield place, f"unknown key {key}; {hint}"
        elif error["type"] == "value_error" and _is_record(kind):
            yield _place(error["loc"]), str(error["ctx"]["error"])
        elif path not in misspelt:
            yield place, f"{key} {_problem(error, kind)}"


def _problem(error: Mapping[str, Any], kind: Any) -> str:
    facts, given = error.get("ctx", {}), error["input"]
    if error["type"] == "value_error":
        return str(facts["error"])
    if error["type"] == "missing":
        return f"is missing; give it as {_described(kind)}"
    if bound := next((name for name in _BOUNDS if name in facts), None):
        return f"must {_BOUNDS[bound].format(facts[bound])}"
    wrong = f", not {quote(given)}" if error["type"] == "literal_error" and isinstance(given, str) else ""
    return f"must be {_described(kind)}{wrong}"


def _follow(model: type[Record], path: tuple[Any, ...]) -> tuple[tuple[Any, ...], Any, Any]:
    """The path as far as it names a table or a key, with the last table and the key's type."""
    table: Any = model
    kind: Any = model
    for depth, step in enumerate(path):
        inner = [_bare(argument) for argument in get_args(kind)]
        if _is_record(kind):
            table, kind = kind, _bare(_keys(kind).get(step))
        elif get_origin(kind) in (dict, Mapping):
            kind = inner[1]
        elif get_origin(kind) in (list, tuple) and _is_record(inner[0]):
            kind = inner[0]
        else:
            return path[:depth], table, kind
    return path, table, kind


def _keys(table: type[BaseModel]) -> dict[str, Any]:
    return {field.alias or name: field.annotation for name, field in table.model_fields.items()}


def _is_record(kind: Any) -> bool:
    return hasattr(kind, "model_fields")


def _bare(kind: Any) -> Any:
    """The type without its constraints, and without `None`."""
    inner = [argument for argument in get_args(kind) if argument is not NoneType]
    optional = get_origin(kind) in (Union, UnionType) and len(inner) == 1
    return _bare(inner[0]) if optional or get_origin(kind) is Annotated else kind


def _described(kind: Any) -> str:
    origin, inner = get_origin(kind), [_bare(part) for part in get_args(kind) if part is not NoneType]
    if origin is Literal:
        return " or ".join(map(str, inner))
    if origin in (Union, UnionType):
        return " or ".join(map(_described, inner))
    if origin in (list, tuple):
        return f"a list, with each item {_described(inner[0])}"
    return _KINDS.get(kind, "a table")


def _place(path: tuple[Any, ...]) -> str:
    """As TOML heads it: `[runs.final]`, or `[[boards]] 2`."""
    names = ".".join(str(step)[:100] for step in path if isinstance(step, str))
    numbers = [str(step + 1) for step in path if isinstance(step, int)]
    return f"[[{names}]] {'.'.join(numbers)}" if numbers else names and f"[{names}]"
