"""One table, in every output format."""

from __future__ import annotations

import csv
import io
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import groupby, zip_longest

from rich.cells import cell_len

from qrcd_eval.wording import printable, spreadsheet_text

_NEVER_FOLDED = 14
"""A column of text is folded to fit a terminal, but not below this width."""
LATEX_ROOM = 71
"""About so many characters fit the line of an `article` in small type."""
_MARKDOWN = str.maketrans({c: f"\\{c}" for c in "\\`*_[]|~$"} | {"<": "&lt;", ">": "&gt;", "&": "&amp;"})
_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"†": r"$\dagger$", "–": "--", "±": r"$\pm$"}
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
    """For the author: LaTeX has them as comments."""
    groups: Mapping[str, str] = field(default_factory=dict)
    """Headings that stand over several columns, by the columns' keys. Only Markdown and LaTeX show them."""
    footnotes: Sequence[str] = ()
    """Short lines for a paper's readers, which Markdown and LaTeX print under the table."""

    def under(self, title: str) -> Table:
        """With a title in the heading of its first named column."""
        key = next(key for key, heading in self.headings.items() if heading)
        return replace(self, headings={**self.headings, key: f"{self.headings[key]} on {title}"})

    def cells(self) -> list[list[str]]:
        """The headings, then the rows, rounded for reading."""
        body = [[_rounded(row.get(key)) for key in self.headings] for row in self.rows]
        return [[printable(heading) for heading in self.headings.values()], *body]

    def numeric(self) -> list[bool]:
        return [any(isinstance(row.get(key), int | float) for row in self.rows) for key in self.headings]


class Figure(float):
    """A number that is shown in a way of its own."""

    text: str
    bold: bool
    mark: str
    """A superscript. Only Markdown and LaTeX show it, and the bold."""

    def __new__(cls, value: float, text: str, *, bold: bool = False, mark: str = "") -> Figure:
        figure = super().__new__(cls, value)
        figure.text, figure.bold, figure.mark = text, bold, mark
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


def width_of(widths: Sequence[int]) -> int:
    return sum(widths) + 2 * (len(widths) - 1)


def _narrowed(widths: list[int], least: Sequence[int], room: int) -> list[int]:
    """The widest column that can give way does so, until all fit."""
    while width_of(widths) > room and (able := [at for at, width in enumerate(widths) if width > least[at]]):
        widths[max(able, key=widths.__getitem__)] -= 1
    return widths


def as_columns(table: Table, room: int | None = None) -> tuple[list[str], list[str], int]:
    """The lines of the headings, those of the rows, and their width. Only text folds to fit `room`."""
    cells, numeric = table.cells(), table.numeric()
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    if room:
        widths = _narrowed(
            widths, [w if n else _NEVER_FOLDED for w, n in zip(widths, numeric, strict=True)], room
        )

    def lines(row: list[str]) -> list[str]:
        folded = [[c] if cell_len(c) <= w else textwrap.wrap(c, w) for c, w in zip(row, widths, strict=True)]
        return [
            "  ".join(map(_padded, line, widths, numeric)).rstrip()
            for line in zip_longest(*folded, fillvalue="")
        ]

    return lines(cells[0]), [line for row in cells[1:] for line in lines(row)], width_of(widths)


