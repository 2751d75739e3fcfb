"""Placing a quote anywhere in the Qur'an.

An index of the words' consonants names the few stretches that could hold a quote. Each is then tried as
a passage, so `locate` and `align` agree on what counts as the same word.
"""

from __future__ import annotations

import math
import re
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import accumulate, count, pairwise
from typing import NamedTuple

from qrcd_eval.arabic.letters import MARKS, fold, letters_of
from qrcd_eval.arabic.spellings import likeliest
from qrcd_eval.findings import QrcdError
from qrcd_eval.quran.alignment import Alignment, Near, consonants, how_placed, nearest, stretches_of
from qrcd_eval.quran.passage import (
    Passage,
    Sought,
    Stretch,
    merged,
    parts_of,
    prepared,
    sought,
    without_formulas,
    words_of,
)
from qrcd_eval.quran.text import Quran, Reference, load_quran, vowelled

MAX_MISQUOTE = 500
"""In words. A longer quote is placed if it is true, but not searched for its nearest verses."""
_OUTLINE = str.maketrans("ةتص", "ههس", "اأإآءؤئوىي")
_BETWEEN_SURAS = "x"
"""A word that no quote has, so that none runs on from one sura into the next."""
_ELLIPSIS_REACH = 200
"""In words, on either side of the longest part."""
_COMMON = 400
"""A word, or two in a row, that occurs more often than this points to no verse."""
_BAND = 8
"""In words: how far a misquote may drift from its verse, and still vote for it."""
_TRIED = 3
_MOST_CITED = 12
"""In verses. A wider reference is no help in finding a misquote's."""
_MEANT = 0.3
"""How much less of a misquote its cited verse may match than another, and still be the one that was meant."""
OWN_PREFIX = re.compile(f"[وفبلك][{MARKS}]*+(?=..)")


class VersePlace(NamedTuple):
    """A `Place` in the Qur'an. Its positions count in its verses, as the 2023 edition spaces them."""

    text: str
    characters: tuple[int, int]
    tokens: tuple[int, int]
    verses: Reference

    @property
    def reference(self) -> str:
        """Such as `37:64` or `37:64-65`."""
        return str(self.verses)

    @property
    def vowelled(self) -> str:
        """Its words in Tanzil's vowelled text."""
        return vowelled(self.verses, self.tokens)


@dataclass(frozen=True)
class Location(Alignment):
    """Where a quote stands in the Qur'an, or why it stands nowhere. It is true if the quote was placed."""

    places: tuple[VersePlace, ...] = ()  # type: ignore[assignment]
    nearest: VersePlace | None = None  # type: ignore[assignment]
    words: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """Those of a quote that is not in the Qur'an."""

    @cached_property
    def resembles(self) -> VersePlace | None:
        """For a quote that is not in the Qur'an, a guess at the verse that was meant."""
        return load_index().resembled(self.words) if self.words else None

    @property
    def reference(self) -> str | None:
        """That of the first place."""
        return self.places[0].reference if self.places else None

    @property
    def reason(self) -> str | None:
        return super().reason if self.places or self.nearest else "not in the Qur'an"


class Found(NamedTuple):
    location: Location
    near: Near | None = None


def locate(quote: str) -> Location:
    """Find a quote anywhere in the Qur'an, in any spelling. A misquote is reported, never placed."""
    index = load_index()
    location = index.find(quote).location
    if not location and len(words_of(quote, index.whole)) > MAX_MISQUOTE:
        raise QrcdError(
            f"The quote is not in the Qur'an as it stands, and has over {MAX_MISQUOTE} words, which is too "
            "many to search for the nearest verses. Give it in parts, or use find_quotes."
        )
    return location


@lru_cache(maxsize=2**16)
def outline(word: str) -> str:
    """What all spellings of a word share: its consonants, less the differences between them."""
    return letters_of(word).translate(_OUTLINE).replace("لل", "ل")


@cache
def load_index() -> Index:
    return Index(load_quran())


