"""Replies to bare questions, as the places in the Qur'an that they quote or cite."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

from qrcd_eval.findings import QrcdError
from qrcd_eval.mending import Change
from qrcd_eval.quotes.finding import Quote, find_quotes
from qrcd_eval.quran.search import VersePlace, load_index
from qrcd_eval.replies.abstention import abstains
from qrcd_eval.replies.files import REPLIES, Replies, Reply
from qrcd_eval.replies.markup import Role, lines_of
from qrcd_eval.wording import counted, quote

_MOST_FIELDS = 20
_LEFT_OUT = 'the question is left out, which is not "no answer"; it scores 0'


@dataclass(frozen=True)
class RecallCounts:
    """How a model's quotes match the Qur'an, before anything is moved or dropped."""

    exact: int = 0
    respelt: int = 0
    misquoted: int = 0
    not_in_quran: int = 0
    cited: int = 0
    """References without a quote."""
    abstained: int = 0
    """This and the next two count questions."""
    without_quote: int = 0
    failed: int = 0

    @property
    def total(self) -> int:
        return self.exact + self.respelt + self.misquoted + self.not_in_quran

    @property
    def misquote_rate(self) -> float | None:
        return (self.misquoted + self.not_in_quran) / self.total if self.total else None

    def to_dict(self) -> dict[str, float | None]:
        return {"total": self.total, **asdict(self), "misquote_rate": self.misquote_rate}

    def __str__(self) -> str:
        rate = f" ({self.misquote_rate:.1%} wrong)" if self.misquote_rate else ""
        return (
            f"{counted(self.total, 'quote')}: {self.exact:,} exact, {self.respelt:,} respelt, "
            f"{self.misquoted:,} misquoted, {self.not_in_quran:,} not in the Qur'an{rate}. "
            f"{counted(self.cited, 'reference')} without a quote. Questions: {self.abstained:,} abstained, "
            f"{self.without_quote:,} gave no quote, {self.failed:,} failed or were cut off."
        )


class Recall:
    def __init__(
        self,
        name: str,
        replies: Replies,
        *,
        nearest: bool = False,
        keep_ranks: bool = False,
        drop_outside: bool = False,
    ) -> None:
        self._nearest, self._keep_ranks, self._drop_outside = nearest, keep_ranks, drop_outside
        self._counts: Counter[str] = Counter()
        self._dropped = 0
        self.changes = [Change(f"converted from {REPLIES}")]
        self.changes += [Change("has another reply, which is ignored", key) for key in replies.repeats]
        read = {key: self._read(key, reply) for key, reply in replies.by_id.items()}
        self.places = {key: places for key, places in read.items() if places is not None}
        """Each usable reply's places, best first. With `keep_ranks`, None stands for a wrong quote."""
        self.counts = RecallCounts(**self._counts)
        if not self.places:
            raise QrcdError(f"{name}: no answer would be left, so it scores 0. {self.counts}")

    @property
    def lost(self) -> tuple[str, ...]:
        """What was dropped without being asked for."""
        losses = (
            (
                0 if self._drop_outside else self._dropped,
                "quote",
                "dropped for want of a place in the Qur'an",
            ),
            (
                self.counts.failed + self.counts.without_quote,
                "question",
                "left out for want of a usable reply",
            ),
        )
        return tuple(f"{counted(number, noun)} {what}" for number, noun, what in losses if number)

    def _read(self, key: str, reply: Reply) -> list[VersePlace | None] | None:
        quotes = _narrowed(find_quotes(reply.text), reply.text)
        # What a model quotes after saying that there is no answer only explains why.
        if not reply.failure and abstains(reply.text[: quotes[0].characters[0]] if quotes else reply.text):
            self._counts["abstained"] += 1
            return []
        if not quotes:
            self._counts["failed" if reply.failure else "without_quote"] += 1
            why = reply.failure or "the reply has no quote and no reference"
            self.changes.append(Change(f"{why}, so {_LEFT_OUT}", key))
            return None
        places = list(self._placed(key, quotes))
        if not places:
            self.changes.append(Change(_LEFT_OUT, key))
        return places or None

    def _placed(self, key: str, quotes: Sequence[Quote]) -> Iterator[VersePlace | None]:
        """A reference to verses that the reply also quotes, as in a list of sources, adds nothing."""
        chosen = [self._place(key, position, one) for position, one in enumerate(quotes, 1)]
        quoted = {
            (place.verses.sura, verse)
            for place, one in zip(chosen, quotes, strict=True)
            if place and one.alignment.how != "cited"
            for verse in place.verses.verses
        }
        seen = set()
        for place, one in zip(chosen, quotes, strict=True):
            if place is None:
                self._dropped += not self._keep_ranks
                yield from [None] * self._keep_ranks
            elif place not in seen and (
                one.alignment.how != "cited"
                or quoted.isdisjoint((place.verses.sura, verse) for verse in place.verses.verses)
            ):
                seen.add(place)
                yield place

    def _place(self, key: str, position: int, one: Quote) -> VersePlace | None:
        found = one.alignment
        self._counts[found.how] += 1
        if found.places:
            return min(found.places, key=lambda place: _distance(one.cited, place))
        place = found.nearest if self._nearest else None
        done = "it keeps its rank and earns nothing" if self._keep_ranks else "dropped"
        done = f"moved onto {quote(place.text)}" if place else done
        self.changes.append(Change(f"{quote(one.text)} is {found.reason}; {done}", key, position))
        return place


def _distance(cited: str | None, place: VersePlace) -> tuple[bool, int]:
    """Of several places with the same words, the reference picks one, even if it is a little off."""
    sura, _, verses = (cited or "").partition(":")
    numbers = [int(number) for number in verses.split("-") if number.isdecimal()]
    beside = max(numbers[0] - place.verses.last, place.verses.first - numbers[-1], 0) if numbers else 0
    return sura != str(place.verses.sura), beside


def _narrowed(quotes: Sequence[Quote], reply: str) -> list[Quote]:
    """A JSON answer too short to tell as a quote is one where the verses that the reply cites have it."""
    if all(one.alignment.how != "cited" for one in quotes):
        return list(quotes)
    fields = [line.text for line in lines_of(reply) if line.role is Role.FIELD][:_MOST_FIELDS]
    found = [(text, load_index().find(text, misquotes=False).location) for text in fields]

    def within(one: Quote) -> Iterator[Quote]:
        for cited in one.alignment.places if one.alignment.how == "cited" else ():
            for text, location in found:
                if places := tuple(place for place in location.places if place.verses.overlaps(cited.verses)):
                    yield replace(one, text=text, alignment=replace(location, places=places))

    return [next(within(one), one) for one in quotes]
