from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from leaderboard.cli import common
from leaderboard.entries import values
from leaderboard.entries.config import read_config
from qrcd_eval import terminal
from qrcd_eval.kit import write_file


def bundle(
    board: Annotated[
        str | None, typer.Argument(help="The board's split.", show_default="the first board")
    ] = None,
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The zip file.")] = Path(
        "bundle.zip"
    ),
    now: common.NowOption = None,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
) -> None:
    """For organisers: write a board as a competition that you can upload to Codabench."""
    from leaderboard.codabench.bundle import bundled

    if out.suffix != ".zip":
        raise typer.BadParameter("its name must end in .zip.", param_hint="--out")
    settings = read_config(config)
    if out.resolve().is_relative_to(settings.submissions.resolve()):
        raise typer.BadParameter("it may not lie among the submissions.", param_hint="--out")
    chosen = settings.board(board or next(iter(settings.boards)))
    write_file(out, bundled(settings, chosen, now or values.present()))
    terminal.say(f"Wrote {out} for {chosen.name}. Upload it to Codabench as a new benchmark.")
    if chosen.secret:
        terminal.warn(f"{out} holds the secret gold, so don't commit or share it.")
