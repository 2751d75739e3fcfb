from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from baselines.cli import common, retrieve
from baselines.reader.settings import Runtime
from baselines.retriever.verses import quotation, spaced
from qrcd_eval import Pair, terminal
from qrcd_eval.kit.reading import reading_edition
from qrcd_eval.kit.retrieval import EDITION, NO_ANSWER

if TYPE_CHECKING:
    from baselines.reader.system import System
    from baselines.retriever.signals import Signals

_SEARCH = "Without a passage"


class Searcher(StrEnum):
    bm25 = "bm25"
    lexical = "lexical"
    reranked = "reranked"


def ask(
    folder: common.FolderArgument,
    question: Annotated[str, typer.Option("-q", "--question", help="The question.")],
    passage: Annotated[
        str | None,
        typer.Option("-p", "--passage", help="The passage's text. Without it, the Qur'an is searched."),
    ] = None,
    device: common.DeviceOption = common.Device.auto,
    farasa_jar: common.JarOption = None,
    retriever: Annotated[
        Searcher, typer.Option(help="A system of `baselines retrieve`.", rich_help_panel=_SEARCH)
    ] = Searcher.lexical,
    passages: Annotated[
        int, typer.Option(min=1, max=EDITION.cutoff, help="How many to read.", rich_help_panel=_SEARCH)
    ] = 3,
    always_answer: Annotated[
        bool, typer.Option("--always-answer", help="x", rich_help_panel=_SEARCH)
    ] = False,
    cache: retrieve.CacheOption = None,
) -> None:
    """Answer one question with spans of the Qur'an, or of a passage that you give."""
    if not question.strip() or (passage is not None and not passage.strip()):
        raise typer.BadParameter("the question and the passage must not be empty.")
    common.require_extra()
    signals = retrieve.open_signals(retriever, device, cache) if passage is None else None
    from baselines.reader.system import System

    system = System(folder, Runtime(device, farasa_jar=farasa_jar), common.monitor())
    if signals is None:
        _read_given(system, question, str(passage))
    elif found := _search(retriever, signals, question, passages, always_answer):
        _read_found(system, question, found)
    else:
        terminal.say("The retriever found no passage that is likely to answer this. It may have missed one.")
        terminal.note("--always-answer shows its best guesses.")
    terminal.note("This is a model's guess. It may be wrong, and is no religious ruling.")


def _read_given(system: System, question: str, passage: str) -> None:
    answers = system.ask([Pair("asked", passage, question)]).get("asked", [])
    for answer in answers:
        terminal.say(f"{answer['rank']:>2}  {answer['score']:.3f}  {answer['answer']}")
    if not answers:
        terminal.say("The model finds no answer in this passage.")


def _search(name: str, signals: Signals, question: str, count: int, always: bool) -> dict[str, str]:
    """The texts of the best passages, by id."""
    from baselines.retriever.retriever import SYSTEMS, Retriever, load_examples

    retriever = Retriever(SYSTEMS[name], signals, load_examples("train") + load_examples("dev"))
    ranking = list(retriever.retrieve({"asked": question}, abstain=not always)["asked"])
    return {key: signals.passages[key] for key in ranking[:count] if key != NO_ANSWER}


def _read_found(system: System, question: str, found: Mapping[str, str]) -> None:
    """The reader's first answer in each passage, in the retriever's order."""
    as_trained = spaced if reading_edition(system.about[0]["edition"]).positional else str
    run = system.ask([Pair(key, as_trained(text), question) for key, text in found.items()])
    quotations = [quotation(key, text, run[key][0]) for key, text in found.items() if run.get(key)]
    for rank, (reference, before, answer, after) in enumerate(quotations, 1):
        terminal.say(f"{rank:>2}  {reference}", "bold")
        terminal.say(f"    {before}[{answer}]{after}")
    if not quotations:
        terminal.say(f"The model found no answer in the passages that it read: {', '.join(found)}.")
