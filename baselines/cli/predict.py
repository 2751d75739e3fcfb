"""Writing a reading run: with a trained model, or with one of two systems that learn nothing."""

from __future__ import annotations

import re
import unicodedata
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from baselines.cli import common
from baselines.reader.corpora import open_split
from baselines.reader.settings import Runtime
from qrcd_eval import Pair, terminal
from qrcd_eval.io import check_output, write_json
from qrcd_eval.tasks.reading.runs import Answer, to_dict
from qrcd_eval.tasks.reading.splits import ReadingSplit


def predict(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help=common.FOLDERS)],
    split: common.SplitOption,
    out: common.RunOption,
    always_answer: common.AlwaysAnswerOption = False,
    allow_learnt: common.AllowLearntOption = False,
    device: common.DeviceOption = common.Device.auto,
    farasa_jar: common.JarOption = None,
) -> None:
    """Write a trained model's or ensemble's run for a split."""
    common.require_extra()
    pairs = open_split(split, answers=False)
    check_output(out, [pairs.path, *own_files(folders)])
    from baselines.reader.system import System

    runtime = Runtime(device, farasa_jar=farasa_jar, allow_learnt=allow_learnt)
    run = System(folders, runtime, common.monitor()).predict(pairs, always_answer)
    write_json(out, run)
    terminal.note(f"Wrote {len(run)} pairs to {out}.")


def own_files(folders: list[Path]) -> list[Path]:
    """The experiments' files, but not runs that were put beside them."""
    names = "config dev experiment held-out model reader record terms tokenizer tokenizer_config"
    return [path for folder in folders for name in names.split() for path in folder.rglob(f"{name}.*")]


class Simple(StrEnum):
    whole_passage = "whole-passage"
    overlap = "overlap"


def simple(
    system: Annotated[
        Simple, typer.Argument(help="The whole passage, or verses by terms shared with the question.")
    ],
    split: common.SplitOption,
    out: common.RunOption,
) -> None:
    """Write the run of a baseline that needs no training and no torch."""
    pairs = open_split(split, answers=False)
    answer = _overlap if system is Simple.overlap else _whole_passage
    run = to_dict({pair.pq_id: answer(pair, pairs) for pair in pairs if pairs.segmenter.terms(pair.passage)})
    write_json(out, run, inputs=[pairs.path])
    terminal.note(f"Wrote {len(run)} pairs to {out}.")


def _whole_passage(pair: Pair, split: ReadingSplit) -> list[Answer]:
    return [split.edition.answer_at(pair, 0, len(pair.passage), 1.0)]


def _overlap(pair: Pair, split: ReadingSplit) -> list[Answer]:
    """The verses, by the number of distinct terms that they share with the question; ties in their order."""

    def terms_of(text: str) -> set[str]:
        return set(split.segmenter.terms(unicodedata.normalize("NFC", text)))

    asked = terms_of(pair.question)
    verses: dict[str, Answer] = {}
    for verse in re.finditer(r"[^.\s](?:[^.]*[^.\s])?", pair.passage):
        if terms := terms_of(verse[0]):
            share = len(terms & asked) / max(len(asked), 1)
            verses.setdefault(verse[0], split.edition.answer_at(pair, *verse.span(), share))
    return sorted(verses.values(), key=lambda answer: -(answer.score or 0))[: split.cutoff]
