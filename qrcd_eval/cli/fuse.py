from __future__ import annotations

from typing import Annotated

import typer

import qrcd_eval
from qrcd_eval import terminal
from qrcd_eval.cli import options
from qrcd_eval.cli.options import data_files, selector
from qrcd_eval.io import check_output
from qrcd_eval.registry import TASKS
from qrcd_eval.wording import counted

_METHODS = {task.name: task.fusion_methods for task in TASKS if task.fusion_methods}


def fuse(
    runs: options.Runs,
    out: options.Out,
    method: Annotated[
        str | None,
        typer.Option(
            help="; ".join(f"for {task}: {', '.join(methods)}" for task, methods in _METHODS.items()) + ".",
            show_default="the first",
        ),
    ] = None,
    abstain: Annotated[
        float, typer.Option(min=0, max=1, help="2023: abstain where more than this share of the runs do.")
    ] = 0.5,
    split: options.Split = None,
    gold: options.Gold = None,
    edition: options.Edition = None,
    segmenter: options.Segmenter = options.SegmenterName.table,
    jar: options.Jar = None,
) -> None:
    """Fuse several runs into one. It uses no gold answers."""
    known = [name for methods in _METHODS.values() for name in methods]
    if method not in (None, *known):
        raise typer.BadParameter(f"choose one of {', '.join(known)}.", param_hint="--method")
    choice = selector(split, gold, edition, segmenter, jar)
    check_output(out, [*runs, *data_files(choice)])
    fusion = qrcd_eval.fuse(runs, method, choice, abstain=abstain)
    fusion.write(out)
    for note in fusion.notes:
        terminal.note(note)
    terminal.note(
        f"Wrote the answers for {counted(len(fusion.run), 'id')} from {counted(len(runs), 'run')} to {out}."
    )
