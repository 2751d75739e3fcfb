from __future__ import annotations

from dataclasses import replace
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
from leaderboard.site.exports import as_table
from leaderboard.site.output import write_site
from leaderboard.site.render import Site
from qrcd_eval import QrcdError, terminal
from qrcd_eval.io import read_text, write_file
from qrcd_eval.report.tables import Format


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
        settings = replace(settings, repository=web_address(repository, "--repository"))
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
