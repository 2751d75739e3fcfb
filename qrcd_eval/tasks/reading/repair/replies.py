"""From a file of a language model's replies to the answers of a run."""

from __future__ import annotations

from collections import Counter

from qrcd_eval.mending import Change
from qrcd_eval.quran.alignment import align
from qrcd_eval.replies.answers import read_answers
from qrcd_eval.replies.files import Reply
from qrcd_eval.tasks.reading.pairs import Pair
from qrcd_eval.tasks.reading.repair.draft import LEFT_OUT
from qrcd_eval.tasks.reading.repair.indices import stand_in
from qrcd_eval.tasks.reading.repair.values import FixOptions
from qrcd_eval.tasks.reading.runs import Answer
from qrcd_eval.tasks.reading.splits import ReadingSplit
from qrcd_eval.wording import quote


class Placing:
    """Turns replies into answers, and keeps count."""

    def __init__(self, split: ReadingSplit, options: FixOptions) -> None:
        self.split, self.options = split, options
        self.counts: Counter[str] = Counter()
        self.changes: list[Change] = []

    def answers(self, pq_id: str, response: Reply) -> list[Answer] | None:
        """None for a pair that is to be left out."""
        pair = self.split.pairs.get(pq_id)
        if pair is None:
            self.changes.append(Change(f"left out, since {self.split.name} has no passage for it", pq_id))
            return None
        reply = None if response.failure else read_answers(response.text, pair.passage, pair.question)
        if reply and reply.abstains:
            self.counts["abstained"] += 1
            return []
        if not (reply and reply.quotes):
            self.counts["without_quote" if reply else "failed"] += 1
            why = "the reply has no quote" if reply else response.failure
            self.changes.append(Change(f"{why}, so the pair is {LEFT_OUT}", pq_id))
            return None
        answers: dict[object, Answer] = {}
        for position, text in enumerate(reply.quotes, 1):
            answer = self._answer(pair, position, text)
            if answer:  # stand-ins share their place, and differ in their text
                answers.setdefault((answer.span, answer.text), answer)
        if not answers:
            self.changes.append(Change(LEFT_OUT, pq_id))
        return list(answers.values()) or None

    def _answer(self, pair: Pair, position: int, text: str) -> Answer | None:
        found = align(pair, text)
        self.counts[found.how] += 1
        answer_at, score = self.split.edition.answer_at, 1 / position
        if found.characters:
            return answer_at(pair, *found.characters, score)
        what = f"{quote(text)} is {found.reason}"
        if found.nearest and self.options.nearest:
            self.changes.append(
                Change(f"{what}; moved onto {quote(found.nearest.text)}", pair.pq_id, position)
            )
            return answer_at(pair, *found.nearest.characters, score)
        # Where an answer needs no indices, it keeps its rank and scores what the organisers would give it.
        if not (self.options.drop_outside or self.split.edition.positional):
            return Answer(text, score)
        if self.options.keep_ranks:
            answer, done = stand_in(pair, text, self.split.has_answers)
            self.changes.append(Change(f"{what}; {done}", pair.pq_id, position))
            return answer._replace(score=score)
        self.counts["lost"] += not self.options.drop_outside
        self.changes.append(Change(f"{what}; dropped", pair.pq_id, position))
        return None
