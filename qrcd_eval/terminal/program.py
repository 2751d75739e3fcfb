"""A command line's entry point: its common options, its streams, and what becomes of errors."""

from __future__ import annotations

import gc
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from qrcd_eval import __version__
from qrcd_eval.core.advice import Voice
from qrcd_eval.core.display import printable, quote
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.data.store import OnProgress, progress_display
from qrcd_eval.terminal.output import console, note, show_error, warn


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


def run_app(app: typer.Typer, voice: Voice = "shell") -> None:
    _prepare_streams()
    _refuse_undecoded_arguments()
    gc.set_threshold(200_000)  # a parsed run is many small objects and no cycle
    progress_display.set(_download_bar)
    try:
        app()
    except QrcdError as error:
        show_error(error, voice)
        sys.exit(1)
    except OSError as error:  # such as a folder that may not be looked into
        warn(f"{error.filename}: {error.strerror}." if error.filename else str(error), "error")
        sys.exit(1)
