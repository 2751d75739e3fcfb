"""Two systems that learn nothing."""

from __future__ import annotations

import re
import unicodedata
from enum import StrEnum
from typing import Annotated

import typer

from baselines.cli import common
from baselines.reader.corpora import open_split
from qrcd_eval import Pair, terminal
from qrcd_eval.io import write_json
from qrcd_eval.tasks.reading.runs import Answer, to_dict
from qrcd_eval.tasks.reading.splits import ReadingSplit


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
    answer = _overlap if system is System.overlap else _whole_passage
    run = to_dict({pair.pq_id: answer(pair, pairs) for pair in pairs if pairs.segmenter.terms(pair.passage)})
    write_json(out, run, inputs=[pairs.path])
    terminal.note(f"Wrote {len(run)} pairs to {out}.")


def _whole_passage(pair: Pair, split: ReadingSplit) -> list[Answer]:
    return [split.edition.answer_at(pair, 0, len(pair.passage), 1.0)]


def _overlap(pair: Pair, split: ReadingSplit) -> list[Answer]:
    """The verses, by the number of distinct terms that they share with the question; ties in their order."""
    asked = set(split.segmenter.terms(unicodedata.normalize("NFC", pair.question)))
    verses: dict[str, Answer] = {}
    for verse in re.finditer(r"[^.\s](?:[^.]*[^.\s])?", pair.passage):
        if terms := set(split.segmenter.terms(verse[0])):
            share = len(terms & asked) / max(len(asked), 1)
            verses.setdefault(verse[0], split.edition.answer_at(pair, *verse.span(), share))
    return sorted(verses.values(), key=lambda answer: -(answer.score or 0))[: split.cutoff]
