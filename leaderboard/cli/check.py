from __future__ import annotations

import os
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from leaderboard.cli import common
from leaderboard.contest import changes
from leaderboard.contest.review import review
from leaderboard.entries import values
from leaderboard.entries.config import Config, read_config
from leaderboard.entries.submissions import misnamed_folders, read_submissions
from leaderboard.scores.pipeline import assess
from qrcd_eval import terminal
from qrcd_eval.wording import counted


def check(
    base: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="The accepted state. Refuse what a team may not change in it."),
    ] = None,
    author: Annotated[
        str | None, typer.Option(metavar="ACCOUNT", help="Who proposes the change. It goes with --base.")
    ] = None,
    github: Annotated[
        str | None,
        typer.Option(
            metavar="COMMIT",
            help="Take the account and the time from the open pull request with this last commit. "
            "It goes with --base.",
        ),
    ] = None,
    now: common.NowOption = None,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
) -> None:
    """Validate and rescore every submission, for CI. It writes no score and runs nothing of a submitter's."""
    if not base and (author or github):
        raise typer.BadParameter("it goes with --base.", param_hint="--author" if author else "--github")
    if github and (author or now):
        raise typer.BadParameter("it takes no --author or --now.", param_hint="--github")
    now = now or values.present()
    if base:
        accepted = _accepted(base / config.name, config)
        if github:
            author, now = _from_github(accepted, config, github, now)
        if accepted.is_maintainer(author):
            terminal.note(f"{author} is a maintainer, and may change anything.")
        else:
            common.report(review(accepted, config, author, now))
    settings = read_config(config)
    outcome = assess(settings, rescore=True, now=now)
    refused = [
        f"{excess} Remove a run, unless a maintainer allows it with `leaderboard accept`."
        for excess, allowed in outcome.over_limit.items()
        if not (allowed or base)  # the review has judged those that the change brings
    ]
    problems = [*outcome.problems, *misnamed_folders(settings.submissions), *refused]
    common.report(problems, outcome.notes, outcome.over_limit)
    if base and not changes.folders(accepted, settings):
        terminal.note(f"The change enters nothing, since {settings.submissions} is as it was.")
    runs = sum(len(entry.runs) for entry in outcome.submissions)
    verdict = counted(len(outcome.over_limit), "warning") if outcome.over_limit else "no fault"
    terminal.say(
        f"Checked {counted(len(outcome.submissions), 'submission')} with {counted(runs, 'run')}: {verdict}.",
        "yellow" if outcome.over_limit else "green",
    )


def _accepted(base: Path, config: Path) -> Config:
    if not base.is_file() or base.parent.resolve() == config.parent.resolve():
        raise typer.BadParameter(
            f"name another folder, which holds the accepted {base.name}.", param_hint="--base"
        )
    return read_config(base)


def _from_github(accepted: Config, config: Path, commit: str, now: datetime) -> tuple[str, datetime]:
    """Nothing has reviewed the proposed settings yet, so the accepted ones say where to look."""
    from leaderboard.contest.github import open_at
    from leaderboard.contest.history import history_of

    request = open_at(commit)
    place = config.parent / os.path.relpath(accepted.submissions, accepted.path.parent)
    entries = {entry.slug: entry for entry in read_submissions(place, accepted.boards)[0]}
    changed = changes.folders(accepted, replace(accepted, submissions=place))
    with history_of(accepted) as history:
        time = history.origin(request, {name: entries.get(name) for name in changed}, now).time
    proposed = f"Pull request #{request.number} of {request.account} counts from {values.shown_time(time)}."
    common.report([], [proposed], history.warnings)
    return request.account, time
