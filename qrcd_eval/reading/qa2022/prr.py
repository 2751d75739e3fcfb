"""The 2022 metrics: partial reciprocal rank, exact match and F1@1."""

from __future__ import annotations

from collections.abc import Sequence

from qrcd_eval.arabic.segmenters import Segmenter, Terms
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.reading.runs.model import Answer
from qrcd_eval.reading.tokens import f1


def shared_terms(answer: Terms, gold: Terms) -> int:
    """The size of the multiset intersection."""
    return sum(min(answer.count(term), gold.count(term)) for term in set(gold).intersection(answer))


def terms_f1(answer: Terms, gold: Terms) -> float:
    return f1(shared_terms(answer, gold), len(answer), len(gold))


class PrrJudge:
    """One pair's gold, prepared once."""

    def __init__(self, pair: Pair, segmenter: Segmenter, cutoff: int) -> None:
        self.pair = pair
        self.segmenter = segmenter
        self.cutoff = cutoff
        self.golds = [segmenter.terms(answer.text) for answer in pair.answers]

    def match(self, text: str) -> tuple[float, bool]:
        """An answer's best F1, and whether it is an exact match. Outside the passage it gets nothing."""
        return self.match_terms(self.segmenter.terms(text)) if self.pair.holds(text) else (0.0, False)

    def match_terms(self, terms: Terms) -> tuple[float, bool]:
        return max((terms_f1(terms, gold) for gold in self.golds), default=0.0), terms in self.golds

    def __call__(self, answers: Sequence[Answer]) -> tuple[float, float, float]:
        """pRR, EM and F1@1. The first answer with any F1 decides pRR, even if a later one is better."""
        exact_match = f1_at_1 = 0.0
        for rank, answer in enumerate(answers[: self.cutoff], 1):
            best, exact = self.match(answer.text)
            if rank == 1:
                exact_match, f1_at_1 = float(exact), best
            if best > 0:
                return best / rank, exact_match, f1_at_1
        return 0.0, exact_match, f1_at_1
