from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from baselines.cli import common
from baselines.corpora import open_split
from baselines.settings import Runtime
from qrcd_eval.cli import shell
from qrcd_eval.files import check_output, write_json


def predict(
    folder: common.FolderArgument,
    split: common.SplitOption,
    out: common.RunOption,
    device: common.DeviceOption = common.Device.auto,
    farasa_jar: common.JarOption = None,
) -> None:
    """Write a trained model's or ensemble's run for a split."""
    common.require_extra()
    pairs = open_split(split, answers=False)
    check_output(out, [pairs.path, *_own_files(folder)])
    from baselines.neural.prediction import System

    run = System(folder, Runtime(device, farasa_jar=farasa_jar), common.monitor()).predict(pairs)
    write_json(out, run)
    shell.note(f"Wrote {len(run)} pairs to {out}.")


def _own_files(folder: Path) -> list[Path]:
    """The experiment's files, but not runs that were put beside them."""
    names = ("config", "dev", "experiment", "model", "reader", "record", "tokenizer", "tokenizer_config")
    return [path for name in names for path in folder.rglob(f"{name}.*")]


def ask(
    folder: common.FolderArgument,
    question: Annotated[str, typer.Option("-q", "--question", help="The question.")],
    passage: Annotated[str, typer.Option("-p", "--passage", help="The passage's text.")],
    device: common.DeviceOption = common.Device.auto,
    farasa_jar: common.JarOption = None,
) -> None:
    """Answer one question with spans of one passage."""
    if not (question.strip() and passage.strip()):
        raise typer.BadParameter("the question and the passage must not be empty.")
    common.require_extra()
    from baselines.neural.prediction import System

    run = System(folder, Runtime(device, farasa_jar=farasa_jar), common.monitor()).ask(question, passage)
    for answer in run.get("asked", []):
        shell.say(f"{answer['rank']:>2}  {answer['score']:.3f}  {answer['answer']}")
    if not run.get("asked"):
        shell.say("The model finds no answer in this passage.")
    shell.note(
        "This is a model's guess at spans of the passage. It may be wrong, and is no religious ruling."
    )
