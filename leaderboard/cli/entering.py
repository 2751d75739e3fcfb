"""The commands that enter runs, and check and accept them."""

from __future__ import annotations

import os
from datetime import datetime
from enum import StrEnum
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

import typer

from leaderboard.cli import common
from leaderboard.contest.review import changed_folders, review
from leaderboard.entries import intake, values
from leaderboard.entries.config import Config, read_config
from leaderboard.entries.register import Register
from leaderboard.entries.submissions import misnamed_folders, read_submissions
from leaderboard.scores.pipeline import assess
from qrcd_eval import QrcdError, terminal, validate
from qrcd_eval.io import read_bytes
from qrcd_eval.wording import counted


class Kind(StrEnum):
    participant = "participant"
    baseline = "baseline"


def add(
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help="One run a board.")],
    team: Annotated[str, typer.Option(help="The team's name.")],
    system: Annotated[str, typer.Option(help="The system's name.")],
    description: Annotated[str | None, typer.Option(help="What the system is.")] = None,
    command: Annotated[
        list[str] | None, typer.Option(help="The command that made a run. Give one for each, in order.")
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
    date: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], show_default="today")] = None,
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
    if command and len(command) not in (1, len(runs)):
        raise typer.BadParameter("give one for each run.", param_hint="--command")
    if any("=" not in item for item in link or ()):
        raise typer.BadParameter("give NAME=URL, such as paper=https://example.org.", param_hint="--link")
    settings, commands = read_config(config), command or []
    metadata = {
        "team": team,
        "system": system,
        "kind": kind and kind.value,
        "date": date and date.date(),
        "description": description,
        "command": commands.pop() if 0 < len(commands) < len(runs) else None,
        "extra_data": extra_data or None,
        "outside_text": outside_text or None,
        "after_task": after_task or None,
        "links": dict(item.split("=", 1) for item in link) if link else None,
    }
    given = {key: value for key, value in metadata.items() if value is not None}
    draft = intake.Draft(settings, given, {"record.json": read_bytes(record)} if record else {})
    for run, made_by in zip_longest(runs, commands):
        board, now = intake.board_for(run, settings, split), values.present()
        report = validate(run, board.input)
        terminal.show_findings(run, (finding for finding in report.findings if finding.code != "file-name"))
        if not report.passes():
            raise QrcdError(f"{run} is not valid for {board.name}, so nothing was written.")
        if board.opens and now < board.opens:
            terminal.warn(f"{board.name} takes no pull request before {values.shown_time(board.opens)}.")
        if board.closes and board.is_closed(now):
            terminal.warn(f"{board.name} closed at {values.shown_time(board.closes)}: this is a late entry.")
        draft.add(run, board, url=url, reported_as=reported_as, command=made_by)
    with settings.lock():
        others = read_submissions(settings.submissions, settings.boards)[0]
        entry = draft.write(folder, others, replace=replace)
    if url and entry.runs[board.name].may_drift:
        terminal.warn(f"{url} names no commit, so the file there can drift from its checksum.")
    present = [*(other for other in others if other.slug != entry.slug), entry]
    breaches = Register.read(settings).over_limit(present, now)
    common.report([], warnings=(excess for excess, allowed in breaches.items() if not allowed))
    terminal.say(f"Wrote {entry.folder} for {', '.join(draft.runs)}. Commit it, and open a pull request.")


def import_(
    table: Annotated[Path, typer.Argument(help="CSV with the columns file, team and entered.")],
    split: Annotated[str | None, typer.Option(help="The board.", show_default="the first board")] = None,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
) -> None:
    """For organisers: enter runs that came in elsewhere, such as on Codabench, with their times."""
    settings = read_config(config)
    board = settings.board(split)
    with settings.lock():
        register = Register.read(settings)
        count, problems = intake.import_runs(table, board, register)
        common.report(problems)
        register.write()
    entries = [e for e in read_submissions(settings.submissions, settings.boards)[0] if board.name in e.runs]
    late = (f"{name} is late." for name in sorted(register.late(board, entries, values.present())))
    common.report([], warnings=[*late, *register.over_limit(entries, values.present())])
    terminal.say(f"Entered {counted(count, 'run')} on {board.name}. Commit them with the register.")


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
    """Check the gold, and validate and rescore every submission. It writes no score."""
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
    for board in () if base else settings.listed:  # the gold is no team's to mend
        faults = board.gold_faults()
        quranic = board.segmenter == "table"  # other gold can't pass the checks against the Qur'an
        common.report(faults if quranic else [], warnings=faults[:1])
    refused = [
        f"{excess} Remove a run, unless a maintainer allows it with `leaderboard accept`."
        for excess, allowed in outcome.over_limit.items()
        if not (allowed or base)  # the review has judged those that the change brings
    ]
    problems = [*outcome.problems, *misnamed_folders(settings.submissions), *refused]
    common.report(problems, outcome.notes, outcome.over_limit)
    if base and not changed_folders(accepted, settings):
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
    from leaderboard.contest.history import history_of, open_at

    request = open_at(commit)
    place = config.parent / os.path.relpath(accepted.submissions, accepted.path.parent)
    entries = {entry.slug: entry for entry in read_submissions(place, accepted.boards)[0]}
    changed = changed_folders(accepted, accepted.model_copy(update={"submissions": place}))
    with history_of(accepted) as history:
        time = history.origin(request, {name: entries.get(name) for name in changed}, now).time
    proposed = f"Pull request #{request.number} of {request.account} counts from {values.shown_time(time)}."
    common.report([], [proposed], history.warnings)
    return request.account, time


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
            _replay(register)
        else:
            _by_hand(register, [folder.name for folder in folders or ()], author, now or values.present())
        if register == Register.read(settings):
            terminal.say(f"{settings.register_file} is up to date.")
        else:
            register.write()
            terminal.say(f"Updated {settings.register_file}; commit it.")


def _replay(register: Register) -> None:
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
