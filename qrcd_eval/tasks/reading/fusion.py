"""Fusing several runs into one. docs/scoring/runs.md has the rules."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.detect import Data
from qrcd_eval.findings import QrcdError, RunError, kept
from qrcd_eval.mending import Fusion
from qrcd_eval.tasks.reading.edition import ReadingEdition
from qrcd_eval.tasks.reading.pairs import Pair, f1, overlap
from qrcd_eval.tasks.reading.runs import Answer, ReadingRun, has_terms, to_dict
from qrcd_eval.wording import counted


@dataclass
class _Candidate:
    answer: Answer
    votes: list[float]
    """Its probability in each run that holds it."""


def fuse(parsed: Sequence[ReadingRun], data: Data, method: str, abstain: float) -> Fusion:
    loaded, edition, segmenter, cutoff, _ = data
    notes = []
    for run in parsed:
        _require_fusable(run, data)
        if not _holds_probabilities(run):
            notes.append(f"{run.name}: its scores are not probabilities, so they went through a softmax.")
    lists = [run.answers if _holds_probabilities(run) else _as_probabilities(run) for run in parsed]

    fused: dict[str, list[Answer]] = {}
    unusable = 0
    for pq_id in dict.fromkeys(pq_id for answers in lists for pq_id in answers):
        given = [answers[pq_id] for answers in lists if pq_id in answers]
        pair = loaded.items.get(pq_id) if loaded else None
        pooled = _pool(given, edition, pair)
        pool = [
            c
            for c in pooled
            if has_terms(c.answer.text, segmenter) and (not pair or pair.holds(c.answer.text))
        ]
        unusable += len(pooled) - len(pool)
        ranked = _take(_rank(pool, len(given), method, segmenter), cutoff)
        if edition.abstains:
            fused[pq_id] = [] if sum(not answers for answers in given) > abstain * len(given) else ranked
        elif ranked:
            fused[pq_id] = ranked
    if not fused:
        raise QrcdError("No answer of these runs can score. `qrcd-eval validate` says why.")
    if unusable:
        notes.append(f"Left out {counted(unusable, 'answer')} without terms or outside the passage.")
    return Fusion(to_dict(fused), tuple(notes))


def _require_fusable(run: ReadingRun, data: Data) -> None:
    findings = list(run.findings)
    if data.edition.positional:  # only positions need a look at each answer
        findings += kept(run.task.check(run, data.settings, data.split))
    # Here the scores decide, so they must say what the list's order says.
    if refusals := [f for f in findings if f.blocks_scoring or f.code in ("bad-score", "rising-score")]:
        raise RunError(run.name, refusals)


def _holds_probabilities(run: ReadingRun) -> bool:
    return all(0 <= (answer.score or 0) <= 1 for answers in run.answers.values() for answer in answers)


def softmax(scores: Sequence[float]) -> list[float]:
    best = max(scores, default=0)
    weights = [math.exp(score - best) if score < best else 1.0 for score in scores]
    total = math.fsum(weights)
    return [weight / total for weight in weights]


def _as_probabilities(run: ReadingRun) -> dict[str, list[Answer]]:
    converted = {}
    for pq_id, answers in run.answers.items():
        shares = softmax([answer.score or 0 for answer in answers])
        converted[pq_id] = [a._replace(score=share) for a, share in zip(answers, shares, strict=True)]
    return converted


def _pool(given: Sequence[Sequence[Answer]], edition: ReadingEdition, pair: Pair | None) -> list[_Candidate]:
    """Answers are the same by text in 2022 and by position in 2023. A repeat within a run has no vote."""
    pool: dict[Hashable, _Candidate] = {}
    for answers in given:
        voted = set()
        for answer in answers:
            judged = edition.as_judged(answer, pair)
            if judged.identity not in voted:
                voted.add(judged.identity)
                pool.setdefault(judged.identity, _Candidate(judged, [])).votes.append(answer.score or 0)
    return list(pool.values())


def _rank(pool: list[_Candidate], runs: int, method: str, segmenter: Segmenter) -> Iterator[Answer]:
    weights = [math.fsum(c.votes) / (len(c.votes) if method == "present" else runs) for c in pool]
    weighted = [c.answer._replace(score=weight) for c, weight in zip(pool, weights, strict=True)]
    heaviest_first = sorted(weighted, key=lambda answer: -(answer.score or 0))
    if method == "expected":
        return _by_expected_gain(heaviest_first, lambda answer: _units(answer, segmenter))
    return iter(heaviest_first)


def _units(answer: Answer, segmenter: Segmenter) -> frozenset[Hashable]:
    """What F1 is counted over: positions, or terms with each repeat numbered."""
    if answer.span:
        return frozenset(range(answer.span[0], answer.span[0] + len(answer.text.split())))
    terms = Counter(segmenter.terms(answer.text))
    return frozenset((term, repeat) for term, times in terms.items() for repeat in range(times))


def _by_expected_gain(pool: list[Answer], units: Callable[[Answer], frozenset[Hashable]]) -> Iterator[Answer]:
    """Take the pool as the gold answer's distribution; after each pick, forget what it has touched."""
    sets = [units(answer) for answer in pool]
    similarity = [[f1(len(a & b), len(a), len(b)) for b in sets] for a in sets]
    untouched = {at: answer.score or 0 for at, answer in enumerate(pool)}
    waiting = list(range(len(pool)))
    while waiting:
        gains = [math.fsum([w * similarity[at][other] for other, w in untouched.items()]) for at in waiting]
        pick = waiting.pop(gains.index(max(gains)))
        yield pool[pick]._replace(score=min(max(gains), 1.0))
        untouched = {at: weight for at, weight in untouched.items() if not similarity[pick][at]}


def _take(ranked: Iterator[Answer], cutoff: int) -> list[Answer]:
    """The first answers; where they have positions, only those that overlap no better one."""
    taken: list[Answer] = []
    for answer in ranked:
        if not any(answer.span and other.span and overlap(answer.span, other.span) for other in taken):
            taken.append(answer)
        if len(taken) == cutoff:
            break
    return taken
