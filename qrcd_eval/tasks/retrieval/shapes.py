"""Naming the shapes that people write in place of a run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from qrcd_eval.documents import HEAD
from qrcd_eval.tasks.retrieval import catalog
from qrcd_eval.tasks.retrieval.gold import ARABIC

WHOLE_NUMBER = re.compile("[0-9]{1,18}")
PASSAGE_ID = re.compile(catalog.PASSAGE_ID)


def field_separator(text: str) -> str | None:
    """The comma or semicolon of a CSV file; `None` where white space parts the fields."""
    first = text[:HEAD].lstrip().partition("\n")[0]
    return next((mark for mark in ";," if first.count(mark) >= 2 and "\t" not in first), None)


class Columns(NamedTuple):
    """Where a line's fields stand. The question's id comes first."""

    passage: int
    rank: int | None
    score: int | None
    shape: str | None = None
    """What the file is, if it isn't in the organisers' format."""


def holds_texts(rows: Sequence[Sequence[str]]) -> bool:
    """Whether most lines have Arabic where a run has ids and numbers."""
    return 2 * sum(any(map(ARABIC.search, row[:5])) for row in rows) > len(rows)


def holds_judgments(rows: Sequence[Sequence[str]]) -> bool:
    return all(len(row) == 4 and row[1] in ("0", "Q0") and row[3] in ("0", "1") for row in rows)


def columns_of(rows: Sequence[Sequence[str]]) -> Columns:
    if all(len(row) == 3 for row in rows):
        if _are_ranks(rows):
            return Columns(1, 2, None, "It has three columns: question, passage and rank.")
        return Columns(1, None, 2, "It has three columns: question, passage and score.")
    if all(len(row) == 5 and PASSAGE_ID.fullmatch(row[1]) for row in rows):
        if _holds_ranks(rows, 2) and not _holds_ranks(rows, 3):
            return Columns(1, 2, 3, "It has five columns, without Q0.")
        return Columns(1, 3, 2, "It has five columns: no Q0, and the score before the rank.")
    if all(len(row) >= 5 for row in rows):
        ranks_are_whole = all(WHOLE_NUMBER.fullmatch(row[3].removesuffix(".0")) for row in rows)
        if not ranks_are_whole and _holds_ranks(rows, 4):
            return Columns(2, 4, 3, "It has the score before the rank.")
    return Columns(2, 3, 4)


def _are_ranks(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the third column numbers each question's lines from 0 or 1, in whatever order they stand."""
    given: dict[str, list[str]] = {}
    for question, _, value in rows:
        given.setdefault(question, []).append(value.removesuffix(".0"))
    numbered = (
        any(set(values) == set(map(str, range(first, first + len(values)))) for first in (0, 1))
        for values in given.values()
    )
    return all(numbered) or _holds_ranks(rows, 2)


def _holds_ranks(rows: Sequence[Sequence[str]], column: int) -> bool:
    """Whether the column counts upwards through each question's lines."""
    return all(WHOLE_NUMBER.fullmatch(row[column]) for row in rows) and all(
        int(above[column]) < int(below[column]) for above, below in pairwise(rows) if above[0] == below[0]
    )
