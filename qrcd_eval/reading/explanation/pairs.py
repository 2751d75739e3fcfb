"""Explaining one pair, in the terms of its edition's metric."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from qrcd_eval.model.results import Result
from qrcd_eval.model.view import Line
from qrcd_eval.reading.explanation import pap, prr
from qrcd_eval.reading.explanation.view import Account, PairExplanation
from qrcd_eval.reading.runs.model import Answer
from qrcd_eval.reading.splits import as_reading

_ACCOUNTS: dict[str, Callable[[Any, Sequence[Answer]], Account]] = {"pRR": prr.account, "pAP": pap.account}
LOSSES: dict[str, Mapping[str, str]] = {"pRR": prr.LOSSES, "pAP": pap.LOSSES}
"""By ranking metric: the kinds of loss, and how they are worded."""


def explain_pair(result: Result, pq_id: str) -> PairExplanation:
    """One pair's answers, their terms and F1, and the arithmetic of its score."""
    gold = as_reading(result.split)
    pair = gold.pairs[pq_id]
    if pq_id in result.answers:
        account = _ACCOUNTS[gold.edition.main_metric](gold.judges[pq_id], result.answers[pq_id])
    else:
        account = Account([], [], ["The run lacks this pair, so it scores 0."], {"missing": 1.0})
    misplaced = pair.misplaced_answers()
    golds = tuple(
        Line("gold", a.text, None if a in misplaced else a.characters, gold.segmenter.terms(a.text))
        for a in pair.answers
    )
    answers, pieces, arithmetic, losses = account
    return PairExplanation(
        pair, result.per_pair[pq_id], golds, tuple(answers), tuple(pieces), tuple(arithmetic), losses
    )
