"""The arithmetic of one pair's pAP."""

from __future__ import annotations

from collections.abc import Sequence

from qrcd_eval.explaining import Line
from qrcd_eval.tasks.reading.explanation.view import Account, span_losses
from qrcd_eval.tasks.reading.pairs import TokenSpan, overlap
from qrcd_eval.tasks.reading.pap import Located, PapJudge, Step, range_f1
from qrcd_eval.tasks.reading.runs import Answer

LOSSES = {
    "missing": "pair missing",
    "should_abstain": "answered a pair that has no answer",
    "abstained": "abstained on a pair that has one",
    "no_touch": "gold answers never touched",
    "rank": "ranked below pieces that match nothing",
    "too_long": "span too long",
    "too_short": "span too short",
}
PIECE = "is what pAP ranks: an answer, or a part of one that covers several gold answers."


def account(judge: PapJudge, answers: Sequence[Answer]) -> Account:
    steps = judge.steps(answers)
    lines = _answer_lines(judge, answers, steps)
    if not judge.golds:
        if answers:
            return Account(
                lines, [], ["The pair has no answer, but the run gives one: pAP = 0."], {"should_abstain": 1}
            )
        return Account([], [], ["The pair has no answer, and the run says so: pAP = 1."], {})
    if not answers:
        return Account(
            [], [], ["The run says that there is no answer, but there is: pAP = 0."], {"abstained": 1}
        )

    arithmetic, total = [f"A piece {PIECE}"], 0.0
    for number, step in enumerate(steps, 1):
        if step.gold:
            total += step.f1
            arithmetic.append(
                f"Piece {number} matches with F1 {step.f1:.3f}: "
                f"running total {total:.3f} / {number} = {step.gain:.3f}"
            )
    gains = sum(step.gain for step in steps)
    arithmetic.append(
        f"pAP = sum / distinct gold answers = {gains:.3f} / {judge.distinct} = {gains / judge.distinct:.3f}"
    )
    pieces = [_piece_line(judge, number, steps) for number in range(1, len(steps) + 1)]
    return Account(lines, pieces, arithmetic, _losses(steps, judge.distinct))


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
        elsewhere = any(gold.key == answer.key for gold in judge.golds)
        return "Earns nothing: it has a gold answer's words, but stands in another place." * elsewhere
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


def _losses(steps: list[Step], distinct: int) -> dict[str, float]:
    """The j-th match could have earned 1. Flaws in the first j spans take some, and its rank the rest."""
    losses = dict.fromkeys(("rank", "too_long", "too_short"), 0.0)
    matches, total, excess, lack = 0, 0.0, 0.0, 0.0
    for piece, gold, f1, gain in steps:
        if gold:
            long, short = span_losses(
                _size(overlap(piece.range, gold.range)), _size(piece.range), _size(gold.range)
            )
            matches, total, excess, lack = matches + 1, total + f1, excess + long, lack + short
            losses["rank"] += total / matches - gain
            losses["too_long"] += excess / matches
            losses["too_short"] += lack / matches
    losses["no_touch"] = distinct - matches
    return {key: loss / distinct for key, loss in losses.items()}
