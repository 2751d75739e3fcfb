from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from leaderboard.cli import common
from leaderboard.contest.review import review
from leaderboard.entries import values
from leaderboard.entries.config import read_config
from leaderboard.scores.pipeline import assess
from qrcd_eval import terminal
from qrcd_eval.kit import counted


def check(
    base: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="The accepted state. Refuse what a team may not change in it."),
    ] = None,
    author: Annotated[
        str | None, typer.Option(metavar="ACCOUNT", help="Who proposes the change. It goes with --base.")
    ] = None,
    now: common.NowOption = None,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
) -> None:
    """Validate and rescore every submission, for CI. It writes no score and runs nothing of a submitter's."""
    now = now or values.present()
    if base:
        _review(base / config.name, config, author, now)
    elif author:
        raise typer.BadParameter("it goes with --base.", param_hint="--author")
    outcome = assess(read_config(config), rescore=True, now=now)
    common.report(outcome.problems, outcome.notes)
    runs = sum(len(entry.runs) for entry in outcome.submissions)
    terminal.say(
        f"Checked {counted(len(outcome.submissions), 'submission')} with {counted(runs, 'run')}: no fault.",
        "green",
    )


def _review(base: Path, config: Path, author: str | None, now: datetime) -> None:
    if not base.is_file() or base.parent.resolve() == config.parent.resolve():
        raise typer.BadParameter(
            f"name another folder, which holds the accepted {base.name}.", param_hint="--base"
        )
    accepted = read_config(base)
    if accepted.is_maintainer(author):
        terminal.note(f"{author} is a maintainer, and may change anything.")
    else:
        common.report(review(accepted, config, author, now))
