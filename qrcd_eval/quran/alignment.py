"""Placing a quote in its passage."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol
from unicodedata import normalize

from qrcd_eval.arabic.letters import WORD, letters_of
from qrcd_eval.arabic.spellings import likeliest, with_final_alef
from qrcd_eval.quran.nearest import Difference, nearest
from qrcd_eval.quran.passage import Passage, Stretch, is_whole_word, prepared
from qrcd_eval.quran.words import ELLIPSIS, parts_of, sought, without_formulas, words_of

How = Literal["exact", "respelt", "misquoted", "not_in_passage", "not_in_quran", "cited"]
_OPENS_WITH_PIECE = re.compile(r"\s*##\w")
"""A tokenizer's mark for the rest of a word."""


class HasPassage(Protocol):
    @property
    def passage(self) -> str: ...


class Place(NamedTuple):
    """A span of a passage."""

    text: str
    characters: tuple[int, int]
    """Offsets into the passage; the end is exclusive."""
    tokens: tuple[int, int]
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
    def characters(self) -> tuple[int, int] | None:
        return self.places[0].characters if self.places else None

    @property
    def tokens(self) -> tuple[int, int] | None:
        return self.places[0].tokens if self.places else None

    @property
    def reason(self) -> str | None:
        """Why the quote was not placed."""
        if self.nearest:
            return f"a misquote: {', '.join(map(str, self.differences))}"
        return None if self.places else "not in the passage"


def align(pair: HasPassage | str, quote: str) -> Alignment:
    """Find a quote in a passage, or in a pair's, in any spelling. A misquote is reported, never placed."""
    passage = prepared(pair if isinstance(pair, str) else pair.passage)
    given = words_of(quote, passage)
    if stretches := stretches_of(quote, given, passage):
        stretches.sort(key=lambda stretch: not passage.is_verses(stretch))
        places = tuple(_place(stretch, passage) for stretch in stretches)
        return Alignment(how_placed(given, places[0].text), places)
    if near := nearest(without_formulas(given), passage):
        return Alignment("misquoted", nearest=_place(near.stretch, passage), differences=near.differences)
    return Alignment("not_in_passage")


def how_placed(words: list[str], text: str) -> How:
    written, own = (normalize("NFC", " ".join(side)) for side in (words, WORD.findall(text)))
    return "exact" if written == own else "respelt"


def stretches_of(quote: str, words: list[str], passage: Passage) -> list[Stretch]:
    """Where the passage has the quote, whose words are given too."""
    if not words:
        return []
    if _OPENS_WITH_PIECE.match(quote):
        pieces = passage.respelt(sought(words, passage))
        if pieces := [stretch for stretch in pieces if stretch.start not in passage.bounds]:
            return pieces
    stretches = _find(words, passage)
    if not stretches and (bare := without_formulas(words)) != words:
        stretches = _find(bare, passage)
    if not stretches and ELLIPSIS.search(quote):
        stretches = _find_in_order(parts_of(quote, passage), passage)
    return stretches


def _find(words: Sequence[str], passage: Passage) -> list[Stretch]:
    """The best kind of place: whole words before cut ones, and the quote's own letters before others."""
    literal = passage.literally("".join(map(letters_of, words)))
    if whole := list(filter(passage.is_whole, literal)):
        return whole
    if whole := list(filter(passage.is_whole, passage.literally("".join(map(likeliest, words))))):
        return whole  # most quotes end here, which spares the search below
    wanted = sought(words, passage)
    # A quote may lack its last case ending, as in `غفورا رحيم` or `صديقا نبي`. But `قال` is not `قالا`.
    if len(words) > 1 and len(last := letters_of(words[-1])) >= 4 - letters_of(words[-2]).endswith("ا"):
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


def _place(stretch: Stretch, passage: Passage) -> Place:
    start, end = passage.characters(stretch)
    return Place(passage.text[start:end], (start, end), (passage.token_at(start), passage.token_at(end - 1)))
