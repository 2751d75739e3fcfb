"""What is taken from each reply of a file, and why. A task only has to write that as its own kind of run."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from qrcd_eval.checking import require_usable
from qrcd_eval.detect import Data, Selector, detect
from qrcd_eval.mending import LEFT_OUT, Change, FixOptions, Repair
from qrcd_eval.quotes.counts import QuoteCounts
from qrcd_eval.quran.alignment import Alignment, align
from qrcd_eval.quran.search import VersePlace
from qrcd_eval.quran.text import NoSuchVersesError, Reference
from qrcd_eval.replies.files import REPLIES, Replies, Reply
from qrcd_eval.replies.offers import Offer, Reading, quotes_of, read_reply
from qrcd_eval.wording import counted, quote

TOP = 5
"""How many retrieved passages a model is shown by default."""


@dataclass(frozen=True)
class ReplyCounts(QuoteCounts):
    """The replies' quotes as they were written, and what became of their answers."""

    dropped: int = 0
    """Wrong answers that take no rank in the run."""
    inside: int = 0
    outside: int = 0
    """These two count the answers of replies that saw retrieved passages."""

    @property
    def inside_shown(self) -> float | None:
        return self.inside / (self.inside + self.outside) if self.inside or self.outside else None

    def to_dict(self) -> dict[str, float | None]:
        return super().to_dict() | {"inside_shown": self.inside_shown}

    def __str__(self) -> str:
        share = self.inside_shown
        inside = "" if share is None else f" Answers inside the passages shown: {share:.1%}."
        return f"{super().__str__()}{inside}"


class Taken(NamedTuple):
    offer: Offer
    place: Any
    """A `Place` in the passage or a `VersePlace` in the Qur'an. A wrong answer has `None`."""


class Taking:
    """`keeps` says whether a wrong answer keeps its rank, which not every format allows."""

    def __init__(self, replies: Replies, data: Data, options: FixOptions, *, keeps: bool) -> None:
        self.data, self.options, self.keeps = data, options, keeps and not options.drop_outside
        self.changes = [Change(f"converted from {REPLIES}")]
        self.changes += [Change("has another reply, which is ignored", key) for key in replies.repeats]
        self.counts: Counter[str] = Counter()
        self.readings: list[dict[str, object]] = []
        order = {key: number for number, key in enumerate(data.split.items if data.split else ())}
        arrived = sorted(replies.by_id.items(), key=lambda item: order.get(item[0], len(order)))
        if options.retrieved:
            shown = _retrieved(options.retrieved, options.top or TOP)
            arrived = [(key, reply._replace(shown=shown.get(key, ()))) for key, reply in arrived]
        taken = {key: self._take(key, reply) for key, reply in arrived}
        self.answers = {key: answers for key, answers in taken.items() if answers is not None}
        """Best first. `[]` says "no answer", and an item that is left out is not here."""

    def finished(self, repair: Repair) -> Repair:
        """The task's run, with the account of how it came from the replies."""
        counts = ReplyCounts(**self.counts)
        unread = [str(read["id"]) for read in self.readings if read["outcome"] == "without_quote"]
        unasked = 0 if self.options.drop_outside else counts.dropped
        losses = (
            (unasked, "wrong answer", "dropped, which the organisers' format cannot hold"),
            (counts.failed, "request", "without a complete reply"),
            (len(unread), "response", f"in which the rules find no answer ({', '.join(unread)})"),
        )
        return replace(
            repair,
            changes=(*self.changes, *repair.changes),
            quotes=counts,
            lost=tuple(f"{counted(number, noun)} {what}" for number, noun, what in losses if number),
            readings=tuple(self.readings),
            split=self.data.split,
        )

    def _take(self, key: str, reply: Reply) -> list[Taken] | None:
        item = self.data.split.items.get(key) if self.data.split else None
        question = getattr(self.data.split, "questions", {}).get(key) or getattr(item, "question", "")
        passage = getattr(item, "passage", None)
        reading = read_reply(reply.text, question, passage)
        self.counts.update(vars(QuoteCounts.of(_quotes(reply.text, passage))))
        shown = list(_references(reply.shown or ()))
        taken = _placed(reading, item, shown, self.options.nearest)
        outcome, why = _outcome(reply, reading)
        read = {"outcome": outcome, "why": why, "answers": list(map(_record, taken))}
        self.readings.append({"id": key, **read, "reply": reply.text})
        if not taken:
            self.counts[outcome] += 1
            self.changes += [] if reading.abstains else [Change(f"{why}, so it is {LEFT_OUT}", key)]
            return [] if reading.abstains else None
        for one in taken[: self.data.cutoff] if reply.shown is not None and passage is None else ():
            self.counts["inside" if one.place and _is_inside(one.place.verses, shown) else "outside"] += 1
        fate = "it keeps its rank" if self.keeps else "dropped"
        for position, (offer, place) in enumerate(taken, 1):
            if reason := offer.found.reason:
                done = f"moved onto {quote(place.text)}" if place else fate
                what = reason if offer.is_quote else "no quote"
                self.changes.append(Change(f"{quote(offer.text)} is {what}; {done}", key, position))
        kept = [one for one in taken if one.place or self.keeps]
        self.counts["dropped"] += len(taken) - len(kept)
        self.changes += [] if kept else [Change(LEFT_OUT, key)]
        return kept or None


