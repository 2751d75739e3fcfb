"""Finding the Qur'an's quotes in a free text, and checking their words, vowels and references."""

from __future__ import annotations

import json
import re
from bisect import bisect, bisect_left
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, takewhile
from typing import Literal, NamedTuple

from qrcd_eval.arabic.spellings import other_vowels
from qrcd_eval.findings import QrcdError
from qrcd_eval.quotes.candidates import Candidate, in_clause, in_marks, in_run
from qrcd_eval.quotes.context import Claim, Context, Marked, Words
from qrcd_eval.quran.alignment import Difference
from qrcd_eval.quran.search import Location, VersePlace, load_index

MAX_TEXT = 2_000_000
"""In characters."""
Kind = Literal["hadith", "translation", "glyphs"]
_ESCAPE = re.compile(r"\\(?:u[0-2fF][0-9a-fA-F]{3}|n)")


@dataclass(frozen=True)
class Quote:
    """A quote in a text; or a reference that stands by itself, whose `alignment.how` is `cited`."""

    text: str
    characters: tuple[int, int]
    """Offsets into the text that was searched; the end is exclusive."""
    alignment: Location
    cited: str | None = None
    """The reference that the text gives, as `37:64-65`; for a sura alone `37`, for verses alone `?:64`."""
    fits: bool | None = None
    """Whether those verses exist and hold the quote, or the words nearest to it. None without a reference."""
    vowels: tuple[Difference, ...] = ()
    """The words of a placed quote that have another short vowel than in the reading of Hafs."""

    @property
    def is_faulty(self) -> bool:
        return not self.alignment or self.fits is False or bool(self.vowels)


class Unchecked(NamedTuple):
    """What the writer quotes, but the Qur'an's text can't confirm."""

    kind: Kind
    text: str
    characters: tuple[int, int]


def find_quotes(text: str) -> list[Quote]:
    """The text's quotes from the Qur'an, true or not, and the references that stand by themselves."""
    return list(read_quotes(text)[0])


@lru_cache(maxsize=1)  # a reply is read for its quotes, and again for the rest
def read_quotes(text: str) -> tuple[list[Quote], list[Unchecked]]:
    """What `find_quotes` gives, and what else the text quotes."""
    if len(text) > MAX_TEXT:
        raise QrcdError(f"The text has over {MAX_TEXT:,} characters. Give it in parts.")
    # JSON may write each letter as an escape. `saved` counts the characters that decoding saves up to each.
    escapes = list(_ESCAPE.finditer(text))
    saved = list(accumulate((len(escape[0]) - 1 for escape in escapes), initial=0))
    ends = [escape.end() - less for escape, less in zip(escapes, saved[1:], strict=True)]

    def as_given(start: int, end: int) -> tuple[int, int]:
        return start + saved[bisect(ends, start)], end + saved[bisect(ends, end)]

    reader = _Reader(_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text))
    return (
        [replace(quote, characters=as_given(*quote.characters)) for quote in reader.quotes],
        [one._replace(characters=as_given(*one.characters)) for one in reader.unchecked],
    )


