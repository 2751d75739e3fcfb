from __future__ import annotations

from enum import StrEnum
from typing import Annotated

import typer

from baselines.cli import common
from baselines.reader.corpora import open_split
from baselines.reader.simple import simple_run
from qrcd_eval import terminal
from qrcd_eval.kit import write_json


class System(StrEnum):
    whole_passage = "whole-passage"
    overlap = "overlap"


def simple(
    system: Annotated[
        System, typer.Argument(help="The whole passage, or verses by terms shared with the question.")
    ],
    split: common.SplitOption,
    out: common.RunOption,
) -> None:
    """Write the run of a baseline that needs no training and no torch."""
    pairs = open_split(split, answers=False)
    run = simple_run(system, pairs)
    write_json(out, run, inputs=[pairs.path])
    terminal.note(f"Wrote {len(run)} pairs to {out}.")