def _outcome(reply: Reply, reading: Reading) -> tuple[str, str | None]:
    if why := reply.failure or reading.abstains:
        return "failed" if reply.failure else "abstained", why
    unread = "without_quote", "the rules find no answer in the reply"
    return ("answered", None) if reading.offers else unread


def _quotes(reply: str, passage: str | None) -> Iterator[tuple[str, Alignment]]:
    """Those that `quotes` finds, so that there is one misquote rate."""
    for one in quotes_of(reply):
        is_elsewhere = passage and one.alignment.how in ("exact", "respelt") and not align(passage, one.text)
        yield one.text, replace(one.alignment, how="not_in_passage") if is_elsewhere else one.alignment


def _verses(place: Any, item: Any) -> Reference | None:
    """A pair's id names its passage's verses."""
    if isinstance(place, VersePlace):
        return place.verses
    with suppress(NoSuchVersesError):
        return Reference.parse(item.pq_id.partition("_")[0]).holding(item.passage, *place.characters)
    return None


def _placed(reading: Reading, item: Any, shown: Sequence[Reference], nearest: bool) -> list[Taken]:
    """Without repeats. A reference to verses that the reply also quotes is one."""

    def doubt(place: Any, cited: Reference | None) -> tuple[float, bool, bool]:
        """Of several places with the same words, a reference picks one, even if it is a little off."""
        if not (verses := _verses(place, item)):
            return 0, False, False
        beside = math.inf
        if cited and cited.sura == verses.sura:
            beside = max(cited.first - verses.last, verses.first - cited.last, 0)
        return beside, not any(map(verses.overlaps, reading.references)), not _is_inside(verses, shown)

    seen: dict[object, Taken] = {}
    for offer in reading.offers:
        found = offer.found
        place = min(found.places, key=lambda p: doubt(p, offer.cited), default=nearest and found.nearest)
        quoted = (one.place.verses for one in seen.values() if one.place)
        if not (found.how == "cited" and offer.cited and any(map(offer.cited.overlaps, quoted))):
            seen.setdefault(place or offer.text, Taken(offer, place or None))
    return list(seen.values())


def _retrieved(source: object, top: int) -> dict[str, list[str]]:
    run = detect(source, Selector()).run()
    require_usable(run, "retrieval")
    return {key: [one for one in passages if one != "-1"][:top] for key, passages in run.ranking().items()}


def _references(passages: Sequence[object]) -> Iterator[Reference]:
    for passage in passages:
        with suppress(NoSuchVersesError):
            yield Reference.parse(str(passage))


def _is_inside(verses: Reference, shown: Sequence[Reference]) -> bool:
    return all(any(p.sura == verses.sura and verse in p.verses for p in shown) for verse in verses.verses)


def _record(taken: Taken) -> dict[str, object]:
    offer, place = taken
    return {
        "offered": offer.text,
        "why": offer.why,
        "how": offer.found.how,
        "text": place and place.text,
        "reference": getattr(place, "reference", None),
    }
