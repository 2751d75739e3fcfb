from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from leaderboard.cli import common
from leaderboard.entries import values
from leaderboard.entries.values import web_address
from qrcd_eval import terminal


def init(
    folder: Annotated[Path, typer.Argument(help="Where to write it.")] = Path(),
    title: Annotated[str, typer.Option(help="The contest's name.")] = "My shared task",
    maintainer: Annotated[
        list[str] | None,
        typer.Option(metavar="ACCOUNT", help="An account that may change anything. Repeatable."),
    ] = None,
    repository: Annotated[
        str | None, typer.Option(metavar="URL", help="Where teams open their pull requests.")
    ] = None,
    install: Annotated[
        str | None,
        typer.Option(
            metavar="REQUIREMENT",
            help="What pip installs in the workflows, such as git+URL@TAG.",
            show_default="a copy of this program",
        ),
    ] = None,
    now: common.NowOption = None,
) -> None:
    """For organisers: write a new contest's repository, with its workflows and an example."""
    from leaderboard.starter.repository import repository_files, write_repository

    if not title.strip():
        raise typer.BadParameter("it may not be empty.", param_hint="--title")
    address = repository and web_address(repository, "--repository")
    files = repository_files(title, maintainer or (), address, install, now or values.present())
    write_repository(folder, files)
    terminal.say(f"Wrote a contest with example data in {folder.resolve()}. In that folder:")
    terminal.say("  1. Run `leaderboard build`, and open site/index.html to see it.")
    terminal.say("  2. Put your own data in place of the example's, and set the dates in leaderboard.toml.")
    terminal.say("  3. Push it to GitHub as the branch main. Git ignores secret/, which must stay private.")
