"""From a file of a language model's replies to a reading run."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass, replace

from qrcd_eval.detect import Data, Selector
from qrcd_eval.documents import Document
from qrcd_eval.findings import QrcdError
from qrcd_eval.mending import LEFT_OUT, Change, Draft, FixOptions, Repair
from qrcd_eval.model import AnyTask
from qrcd_eval.quran.alignment import align
from qrcd_eval.replies.answers import read_answers
from qrcd_eval.replies.files import REPLIES, Replies, Reply
from qrcd_eval.tasks.reading.indices import stand_in
from qrcd_eval.tasks.reading.mending import ReadingMender, without_tabs
from qrcd_eval.tasks.reading.pairs import Pair
from qrcd_eval.tasks.reading.runs import Answer, to_dict
from qrcd_eval.tasks.reading.splits import ReadingSplit
from qrcd_eval.wording import counted, quote


@dataclass(frozen=True)
class QuoteCounts:
    """How a system's quotes match their passages, before anything is moved or dropped."""

    exact: int = 0
    respelt: int = 0
    misquoted: int = 0
    not_in_passage: int = 0
    abstained: int = 0
    """This and the next two count pairs, not quotes."""
    without_quote: int = 0
    failed: int = 0

    @property
    def total(self) -> int:
        return self.exact + self.respelt + self.misquoted + self.not_in_passage

    @property
    def misquote_rate(self) -> float | None:
        return self.misquoted / self.total if self.total else None

    def to_dict(self) -> dict[str, float | None]:
        return {"total": self.total, **asdict(self), "misquote_rate": self.misquote_rate}

    def __str__(self) -> str:
        rate = f" ({self.misquote_rate:.1%})" if self.misquoted else ""
        unusable = {"gave no quote": self.without_quote, "failed or cut off": self.failed}
        return (
            f"{counted(self.total, 'quote')}: {self.exact:,} exact, {self.respelt:,} respelt, "
            f"{self.misquoted:,} misquoted{rate}, {self.not_in_passage:,} not in the passage. "
            f"Pairs: {self.abstained:,} abstained"
            f"{''.join(f', {number:,} {what}' for what, number in unusable.items() if number)}."
        )


def from_replies(
    task: AnyTask, document: Document, replies: Replies, selector: Selector, options: FixOptions
) -> Repair:
    responses, renamed = without_tabs(replies.by_id, selector)
    ids = task.read_run(document.holding({pq_id: [] for pq_id in responses}))
    # The quotes are placed here; what is left to mend is the cut-off, and stop words if that was asked for.
    mender = ReadingMender(task, selector, FixOptions(drop_wasted=options.drop_wasted))
    mender.data = Data.of(selector.split_for(ids, answers=False)).fitting(ids)
    placing, drafts = Placing(mender.data.split, options), []
    order = {pq_id: number for number, pq_id in enumerate(placing.split.items)}  # replies arrive in any order
    for pq_id, response in sorted(responses.items(), key=lambda item: order.get(item[0], len(order))):
        answers = placing.answers(pq_id, response)
        drafts.append(Draft(pq_id, to_dict({pq_id: answers or []})[pq_id]))
        drafts[-1].left_out = answers is None
    dropped = placing.counts.pop("lost", 0)
    quotes = QuoteCounts(**placing.counts)
    repeats = (Change("has another reply, which is ignored", pq_id) for pq_id in replies.repeats)
    mender.changes = [Change(f"converted from {REPLIES}"), *renamed, *repeats, *placing.changes]
    try:
        repair = mender.finish(document.name, drafts)
    except QrcdError:
        raise QrcdError(f"{document.name}: no answer would be left, so it scores 0. {quotes}") from None
    losses = (
        (dropped, "quote", "dropped for want of a place in the passage"),
        (quotes.failed + quotes.without_quote, "pair", "left out for want of a usable reply"),
    )
    lost = tuple(f"{counted(number, noun)} {what}" for number, noun, what in losses if number)
    return replace(repair, quotes=quotes, lost=lost)


class Placing:
    """Turns replies into answers, and keeps count."""

    def __init__(self, split: ReadingSplit, options: FixOptions) -> None:
        self.split, self.options = split, options
        self.counts: Counter[str] = Counter()
        self.changes: list[Change] = []

    def answers(self, pq_id: str, response: Reply) -> list[Answer] | None:
        """None for a pair that is to be left out."""
        pair = self.split.items.get(pq_id)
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
            answer, done = stand_in(pair, text)
            self.changes.append(Change(f"{what}; {done}", pair.pq_id, position))
            return answer._replace(score=score)
        self.counts["lost"] += not self.options.drop_outside
        self.changes.append(Change(f"{what}; dropped", pair.pq_id, position))
        return None
