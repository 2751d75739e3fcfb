"""Two systems that learn nothing."""

from __future__ import annotations

import re
from collections.abc import Callable

from qrcd_eval import Pair
from qrcd_eval.kit.reading import Answer, ReadingSplit, RunDict, to_dict


def whole_passage(pair: Pair, split: ReadingSplit) -> list[Answer]:
    return [split.edition.answer_at(pair, 0, len(pair.passage), 1.0)]


def overlap(pair: Pair, split: ReadingSplit) -> list[Answer]:
    """The verses, by the number of distinct terms that they share with the question; ties in their order."""
    asked = set(split.segmenter.terms(pair.question))
    verses: dict[str, Answer] = {}
    for verse in re.finditer(r"[^.\s](?:[^.]*[^.\s])?", pair.passage):
        if terms := set(split.segmenter.terms(verse[0])):
            share = len(terms & asked) / max(len(asked), 1)
            verses.setdefault(verse[0], split.edition.answer_at(pair, *verse.span(), share))
    return sorted(verses.values(), key=lambda answer: -(answer.score or 0))[: split.cutoff]


SYSTEMS: dict[str, Callable[[Pair, ReadingSplit], list[Answer]]] = {
    "whole-passage": whole_passage,
    "overlap": overlap,
}


def simple_run(system: str, split: ReadingSplit) -> RunDict:
    answerable = (pair for pair in split if split.segmenter.terms(pair.passage))
    return to_dict({pair.pq_id: SYSTEMS[system](pair, split) for pair in answerable})
