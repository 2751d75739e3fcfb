"""A run's rankings, and the way back to a run that the organisers' checker accepts."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, groupby
from typing import NamedTuple

from qrcd_eval.findings import Finding, Rule, Rules, kept
from qrcd_eval.model import AnyTask, Run
from qrcd_eval.quran.text import Reference
from qrcd_eval.tasks.retrieval.catalog import passages_holding
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER

DEFAULT_TAG = "run"

_FORMAT = "A line is: question id, Q0, passage id, rank, score, tag."
RULES = Rules(
    {
        "other-shape": Rule("refusal", _FORMAT, ""),
        "not-a-run": Rule("refusal", f"{_FORMAT} In Python, a run is {{question: {{passage: score}}}}."),
        "bad-line": Rule("refusal", _FORMAT),
        "bad-tag": Rule("error", "End each line with one word that names the run.", ""),
        "blank-line": Rule("error", "Remove it.", ""),
        "header": Rule("error", "Remove it; in pandas, to_csv(…, header=False).", ""),
        "separators": Rule("error", "Put one tab between the fields, and nothing around them.", ""),
        "not-q0": Rule("warning", "Write Q0 as the second field.", ""),
        "bad-rank": Rule("error", "Number each question's lines 1, 2, 3… as integers.", ""),
        "bad-score": Rule("refusal", "Give each line a number as its score.", "--order list|rank"),
        "score-notation": Rule("error", 'Write it as a plain decimal; in Python, f"{score:.8f}".', ""),
        "repeated-passage": Rule("refusal", "Keep the one that you mean.", ""),
        "too-many-answers": Rule("error", "Remove the rest.", ""),
        "rank-order": Rule("warning", "Give better passages higher scores.", "--order score|rank"),
        "tied-score": Rule("warning", "Give each passage a score of its own.", "--order score|rank|list"),
        "mixed-abstention": Rule("warning", "Give either passages, or -1 alone.", "--drop-wasted"),
        "unknown-passage": Rule("warning", "Use the ids of the organisers' passages.", "--drop-wasted"),
    }
)


class Hit(NamedTuple):
    """One passage that a run returns for one question."""

    passage: str
    score: float
    """NaN where the run gives no number."""
    rank: int | None = None
    line: int = 0
    """Its line in the file, or its place in a dict."""

    def __str__(self) -> str:
        return self.passage


@dataclass(frozen=True)
class RetrievalRun(Run):
    answers: Mapping[str, Sequence[Hit]]
    tag: str = DEFAULT_TAG


def single(score: float) -> float:
    """In single precision, in which the organisers' scorer compares scores."""
    return array("f", [score])[0]


def ranking(hits: Iterable[Hit], cutoff: int | None = None) -> list[str]:
    return [hit.passage for hit in hits][:cutoff]


def without_repeats(hits: Iterable[Hit]) -> list[Hit]:
    first: dict[str, Hit] = {}
    for hit in hits:
        first.setdefault(hit.passage, hit)
    return list(first.values())


def standing(hit: Hit) -> tuple[float, str]:
    """The highest comes first, so a tie goes to the id that sorts last."""
    return single(hit.score), hit.passage


class Listing(NamedTuple):
    """A run as it was written: in the order of its lines, with any repeats."""

    hits: Mapping[str, Sequence[Hit]]
    findings: Sequence[Finding] = ()
    tag: str = DEFAULT_TAG

    def as_run(self, name: str, task: AnyTask) -> RetrievalRun:
        ordered = {question: sorted(hits, key=standing, reverse=True) for question, hits in self.hits.items()}
        findings = kept(chain(self.findings, *(_check_order(q, hits) for q, hits in ordered.items())))
        answers = {question: without_repeats(hits) for question, hits in ordered.items()}
        return RetrievalRun(name, answers, findings, self.tag, task=task)


def _check_order(question: str, ordered: Sequence[Hit]) -> Iterator[Finding]:
    if any(math.isnan(hit.score) for hit in ordered):
        return
    places: dict[str, list[int]] = {}
    for place, hit in enumerate(ordered):
        places.setdefault(hit.passage, []).append(place)
    for passage, at in places.items():
        if len(at) > 1:
            adjacent = at[-1] - at[0] == len(at) - 1
            effect = "It counts once." if adjacent else "Its scores give it different ranks."
            detail = f"{passage}, in lines {ordered[at[0]].line} and {ordered[at[-1]].line}"
            message = f"A passage is given more than once for a question. {effect}"
            rule = RULES["repeated-passage"]._replace(level="error" if adjacent else "refusal")
            yield RULES.finding("repeated-passage", message, question, detail=detail, rule=rule)
    worst_above = -math.inf
    for _, tied in groupby(ordered, key=lambda hit: single(hit.score)):
        ranks = [(hit.rank, hit.line) for hit in tied if hit.rank is not None]
        if ranks and min(ranks)[0] < worst_above:
            message = "The ranks disagree with the scores. The scores decide, and the highest comes first."
            yield RULES.finding("rank-order", message, question, detail=f"line {min(ranks)[1]}")
            return
        worst_above = max([worst_above, *(rank for rank, _ in ranks)])


RunDict = dict[str, dict[str, float]]
"""Each question's passages with their scores, best first, as ir_measures and ranx hold a run."""

_LARGEST = 1e38
"""Single precision ends a little above it."""


def falling(hits: Sequence[Hit]) -> dict[str, float]:
    """Scores that put the passages in the order given, even in single precision.

    Ties are parted by a small step. Scores that rise, or are no finite numbers, give way to 1/rank.
    """
    singles = [single(hit.score) for hit in hits]
    if not all(abs(score) < _LARGEST for score in singles) or singles != sorted(singles, reverse=True):
        return {hit.passage: 1 / rank for rank, hit in enumerate(hits, 1)}
    scores, above = {}, math.inf
    for hit in hits:
        if single(hit.score) < single(above):
            above = hit.score
        else:
            above = float(f"{above - max(abs(above), 1e-3) * 1e-6:.9g}")
        scores[hit.passage] = above
    return scores


def ranking_of(places: Iterable[Reference], cutoff: int) -> dict[str, float]:
    """The passages that hold the verses, in their order. No verses at all say "no answer"."""
    held = dict.fromkeys(passage for verses in places for passage in passages_holding(verses))
    return {passage: 1 / rank for rank, passage in enumerate(list(held)[:cutoff] or [NO_ANSWER], 1)}


def as_text(run: Mapping[str, Mapping[str, float]], tag: str) -> str:
    return "".join(
        f"{question}\tQ0\t{passage}\t{rank}\t{Decimal(repr(score)):f}\t{tag}\n"
        for question, scores in run.items()
        for rank, (passage, score) in enumerate(scores.items(), 1)
    )
