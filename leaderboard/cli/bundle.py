from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from leaderboard.cli import common
from leaderboard.entries import values
from leaderboard.entries.config import read_config
from qrcd_eval import terminal
from qrcd_eval.io import write_file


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
    from leaderboard.codabench.bundle import bundled, reference_data

    out, now = out or Path("reference_data.zip" if reference else "bundle.zip"), now or values.present()
    if out.suffix != ".zip":
        raise typer.BadParameter("its name must end in .zip.", param_hint="--out")
    settings = read_config(config)
    if out.resolve().is_relative_to(settings.submissions.resolve()):
        raise typer.BadParameter("it may not lie among the submissions.", param_hint="--out")
    chosen = settings.board(board)
    content = reference_data(chosen, now) if reference else bundled(settings, chosen, now)
    write_file(out, content, inputs=[chosen.gold_file, chosen.input_file])
    step = (
        "On Codabench, make it the task's reference data, and rerun the submissions."
        if reference
        else "Upload it to Codabench as a new benchmark."
    )
    terminal.say(f"Wrote {out} for {chosen.name}. {step}")
    if chosen.is_sealed(now):
        terminal.note(
            "It holds no gold, so every valid run will show 0. After the reveal, run this command with "
            "--reference-data."
        )
    elif chosen.secret:
        terminal.warn(f"{out} holds the secret gold, so don't commit or share it.")
