from __future__ import annotations

from enum import StrEnum
from typing import Annotated

import typer

import qrcd_eval
from qrcd_eval.cli import options, shell
from qrcd_eval.core.files import check_output, write_json
from qrcd_eval.core.display import counted


class Method(StrEnum):
    mean = "mean"
    present = "present"
    expected = "expected"


def fuse(
    runs: options.Runs,
    out: options.Out,
    method: Annotated[
        Method,
        typer.Option(
            help="The mean score over all runs, over those that hold the answer, or the expected gain."
        ),
    ] = Method.mean,
    abstain: Annotated[
        float, typer.Option(min=0, max=1, help="2023: abstain where more than this share of the runs do.")
    ] = 0.5,
    split: options.Split = None,
    gold: options.Gold = None,
    edition: options.Edition = None,
) -> None:
    """Fuse several runs into one. It uses no gold answers."""
    choice = options.selector(split, gold, edition)
    check_output(out, [*runs, *choice.inputs()])
    fusion = qrcd_eval.fuse(runs, method, choice, abstain=abstain)
    write_json(out, fusion.run)
    for note in fusion.notes:
        shell.note(note)
    shell.note(f"Wrote {counted(len(fusion.run), 'pair')} from {counted(len(runs), 'run')} to {out}.")
