from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from baselines import pipeline
from baselines.cli import common, predict, retrieve
from baselines.reader.settings import Runtime
from qrcd_eval import Pair, load_gold, make_pairs, terminal
from qrcd_eval.data import location
from qrcd_eval.io import check_output, write_json
from qrcd_eval.registry import SOURCES
from qrcd_eval.tasks.retrieval.catalog import EDITION
from qrcd_eval.wording import counted

if TYPE_CHECKING:
    from baselines.reader.system import System as Reader

_SEARCH = "Without a passage"
ReaderArgument = Annotated[
    Path | None,
    typer.Argument(metavar="[DIR]", help="The --out of `baselines train`. Without it, passages stay whole."),
]


def answer(
    retrieved: Annotated[str, typer.Argument(metavar="RETRIEVAL_RUN", help="Such as `retrieve` writes.")],
    out: common.RunOption,
    folder: ReaderArgument = None,
    top: Annotated[int, typer.Option(min=1, metavar="K", help="How many passages to read.")] = 10,
    questions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own, each an id, a tab and a text.")
    ] = None,
    always_answer: Annotated[
        bool, typer.Option("--always-answer", help="Let the reader answer in every passage.")
    ] = False,
    device: common.DeviceOption = common.Device.auto,
    farasa_jar: common.JarOption = None,
) -> None:
    """Read the passages of a retrieval run, and write a run of the whole task."""
    own = predict.own_files(folder) if folder else []
    check_output(out, [retrieved, questions, *own, *map(location, SOURCES.values())])
    pairs = make_pairs(retrieved, None if questions is None else load_gold(questions), top=top)
    run = pipeline.answer(retrieved, pairs, _open_reader(folder, device, farasa_jar), always_answer)
    write_json(out, run)
    terminal.note(f"Wrote {counted(len(run), 'question')} to {out}.")


def ask(
    question: Annotated[str, typer.Option("-q", "--question", help="The question, in Arabic.")],
    folder: ReaderArgument = None,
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
    reader = _open_reader(folder, device, farasa_jar)
    if passage is None:
        system, signals = retrieve.open_retriever(retriever, device, cache)
        _show(pipeline.ask(question, system, signals, reader, passages, always_answer))
    elif reader is None:
        raise typer.BadParameter("give DIR too, the --out of `baselines train`.", param_hint="--passage")
    else:
        spans = reader.ask([Pair("asked", passage, question)], always_answer).get("asked", [])
        for span in spans:
            terminal.say(f"{span['rank']:>2}  {span['score']:.3f}  {span['answer']}")
        if not spans:
            terminal.say("The model finds no answer in this passage.")
    terminal.note("This is a model's guess. It may be wrong, and is no religious ruling.")


def _open_reader(folder: Path | None, device: common.Device, farasa_jar: str | None) -> Reader | None:
    if folder is None:
        return None
    common.require_extra()
    from baselines.reader.system import System

    return System(folder, Runtime(device, farasa_jar=farasa_jar), common.monitor())


def _show(reply: pipeline.Reply) -> None:
    if not reply.quotations:
        terminal.say("The retriever found no passage that shares a word with this question. Is it in Arabic?")
    elif reply.doubt:
        terminal.say(f"Doubtful: {reply.doubt}. These are only the best guesses.", "yellow")
    for rank, (reference, before, span, after) in enumerate(reply.quotations, 1):
        terminal.say(f"{rank:>2}  {reference}", "bold")
        terminal.say(f"    {before}[{span}]{after}" if span else f"    {before}")
