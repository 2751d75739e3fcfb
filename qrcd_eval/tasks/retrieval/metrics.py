"""Average precision and reciprocal rank."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from qrcd_eval.model import total
from qrcd_eval.tasks.retrieval.catalog import MAP, MRR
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
