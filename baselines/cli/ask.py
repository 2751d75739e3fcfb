from __future__ import annotations

from typing import Annotated

import typer

from baselines.cli import common
from baselines.settings import Runtime
from qrcd_eval import Pair, terminal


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

    system = System(folder, Runtime(device, farasa_jar=farasa_jar), common.monitor())
    run = system.ask([Pair("asked", passage, question)])
    for answer in run.get("asked", []):
        terminal.say(f"{answer['rank']:>2}  {answer['score']:.3f}  {answer['answer']}")
    if not run.get("asked"):
        terminal.say("The model finds no answer in this passage.")
    terminal.note(
        "This is a model's guess at spans of the passage. It may be wrong, and is no religious ruling."
    )
