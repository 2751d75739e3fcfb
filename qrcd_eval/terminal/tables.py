"""Printing tables and records."""

from __future__ import annotations

import json
import shutil
import sys
from collections.abc import Mapping, Sequence

from qrcd_eval.analysis.tables import Format, Table, as_columns, as_latex, as_markdown, as_tsv
from qrcd_eval.terminal.output import say


def show_records(records: Sequence[Mapping[str, object]], style: Format) -> None:
    """For programs: JSON, one object a line, or TSV."""
    print(as_tsv(records) if style == Format.tsv else "".join(f"{json.dumps(r)}\n" for r in records), end="")


def show(table: Table, style: Format) -> None:
    """For readers: in the terminal, or as Markdown or LaTeX."""
    if style != Format.table:
        print("\n".join(as_markdown(table) if style == Format.markdown else as_latex(table)), end="\n\n")
        return
    head, body, width = as_columns(table, shutil.get_terminal_size().columns if sys.stdout.isatty() else None)
    for line in head:
        say(line, "bold")
    say(("─" if sys.stdout.encoding.lower().startswith("utf") else "-") * width)
    for line in body:
        say(line)
    for note in table.notes:
        say(note, "dim")
