"""Placing a quote in its passage."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from qrcd_eval.arabic.letters import WORD, letters_of
from qrcd_eval.arabic.spellings import likeliest, with_final_alef
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.reading.quotes.nearest import Difference, nearest
from qrcd_eval.reading.quotes.passage import Passage, Stretch, is_whole_word, prepared
from qrcd_eval.reading.quotes.words import ELLIPSIS, sought, without_formulas, words_of
from qrcd_eval.reading.tokens import CharSpan, TokenSpan

How = Literal["exact", "respelt", "misquoted", "not_in_passage"]
_MIN_WORD_WITHOUT_ALEF = 4
"""A quote may stop short of its last case ending, as in `غفورا رحيم`. But `قال` is not `قالا`."""


class Place(NamedTuple):
    """A span of a passage."""

    text: str
    characters: CharSpan
    """Offsets into the passage; the end is exclusive."""
    tokens: TokenSpan
    """The first and last index into `passage.split()`, as a 2023 run gives them."""


@dataclass(frozen=True)
class Alignment:
    """Where a quote stands in its passage, or why it stands nowhere. It is true if the quote was placed."""

    how: How
    places: tuple[Place, ...] = ()
    """Every place that fits equally well: whole verses first, then in the passage's order."""
    nearest: Place | None = None
    """For a misquote, the span that it comes nearest to."""
    differences: tuple[Difference, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.places)

    @property
    def text(self) -> str | None:
        """The passage's own text at the first place."""
        return self.places[0].text if self.places else None

    @property
    def characters(self) -> CharSpan | None:
        return self.places[0].characters if self.places else None

    @property
    def tokens(self) -> TokenSpan | None:
        return self.places[0].tokens if self.places else None

    @property
    def reason(self) -> str | None:
        """Why the quote was not placed."""
        if self.nearest:
            return f"a misquote: {', '.join(map(str, self.differences))}"
        return None if self.places else "not in the passage"


def align(pair: Pair, quote: str) -> Alignment:
    """Find a quote in the pair's passage, in whatever spelling. A misquote is reported, never placed."""
    passage = prepared(pair.passage)
    given = words_of(quote, passage)
    if not given:
        return Alignment("not_in_passage")
    words = given
    stretches = _find(words, passage)
    if not stretches and (words := without_formulas(given)) != given:
        stretches = _find(words, passage)
    if not stretches and ELLIPSIS.search(quote):
        parts = [without_formulas(words_of(part, passage)) for part in ELLIPSIS.split(quote)]
        stretches = _find_in_order([part for part in parts if part], passage)
    if stretches:
        stretches.sort(key=lambda stretch: not _is_verses(stretch, passage))
        places = tuple(_place(stretch, passage, pair) for stretch in stretches)
        exact = given[-1] in places[0].text and WORD.findall(places[0].text) == given
        return Alignment("exact" if exact else "respelt", places)
    if near := nearest(words, sought(words, passage), passage):
        return Alignment("misquoted", nearest=_place(near[0], passage, pair), differences=near[1])
    return Alignment("not_in_passage")


def _find(words: Sequence[str], passage: Passage) -> list[Stretch]:
    """The best kind of place: whole words before cut ones, and the quote's own letters before others."""
    literal = passage.literally("".join(map(letters_of, words)))
    if whole := list(filter(passage.is_whole, literal)):
        return whole
    if whole := list(filter(passage.is_whole, passage.literally("".join(map(likeliest, words))))):
        return whole  # most quotes end here, which spares the search below
    wanted = sought(words, passage)
    if len(words) > 1 and len(last := letters_of(words[-1])) >= _MIN_WORD_WITHOUT_ALEF:
        wanted[-1] = wanted[-1]._replace(variants=wanted[-1].variants | {with_final_alef(last)})
    fits = {
        stretch: (cut == 2, stretch not in literal, cut)
        for stretch in passage.respelt(wanted)
        if (cut := passage.cut(stretch)) is not None
        and (cut < 2 or stretch in literal or _breaks_off(words, stretch, passage))
    }
    best = min(fits.values(), default=None)
    return [stretch for stretch, fit in fits.items() if fit == best]


def _breaks_off(words: Sequence[str], stretch: Stretch, passage: Passage) -> bool:
    """Whether the quote's own words are fragments where it cuts the passage's: `إن` is not in `الإنسان`."""
    ends = zip((words[0], words[-1]), stretch, strict=True)
    return not any(at not in passage.bounds and is_whole_word(letters_of(word)) for word, at in ends)


def _find_in_order(parts: Sequence[Sequence[str]], passage: Passage) -> list[Stretch]:
    """The shortest stretch that has the parts of a quote with ellipses, one after the other."""
    starts: dict[int, int] | None = None  # the latest start from which each end is reached
    for part in parts:
        reached = {}
        for start, end in _all_places(part, passage):
            before = [start] if starts is None else [first for at, first in starts.items() if at <= start]
            if before:
                reached[end] = max(before)
        if not (starts := reached):
            return []
    spans = [Stretch(start, end) for end, start in (starts or {}).items()]
    return sorted(spans, key=lambda span: span.end - span.start)[:1]


def _all_places(words: Sequence[str], passage: Passage) -> list[Stretch]:
    return [stretch for stretch in passage.respelt(sought(words, passage)) if passage.cut(stretch) in (0, 1)]


def _is_verses(stretch: Stretch, passage: Passage) -> bool:
    return passage.is_whole(stretch) and all(passage.starts_verse(passage.word_at(at)) for at in stretch)


def _place(stretch: Stretch, passage: Passage, pair: Pair) -> Place:
    start, end = passage.characters(stretch)
    return Place(pair.passage[start:end], (start, end), pair.tokens.holding(start, end))