def _padded(cell: str, width: int, right: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return padding + cell if right else cell + padding


def _typeset(table: Table, escapes: Mapping[int, str], bold: str, raised: str) -> list[list[str]]:
    """The rows' cells in a markup language, whose bold and superscript have `%s` in place of their text."""

    def cell(value: object) -> str:
        text = _rounded(value).translate(escapes)
        if not isinstance(value, Figure):
            return text
        return (bold % text if value.bold else text) + (value.mark and raised % value.mark.translate(escapes))

    return [[cell(row.get(key)) for key in table.headings] for row in table.rows]


def _aligned_right(table: Table) -> list[bool]:
    """Marks differ in width, so a column that has any lines its figures up on the left."""
    marked = {key for row in table.rows for key, v in row.items() if isinstance(v, Figure) and v.mark}
    return [right and key not in marked for key, right in zip(table.headings, table.numeric(), strict=True)]


def as_markdown(table: Table) -> list[str]:
    def escaped(text: str) -> str:
        return printable(text).translate(_MARKDOWN)

    head = [escaped(f"{table.groups.get(key, '')} {text}".strip()) for key, text in table.headings.items()]
    rule = ["---:" if right else ":---" for right in _aligned_right(table)]
    body = _typeset(table, _MARKDOWN, "**%s**", "<sup>%s</sup>")
    notes = ["\n".join(map(escaped, table.footnotes)), *map(escaped, table.notes)]
    return [*(f"| {' | '.join(row)} |" for row in (head, rule, *body)), *(f"\n{n}" for n in notes if n)]


def latex_widths(table: Table) -> list[int]:
    """In characters. Where the page is too narrow, headings fold first, and then texts, between words."""
    columns = list(zip(*table.cells(), strict=True))
    if width_of(natural := [max(map(len, column)) for column in columns]) <= LATEX_ROOM:
        return natural
    widths, least = [], []
    for (head, *cells), numeric in zip(columns, table.numeric(), strict=True):
        words = head.split() + (cells if numeric else re.split("(?<=-)| ", " ".join(cells)))
        widths.append(max(map(len, [*words, *cells])))
        least.append(max(len("+0.000 to +0.000"), *map(len, words)))
    return _narrowed(widths, least, LATEX_ROOM)


def as_latex(table: Table) -> list[str]:
    """It needs booktabs. What is too wide even so is scaled to the line, which needs graphicx."""
    (head, *texts), body = table.cells(), _typeset(table, _LATEX, r"\textbf{%s}", r"\textsuperscript{%s}")
    columns = ["r" if right else "l" for right in _aligned_right(table)]
    for at, width in enumerate(latex_widths(table)):
        lines = [
            line.translate(_LATEX) for line in textwrap.wrap(head[at], width or 1, break_on_hyphens=False)
        ]
        head[at] = (
            r"\shortstack[{}]{{{}}}".format(columns[at], r"\\".join(lines)) if lines[1:] else "".join(lines)
        )
        if any(len(row[at]) > width for row in texts):
            columns[at] = f"p{{{width / 2}em}}"
            for row in body:
                row[at] = rf"\raggedright {row[at]}"
    end = r" \tabularnewline" if columns[-1].startswith("p") else r" \\"
    return [
        rf"{{\small\setlength{{\tabcolsep}}{{4pt}}\sbox0{{\begin{{tabular}}{{@{{}}{''.join(columns)}@{{}}}}",
        r"\toprule",
        *(_latex_groups(table) if table.groups else ()),
        " & ".join(head) + r" \\",
        r"\midrule",
        *(re.sub(r"(?<= )-(?=\d)", "$-$", " & ".join(row)) + end for row in body),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\noindent\ifdim\wd0>\linewidth \resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi\par\smallskip",
        *(
            rf"{{\scriptsize\raggedright {printable(line).translate(_LATEX)}\par}}"
            for line in table.footnotes
        ),
        r"}\medskip",
        *(f"% {printable(note)}" for note in table.notes),
    ]


def _latex_groups(table: Table) -> list[str]:
    cells, rules, end = [], [], 0
    for title, keys in groupby(table.headings, lambda key: table.groups.get(key, "")):
        start, end = end + 1, end + len(list(keys))
        cells.append(rf"\multicolumn{{{end - start + 1}}}{{c}}{{{printable(title).translate(_LATEX)}}}")
        rules += [rf"\cmidrule(lr){{{start}-{end}}}"] * bool(title)
    return [" & ".join(cells) + r" \\", " ".join(rules)]
