"""Turning a stretch of a passage into an answer."""

from __future__ import annotations

from qrcd_eval import Pair
from qrcd_eval.editions import Edition
from qrcd_eval.runs.model import Answer


def cut_answer(pair: Pair, start: int, end: int, score: float, edition: Edition) -> Answer:
    """The passage's own characters; as whole tokens with their indices, where the edition wants those."""
    if not edition.positional:
        return Answer(pair.passage[start:end], score)
    span = pair.tokens.holding(start, end)
    return Answer(pair.passage[slice(*pair.tokens.characters(span))], score, span)