class Index:
    """The Qur'an as one passage. A position is the number of a word in it, and a window a range of verses."""

    def __init__(self, quran: Quran) -> None:
        self._verses = [(sura, number) for sura, number, _ in quran]
        self._numbers = {verse: at for at, verse in enumerate(self._verses)}
        self._texts = [f"{text} . " for _, _, text in quran]
        lines = [
            text + f"{_BETWEEN_SURAS} . " * ((sura, number + 1) not in self._numbers)
            for text, (sura, number) in zip(self._texts, self._verses, strict=True)
        ]
        self.whole = Passage("".join(lines))
        self._characters = list(accumulate(map(len, lines), initial=0))
        self._positions = list(accumulate((line.count(" ") - line.count(".") for line in lines), initial=0))
        self._placed = lru_cache(maxsize=256)(self._place_it)
        self._misquoted = lru_cache(maxsize=256)(self._come_near)

    def find(self, quote: str, cited: Reference | None = None, *, misquotes: bool = True) -> Found:
        """The verses that were `cited` for the quote come first, wherever they fit it."""
        found = self._placed(quote, cited)
        return self._misquoted(quote, cited) if misquotes and not found.location else found

    def _place_it(self, quote: str, cited: Reference | None) -> Found:
        given = words_of(quote, self.whole)
        words = without_formulas(given)
        places = self._as_written(given) if given else []
        places = places or (self._as_written(words) if words != given else [])
        places = places or self._in(self._holding(quote), quote)
        if given and cited and not any(place.verses.overlaps(cited) for place in places):
            there = self._in(self._holding(quote, self._window(cited)), quote)
            places = [place for place in there if place.verses.overlaps(cited)] + places
        places.sort(key=lambda place: bool(cited and not place.verses.overlaps(cited)))
        return Found(Location(how_placed(given, places[0].text) if places else "not_in_quran", tuple(places)))

    def _come_near(self, quote: str, cited: Reference | None) -> Found:
        words = without_formulas(words_of(quote, self.whole))
        if not 0 < len(words) <= MAX_MISQUOTE:
            return Found(Location("not_in_quran"))
        windows = self._voted_for(words)
        if cited and len(cited.verses) <= _MOST_CITED:
            own = self._window(cited)
            start, end = self._positions[own.start], self._positions[own.stop]
            windows.insert(0, self._around(start, end - start + len(words) // 2, len(words) // 2))
        found = []
        for window in windows:
            if near := nearest(words, self._passage(window)):
                place = self._place(self._passage(window), near.stretch, window.start)
                meant = bool(cited and place.verses.overlaps(cited))
                if sum(near.same) > 1 - meant:
                    found.append((near.share + _MEANT * meant, -len(near.differences), near, place))
                    if found[-1][0] > 1:  # no other verse can come nearer
                        break
        if not found:
            return Found(Location("not_in_quran", words=tuple(words)))
        if any(one[1] >= -1 for one in found) and (places := self._in(windows, quote)):
            return Found(Location(how_placed(words, places[0].text), tuple(places)))  # in a rare spelling
        *_, near, place = max(found, key=lambda one: one[:2])
        return Found(Location("misquoted", nearest=place, differences=near.differences), near)

    def everywhere(self, quote: str) -> list[VersePlace]:
        """Also the places that `find` leaves out, since they fit less well: after a prefix, or respelt."""
        return [place for window in self._holding(quote) for place in self._in([window], quote)]

    def resembled(self, words: Sequence[str]) -> VersePlace | None:
        """The verse that shares the most rare runs of four to six letters with the words."""
        text, bounds, offsets = self._fours
        own = f" {fold(' '.join(map(likeliest, words)))} "
        scores: dict[int, float] = defaultdict(float)
        for six in dict.fromkeys(own[at : at + 6] for at in range(len(own) - 3)):
            places: Sequence[int] = offsets.get(six[:4], ())
            for size in range(4, len(six) + 1):
                places = [at for at in places if text.startswith(six[:size], at)] if size > 4 else places
                if 0 < len(places) <= _COMMON:
                    verses = {bisect_right(bounds, at) - 1 for at in places}
                    weight = math.log(len(bounds) / len(verses))
                    for verse in verses:
                        scores[verse] += weight
        if not scores:
            return None
        sura, number = self._verses[max(scores, key=scores.__getitem__)]
        return self.cited(Reference(sura, number, number)).places[0]

    def cited(self, verses: Reference) -> Location:
        text = "".join(self._texts[at] for at in self._window(verses)).removesuffix(" . ")
        return Location("cited", (VersePlace(text, (0, len(text)), (0, text.count(" ")), verses),))

    def runs(self, words: Sequence[str]) -> Iterator[tuple[int, int, int]]:
        """From left to right, the longest stretches of three words or more that the Qur'an has.

        Each is its first word, its end, and the characters of that word which are a prefix of the writer's.
        """
        keys = [(at, key) for at, word in enumerate(words) if (key := outline(word))]
        free, previous = 0, -1
        for (seed, first), (_, second), (_, third) in zip(keys, keys[1:], keys[2:], strict=False):
            starts = self._triples.get(f"{first} {second} {third}", ())
            for at in range(max(previous + 1, seed - 2, free), seed + 1) if starts else ():
                for reach in (8**power for power in count(1)):  # spelling out all of the prose would be slow
                    wanted = sought(words[at : at + reach], self.whole)
                    if (size := self.whole.longest_run(wanted, starts)) < reach - 2 or at + reach >= len(
                        words
                    ):
                        break
                if size > 2:
                    skipped = self._lead_in(words[at - 1], wanted[:size], starts) if at > free else None
                    yield at - (skipped is not None), (free := at + size), skipped or 0
                    break
            previous = seed

    def _lead_in(self, word: str, run: Sequence[Sought], starts: Iterable[int]) -> int | None:
        """The length of the prefix, or 0, without which the verse has this word before the run."""
        whole, prefix = self.whole, OWN_PREFIX.match(word)
        for skipped in (0, prefix.end()) if prefix else (0,):
            letters = likeliest(word[skipped:])
            for at in (at for at in starts if whole.letters.endswith(letters, 0, at)):
                both = Stretch(at - len(letters), whole.bounds[whole.word_at(at) + 1])
                if whole.cut(both) in (0, 1) and whole.longest_run(run, [at]) == len(run):
                    return skipped
        return None

    def surprise(self, words: Iterable[str]) -> float:
        """In bits: how unlikely these words are to be drawn from the Qur'an's by chance."""
        total = len(self.whole.words)
        return sum(math.log2(total / len(self._words.get(consonants(likeliest(w)), "1"))) for w in words)

    def _as_written(self, words: Sequence[str]) -> list[VersePlace]:
        stretches = filter(self.whole.is_whole, self.whole.literally("".join(map(likeliest, words))))
        return self._best([(self.whole, stretch, 0) for stretch in stretches], words)

    def _in(self, windows: Iterable[range], quote: str) -> list[VersePlace]:
        words = words_of(quote, self.whole)
        found = [
            (passage, stretch, window.start)
            for window in windows
            for passage in [self._passage(window)]
            for stretch in stretches_of(quote, words, passage)
            if len(words) > 2 or passage.cut(stretch) != 2  # among so many words, any fragment is in one
        ]
        return self._best(found, words)

    def _best(self, found: list[tuple[Passage, Stretch, int]], words: Sequence[str]) -> list[VersePlace]:
        """Whole words before cut ones, and the quote's own words before others. Whole verses come first."""
        own = [letters_of(word) for word in words]

        def fit(passage: Passage, stretch: Stretch) -> tuple[int, bool]:
            held = passage.words[passage.word_at(stretch.start) : passage.word_at(stretch.end)]
            return passage.cut(stretch) or 0, held != own

        fits = [fit(passage, stretch) for passage, stretch, _ in found]
        least = min(fits, default=None)
        best = {
            self._place(passage, stretch, first): not passage.is_verses(stretch)
            for (passage, stretch, first), how_well in zip(found, fits, strict=True)
            if how_well == least
        }
        return sorted(best, key=lambda place: (best[place], place.verses, place.characters))

    def _place(self, passage: Passage, stretch: Stretch, first_verse: int) -> VersePlace:
        start, end = (self._characters[first_verse] + at for at in passage.characters(stretch))
        first, last = (bisect_right(self._characters, at) - 1 for at in (start, end - 1))
        before, text = self.whole.text[self._characters[first] : start], self.whole.text[start:end]
        tokens = before.count(" "), before.count(" ") + text.count(" ")
        verses = Reference(*self._verses[first], self._verses[last][1])
        return VersePlace(text, (len(before), len(before) + len(text)), tokens, verses)

    def _holding(self, quote: str, verses: range | None = None) -> Iterator[range]:
        """The windows that have the outline of the quote, or of its longest part between ellipses."""
        parts = parts_of(quote, self.whole)
        if not parts:
            return
        words = max(parts, key=len)
        for wanted in dict.fromkeys("".join(map(outline, form)) for form in (words, merged(words))):
            yield from self._outlined(wanted, len(words), _ELLIPSIS_REACH if len(parts) > 1 else 2, verses)

    def _outlined(self, wanted: str, size: int, reach: int, verses: range | None) -> Iterator[range]:
        text, bounds = self._outlines
        start, end = 0, len(text)
        if verses:
            start, end = (bounds[self._positions[at]] for at in (verses.start, verses.stop))
            start, end = max(start - len(wanted), 0), end + len(wanted)
        at, last = text.find(wanted, start, end), None
        while at >= 0:
            position = min(bisect_right(bounds, at), len(bounds) - 1) - 1
            if size > 2 or bounds[bisect_right(bounds, at + len(wanted)) - 1] == at + len(wanted):
                window = self._around(position, size + size // 8 + reach, reach)
                if window != last:
                    yield (last := window)
            at = text.find(wanted, at + 1, end)

    def _voted_for(self, words: Sequence[str]) -> list[range]:
        """Each word, and each two in a row, votes for where the quote would start. Rare ones weigh more."""
        keys = [consonants(likeliest(word)) for word in words]
        pairs = (f"{first} {second}" for first, second in pairwise(keys))
        votes: dict[int, float] = defaultdict(float)
        for at, key in (*enumerate(keys), *enumerate(pairs)):
            positions = self._words.get(key, ())
            if 0 < len(positions) <= _COMMON:
                weight = math.log(2 * _COMMON / len(positions))
                bands = {(position - at) // _BAND for position in positions}
                for band in bands | {band + 1 for band in bands}:
                    votes[band] += weight
        best = sorted(votes, key=votes.__getitem__, reverse=True)[: 2 * _TRIED]
        windows = []
        for rank, band in enumerate(best):
            if votes[band] >= 0.6 * votes[best[0]] and all(abs(band - other) > 1 for other in best[:rank]):
                middle, reach = band * _BAND + len(words) // 2, len(words) + _BAND
                # A band may lie across the end of a sura, and then gives a window in each.
                early, late = (self._around(middle + shift, reach, reach) for shift in (-_BAND, _BAND))
                windows += [early, late] if early.stop <= late.start else [self._around(middle, reach, reach)]
        return windows[: _TRIED + 1]

    def _window(self, verses: Reference) -> range:
        first = self._numbers[verses.sura, verses.first]
        return range(first, first + len(verses.verses))

    def _around(self, position: int, after: int, before: int) -> range:
        """The verses that hold the words around a position, within its sura."""
        own, first, last = (
            min(max(bisect_right(self._positions, at) - 1, 0), len(self._verses) - 1)
            for at in (position, position - before, position + after)
        )
        sura, number = self._verses[own]
        next_sura = self._numbers.get((sura + 1, 1), len(self._verses))
        return range(max(first, own - number + 1), min(last + 1, next_sura))

    def _passage(self, window: range) -> Passage:
        return prepared("".join(self._texts[window.start : window.stop]))

    @cached_property
    def _outlines(self) -> tuple[str, array[int]]:
        """The outlines of all words as one string, and where each starts in it."""
        outlines = list(map(outline, self.whole.words))
        return "".join(outlines), array("I", accumulate(map(len, outlines), initial=0))

    @cached_property
    def _words(self) -> dict[str, tuple[int, ...]]:
        """The positions of each word, and of each two in a row, by their consonants."""
        keys = list(map(consonants, self.whole.words))
        positions = defaultdict(list)
        for position, (key, following) in enumerate(pairwise(keys)):
            positions[key].append(position)
            positions[f"{key} {following}"].append(position)
        return _frozen(positions)

    @cached_property
    def _fours(self) -> tuple[str, list[int], dict[str, array[int]]]:
        """The folded verses as one text, where each starts in it, and where each four characters stand."""
        verses = [f" {fold(text[:-2])}" for text in self._texts]
        text = "".join(verses)
        offsets: dict[str, array[int]] = defaultdict(lambda: array("I"))
        for at in range(len(text) - 3):
            offsets[text[at : at + 4]].append(at)
        return text, list(accumulate(map(len, verses), initial=0)), offsets

    @cached_property
    def _triples(self) -> dict[str, tuple[int, ...]]:
        """Words without a consonant are passed over, since يا may be joined to the next word or not."""
        words = [(at, key) for at, word in enumerate(self.whole.words) if (key := outline(word))]
        offsets: dict[str, list[int]] = defaultdict(list)
        bounds, previous = self.whole.bounds, -1
        for (at, first), (_, second), (_, third) in zip(words, words[1:], words[2:], strict=False):
            offsets[f"{first} {second} {third}"] += bounds[previous + 1 : at + 1]
            previous = at
        return _frozen(offsets)


def _frozen(lists: dict[str, list[int]]) -> dict[str, tuple[int, ...]]:
    """The garbage collector would walk so many lists again and again, but it leaves tuples alone."""
    return {key: tuple(lists.pop(key)) for key in list(lists)}
