"""What became of each gold answer of a question: lost in retrieving, in reading or in the order, or found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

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
from qrcd_eval.model import Edition, Result
from qrcd_eval.quran.text import Reference
from qrcd_eval.tasks.whole.metrics import Match, gains, match, wanted
from qrcd_eval.tasks.whole.runs import Answer, Answers
from qrcd_eval.tasks.whole.splits import Question, Span, as_whole
from qrcd_eval.wording import counted

_CAUSES = {
    "merged": "an answer holds several gold answers, and counts for only one",
    "rank": "answers that earn points stand below ones that earn none",
    "not_read": "reading: gold answers in retrieved passages were not given",
    "not_retrieved": "retrieval: the passages of gold answers were not retrieved",
}
"""Of a gold answer without a match, the nearest miss first."""
_OWN_MEASURE = "This measure is qrcd-eval's own. No shared task has used it."


class _Ranking(NamedTuple):
    """One question's answers, and what the measure made of them."""

    spans: Sequence[Span | None]
    """Those beyond the cut-off too."""
    matches: Sequence[Match]
    retrieved: Sequence[Reference]
    cutoff: int

    def holders(self, gold: Span) -> dict[int, set[object]]:
        """By rank, the answers that touch a gold answer, each with the positions that it holds of it."""
        own: set[object] = set(gold.positions)
        held = ((rank, own.intersection(s.positions)) for rank, s in enumerate(self.spans, 1) if s)
        return {rank: positions for rank, positions in held if positions}

    def find(self, matched: Match) -> Find:
        """Positions that a higher answer holds are neither too many nor lacking: that answer took them."""
        span, holders = self.spans[matched.rank - 1], self.holders(matched.gold)
        assert span
        flaws = length_losses(len(holders[matched.rank]), len(span.positions), len(matched.gold.positions))
        taken = any(holders[matched.rank] & held for rank, held in holders.items() if rank < matched.rank)
        return Find(
            matched.rank, matched.f1, flaws | {"merged": taken and 1 - matched.f1 - sum(flaws.values())}
        )

    def fate(self, gold: Span) -> tuple[str | None, Line]:
        """Why a gold answer earns nothing, if that is its own loss, and its line."""
        line = Line("gold", gold.text, place=str(gold.verses))
        holders, matched = self.holders(gold), next((m for m in self.matches if m.gold.key == gold.key), None)
        if matched and matched.gold != gold:
            return None, replace(line, remark=f"counted once, in {matched.gold.verses}")
        if not holders:
            seen = any(map(gold.verses.overlaps, self.retrieved))
            cause = "not_read" if seen else "not_retrieved"
            return cause, replace(line, remark=cause.replace("_", " "))
        rank = max(holders, key=lambda at: (len(holders[at]), bool(matched and matched.rank == at)))
        extent = "in full" if len(holders[rank]) == len(gold.positions) else "in part"
        line = replace(line, remark=f"given {extent} at rank {rank}")
        if matched:
            return None, replace(line, earns=True, reason=self.shortfall(matched))
        if (first := min(holders)) > self.cutoff:
            return "rank", replace(line, reason=f"Only the first {self.cutoff} answers count.")
        other = next(m.gold.verses for m in self.matches if m.rank == first)
        reason = (
            f"Answer {first} is the first to touch it, and already counts for the gold answer in {other}."
        )
        return "merged", replace(line, reason=reason)

    def shortfall(self, matched: Match) -> str:
        flaws, span = self.find(matched).flaws, self.spans[matched.rank - 1]
        assert span
        shared, size = len(self.holders(matched.gold)[matched.rank]), len(matched.gold.positions)
        words = {
            "too_long": "is too long",
            "too_short": "lacks part of it",
            "merged": "repeats a higher answer",
        }
        faults = " and ".join(wording for cause, wording in words.items() if flaws[cause])
        sizes = f"it has {counted(len(span.positions), 'position')}, and holds {shared} of the gold's {size}"
        return faults and f"Answer {matched.rank} counts for it, but {faults}: {sizes}."

    def line(self, rank: int, answer: Answer, golds: Sequence[Span]) -> Line:
        if not (span := self.spans[rank - 1]):
            return Line(str(rank), answer.text, remark="no quote of the Qur'an")
        line = Line(str(rank), span.text, remark="no match", place=str(span.verses))
        if matched := next((m for m in self.matches if m.rank == rank), None):
            return replace(
                line, f1=matched.f1, remark=f"counts for the gold in {matched.gold.verses}", earns=True
            )
        if any(not set(span.positions).isdisjoint(gold.positions) for gold in golds):
            return replace(
                line, reason="Earns nothing: higher answers have already taken the gold that it holds."
            )
        return replace(line, reason=ELSEWHERE * any(gold.key == span.key for gold in golds))


