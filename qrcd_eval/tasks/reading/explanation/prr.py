"""The arithmetic of one pair's pRR."""

from __future__ import annotations

import re
from collections.abc import Sequence

from qrcd_eval.arabic.normalise import PUNCTUATION, clean
from qrcd_eval.explaining import Line
from qrcd_eval.tasks.reading.explanation.view import Account, span_losses
from qrcd_eval.tasks.reading.pairs import CharSpan, Pair
from qrcd_eval.tasks.reading.qa2022 import PrrJudge, shared_terms, terms_f1
from qrcd_eval.tasks.reading.runs import Answer

LOSSES = {
    "missing": "pair missing",
    "no_touch": "no answer touches the gold",
    "rank": "first touch below rank 1",
    "wrong_place": "in the wrong place, but shares words with the gold",
    "too_long": "span too long",
    "too_short": "span too short",
}


def account(judge: PrrJudge, answers: Sequence[Answer]) -> Account:
    lines: list[Line] = []
    decisive = None
    for rank, answer in enumerate(answers[: judge.cutoff], 1):
        inside, terms = judge.pair.holds(answer.text), judge.segmenter.terms(answer.text)
        f1, exact = judge.match_terms(terms) if inside else (0.0, False)
        remark = "exact match" if exact else "" if inside else "not in the passage"
        place = _place(answer.text, judge.pair) if inside else None
        earns = decisive is None and f1 > 0
        reason = f"Earns nothing: answer {decisive[0]} shares a term first." if decisive and f1 else ""
        lines.append(Line(str(rank), answer.text, place, terms, f1, remark, earns, reason))
        decisive = (rank, f1) if earns else decisive
    if decisive is None:
        sentence = f"None of the first {judge.cutoff} answers shares a term with a gold answer: pRR = 0."
        return Account(lines, [], [sentence], {"no_touch": 1.0})

    rank, f1 = decisive
    terms = lines[rank - 1].terms
    gold = max(judge.golds, key=lambda gold: terms_f1(terms, gold))
    shared = shared_terms(terms, gold)
    arithmetic = [
        f"Answer {rank} is the first to share a term with a gold answer; later ones don't count.",
        f"precision = {shared}/{len(terms)}, recall = {shared}/{len(gold)}, "
        f"F1 = 2 × {shared} / ({len(terms)} + {len(gold)}) = {f1:.3f}",
        f"pRR = F1 / rank = {f1:.3f} / {rank} = {f1 / rank:.3f}",
    ]
    losses = {"rank": f1 - f1 / rank}
    place = lines[rank - 1].characters
    if place and not _on_gold(place, judge.pair):
        arithmetic.insert(1, "It lies wholly outside the gold, and only has words in common with it.")
        losses["wrong_place"] = 1 - f1
    else:
        losses["too_long"], losses["too_short"] = span_losses(shared, len(terms), len(gold))
    return Account(lines, [], arithmetic, losses)


def _on_gold(place: CharSpan, pair: Pair) -> bool:
    """A gold answer whose offset is wrong is taken to stand wherever its text does."""
    misplaced, offsets = pair.misplaced_answers(), range(len(pair.passage))
    golds = [answer.characters for answer in pair.answers if answer not in misplaced]
    golds += [at for answer in misplaced for at in _find(answer.text, pair.passage, offsets)]
    return any(start < place[1] and place[0] < end for start, end in golds)


def _place(text: str, pair: Pair) -> CharSpan | None:
    """Where to mark an answer that is in the passage. Of several places, one on a gold answer."""
    needle, haystack, offsets = text.strip(), pair.passage, range(len(pair.passage))
    places = _find(needle, haystack, offsets) or _find(
        clean(text), pair.clean_passage, _clean_offsets(haystack)
    )
    return max(places, key=lambda at: _on_gold(at, pair)) if len(places) > 1 else next(iter(places), None)


def _find(needle: str, haystack: str, offsets: Sequence[int]) -> list[CharSpan]:
    places = []
    at = haystack.find(needle) if needle else -1
    while at >= 0:
        places.append((offsets[at], offsets[at + len(needle) - 1] + 1))
        at = haystack.find(needle, at + 1)
    return places


def _clean_offsets(passage: str) -> list[int]:
    """For each character of `clean(passage)`, its offset in the passage."""
    offsets = []
    for token in re.finditer(r"\S+", passage):
        if clean(token[0]):
            offsets += [at for at in range(*token.span()) if passage[at] not in PUNCTUATION] + [token.end()]
    return offsets
