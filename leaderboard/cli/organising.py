"""The commands that start a leaderboard, and publish it."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from leaderboard.cli import common
from leaderboard.entries import values
from leaderboard.entries.config import read_config
from leaderboard.entries.submissions import misnamed_folders
from leaderboard.entries.values import web_address
from leaderboard.scores.pipeline import assess
from leaderboard.scores.record import format_record
from leaderboard.scores.standings import overview
from leaderboard.site.exports import as_table
from leaderboard.site.output import write_site
from leaderboard.site.render import Site
from qrcd_eval import QrcdError, terminal
from qrcd_eval.gold import check_gold
from qrcd_eval.io import read_text, write_file
from qrcd_eval.report.tables import Format
from qrcd_eval.wording import counted


def init(
    folder: Annotated[Path, typer.Argument(help="Where to write it.")] = Path(),
    title: Annotated[str, typer.Option(help="The contest's name.")] = "My shared task",
    gold: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your gold, which stays secret.", show_default="an example"),
    ] = None,
    edition: Annotated[str | None, typer.Option(help="Its rules.", show_default="the file's own")] = None,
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
    """For organisers: write a new contest's repository, with its workflows."""
    from leaderboard.contest.starter import write_repository

    if not title.strip():
        raise typer.BadParameter("it may not be empty.", param_hint="--title")
    if edition and not gold:
        raise typer.BadParameter("it goes with --gold.", param_hint="--edition")
    if gold:
        report = check_gold(gold, edition)
        common.report([f"{gold}: {fault}" for fault in report.faults], warnings=report.warnings)
        edition = report.edition.name
    address = repository and web_address(repository, "--repository")
    head = {"title": title, "repository": address, "maintainers": maintainer or []}
    write_repository(folder, head, install, gold, edition, now or values.present())
    data = f"your gold, under the rules of {edition}," if gold else "example data (--gold takes your own)"
    terminal.say(f"Wrote a contest with {data} in {folder.resolve()}. In that folder:")
    terminal.say("  1. Set the dates in leaderboard.toml.")
    terminal.say("  2. Run `leaderboard build`, and open site/index.html to see it.")
    terminal.say("  3. Push it to GitHub as the branch main. Git ignores secret/, which must stay private.")


def build(
    out: Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="The site's folder.")] = Path(
        "site"
    ),
    repository: Annotated[
        str | None, typer.Option(metavar="URL", help="The repository's address, if the settings name none.")
    ] = None,
    now: common.NowOption = None,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
) -> None:
    """Score new and changed runs, write the site, and print the standings."""
    settings = read_config(config)
    if repository and not settings.repository:
        settings = settings.model_copy(update={"repository": web_address(repository, "--repository")})
    if out.resolve().is_relative_to(settings.submissions.resolve()):
        raise QrcdError(f"{out} lies among the submissions. Build the site elsewhere.")
    outcome = assess(settings, rescore=False, now=now)
    common.report(
        outcome.problems, outcome.notes, [*misnamed_folders(settings.submissions), *outcome.over_limit]
    )
    if not settings.repository:
        terminal.warn(
            f"The submit page names no repository. Set `repository` in {config}, or give --repository."
        )
    site = Site(settings, outcome.shown, outcome.standings, outcome.now)
    record = format_record({table.board.name: table.record for table in outcome.standings if table.record})
    if any(table.record and table.board.is_sealed(values.present()) for table in outcome.standings):
        terminal.warn(
            f"The reveal is still to come, so don't publish this site. {settings.scores} is left as it is."
        )
    elif not settings.scores.exists() or read_text(settings.scores) != record:
        write_file(settings.scores, record, inputs=[config, settings.reported])
        terminal.note(f"Updated {settings.scores}; commit it.")
    write_site(out, site.files)
    for table in outcome.standings:
        terminal.show(as_table(table), Format.table)
        print()
        if table.record and not table.board.secret and not table.board.gold_at_hand:
            terminal.note(f"{table.board.name} has no explorer, since its gold is not at hand.")
    terminal.note(f"Wrote {out / 'index.html'}.")


class Markup(StrEnum):
    markdown = "markdown"
    latex = "latex"


def table(
    board: common.BoardArgument = None,
    style: Annotated[Markup, typer.Option("--format", help="latex needs booktabs.")] = Markup.markdown,
    best_of_team: Annotated[
        bool, typer.Option("--best-of-team", help="Only each team's best run, and the baselines.")
    ] = False,
    now: common.NowOption = None,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
) -> None:
    """For organisers: print a board's results by official rank, for the overview paper."""
    settings, now = read_config(config), now or values.present()
    chosen = settings.board(board)
    if chosen.reveal and chosen.is_sealed(now):
        raise QrcdError(
            f"{chosen.name} is sealed until {values.shown_time(chosen.reveal)}. "
            "To look ahead in private, give a later time with --now."
        )
    outcome = assess(settings, rescore=False, now=now, only=chosen)
    common.report(outcome.problems, outcome.notes, outcome.over_limit)
    terminal.show(overview(outcome.standings[0], best_of_team=best_of_team), Format(style))


def bundle(
    board: common.BoardArgument = None,
    out: Annotated[
        Path | None,
        typer.Option("-o", "--out", metavar="FILE", help="The zip file.", show_default="bundle.zip"),
    ] = None,
    reference: Annotated[
        bool,
        typer.Option(
            "--reference-data",
            help="After the reveal: write only the reference data, with the gold, as reference_data.zip.",
        ),
    ] = False,
    now: common.NowOption = None,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
) -> None:
    """For organisers: write a board as a competition that you can upload to Codabench."""
    from leaderboard.contest.codabench import bundled, reference_data, timely_runs

    out, now = out or Path("reference_data.zip" if reference else "bundle.zip"), now or values.present()
    if out.suffix != ".zip":
        raise typer.BadParameter("its name must end in .zip.", param_hint="--out")
    settings = read_config(config)
    if out.resolve().is_relative_to(settings.submissions.resolve()):
        raise typer.BadParameter("it may not lie among the submissions.", param_hint="--out")
    chosen = settings.board(board)
    timely = timely_runs(settings, chosen) if reference else []
    content = reference_data(chosen, now, timely) if reference else bundled(settings, chosen, now)
    write_file(out, content, inputs=[chosen.gold_file, chosen.input_file])
    step = (
        "On Codabench, make it the task's reference data, and rerun the selected submissions."
        if reference
        else "Upload it to Codabench as a new benchmark."
    )
    terminal.say(f"Wrote {out} for {chosen.name}. {step}")
    if reference and chosen.closes:
        terminal.note(
            f"It vouches for the times of {counted(len(timely), 'run')}; `leaderboard import` adds more."
        )
    if chosen.is_sealed(now):
        terminal.note(
            "It holds no gold, so every valid run will show 0. After the reveal, run this command with "
            "--reference-data."
        )
    elif chosen.secret:
        terminal.warn(f"{out} holds the secret gold, so don't commit or share it.")
