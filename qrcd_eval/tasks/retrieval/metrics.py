"""Average precision and reciprocal rank, and the organisers' way of adding them up."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from qrcd_eval.model import Result, total
from qrcd_eval.tasks.retrieval.catalog import MAP, MRR, ORGANISERS
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER


def abstains(ranking: Sequence[str]) -> bool:
    return list(ranking) == [NO_ANSWER]


def relevant_ranks(ranking: Sequence[str], relevant: Collection[str]) -> list[int]:
    wanted = set(relevant)
    return [rank for rank, passage in enumerate(ranking, 1) if passage in wanted]


def judge(ranking: Sequence[str], relevant: Collection[str], may_abstain: bool = True) -> dict[str, float]:
    """One question's scores, for a ranking that is already cut."""
    if not relevant:
        return dict.fromkeys((MAP, MRR), float(may_abstain and abstains(ranking)))
    ranks = relevant_ranks(ranking, relevant)
    precisions = total(found / rank for found, rank in enumerate(ranks, 1))
    return {MAP: precisions / len(relevant), MRR: 1 / ranks[0] if ranks else 0.0}


def organisers_totals(result: Result) -> dict[str, float]:
    """Their script leaves out a missing question that has answers, and counts one without answers twice."""
    count = sum(1 if q.question_id in result.answers else 2 if q.unanswerable else 0 for q in result.split)
    return {
        key: total(scores[metric] for scores in result.per_item.values()) / max(count, 1)
        for key, metric in ORGANISERS.items()
    }
