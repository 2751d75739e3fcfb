from __future__ import annotations

from enum import StrEnum
from typing import Annotated

import typer

from leaderboard.cli import common
from leaderboard.entries import values
from leaderboard.entries.config import read_config
from leaderboard.scores.overview import overview
from leaderboard.scores.pipeline import assess
from qrcd_eval import QrcdError, terminal
from qrcd_eval.report.tables import Format


class Markup(StrEnum):
    markdown = "markdown"
    latex = "latex"


def table(
    board: common.BoardArgument = None,
    markup: Annotated[Markup, typer.Option("--format", help="latex needs booktabs.")] = Markup.markdown,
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
    terminal.show(overview(outcome.standings[0], best_of_team=best_of_team), Format(markup))