class _Reader:
    """It goes from the text's start to its end, and from outer marks to inner ones."""

    def __init__(self, text: str) -> None:
        self.text, self.context = text, Context(text)
        self.quotes: list[Quote] = []
        self.unchecked: list[Unchecked] = []
        self._used: set[int] = set()
        self._read(0, len(text), self.context.spans)
        for one in self.context.citations:
            if one.certain and one.start not in self._used and one.sura and one.verses:
                location = load_index().cited(one.reference) if one.reference else Location("cited")
                span = one.start, one.end
                self.quotes.append(Quote(text[slice(*span)], span, location, str(one), bool(location)))
        self.quotes.sort(key=lambda quote: quote.characters)

    def _read(self, start: int, end: int, spans: Sequence[Marked]) -> None:
        at = 0
        while at < len(spans):
            span, following = spans[at], bisect_left(spans, (spans[at].end,), at + 1)
            if self.context.words(span.start, span.end):
                self._unmarked(start, span.start)
                inner = [one for one in spans[at + 1 : following] if self.context.words(one.start, one.end)]
                if not self._marked(span, inner):
                    self._read(span.start, span.end, inner)
                start = span.end
            at = following
        self._unmarked(start, end)

    def _marked(self, span: Marked, inner: list[Marked]) -> bool:
        whole = Candidate(self.context, self.context.words(span.start, span.end), span)
        quoted = sum(len(self.context.words(one.start, one.end)) for one in inner if one.mark == '"')
        wraps = quoted >= len(whole.words) or any(one.mark in "﴿﴾{" for one in inner)
        if wraps or whole.start < self.context.floor:
            return False
        if parts := in_marks(whole, span, inner):
            self._add(*parts)
        elif len(whole.words) > 1 and (kind := _unchecked(whole, span)):
            characters = whole.start, whole.end
            if not self.unchecked or self.unchecked[-1].characters[1] < whole.start:
                self.unchecked.append(Unchecked(kind, self.text[slice(*characters)], characters))
        return bool(parts)

    def _unmarked(self, start: int, end: int) -> None:
        """A clause that misquotes the Qur'an is not searched for its true runs."""
        runs = deque(self.context.runs_in(start, end))
        for clause in self.context.clauses(start, end):
            while runs and runs[0][-1].end <= clause[0].start:
                self._run(runs.popleft())
            if clause[0].start >= self.context.floor and (
                found := in_clause(Candidate(self.context, clause))
            ):
                for run in takewhile(lambda run: run[0].start < found.start, runs):
                    self._run([word for word in run if word.end <= found.start])
                self._add(found)
        for run in runs:
            self._run(run)

    def _run(self, run: Words) -> None:
        words = [word for word in run if word.start >= self.context.floor]
        if len(words) > 2 and (found := in_run(Candidate(self.context, words))):
            self._add(found)

    def _add(self, *parts: Candidate) -> None:
        own = []
        for part in parts:
            location = part.placed or part.found.location
            quote = self._checked(part, location)
            if location and quote.is_faulty:  # the same words may stand elsewhere, in another spelling
                more = load_index().everywhere(self.context.text[part.start : part.end])
                other = self._checked(part, replace(location, places=(*location.places, *more)))
                quote = quote if other.is_faulty else other
            self.quotes.append(quote)
            own += [link for link in part.links if link.firm or str(link.citation) == quote.cited]
        self._used.update(link.citation.start for link in own)
        last = parts[-1]
        self.context.advance(last.end, own, offered=bool(last.span) and last.claim >= Claim.VERSE)

    def _checked(self, part: Candidate, location: Location) -> Quote:
        """With the place that fits its reference and its vowels first."""
        fitting = part.fitting(location)
        cited = fitting or (part.citations[0] if any(link.firm for link in part.links) else None)
        places = [place for place in location.places if fitting and fitting.fits(place.verses)]
        best, vowels = _by_vowels(part, places or location.places, is_certain=bool(places))
        location = replace(location, places=tuple(dict.fromkeys([*best, *places, *location.places])))
        text, fits = self.text[part.start : part.end], bool(fitting) if cited else None
        return Quote(text, (part.start, part.end), location, cited and str(cited), fits, vowels)


def _unchecked(words: Candidate, span: Marked) -> Kind | None:
    if words.is_glyphs:
        return "glyphs"
    is_short = len(words.words) < 4 and not words.context.text.startswith("))", span.end - 1)
    if span.mark in "[<" or (span.mark == "(" and is_short):
        return None  # a source, or an aside
    if words.claim is Claim.HADITH and not words.is_cited:
        return "hadith"
    is_offered = words.is_cited or words.claim >= Claim.VERSE
    return "translation" if is_offered and not words.is_arabic and span.mark != "{" else None


def _by_vowels(
    quote: Candidate, places: Sequence[VersePlace], is_certain: bool
) -> tuple[list[VersePlace], tuple[Difference, ...]]:
    """The place whose vowels agree best with the quote's, and the words that still differ."""
    if quote.claim is Claim.GLOSS or (len(quote.words) == 1 and not is_certain):
        return [], ()
    # Words that are woven into a sentence take its endings.
    woven = not (quote.span or quote.is_introduced or quote.is_cited)
    edges = (quote.texts[0], quote.texts[-1]) if woven else ()
    found = []
    for place in places:
        differing = [
            Difference(*two) for two in other_vowels(quote.texts, place.vowelled) if two[0] not in edges
        ]
        if not differing:
            return [place], ()
        found.append(([place], tuple(differing)))
    return min(found, key=lambda one: len(one[1]), default=([], ()))
