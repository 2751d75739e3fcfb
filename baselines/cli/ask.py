from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from baselines import pipeline
from baselines.cli import common, retrieve
from baselines.reader.settings import Runtime
from qrcd_eval import Pair, terminal
from qrcd_eval.kit.retrieval import EDITION

if TYPE_CHECKING:
    from baselines.reader.system import System as Reader

_SEARCH = "Without a passage"


def ask(
    question: Annotated[str, typer.Option("-q", "--question", help="The question, in Arabic.")],
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR]", help="The --out of `baselines train`. Without it, whole passages are shown."
        ),
    ] = None,
    passage: Annotated[
        str | None,
        typer.Option("-p", "--passage", help="The passage's text. Without it, the Qur'an is searched."),
    ] = None,
    device: common.DeviceOption = common.Device.auto,
    farasa_jar: common.JarOption = None,
    retriever: Annotated[
        str, typer.Option(help="A system of `baselines retrieve`, or its folder.", rich_help_panel=_SEARCH)
    ] = "fast",
    passages: Annotated[
        int, typer.Option(min=1, max=EDITION.cutoff, help="How many to take.", rich_help_panel=_SEARCH)
    ] = 3,
    always_answer: Annotated[
        bool, typer.Option("--always-answer", help="Answer even where the retriever or reader finds nothing.")
    ] = False,
    cache: retrieve.CacheOption = None,
) -> None:
    """Answer one question with verses of the Qur'an, or with spans of a passage that you give."""
    if not question.strip() or (passage is not None and not passage.strip()):
        raise typer.BadParameter("the question and the passage must not be empty.")
    reader = None if folder is None else _open_reader(folder, Runtime(device, farasa_jar=farasa_jar))
    if passage is None:
        system, signals = retrieve.open_retriever(retriever, device, cache)
        _show(pipeline.ask(question, system, signals, reader, passages, always_answer))
    elif reader is None:
        raise typer.BadParameter(
            "reading it takes DIR, the --out of `baselines train`.", param_hint="--passage"
        )
    else:
        answers = reader.ask([Pair("asked", passage, question)], always_answer).get("asked", [])
        for answer in answers:
            terminal.say(f"{answer['rank']:>2}  {answer['score']:.3f}  {answer['answer']}")
        if not answers:
            terminal.say("The model finds no answer in this passage.")
    terminal.note("This is a model's guess. It may be wrong, and is no religious ruling.")


def _open_reader(folder: Path, runtime: Runtime) -> Reader:
    common.require_extra()
    from baselines.reader.system import System

    return System(folder, runtime, common.monitor())


def _show(reply: pipeline.Reply) -> None:
    if not reply.quotations:
        terminal.say("The retriever found no passage that shares a word with this question. Is it in Arabic?")
    elif reply.doubt:
        terminal.say(f"Doubtful: {reply.doubt}. These are only the best guesses.", "yellow")
    for rank, (reference, before, answer, after) in enumerate(reply.quotations, 1):
        terminal.say(f"{rank:>2}  {reference}", "bold")
        terminal.say(f"    {before}[{answer}]{after}" if answer else f"    {before}")