class WholeExplainer(Explainer):
    causes = dict(reversed(_CAUSES.items())) | LENGTH_CAUSES

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.notes += [
            _OWN_MEASURE,
            "In pF, a question that only the gold or only the run answers weighs half.",
        ]

    def groupings(self) -> Mapping[str, Grouping]:
        return {"number of answers": lambda question: by_size(len({gold.key for gold in question.answers}))}

    def view(self, item: Question, answers: Sequence[Answer]) -> ItemView:
        text, cutoff = as_whole(self.split).text, self.split.cutoff
        spans = [text.span(*answer.place) if answer.passage else None for answer in answers]
        matches = match(spans[:cutoff], item.answers)
        searched = answers.searched if isinstance(answers, Answers) else ()
        ranking = _Ranking(spans, matches, [*searched, *(a.passage for a in answers if a.passage)], cutoff)
        fates = [(gold.key, *ranking.fate(gold)) for gold in item.answers]
        # An answer that stands in several places is lost once, for its nearest miss.
        unfound = {key: cause for cause in reversed(_CAUSES) for key, met, _ in fates if met == cause}
        count, scores = wanted(item, cutoff), self.scores(item.question_id)
        arithmetic = [
            f"A perfect run matches {counted(count, 'gold answer')}, and this one {len(matches) or 'none'}."
        ]
        if matches:
            terms = (f"{gain * m.rank:.3f}/{m.rank}" for m, gain in zip(matches, gains(matches), strict=True))
            arithmetic.append(
                f"pAP = ({' + '.join(terms)}) / {count} = {scores['pAP']:.3f}, its credit in pF"
            )
            arithmetic.append(f"pRR = {matches[0].f1:.3f}/{matches[0].rank} = {scores['pRR']:.3f}")
        causes = sorted(unfound.values(), key=list(_CAUSES).index)
        return ItemView(
            id=item.question_id,
            question=item.question,
            scores=scores,
            golds=tuple(line for _, _, line in fates),
            answers=tuple(ranking.line(rank, a, item.answers) for rank, a in enumerate(answers[:cutoff], 1)),
            arithmetic=tuple(arithmetic),
            losses=precision_losses(list(map(ranking.find, matches)), causes, count),
        )


EXPLAINER = WholeExplainer


def guide(edition: Edition) -> Guide:
    return Guide(
        task="Whole task",
        aim="A system gets only a question, and returns up to ten answers from anywhere in the Qur'an.",
        metric=(
            f"{_OWN_MEASURE} It is built on partial average precision (Malhas and Elsayed, 2022), and on the "
            "2023 reading gold.",
            "The ranking changed because the measure did. Under rules 1, runs were ranked by their mean pAP, "
            "which pays 1 for each right “no answer”, so that a run that never answered came first. Under "
            "rules 2 they are ranked by pF, which pays nothing for silence, and a repeat earns nothing.",
        ),
        glossary={
            "A gold answer": "is one that the dataset's judges marked. If it stands in several "
            "places, it is counted once. It is given in full if one answer holds all its positions.",
            "A position": "is a word of the Qur'an, known by its sura, its verse and its number there. "
            "Stop words and full stops have none. One that a higher answer holds counts no more.",
            "A stop word": STOP_WORD,
            "F1": F1,
            "A match": "pairs an answer with the remaining gold answer that has the highest F1 with it. "
            "Answers choose in the order of their ranks, and each counts for one gold answer at most.",
            "pAP": "divides the F1 gathered so far by the rank, at each match. It is the sum of these over "
            "the number of gold answers, or over ten if there are more. A right “no answer” scores 1.",
            "pRR": "is the first match's F1, divided by its rank.",
            "pF": "ranks runs. It is twice a run's credit, the sum of pAP over the questions that have an "
            "answer, divided by their number plus the number that the run answers.",
            "Not retrieved": "is a gold answer in no passage that an answer names or lists as `searched`.",
            "Not read": "is a gold answer in such a passage, of which no answer holds a position.",
            "No quote": "is an answer that was offered, but is not in the Qur'an. It takes a rank.",
        },
        example='{"126": [\n  {"passage": "37:62-74",\n   "answer": "إنها شجرة تخرج في أصل الجحيم",\n'
        '   "strt_token_indx": 12, "end_token_indx": 17,\n   "rank": 1, "score": 0.9,\n'
        '   "searched": ["37:62-74", "44:40-50"]}],\n "260": []}',
        run=(
            "A run is one JSON object in UTF-8. It lists each question's answers, best first, under the "
            "question's id. Ten answers count, and `[]` says that the Qur'an has no answer.",
            "`passage` is any range of verses in one sura, or `null` for an answer that is no quote. "
            "`strt_token_indx` and `end_token_indx` are the answer's first and last token in that range. "
            "They count from 0, and the full stop after each verse is a token of its own.",
            "`searched` is optional, on any answer, and changes no score. It lists the passages that your "
            "system read for the question, so that the explorer can tell faults of retrieving from those of "
            "reading.",
        ),
    )
