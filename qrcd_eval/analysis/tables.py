"""One table, in every output format."""

from __future__ import annotations

import csv
import io
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import zip_longest

from rich.cells import cell_len

from qrcd_eval.core.display import printable, spreadsheet_text

_NEVER_FOLDED = 14
"""A column of text is folded to fit a terminal, but not below this width."""
_MARKDOWN = str.maketrans({c: f"\\{c}" for c in "\\`*_[]|~$"} | {"<": "&lt;", ">": "&gt;", "&": "&amp;"})
_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)


class Format(StrEnum):
    table = "table"
    json = "json"
    tsv = "tsv"
    markdown = "markdown"
    latex = "latex"


@dataclass(frozen=True)
class Table:
    headings: Mapping[str, str]
    """By the rows' keys. A row may lack some."""
    rows: Sequence[Mapping[str, object]]
    notes: Sequence[str] = ()

    def cells(self) -> list[list[str]]:
        """The headings, then the rows, rounded for reading."""
        body = [[_rounded(row.get(key)) for key in self.headings] for row in self.rows]
        return [[printable(heading) for heading in self.headings.values()], *body]

    def numeric(self) -> list[bool]:
        return [any(isinstance(row.get(key), int | float) for row in self.rows) for key in self.headings]


class Figure(float):
    """A number that is shown in a way of its own."""

    text: str

    def __new__(cls, value: float, text: str) -> Figure:
        figure = super().__new__(cls, value)
        figure.text = text
        return figure


def _rounded(value: object) -> str:
    if isinstance(value, Figure):
        return value.text
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else printable(str(value))


def as_tsv(records: Sequence[Mapping[str, object]]) -> str:
    """At full precision, under the JSON keys."""

    keys = list(dict.fromkeys(key for record in records for key in record))
    text = io.StringIO()
    writer = csv.DictWriter(text, keys, delimiter="\t", lineterminator="\n")
    writer.writeheader()
    writer.writerows(
        {key: spreadsheet_text(value) if isinstance(value, str) else value for key, value in record.items()}
        for record in records
    )
    return text.getvalue()


def as_columns(table: Table, room: int | None = None) -> tuple[list[str], list[str], int]:
    """The lines of the headings, those of the rows, and their width. Only text folds to fit `room`."""
    cells, numeric = table.cells(), table.numeric()
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    gaps = 2 * (len(widths) - 1)
    while room and sum(widths) + gaps > room:
        foldable = [at for at, width in enumerate(widths) if width > _NEVER_FOLDED and not numeric[at]]
        if not foldable:
            break
        widths[max(foldable, key=widths.__getitem__)] -= 1

    def lines(row: list[str]) -> list[str]:
        folded = [[c] if cell_len(c) <= w else textwrap.wrap(c, w) for c, w in zip(row, widths, strict=True)]
        return [
            "  ".join(map(_padded, line, widths, numeric)).rstrip()
            for line in zip_longest(*folded, fillvalue="")
        ]

    return lines(cells[0]), [line for row in cells[1:] for line in lines(row)], sum(widths) + gaps


def _padded(cell: str, width: int, right: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return padding + cell if right else cell + padding


def as_markdown(table: Table) -> list[str]:
    head, *body = ([cell.translate(_MARKDOWN) for cell in row] for row in table.cells())
    rule = ["---:" if numeric else ":---" for numeric in table.numeric()]
    notes = [f"\n{printable(note).translate(_MARKDOWN)}" for note in table.notes]
    return [*(f"| {' | '.join(row)} |" for row in (head, rule, *body)), *notes]


def as_latex(table: Table) -> list[str]:
    head, *body = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in table.cells())
    columns = "".join("r" if numeric else "l" for numeric in table.numeric())
    notes = [f"% {printable(note)}" for note in table.notes]
    return [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        head,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        *notes,
    ]
