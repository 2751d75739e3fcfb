"""Messages and tables. Results go to standard output, and everything else to standard error."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import typer

from qrcd_eval.analysis.tables import Format, Table, as_columns, as_latex, as_markdown, as_tsv
from qrcd_eval.core.advice import Voice
from qrcd_eval.core.display import printable
from qrcd_eval.core.errors import QrcdError, RunError
from qrcd_eval.core.findings import Finding, group

if TYPE_CHECKING:
    from rich.console import Console

EXAMPLES_SHOWN = 3
_STYLES = {"error": "bold red", "warning": "bold yellow"}


def console(*, stderr: bool = False) -> Console:
    """For progress bars and marked-up passages. Plain lines do without rich, which is slow to load.

    Strings are never read as markup, and output that goes to a file or a pipe is not wrapped.
    """
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 10_000
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def _styled(text: str, style: str = "") -> str:
    """A style is some of `bold`, `dim` and a colour. typer drops it from output that is redirected."""
    if not style or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return printable(text)
    words = style.split()
    colour = next((word for word in words if word not in ("bold", "dim")), None)
    return typer.style(printable(text), fg=colour, bold="bold" in words or None, dim="dim" in words or None)


def _write(*parts: str, stderr: bool) -> None:
    typer.echo("".join(parts), file=sys.stderr if stderr else sys.stdout)


def say(message: str, style: str = "") -> None:
    """A line of a result, on standard output."""
    _write(_styled(message, style), stderr=False)


def note(message: str) -> None:
    _write(_styled(message), stderr=True)


def warn(message: str, severity: str = "warning") -> None:
    _write(_styled(f"{severity}: ", _STYLES[severity]), _styled(message), stderr=True)


def show_findings(
    run: str, findings: Iterable[Finding], *, stderr: bool = True, severity: str | None = None
) -> None:
    """Repeats are grouped, with a few examples. A finding about the whole file takes one line."""
    for same in group(findings):
        first, level = same[0], severity or same[0].severity
        times = f" ({len(same):,} times)" if len(same) > 1 else ""
        head = (
            _styled(f"{run}: ")
            + _styled(level, _STYLES[level])
            + _styled(f" [{first.code}]{times} {first.message}")
        )
        remedy = _styled(str(first.advice), "cyan")
        if not first.place:
            _write(f"{head} {remedy}", stderr=stderr)
            continue
        lines = [_styled(finding.place[:300]) for finding in same[:EXAMPLES_SHOWN]]
        if len(same) > EXAMPLES_SHOWN:
            lines.append(_styled(f"and {len(same) - EXAMPLES_SHOWN:,} more", "dim"))
        _write("\n    ".join([head, *lines, remedy]), stderr=stderr)


def show_error(error: QrcdError, voice: Voice = "shell") -> None:
    if isinstance(error, RunError):
        show_findings(error.run, error.findings)
    else:
        warn(error.worded(voice), "error")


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
