from __future__ import annotations

import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from leaderboard.cli import common
from leaderboard.contest import phases
from leaderboard.contest.register import Register
from leaderboard.entries import intake, values
from leaderboard.entries.config import read_config
from leaderboard.entries.submissions import read_submissions
from qrcd_eval import QrcdError, terminal, validate
from qrcd_eval.io import read_bytes


class Kind(StrEnum):
    participant = "participant"
    baseline = "baseline"


def add(
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help="One run a board.")],
    team: Annotated[str, typer.Option(help="The team's name.")],
    system: Annotated[str, typer.Option(help="The system's name.")],
    description: Annotated[str | None, typer.Option(help="What the system is.")] = None,
    command: Annotated[
        str | None, typer.Option(help="The command that made the runs. Shown, never run.")
    ] = None,
    link: Annotated[
        list[str] | None, typer.Option(metavar="NAME=URL", help="Such as paper=https://… Repeatable.")
    ] = None,
    extra_data: Annotated[
        list[str] | None, typer.Option(help="Training data beyond the task's. Repeatable.")
    ] = None,
    outside_text: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A text beyond the Qur'an that the system reads. Repeatable."),
    ] = None,
    after_task: Annotated[
        bool, typer.Option("--after-task", help="The system was made after the shared task.")
    ] = False,
    kind: Annotated[Kind | None, typer.Option(show_default="participant")] = None,
    date: Annotated[
        datetime.datetime | None, typer.Option(formats=["%Y-%m-%d"], show_default="today")
    ] = None,
    split: Annotated[
        str | None, typer.Option(help="The board.", show_default="found from the run's ids")
    ] = None,
    url: Annotated[str | None, typer.Option(help="Store this address of the run, not a copy.")] = None,
    reported_as: Annotated[
        str | None, typer.Option(metavar="TEAM/RUN", help="The published result that this run is.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(help="A training record to keep. Its scores are not used.")
    ] = None,
    folder: Annotated[str | None, typer.Option(help="The folder's name.", show_default="team-system")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace this system's earlier run.")] = False,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
) -> None:
    """Validate a system's runs, and write its folder of the submissions."""
    if len(runs) > 1 and (split or url or reported_as):
        raise typer.BadParameter(
            "--split, --url and --reported-as describe one run; add the runs one by one."
        )
    if any("=" not in item for item in link or ()):
        raise typer.BadParameter("give NAME=URL, such as paper=https://example.org.", param_hint="--link")
    settings = read_config(config)
    entries: dict[str, dict[str, str]] = {}
    files = {"record.json": read_bytes(record)} if record else {}
    for run in runs:
        board = intake.board_for(run, settings, split)
        if board.name in entries:
            raise QrcdError(f"{run} is a second run for {board.name}. Add it as a system of its own.")
        report = validate(run, board.input)
        terminal.show_findings(run, (finding for finding in report.findings if finding.code != "file-name"))
        if not report.passes():
            raise QrcdError(f"{run} is not valid for {board.name}, so nothing was written.")
        if board.opens and values.present() < board.opens:
            terminal.warn(f"{board.name} takes no pull request before {values.shown_time(board.opens)}.")
        if board.closes and board.is_closed(values.present()):
            terminal.warn(
                f"{board.name} closed at {values.shown_time(board.closes)}, so {run} will be a late entry."
            )
        if reported_as:
            intake.check_claim(run, board, settings, reported_as)
        entry, stored = intake.run_entry(run, board, url)
        entries[board.name] = entry | ({"reported_as": reported_as} if reported_as else {})
        files |= stored
    metadata = {
        "team": team,
        "system": system,
        "kind": kind and kind.value,
        "date": date and date.date(),
        "description": description,
        "command": command,
        "extra_data": extra_data or None,
        "outside_text": outside_text or None,
        "after_task": after_task or None,
        "links": dict(item.split("=", 1) for item in link) if link else None,
    }
    place = intake.folder_for(settings, team, system, folder)
    given = {key: value for key, value in metadata.items() if value is not None}
    with settings.lock():
        intake.write_submission(place, settings, given, entries, files, replace)
    if any(settings.boards[name].max_runs for name in entries):
        present = read_submissions(settings.submissions, settings.boards)[0]
        breaches = phases.over_limit(present, Register.read(settings), values.present())
        common.report([], warnings=(excess for excess, allowed in breaches.items() if not allowed))
    terminal.say(f"Wrote {place} for {', '.join(entries)}. Commit it, and open a pull request.")
