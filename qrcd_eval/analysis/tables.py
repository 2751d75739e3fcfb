"""One table, in every output format."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from rich import box
from rich.cells import cell_len
from rich.table import Table as RichTable
from rich.text import Text

from qrcd_eval.cli import shell
from qrcd_eval.core.display import printable, spreadsheet_text

_ROWS_LAID_OUT = 60
"""rich takes two milliseconds a row, so longer tables are only padded."""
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

    def cell(value: object) -> str:
        if not isinstance(value, str):
            return "" if value is None else str(value)
        text = spreadsheet_text(value)
        return '"' + text.replace('"', '""') + '"' if '"' in text else text

    keys = list(dict.fromkeys(key for record in records for key in record))
    lines = [keys, *([cell(record.get(key)) for key in keys] for record in records)]
    return "".join("\t".join(line) + "\n" for line in lines)


def show_records(records: Sequence[Mapping[str, object]], style: Format) -> None:
    """For programs: JSON, one object a line, or TSV."""
    print(as_tsv(records) if style == Format.tsv else "".join(f"{json.dumps(r)}\n" for r in records), end="")


def show(table: Table, style: Format) -> None:
    """For readers: in the terminal, or as Markdown or LaTeX."""
    if style == Format.table:
        _show_in_terminal(table)
    else:
        print("\n".join(_markdown(table) if style == Format.markdown else _latex(table)), end="\n\n")


def _show_in_terminal(table: Table) -> None:
    head, *body = cells = table.cells()
    widths, numeric = [max(map(cell_len, column)) for column in zip(*cells, strict=True)], table.numeric()
    if len(body) > _ROWS_LAID_OUT:
        first, *rest = ("  ".join(map(_padded, row, widths, numeric)).rstrip() for row in cells)
        shell.say(first, "bold")
        shell.say("─" * (sum(widths) + 2 * len(widths) - 2) if shell.console().encoding == "utf-8" else "")
        print("\n".join(rest), flush=True)
    else:
        drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for heading, width, right in zip(head, widths, numeric, strict=True):
            short = right or width <= 14  # long text folds, figures never
            drawn.add_column(
                Text(heading), justify="right" if right else "left", no_wrap=short, overflow="fold"
            )
        for row in body:
            drawn.add_row(*map(Text, row))
        shell.console().print(drawn)
    for note in table.notes:
        shell.say(note, "dim")


def _padded(cell: str, width: int, right: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return padding + cell if right else cell + padding


def _markdown(table: Table) -> list[str]:
    head, *body = ([cell.translate(_MARKDOWN) for cell in row] for row in table.cells())
    rule = ["---:" if numeric else ":---" for numeric in table.numeric()]
    notes = [f"\n{printable(note).translate(_MARKDOWN)}" for note in table.notes]
    return [*(f"| {' | '.join(row)} |" for row in (head, rule, *body)), *notes]


def _latex(table: Table) -> list[str]:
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
