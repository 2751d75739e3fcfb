"""How one pair's pRR or pAP comes about, and why it is not 1."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from qrcd_eval.arabic.segmenters import PUNCTUATION, clean, words
from qrcd_eval.data import at_hand
from qrcd_eval.detect import Selector
from qrcd_eval.explaining import (
    ELSEWHERE,
    F1,
    LENGTH_CAUSES,
    STOP_WORD,
    Explainer,
    Find,
    Grouping,
    Guide,
    ItemView,
    Line,
    by_size,
    length_losses,
    precision_losses,
)
from qrcd_eval.findings import DataUnavailableError
from qrcd_eval.model import Edition, Result, mean
from qrcd_eval.tasks.reading.gold import CATALOG
from qrcd_eval.tasks.reading.pairs import CharSpan, Pair, TokenSpan, overlap
from qrcd_eval.tasks.reading.pap import Located, PapJudge, Step, range_f1
from qrcd_eval.tasks.reading.qa2022 import PrrJudge, shared_terms, terms_f1
from qrcd_eval.tasks.reading.runs import Answer
from qrcd_eval.tasks.reading.splits import as_reading


@dataclass(frozen=True, kw_only=True)
class PairExplanation(ItemView):
    pair: Pair


_CAUSES = {
    "pRR": {
        "no_touch": "no answer touches the gold",
        "rank": "the first touch is below rank 1",
        "wrong_place": "answers share words with the gold, but lie elsewhere",
    },
    "pAP": {
        "no_touch": "gold answers have no match",
        "rank": "matches stand below pieces that match nothing",
    },
}


class ReadingExplainer(Explainer):
    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.causes = _CAUSES[self.split.edition.main_metric] | LENGTH_CAUSES

    def view(self, item: Pair, answers: Sequence[Answer]) -> ItemView:
        judge: Any = as_reading(self.split).judges[item.pq_id]
        misplaced, terms = item.misplaced_answers(), self.split.segmenter.terms
        view = PairExplanation(
            id=item.pq_id,
            question=item.question,
            scores=self.scores(item.pq_id),
            passage=item.passage,
            golds=tuple(
                Line("gold", a.text, None if a in misplaced else a.characters, terms(a.text))
                for a in item.answers
            ),
            answers=(),
            pair=item,
        )
        return (_with_prr if isinstance(judge, PrrJudge) else _with_pap)(view, judge, answers)

    def groupings(self) -> Mapping[str, Grouping]:
        groupings: dict[str, Grouping] = {
            "question word": lambda pair: (0, question_word(pair.question)),
            "answer length": lambda pair: by_size(_answer_length(pair), (2, 5, 10, 20), " words"),
        }
        try:
            seen = self._training_passages()
            groupings["passage"] = lambda p: (0, "in train") if p.passage in seen else (1, "not in train")
        except DataUnavailableError as error:
            self.notes.append(f"No score by whether the passage occurs in train: {error}")
        return groupings

    def _training_passages(self) -> set[str]:
        name = f"{self.split.edition.name}/train"
        if not (CATALOG.split_with_checksum(self.split.sha256) or at_hand(CATALOG.splits[name].gold)):
            raise DataUnavailableError(f"{name} is not at hand. `qrcd-eval data fetch {name}` gets it.")
        return {pair.passage for pair in Selector(name, segmenter=self.split.segmenter).load()}


EXPLAINER = ReadingExplainer


def _answer_length(pair: Pair) -> float:
    return mean(len(words(answer.text)) for answer in pair.answers) if pair.answers else 0


_KINDS = {
    word: kind
    for kind, forms in {
        "what": "ما ماذا ماهي ماهو بماذا بم فما وما فماذا وماذا",
        "who": "من فمن لمن",
        "yes or no": "هل فهل وهل ألا أليس",
        "why": "لماذا فلماذا ولماذا",
        "how": "كيف فكيف وكيف",
        "when": "متى",
        "where": "أين اين",
        "how many": "كم",
        "which": "أي بأي",
    }.items()
    for word in forms.split()
}
_PREPOSITIONS = frozenset({"على", "إلى", "الى", "عن", "في", "مع", "ضد"})
_ASIDE = re.compile(r'"+[^"]*"+|«[^«»]*»|“[^“”]*”|\([^()]*\)')


def question_word(question: str) -> str:
    """The kind of the last clause that opens as a question. Quotations and brackets ask nothing."""
    own = _ASIDE.sub(" ", question)
    for clause in reversed(re.split("[.,:;،؛]", own)):
        if kind := _opening(*[*words(clause), "", ""][:2]):
            return kind
    return next((_KINDS[word] for word in words(own) if _KINDS.get(word, "who") != "who"), "other")


def _opening(first: str, second: str) -> str | None:
    """من is both "who" and "from". It is "from" before another interrogative, and after most other words."""
    if first == "من":
        return _KINDS.get(second, "who")
    if first in _KINDS or (second == "من" and first not in _PREPOSITIONS):
        return _KINDS.get(first)
    return _KINDS.get(second)


def _with_prr(view: ItemView, judge: PrrJudge, answers: Sequence[Answer]) -> ItemView:
    lines: list[Line] = []
    first = None
    for rank, answer in enumerate(answers[: judge.cutoff], 1):
        inside, terms = judge.pair.holds(answer.text), judge.segmenter.terms(answer.text)
        f1, exact = judge.match_terms(terms) if inside else (0.0, False)
        remark = "exact match" if exact else "" if inside else "not in the passage"
        place = _place(answer.text, judge.pair) if inside else None
        reason = f"Earns nothing: answer {first[0]} shares a term first." if first and f1 else ""
        lines.append(Line(str(rank), answer.text, place, terms, f1, remark, f1 > 0 and not first, reason))
        first = first or ((rank, f1, terms, place) if f1 else None)
    if first is None:
        sentence = f"None of the first {judge.cutoff} answers shares a term with a gold answer: pRR = 0."
        return replace(view, answers=tuple(lines), arithmetic=(sentence,), losses={"no_touch": 1.0})

    rank, f1, terms, place = first
    gold = max(judge.golds, key=lambda gold: terms_f1(terms, gold))
    shared = shared_terms(terms, gold)
    arithmetic = [
        f"Answer {rank} is the first to share a term with a gold answer; later ones don't count.",
        f"precision = {shared}/{len(terms)}, recall = {shared}/{len(gold)}, "
        f"F1 = 2 × {shared} / ({len(terms)} + {len(gold)}) = {f1:.3f}",
        f"pRR = F1 / rank = {f1:.3f} / {rank} = {f1 / rank:.3f}",
    ]
    flaws = length_losses(shared, len(terms), len(gold))
    if place and not _on_gold(place, judge.pair):
        arithmetic.insert(1, "It lies wholly outside the gold, and only has words in common with it.")
        flaws = {"wrong_place": 1 - f1}
    losses = precision_losses([Find(rank, f1, flaws)], (), 1)
    return replace(view, answers=tuple(lines), arithmetic=tuple(arithmetic), losses=losses)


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
    starts = (found.start() for found in re.finditer(f"(?={re.escape(needle)})", haystack) if needle)
    return [(offsets[at], offsets[at + len(needle) - 1] + 1) for at in starts]


def _clean_offsets(passage: str) -> list[int]:
    """For each character of `clean(passage)`, its offset in the passage."""
    offsets = []
    for token in re.finditer(r"\S+", passage):
        if clean(token[0]):
            offsets += [at for at in range(*token.span()) if passage[at] not in PUNCTUATION] + [token.end()]
    return offsets


def _with_pap(view: ItemView, judge: PapJudge, answers: Sequence[Answer]) -> ItemView:
    steps = judge.steps(answers)
    view = replace(view, answers=tuple(_answer_lines(judge, answers, steps)))
    if not judge.golds:
        return view
    finds, arithmetic = [], []
    for number, (piece, gold, f1, gain) in enumerate(steps, 1):
        if gold:
            sizes = map(_size, (overlap(piece.range, gold.range), piece.range, gold.range))
            finds.append(Find(number, f1, length_losses(*sizes)))
            running = f"running total {gain * number:.3f} / {number} = {gain:.3f}"
            arithmetic.append(f"Piece {number} matches with F1 {f1:.3f}: {running}")
    gains, wanted = sum(step.gain for step in steps), judge.distinct
    arithmetic.append(f"pAP = sum / distinct gold answers = {gains:.3f} / {wanted} = {gains / wanted:.3f}")
    pieces = tuple(_piece_line(judge, number, steps) for number in range(1, len(steps) + 1))
    losses = precision_losses(finds, ["no_touch"] * wanted, wanted)
    return replace(view, pieces=pieces, arithmetic=tuple(arithmetic), losses=losses)


def _answer_lines(judge: PapJudge, answers: Sequence[Answer], steps: list[Step]) -> list[Line]:
    counted = judge.counted(answers)
    earning = {step.piece.rank for step in steps if step.gold}
    shown = max(counted) + 1 if len(counted) == judge.cutoff else len(answers)
    lines, rank = [], 0
    for index, (text, _, span) in enumerate(answers[:shown]):
        assert span
        if index not in counted:
            lines.append(Line("–", text, None, remark="dropped: no term or position in it counts"))
            continue
        rank += 1
        key, positions = counted[index]
        best = max((range_f1(positions, gold.range) for gold in judge.golds), default=0.0)
        place = judge.pair.tokens.characters(span)
        remark = f"tokens {span[0]}–{span[1]}"
        reason = "" if rank in earning else _why_nothing(judge, counted[index], rank, steps)
        lines.append(Line(str(rank), text, place, key, best, remark, rank in earning, reason))
    return lines


def _why_nothing(judge: PapJudge, answer: Located, rank: int, steps: list[Step]) -> str:
    if not any(overlap(answer.range, gold.range) for gold in judge.golds):
        return ELSEWHERE * any(gold.key == answer.key for gold in judge.golds)
    own = [step.piece.range for step in steps if step.piece.rank == rank]
    reasons = filter(None, (_taken(judge, piece, steps) for piece in own))
    return next(reasons, "Earns nothing: the organisers' cutting rules leave no piece of it on the gold.")


def _taken(judge: PapJudge, positions: TokenSpan, steps: list[Step]) -> str:
    """Of a piece without a match: every gold answer that it touches went to an earlier piece."""
    touched = {gold.key for gold in judge.golds if overlap(positions, gold.range)}
    taker = next((step.piece.rank for step in steps if step.gold and step.gold.key in touched), None)
    if taker is None:
        return ""
    return f"Earns nothing: a gold answer counts once, and answer {taker} has already taken this one."


def _piece_line(judge: PapJudge, number: int, steps: list[Step]) -> Line:
    step = steps[number - 1]
    first, last = step.piece.range
    tokens = judge.positions.tokens(step.piece.range)
    place = judge.pair.tokens.characters(tokens) if tokens else None
    text = judge.pair.passage[slice(*place)] if place else ""
    remark = f"from answer {step.piece.rank}, positions {first}–{last}"
    reason = "" if step.gold else _taken(judge, step.piece.range, steps)
    return Line(str(number), text, place, (), step.f1, remark, step.gold is not None, reason)


def _size(span: TokenSpan | None) -> int:
    return span[1] - span[0] + 1 if span else 0


def guide(edition: Edition) -> Guide:
    glossary = {
        "A pair": "is one question with one passage. A run's score is the mean over pairs, "
        "and a pair that the run lacks scores 0.",
        "A gold answer": "is a stretch of the passage that the dataset's judges marked as an answer.",
        "A term": "is a word without its punctuation and its attached prefixes, "
        "so وللكافرين and الكافرين are one term.",
        "A stop word": STOP_WORD,
        "F1": F1,
    }
    run = "A run is one JSON object in UTF-8. It lists each pair's answers, best first, under its `pq_id`."
    if edition.main_metric == "pRR":
        return Guide(
            task="Reading",
            aim="A system gets a question and a passage, and ranks up to five answers from that passage.",
            metric=(
                "The first answer that shares a term with a gold answer decides. So a perfect answer in "
                "second place earns 0.5, and an answer that is not in the passage earns nothing.",
            ),
            glossary=glossary
            | {
                "pRR": "is the partial reciprocal rank: the F1 of the first answer that shares a term with a "
                "gold answer, divided by its rank.",
                "An exact match": "has just a gold answer's terms.",
                "EM": "is 1 when the first answer is an exact match. F1@1 is that answer's F1.",
            },
            example='{"97:1-5_9001": [\n  {"answer": "ليلة القدر",\n   "rank": 1, "score": 0.8}]}',
            run=(f"{run} Copy each answer from the passage as it is spelled there. Five answers count.",),
        )
    return Guide(
        task="Reading",
        aim="A system gets a question and a passage, and ranks up to ten answers from it, or gives none.",
        metric=(
            "The score rewards finding every answer. Each gold answer counts once, for the first piece that "
            "overlaps it. A pair that has no answer scores 1 only if the system gives none.",
        ),
        glossary=glossary
        | {
            "A token": "is a word or a full stop of the passage, counted from 0.",
            "A position": "is a token's number, when stop words and full stops are not counted.",
            "A piece": "is what pAP ranks: an answer, or a part of one that covers several gold answers.",
            "pAP": "is partial average precision. At each piece that matches a gold answer, the F1 gathered "
            "so far is divided by its rank. pAP is their sum, over the number of distinct gold answers.",
        },
        example='{"97:1-5_241": [\n  {"answer": "والروح",\n   "strt_token_indx": 21, "end_token_indx": 21,\n'
        '   "rank": 1, "score": 0.8}],\n "86:11-17_384": []}',
        run=(
            f"{run} Ten answers count, and `[]` says that the passage has no answer.",
            "`strt_token_indx` and `end_token_indx` are the answer's first and last token in "
            "`passage.split()`. They count from 0, both ends are included, and each full stop is a token of "
            "its own.",
        ),
    )
