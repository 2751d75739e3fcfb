"""Placing a quote in its passage, or finding the stretch that a misquote comes nearest to."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal, NamedTuple, Protocol
from unicodedata import normalize

from qrcd_eval.arabic.letters import WORD, fold, letters_of, skeleton
from qrcd_eval.arabic.spellings import likeliest, with_final_alef
from qrcd_eval.quran.passage import (
    ELLIPSIS,
    Passage,
    Sought,
    Stretch,
    is_whole_word,
    parts_of,
    prepared,
    sought,
    without_formulas,
    words_of,
)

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


_AFFIXES = re.compile("^[وف]?(?:[بك]?ال|لل)?|[اويء]")
_ALIKE = 0.5
"""The share of its letters that a word earns for having another's consonants."""
_GAP_COST = 1.0
"""In letters, for each word that one side has between two matches."""
_REACH = 8
"""A quote with more unmatched words than this in a row is two quotes, or none."""


class Difference(NamedTuple):
    """Words of a quote, and what the passage has in their place. Either may be empty."""

    quoted: str
    passage: str

    def __str__(self) -> str:
        if self.quoted and self.passage:
            return f'"{self.quoted}" for "{self.passage}"'
        return f'adds "{self.quoted}"' if self.quoted else f'leaves out "{self.passage}"'


class _Match(NamedTuple):
    word: int
    """In the quote. It matches the passage's words from `start` to before `end`."""
    start: int
    end: int
    letters: float
    same: bool


class Near(NamedTuple):
    stretch: Stretch
    differences: tuple[Difference, ...]
    share: float
    """Of the quote's letters, those that lie in matching words."""
    same: tuple[bool, ...]
    """For each word of the quote, whether the stretch has it."""
    is_slip: bool
    """Whether the words read as a quote with a slip in it, rather than as prose around a true quote."""


def nearest(words: Sequence[str], passage: Passage) -> Near | None:
    """None unless half of the quote's letters lie in words that the passage has, in the same order."""
    wanted = sought(words, passage) if words else []
    letters = sum(len(word.folded) for word in wanted)
    if not 0 < letters <= 2 * len(passage.letters):
        return None
    chain = _best_chain(_matches(wanted, passage))
    if (share := sum(match.letters for match in chain) / letters) < 0.5:
        return None
    # Unmatched words at either end stand for their neighbours in the same verse.
    start, end = chain[0].start, chain[-1].end
    start -= _neighbours(words[: chain[0].word], passage, start, -1)
    end += _neighbours(words[chain[-1].word + 1 :], passage, end, 1)

    differences, same, word, at = [], [True] * len(words), 0, start
    for match in [*(match for match in chain if match.same), _Match(len(words), end, end, 0, True)]:
        gap = Stretch(passage.bounds[at], passage.bounds[match.start])
        if not _spells(wanted[word : match.word], gap, passage):
            theirs = passage.text[slice(*passage.characters(gap))] if at < match.start else ""
            differences.append(Difference(" ".join(words[word : match.word]), theirs))
            same[word : match.word] = [False] * (match.word - word)
        word, at = match.word + 1, match.end
    # Other words before the matches lead into a quote, and so do those after them, but for a last wrong one.
    before, after = chain[0].word, len(words) - 1 - chain[-1].word
    inside = len(differences) > bool(before) + bool(after) or not (chain[0].same and chain[-1].same)
    wrong_end = after == 1 and end > chain[-1].end
    is_slip = same.count(False) <= max(1, len(words) // 4) and (inside or wrong_end)
    stretch = Stretch(passage.bounds[start], passage.bounds[end])
    return Near(stretch, tuple(differences), share, tuple(same), is_slip)


def likeness(one: str, other: str) -> float:
    """The share of their letters that two texts have in common."""
    return SequenceMatcher(None, skeleton(one), skeleton(other)).ratio()


def _neighbours(words: Sequence[str], passage: Passage, at: int, step: int) -> int:
    """As many as these words, unless fewer or more are like them: `في أنفسهم` stands for `بأنفسهم` alone."""
    room = 0
    while words and room <= len(words) and not passage.starts_verse(at + step * room):
        room += 1
    if 0 < len(words) <= 4 and room > 1:
        spans = [sorted((at, at + step * size)) for size in range(1, room + 1)]
        alike = [likeness("".join(words), "".join(passage.words[start:end])) for start, end in spans]
        if max(alike) >= 0.6:
            return alike.index(max(alike)) + 1
    return min(room, len(words))


def _spells(words: Sequence[Sought], gap: Stretch, passage: Passage) -> bool:
    """Words without a match of their own are right if they are only spaced otherwise."""
    return gap in passage.respelt(words) if words else gap.start == gap.end


def _best_chain(candidates: Iterator[_Match]) -> list[_Match]:
    """The matches, in order on both sides, with the most letters and the fewest words between them."""
    matches: list[_Match] = []
    values: list[float] = []
    links: list[int | None] = []
    for match in candidates:
        best, link = 0.0, None
        word, start = match.word - 1, match.start
        for index in range(len(matches) - 1, -1, -1):
            before, _, end, _, _ = matches[index]
            if word - before > _REACH:
                break
            if values[index] > best and before <= word and end <= start:
                value = values[index] - _GAP_COST * max(word - before, start - end)
                if value > best:
                    best, link = value, index
        matches.append(match)
        values.append(best + match.letters)
        links.append(link)
    chain = []
    last = values.index(max(values)) if values else None
    while last is not None:
        chain.append(matches[last])
        last = links[last]
    return chain[::-1]


def _matches(wanted: Sequence[Sought], passage: Passage) -> Iterator[_Match]:
    alike = _by_consonants(passage)
    for number, word in enumerate(wanted):
        same = {
            start: start + 1
            for variant in word.variants & passage.vocabulary
            for start in alike[consonants(variant)]
            if passage.words[start] == variant
        }
        if not same or number == 0:  # it may be several words, or follow a prefix
            same = {
                passage.word_at(stretch.start): passage.word_at(stretch.end)
                for stretch in passage.respelt([word], inside_words=number == 0)
                if passage.is_whole(stretch) or (number == 0 and passage.cut(stretch) == 1)
            }
        yield from (_Match(number, start, end, len(word.folded), True) for start, end in same.items())
        for start in alike.get(consonants(word.folded), ()):
            if start not in same:
                yield _Match(number, start, start + 1, len(word.folded) * _ALIKE, False)


@lru_cache(maxsize=2**16)
def consonants(letters: str) -> str:
    """Without the article and the weak letters, unless that leaves too little to tell words apart."""
    consonants = _AFFIXES.sub("", fold(letters))
    return consonants if len(consonants) >= 3 else fold(letters)


@lru_cache(maxsize=2048)
def _by_consonants(passage: Passage) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, word in enumerate(passage.words):
        positions[consonants(word)].append(position)
    return positions
