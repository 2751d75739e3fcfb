from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from leaderboard.cli import common
from leaderboard.contest.register import Register
from leaderboard.entries import values
from leaderboard.entries.config import read_config
from leaderboard.entries.submissions import read_submissions
from qrcd_eval import QrcdError, terminal


def accept(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FOLDER...]", help="Submissions.", show_default="all that have changed"),
    ] = None,
    author: Annotated[
        str | None, typer.Option(metavar="ACCOUNT", help="The account that may enter for the team.")
    ] = None,
    now: common.NowOption = None,
    github: Annotated[
        bool, typer.Option("--github", help="Take accounts and times from the merged pull requests.")
    ] = False,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
) -> None:
    """For maintainers: note in the register whose the new entries are, and when they came."""
    if github and (folders or author or now):
        raise typer.BadParameter("it takes no folder, --author or --now.", param_hint="--github")
    settings = read_config(config)
    with settings.lock():
        register = Register.read(settings)
        if github:
            _from_github(register)
        else:
            _by_hand(register, [folder.name for folder in folders or ()], author, now or values.present())
        if register == Register.read(settings):
            terminal.say(f"{settings.register} is up to date.")
        else:
            register.write()
            terminal.say(f"Updated {settings.register}; commit it.")


def _from_github(register: Register) -> None:
    from leaderboard.contest.history import history_of

    with history_of(register.config) as history:
        history.replay(register, values.present())
    common.report([], warnings=history.warnings)


def _by_hand(register: Register, names: list[str], author: str | None, now: datetime) -> None:
    found, problems = read_submissions(register.config.submissions, register.config.boards)
    common.report(problems)
    entries = {entry.slug: entry for entry in found}
    known = sorted(entries.keys() | register.stamps.keys())
    if unknown := [name for name in names if name not in known]:
        raise QrcdError(f"There is no submission {unknown[0]} in {register.config.submissions}.")
    new_teams = sorted({entry.team for entry in found} - register.teams.keys())
    if author and not names and len(new_teams) > 1:
        raise QrcdError(
            f"The teams {', '.join(new_teams)} are all new. Name the folders that are {author}'s."
        )
    register.accept(
        {name: entries.get(name) for name in [*(names or known), *register.removed()]}, author, now
    )
    for name in names:
        if author and name in entries:
            register.admit(entries[name].team, author)
