from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from baselines.cli import common
from baselines.reader.corpora import open_split
from baselines.reader.settings import Runtime
from qrcd_eval import terminal
from qrcd_eval.io import check_output, write_json


def predict(
    folder: common.FolderArgument,
    split: common.SplitOption,
    out: common.RunOption,
    always_answer: Annotated[
        bool, typer.Option("--always-answer", help='Never say "no answer", which only 2023 allows.')
    ] = False,
    device: common.DeviceOption = common.Device.auto,
    farasa_jar: common.JarOption = None,
) -> None:
    """Write a trained model's or ensemble's run for a split."""
    common.require_extra()
    pairs = open_split(split, answers=False)
    check_output(out, [pairs.path, *own_files(folder)])
    from baselines.reader.system import System

    run = System(folder, Runtime(device, farasa_jar=farasa_jar), common.monitor()).predict(
        pairs, always_answer
    )
    write_json(out, run)
    terminal.note(f"Wrote {len(run)} pairs to {out}.")


def own_files(folder: Path) -> list[Path]:
    """The experiment's files, but not runs that were put beside them."""
    names = "config dev experiment held-out model reader record terms tokenizer tokenizer_config"
    return [path for name in names.split() for path in folder.rglob(f"{name}.*")]
