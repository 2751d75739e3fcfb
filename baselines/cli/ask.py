from __future__ import annotations

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from baselines import pipeline
from baselines.cli import common, predict, retrieve
from baselines.reader.settings import Runtime
from qrcd_eval import Pair, make_pairs, terminal
from qrcd_eval.detect import open_split
from qrcd_eval.io import check_output, write_json
from qrcd_eval.quran.text import sura_names, vowelled
from qrcd_eval.registry import known_files
from qrcd_eval.tasks.retrieval.catalog import EDITION
from qrcd_eval.wording import counted

if TYPE_CHECKING:
    from baselines.reader.system import System as Reader

_SEARCH = "Without a passage"
_CAUTION = "This is a model's guess. It may be wrong, and is no religious ruling."
_CREDIT = "The Qur'an's text is from Tanzil, tanzil.net."
ReaderArgument = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[DIR]...", help=f"{common.FOLDERS} Without one, no words are picked."),
]


class Style(StrEnum):
    text = "text"
    json = "json"


def answer(
    retrieved: Annotated[str, typer.Argument(metavar="RETRIEVAL_RUN", help="Such as `retrieve` writes.")],
    out: common.RunOption,
    folders: ReaderArgument = None,
    top: Annotated[int, typer.Option(min=1, metavar="K", help="How many passages to read.")] = 10,
    split: Annotated[
        str | None, typer.Option("--split", "--questions", help="A split, or a file of your own questions.")
    ] = None,
    always_answer: common.AlwaysAnswerOption = False,
    allow_learnt: common.AllowLearntOption = False,
    device: common.DeviceOption = common.Device.auto,
    farasa_jar: common.JarOption = None,
) -> None:
    """Read the passages of a retrieval run, and write a run of the whole task."""
    check_output(out, [retrieved, split, *predict.own_files(folders or []), *known_files()])
    pairs = make_pairs(retrieved, split and open_split(split, answers=False), top=top)
    reader = _open_reader(folders, Runtime(device, farasa_jar=farasa_jar, allow_learnt=allow_learnt))
    run = pipeline.answer(retrieved, pairs, reader, always_answer)
    write_json(out, run)
    terminal.note(f"Wrote {counted(len(run), 'question')} to {out}.")


def ask(
    question: Annotated[str, typer.Option("-q", "--question", help="The question, in Arabic.")],
    folders: ReaderArgument = None,
    passage: Annotated[
        str | None,
        typer.Option("-p", "--passage", help="The passage's text. Without it, the Qur'an is searched."),
    ] = None,
    device: common.DeviceOption = common.Device.auto,
    farasa_jar: common.JarOption = None,
    retriever: Annotated[
        str, typer.Option(help="A system of `baselines retrieve`, or its folder.", rich_help_panel=_SEARCH)
    ] = "fast",
    top: Annotated[
        int,
        typer.Option(min=1, max=EDITION.cutoff, help="How many answers to show.", rich_help_panel=_SEARCH),
    ] = 3,
    always_answer: common.AlwaysAnswerOption = False,
    style: Annotated[Style, typer.Option("--format", help="json is for programs.")] = Style.text,
    cache: retrieve.CacheOption = None,
) -> None:
    """Answer one question with verses of the Qur'an, or with spans of a passage that you give."""
    if not question.strip() or (passage is not None and not passage.strip()):
        raise typer.BadParameter("the question and the passage must not be empty.")
    reader = _open_reader(folders, Runtime(device, farasa_jar=farasa_jar, allow_learnt=True))
    if passage is None:
        searcher = retrieve.open_retriever(retriever, device, cache)
        _show(question, pipeline.ask(question, searcher, reader, top, always_answer), style)
    elif reader is None:
        raise typer.BadParameter("give DIR too, the --out of `baselines train`.", param_hint="--passage")
    else:
        spans = reader.ask([Pair("asked", passage, question)], always_answer).get("asked", [])
        lines = [f"{span['rank']:>2}  {span['score']:.3f}  {span['answer']}" for span in spans]
        if style is Style.json:
            _print_json({"question": question, "answers": spans})
        else:
            for line in lines or ["The model finds no answer in this passage."]:
                terminal.say(line)
            terminal.note(_CAUTION)


def _open_reader(folders: list[Path] | None, runtime: Runtime) -> Reader | None:
    if not folders:
        return None
    common.require_extra()
    from baselines.reader.system import System

    return System(folders, runtime, common.monitor())


def _show(question: str, reply: pipeline.Reply, style: Style) -> None:
    if style is Style.json:
        answers = [_record(rank, quotation) for rank, quotation in enumerate(reply.quotations, 1)]
        _print_json({"question": question, "doubt": reply.doubt, "answers": answers, "credit": _CREDIT})
        return
    if not reply.quotations:
        terminal.say(f"Nothing was found: {reply.doubt}.")
        return
    if reply.doubt:
        terminal.say(f"Doubtful: {reply.doubt}. These are only the best guesses.", "yellow")
    for rank, quotation in enumerate(reply.quotations, 1):
        terminal.say(f"{rank:>2}  {quotation.verses}  {quotation.verses.named}", "bold")
        terminal.say(f"    {quotation.marked}")
        if quotation.verses != quotation.passage:
            terminal.say(f"    In {quotation.passage}: {quotation.context}", "dim")
    terminal.note(f"{_CAUTION} {_CREDIT}")


def _record(rank: int, quotation: pipeline.Quotation) -> dict[str, object]:
    verses = quotation.verses
    return {
        "rank": rank,
        "score": quotation.score,
        "reference": str(verses),
        "sura": sura_names()[verses.sura - 1][0],
        "text": vowelled(verses),
        "answer": quotation.answer,
        "passage": quotation.passage.passage_id,
        "passage_text": vowelled(quotation.passage),
    }


def _print_json(content: dict[str, object]) -> None:
    print(json.dumps(content | {"caution": _CAUTION}, ensure_ascii=False, indent=1))
