"""Messages and tables. Results go to standard output, and everything else to standard error."""

from __future__ import annotations

import gc
import io
import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from qrcd_eval import __version__
from qrcd_eval.data import OnProgress, progress_display
from qrcd_eval.findings import Finding, QrcdError, RunError, group
from qrcd_eval.report.tables import Format, Table, as_columns, as_latex, as_markdown, as_tsv
from qrcd_eval.wording import printable, quote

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
        remedy = _styled(first.remedy, "cyan")
        if not first.place:
            _write(f"{head} {remedy}", stderr=stderr)
            continue
        lines = [_styled(finding.place[:300]) for finding in same[:EXAMPLES_SHOWN]]
        if len(same) > EXAMPLES_SHOWN:
            lines.append(_styled(f"and {len(same) - EXAMPLES_SHOWN:,} more", "dim"))
        _write("\n    ".join([head, *lines, remedy]), stderr=stderr)


def show_error(error: QrcdError) -> None:
    if isinstance(error, RunError):
        show_findings(error.run, error.findings)
    else:
        warn(str(error), "error")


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


@contextmanager
def _download_bar(name: str) -> Iterator[OnProgress]:
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn()
    screen = console(stderr=True)
    with Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal) as bar:
        task = bar.add_task(printable(f"Downloading {name}"), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
    note(f"Downloaded {name}.")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"qrcd-eval {__version__}")
        raise typer.Exit


def make_app(summary: str) -> typer.Typer:
    app = typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def options(
        version: Annotated[
            bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
        ] = False,
    ) -> None:
        pass

    return app


def _prepare_streams() -> None:
    """A file or a pipe gets UTF-8 whatever the locale. A terminal gets escapes for what it cannot show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def _refuse_undecoded_arguments() -> None:
    """Python keeps such bytes as lone surrogates. They still name a file that exists, but are no text."""
    for argument in sys.argv[1:]:
        if re.search("[\ud800-\udfff]", argument) and not os.path.lexists(argument):
            warn(
                f"The argument {quote(argument)} has bytes that are not {sys.getfilesystemencoding()}, this "
                "locale's encoding. Type it in UTF-8, and set PYTHONUTF8=1 or use a UTF-8 locale.",
                "error",
            )
            sys.exit(2)


def run_app(app: typer.Typer) -> None:
    _prepare_streams()
    _refuse_undecoded_arguments()
    gc.set_threshold(200_000)  # a parsed run is many small objects and no cycle
    progress_display.set(_download_bar)
    try:
        app()
    except QrcdError as error:
        show_error(error)
        sys.exit(1)
    except OSError as error:  # such as a folder that may not be looked into
        warn(f"{error.filename}: {error.strerror}." if error.filename else str(error), "error")
        sys.exit(1)
