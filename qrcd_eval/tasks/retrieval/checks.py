"""What is wrong with a run's rankings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from qrcd_eval.findings import Finding
from qrcd_eval.model import MISSING, MOSTLY_MISSING, check_ids
from qrcd_eval.tasks.retrieval.catalog import passages_meant
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER
from qrcd_eval.tasks.retrieval.rules import RULES
from qrcd_eval.tasks.retrieval.runs import Hit, RetrievalRun, ranking, single
from qrcd_eval.tasks.retrieval.splits import RetrievalSplit
from qrcd_eval.wording import quote

_ORGANISERS_MEAN = (
    "That holds for the mean over all questions. The organisers' MAP and MRR differ from it: they leave out "
    "a missing question that has answers, and count one without answers as two zeros."
)


def check(run: RetrievalRun, split: RetrievalSplit) -> Iterator[Finding]:
    yield from check_rankings(run, split.cutoff, split if split.has_answers else None)
    if collection := split.collection:
        message = "The collection has no such passage; it takes a rank and earns nothing."
        for question, hits in run.answers.items():
            for passage in filter(collection.lacks, ranking(hits, split.cutoff)):
                meant = [] if collection.own else passages_meant(passage)
                detail = quote(passage) + (f" (its verses are in {', '.join(meant[:3])})" if meant else "")
                rule = RULES["unknown-passage"]._replace(fix="" if meant else "--drop-wasted")
                yield RULES.finding("unknown-passage", message, question, detail=detail, rule=rule)
    for found in check_ids(run, split):
        if found.code == MISSING:
            message = f"{found.message} {_ORGANISERS_MEAN}"
            found = replace(
                found, message=message, rule=found.rule if found.rule == MOSTLY_MISSING else RULES[MISSING]
            )
        yield found


def check_rankings(run: RetrievalRun, cutoff: int, gold: RetrievalSplit | None = None) -> Iterator[Finding]:
    """With the gold, a tie is named only where its order changes the score."""
    for question, hits in run.answers.items():
        if len(hits) > cutoff:
            message = f"The question has more than {cutoff} passages; only the best {cutoff} count."
            yield RULES.finding("too-many-answers", message, question, detail=f"{len(hits)} passages")
        if len(hits) > 1 and NO_ANSWER in ranking(hits, cutoff):
            message = "-1 stands among other passages. It then takes a rank, and does not say “no answer”."
            yield RULES.finding("mixed-abstention", message, question)
        if gold is None:
            tie, effect = _first_tie(hits, cutoff, lambda passage: passage), "can change"
        else:
            relevant = set(gold.pairs[question].answers if question in gold.pairs else ())
            tie, effect = _first_tie(hits, cutoff, relevant.__contains__), "changes"
        if tie:
            message = (
                f"Scores tie in single precision, which {effect} the result: "
                "the passage whose id sorts last comes first, whatever the ranks say."
            )
            yield RULES.finding(
                "tied-score", message, question, detail=", ".join(tie[:3]) + ", …" * (len(tie) > 3)
            )


def _first_tie(hits: Sequence[Hit], cutoff: int, worth: Callable[[str], object]) -> list[str]:
    """The first passages within the cut-off that share a score, and are not all worth the same."""
    above = 0
    for _, same in groupby(hits, key=lambda hit: single(hit.score)):
        tied = ranking(same)
        if above < cutoff and len(set(map(worth, tied))) > 1:
            return tied
        above += len(tied)
    return []
