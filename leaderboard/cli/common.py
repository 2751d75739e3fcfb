"""What the subcommands share."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from leaderboard.pipeline import Outcome
from qrcd_eval.cli import shell

ConfigOption = Annotated[Path, typer.Option("--config", metavar="FILE", help="The leaderboard's settings.")]
DEFAULT_CONFIG = Path("leaderboard.toml")


def report(outcome: Outcome) -> None:
    """Name every bad entry, and stop if there is one."""
    for problem in outcome.problems:
        shell.warn(problem, "error")
    if outcome.problems:
        raise typer.Exit(1)
    for note in outcome.notes:
        shell.note(note)
