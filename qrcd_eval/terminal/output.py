"""What the three programs share: consoles, messages, and the entry point's handling of errors."""

from __future__ import annotations

import gc
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from qrcd_eval import __version__
from qrcd_eval.data.store import OnProgress, progress_display
from qrcd_eval.core.errors import QrcdError, RunError
from qrcd_eval.core.findings import Finding, group
from qrcd_eval.core.display import printable

EXAMPLES_SHOWN = 3
_STYLES = {"error": "bold red", "warning": "bold yellow"}


def console(*, stderr: bool = False) -> Console:
    """Strings are never read as markup, and output that goes to a file or a pipe is not wrapped."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 10_000
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def say(message: str, style: str = "") -> None:
    """A line of a result, on standard output."""
    console().print(Text(printable(message), style), soft_wrap=True)


def note(message: str) -> None:
    console(stderr=True).print(Text(printable(message)), soft_wrap=True)


def warn(message: str, severity: str = "warning") -> None:
    line = Text.assemble((f"{severity}: ", _STYLES[severity]), printable(message))
    console(stderr=True).print(line, soft_wrap=True)


def show_findings(
    run: str, findings: Iterable[Finding], *, stderr: bool = True, severity: str | None = None
) -> None:
    """Repeats are grouped, with a few examples. A finding about the whole file takes one line."""
    out = console(stderr=stderr)
    for same in group(findings):
        first, level = same[0], severity or same[0].severity
        times = f" ({len(same):,} times)" if len(same) > 1 else ""
        head = Text.assemble(
            printable(f"{run}: "),
            (level, _STYLES[level]),
            f" [{first.code}]{times} ",
            printable(first.message),
        )
        if first.pq_id is None:
            out.print(head.append(f" {first.remedy}", "cyan"), soft_wrap=True)
            continue
        out.print(head, soft_wrap=True)
        for finding in same[:EXAMPLES_SHOWN]:
            out.print(Text(f"    {printable(finding.place[:300])}"), soft_wrap=True)
        if len(same) > EXAMPLES_SHOWN:
            out.print(Text(f"    and {len(same) - EXAMPLES_SHOWN:,} more", "dim"))
        out.print(Text(f"    {first.remedy}", "cyan"), soft_wrap=True)


def show_error(error: QrcdError) -> None:
    if isinstance(error, RunError):
        show_findings(error.run, error.findings)
    else:
        warn(str(error), "error")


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


def run_app(app: typer.Typer) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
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
