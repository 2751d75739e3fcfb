"""Two systems that learn nothing."""

from __future__ import annotations

import re
from collections.abc import Callable

from baselines.spans import cut_answer
from qrcd_eval import Pair, Split
from qrcd_eval.runs.model import Answer
from qrcd_eval.runs.writing import RunDict, to_dict


def whole_passage(pair: Pair, split: Split) -> list[Answer]:
    return [cut_answer(pair, 0, len(pair.passage), 1.0, split.edition)]


def overlap(pair: Pair, split: Split) -> list[Answer]:
    """The verses, by the number of distinct terms that they share with the question; ties in their order."""
    asked = set(split.segmenter.terms(pair.question))
    verses: dict[str, Answer] = {}
    for verse in re.finditer(r"[^.\s](?:[^.]*[^.\s])?", pair.passage):
        if terms := set(split.segmenter.terms(verse[0])):
            share = len(terms & asked) / max(len(asked), 1)
            verses.setdefault(verse[0], cut_answer(pair, *verse.span(), share, split.edition))
    return sorted(verses.values(), key=lambda answer: -(answer.score or 0))[: split.cutoff]


SYSTEMS: dict[str, Callable[[Pair, Split], list[Answer]]] = {
    "whole-passage": whole_passage,
    "overlap": overlap,
}


def simple_run(system: str, split: Split) -> RunDict:
    answerable = (pair for pair in split if split.segmenter.terms(pair.passage))
    return to_dict({pair.pq_id: SYSTEMS[system](pair, split) for pair in answerable})
