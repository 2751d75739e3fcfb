"""What the subcommands share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from leaderboard.entries import values
from qrcd_eval import terminal

ConfigOption = Annotated[Path, typer.Option("--config", metavar="FILE", help="The leaderboard's settings.")]
BoardArgument = Annotated[
    str | None, typer.Argument(help="The board's split.", show_default="the first board")
]
DEFAULT_CONFIG = Path("leaderboard.toml")


def _time(text: str) -> datetime:
    try:
        return values.parse_time(text)
    except ValueError as error:
        raise typer.BadParameter(f"it {error}.") from None


NowOption = Annotated[
    datetime | None,
    typer.Option(parser=_time, metavar="TIME", help="Act as at this time.", show_default="the clock"),
]


def report(problems: Sequence[str], notes: Iterable[str] = (), warnings: Iterable[str] = ()) -> None:
    """Name every bad entry, and stop if there is one."""
    for problem in problems:
        terminal.warn(problem, "error")
    if problems:
        raise typer.Exit(1)
    for note in notes:
        terminal.note(note)
    for warning in warnings:
        terminal.warn(warning)
