"""Explaining one pair, and a whole run, in the terms of the edition's metric."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from qrcd_eval.arabic.normalise import STOP_WORDS, words
from qrcd_eval.data import at_hand
from qrcd_eval.detect import Selector
from qrcd_eval.explaining import Explanation, Line, groups_of
from qrcd_eval.findings import DataUnavailableError
from qrcd_eval.model import Edition, Guide, Result, mean
from qrcd_eval.tasks.reading.catalog import CATALOG
from qrcd_eval.tasks.reading.explanation import pap, prr
from qrcd_eval.tasks.reading.explanation.interrogatives import question_word
from qrcd_eval.tasks.reading.explanation.pap import PIECE
from qrcd_eval.tasks.reading.explanation.view import Account, PairExplanation
from qrcd_eval.tasks.reading.pairs import Pair
from qrcd_eval.tasks.reading.runs import Answer
from qrcd_eval.tasks.reading.splits import ReadingSplit, as_reading

_ACCOUNTS: dict[str, Callable[[Any, Sequence[Answer]], Account]] = {"pRR": prr.account, "pAP": pap.account}
LOSSES: dict[str, Mapping[str, str]] = {"pRR": prr.LOSSES, "pAP": pap.LOSSES}
"""By ranking metric: the kinds of loss, and how they are worded."""


def explain_item(result: Result, pq_id: str) -> PairExplanation:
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


_LENGTHS = ((0, "no answer"), (2, "1–2 words"), (5, "3–5 words"), (10, "6–10 words"), (20, "11–20 words"))
_LONGEST = "over 20 words"


def explain(result: Result) -> Explanation:
    gold = as_reading(result.split)
    labels = LOSSES[gold.edition.main_metric]
    pairs = tuple(explain_item(result, pq_id) for pq_id in gold.pairs)
    losses = {key: mean(p.losses.get(key, 0.0) for p in pairs) for key in labels}
    wording = {pair.question_id: f"{pair.question_id}: {pair.question}" for pair in gold}
    lengths = [*(label for _, label in _LENGTHS), _LONGEST]
    groups = {
        "question word": sorted(groups_of(result, question_word), key=lambda group: -group.pairs),
        "answer length": sorted(
            groups_of(result, _answer_length), key=lambda group: lengths.index(group.label)
        ),
    }
    notes: tuple[str, ...] = ()
    try:
        seen = _training_passages(gold)
        groups["passage"] = sorted(
            groups_of(result, lambda p: "in train" if p.passage in seen else "not in train")
        )
    except DataUnavailableError as error:
        notes = (f"No score by whether the passage occurs in train: {error.message}",)
    questions = sorted(
        groups_of(result, lambda pair: wording[pair.question_id]), key=lambda group: -group.lost
    )
    return Explanation(
        result, losses, tuple(questions), {k: tuple(v) for k, v in groups.items()}, pairs, notes, labels
    )


def _answer_length(pair: Pair) -> str:
    length = mean(len(words(answer.text)) for answer in pair.answers) if pair.answers else 0
    return next((label for limit, label in _LENGTHS if length <= limit), _LONGEST)


def _training_passages(gold: ReadingSplit) -> set[str]:
    name = f"{gold.edition.name}/train"
    if not (CATALOG.split_with_checksum(gold.sha256) or at_hand(CATALOG.splits[name].gold)):
        raise DataUnavailableError(f"{name} is not at hand. `qrcd-eval data fetch {name}` gets it.")
    return {pair.passage for pair in Selector(name, segmenter=gold.segmenter).load()}


_STOP_WORDS = "، ".join(sorted(STOP_WORDS))
_GLOSSARY = {
    "A pair": "is one question with one passage. A run's score is the mean over pairs, "
    "and a pair that the run lacks scores 0.",
    "A term": "is a word without its punctuation and its attached prefixes, "
    "so وللكافرين and الكافرين are one term.",
    "A stop word": f"is one of these, which the organisers leave out of every answer: {_STOP_WORDS}.",
    "F1": "is the harmonic mean of precision, the share of an answer that is gold, "
    "and recall, the share of the gold that the answer holds.",
}
_RUN = "A run is one JSON object in UTF-8. It lists each pair's answers, best first, under its `pq_id`."

GUIDES = {
    "2022": Guide(
        metric=(
            "A system ranks up to five answers. The first one that shares a term with a gold answer decides "
            "the partial reciprocal rank, pRR: its F1 divided by its rank. So a perfect answer in second "
            "place earns 0.5, and an answer that is not in the passage earns nothing.",
            "EM is 1 when the first answer has exactly a gold answer's terms. F1@1 is the first answer's F1.",
        ),
        glossary=_GLOSSARY,
        example='{"97:1-5_9001": [\n  {"answer": "ليلة القدر",\n   "rank": 1, "score": 0.8}]}',
        run=(f"{_RUN} Copy each answer from the passage as it is spelled there. Five answers count.",),
    ),
    "2023": Guide(
        metric=(
            "Partial average precision, pAP, rewards finding every answer. A system ranks up to ten, and "
            "they are matched with the gold by their positions in the passage. Each gold answer counts "
            "once, for the first answer that overlaps it.",
            "At each match, the F1 gathered so far is divided by the rank. The pair's score is the sum of "
            "these, divided by the number of distinct gold answers. A pair that has no answer scores 1 only "
            "if the system gives none.",
        ),
        glossary=_GLOSSARY | {"A piece": PIECE},
        example='{"97:1-5_241": [\n  {"answer": "والروح",\n'
        '   "strt_token_indx": 21, "end_token_indx": 21,\n'
        '   "rank": 1, "score": 0.8}],\n "86:11-17_384": []}',
        run=(
            f"{_RUN} Ten answers count, and `[]` says that the passage has no answer.",
            "`strt_token_indx` and `end_token_indx` are the answer's first and last token in "
            "`passage.split()`. They count from 0, both ends are included, and each full stop is a token of "
            "its own.",
        ),
    ),
}


def guide(edition: Edition) -> Guide:
    return GUIDES[edition.name]
