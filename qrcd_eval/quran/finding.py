"""Finding the Qur'an's quotes in a free text, and the references that go with them.

Words that the Qur'an has are a quote on their own evidence. Words that it lacks are one only where the
text offers them as such: by Qur'anic brackets, by "God says", or by a reference.
"""

from __future__ import annotations

import json
import re
from bisect import bisect, bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import accumulate, islice

from qrcd_eval.arabic.letters import WORD, fold, letters_of, plain_spaces, skeleton, without_marks
from qrcd_eval.arabic.spellings import spelling_of
from qrcd_eval.findings import QrcdError
from qrcd_eval.quran.citations import Citation, find_citations
from qrcd_eval.quran.marks import VERSE_NUMBER, Marked, blanked, has_arabic, is_vowelled, marked
from qrcd_eval.quran.search import MAX_MISQUOTE, Found, Location, load_index, outline
from qrcd_eval.quran.text import Reference
from qrcd_eval.quran.words import sought, without_formulas

MAX_TEXT = 2_000_000
"""In characters."""
_ESCAPE = re.compile(r"\\(?:u[0-2fF][0-9a-fA-F]{3}|n)")
_CITED = "¦"
"""What fills a reference, so that it ends a sentence and has no words."""
_SENTENCE = re.compile(rf"(?:[^.!?؟:：\n|{_CITED}]|\.{{2,}})++")
_LEAD = 160
"""In characters: how far before a quote its introduction and its reference are looked for."""
_LONG = 30
"""In words."""
_MIN_SURPRISE = 37
"""In bits. Four rare words reach it, or five common ones; `إن الله على كل شيء` does not."""
_VOWELS = 10
"""What it adds to that if the words are vowelled."""
_EVERYDAY = re.compile(
    "|".join(
        map(
            skeleton,
            (
                *("بسم الله الرحمن الرحيم", "أعوذ بالله من الشيطان الرجيم", "من الشيطان الرجيم"),
                *("الحمد لله رب العالمين", "وآخر دعوانا أن", "الحمد لله", "رب العالمين", "لا إله إلا الله"),
                *("إنا لله وإنا إليه راجعون", "حسبنا الله ونعم الوكيل", "لا قوة إلا بالله", "إن شاء الله"),
                *("ما شاء الله", "سبحان الله", "سبحانه وتعالى", "رضي الله عنهم", "محمد رسول الله"),
                *("في سبيل الله", "بإذن الله", "الله أعلم", "الله المستعان", "في الدنيا والآخرة"),
                *("بالله واليوم الآخر", "وملائكته وكتبه ورسله", "واليوم الآخر", "السماوات والأرض"),
                *("بالمعروف والنهي عن المنكر", "من الظلمات إلى النور", "ما ظهر منها وما بطن"),
                *("إلى يوم القيامة", "إلى يوم الدين", "إلى صراط مستقيم", "على كل شيء قدير", "لا شريك له"),
            ),
        )
    )
)
# Folded letters.
_GOD_SAYS = re.compile(
    r"\b(?:تعالي|سبحانه|عز وجل|جل (?:وعلا|جلاله|شانه|من قايل)|[وف]?(?:قال|يقول|ل?قول) (?:الله|ربنا)"
    r"|(?:ال)?قران(?:ي|يه)?|[و]?(?:ال)?اي(?:ه|ات)|كتابه|qur ?an|verses?|allah says|god says)\b"
    rf"|{_CITED}+"
)
_HADITH = re.compile(
    r"\b(?:[ول]?(?:ال|ل)?(?:حديث|احاديث)|[و]?(?:رواه|روي|اخرجه)|رضي الله|صلي الله عليه|عليه الصلاه|قدسي"
    r"|(?:قال|يقول|ل?قول|عن) (?:النبي|الرسول|رسول الله)|hadith|prophet said)\b|ﷺ"
)
_NAMES_A_VERSE = re.compile(rf"{_CITED}|\b(?:ال)?(?:قران|ايه)")
_CITED_QUOTE = re.compile(rf"[\"»”﴾}}] ?[(\[]{_CITED}+")
_NARRATED = re.compile(r"[^\w\n]{0,8}(?:رواه|أخرجه|متفق عليه|صحيح)")
_AFTER_QUOTE = re.compile(
    r"[^\w\n]*+(?:صدق الله العظيم[^\w\n]*+)?(?P<below>\n[^\w\n]*+)?(?:Qur'?an |القرآن(?: الكريم)?\W{1,3})?"
)
_INTRODUCES = re.compile(r"[^\n.]{0,60}?[:\"«﴿{“]")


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


class _Claim(Enum):
    QURAN = auto()
    HADITH = auto()
    NONE = auto()


def find_quotes(text: str) -> list[Quote]:
    """The text's quotes from the Qur'an, true or not, and the references that stand by themselves."""
    if len(text) > MAX_TEXT:
        raise QrcdError(f"The text has over {MAX_TEXT:,} characters. Give it in parts.")
    # JSON may write each letter as an escape. `saved` counts the characters that decoding saves up to each.
    escapes = list(_ESCAPE.finditer(text))
    saved = list(accumulate((len(escape[0]) - 1 for escape in escapes), initial=0))
    ends = [escape.end() - less for escape, less in zip(escapes, saved[1:], strict=True)]
    quotes = _Finder(_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text)).quotes()
    return [
        replace(quote, characters=(start + saved[bisect(ends, start)], end + saved[bisect(ends, end)]))
        for quote in quotes
        for start, end in [quote.characters]
    ]


class _Finder:
    def __init__(self, text: str) -> None:
        self.given = text
        self.index = load_index()
        self.plain = text = plain_spaces(text)
        self.citations = find_citations(text)
        self._starts = [citation.start for citation in self.citations]
        text = blanked(text, ((c.start, c.end) for c in self.citations if c.certain), _CITED)
        self.text = VERSE_NUMBER.sub(lambda number: " " * len(number[0]), text)
        self._found: dict[tuple[object, ...], Found] = {}

    def quotes(self) -> list[Quote]:
        quotes: list[Quote] = []
        used: set[int] = set()
        for start, end, location in self._within(0, len(self.text)):
            floor = quotes[-1].characters[1] if quotes else 0
            own = self._citations_of(start, end, floor, used)
            used.update(citation.start for citation in own)
            quote = Quote(self.given[start:end], (start, end), location)
            quotes.append(self._checked(quote, own) if own else quote)
        for citation in self.citations:
            if citation.certain and citation.start not in used and citation.sura and citation.verses:
                span, verses = (citation.start, citation.end), citation.reference
                location = self.index.cited(verses) if verses else Location("cited")
                quotes.append(Quote(self.given[slice(*span)], span, location, str(citation), bool(verses)))
        return sorted(quotes, key=lambda quote: quote.characters)

    def _within(self, start: int, end: int) -> Iterator[tuple[int, int, Location]]:
        for span in marked(self.text, start, end, brackets=True):
            if has_arabic(self.text[span.start : span.end]):
                yield from self._unmarked(start, span.outer[0])
                yield from self._marked(span)
                start = span.outer[1]
        yield from self._unmarked(start, end)

    def _marked(self, span: Marked) -> Iterator[tuple[int, int, Location]]:
        words = self._words(span.start, span.end)
        if not words or (len(words) < 3 and span.end == span.outer[1]):  # cut off too early to tell
            return
        claim = _Claim.QURAN if span.is_quranic else self._claim(*span.outer)
        offered = claim is _Claim.QURAN
        texts = [word[0] for word in words]
        if offered or len(words) > 1:
            seeded = claim is _Claim.NONE and any(self._seeds(texts))
            location, near = self._find(words, misquotes=offered or seeded)
            if location:
                is_quote = offered or not (_is_everyday(texts) or (len(words) < 3 and span.mark != "{"))
            elif "﴿" in self.text[span.start : span.end] or len(words) > MAX_MISQUOTE:
                is_quote = False
            elif len(words) > _LONG and not (near or span.is_quranic) and 5 * _foreign(words) > len(words):
                is_quote = False  # a commentary, or all that follows a mark that was never closed
            elif offered:
                is_quote = span.is_quranic or len(words) > (3 if span.mark in "([" else 2)
            else:
                is_quote = bool(near and near.share >= 0.7 and sum(near.same) > 3 and not _is_everyday(texts))
            if is_quote:
                yield words[0].start(), words[-1].end(), location
                return
        yield from self._within(span.start, span.end)

    def _unmarked(self, start: int, end: int) -> Iterator[tuple[int, int, Location]]:
        """The Qur'an's runs of words; but a sentence that misquotes it is not searched for its true parts."""
        words = self._words(start, end)
        starts = [word.start() for word in words]
        runs = list(self._runs(words))
        in_run = {at: number for number, run in enumerate(runs) for at in run}
        sentences = []
        for sentence in _SENTENCE.finditer(self.text, start, end):
            held = range(bisect_left(starts, sentence.start()), bisect_left(starts, sentence.end()))
            for part in _vowelled_parts(words, held) or [held]:
                own = {in_run.get(at) for at in part}
                if len(part) > 2 and (None in own or len(own) > 1):
                    vowelled = part is not held
                    if found := self._sentence(words[part.start : part.stop], own != {None}, vowelled):
                        sentences.append((part, found))
        taken = {at for part, _ in sentences for at in part}
        for run in runs:
            free = [words[at] for at in run if at not in taken]
            if free and self._is_telling(free) and (location := self._find(free, misquotes=False).location):
                sentences.append((run, (free[0].start(), free[-1].end(), location)))
        yield from sorted((found for _, found in sentences), key=lambda found: found[0])

    def _sentence(
        self, words: Sequence[re.Match[str]], has_run: bool, vowelled: bool
    ) -> tuple[int, int, Location] | None:
        start, end = words[0].start(), words[-1].end()
        if len(without_formulas([word[0] for word in words])) < 3:
            return None
        if len(words) > MAX_MISQUOTE or not (has_run or vowelled or self._follows(start, end)):
            return None
        if not vowelled and _foreign(words) > max(1, len(words) // 4):  # too many for a slip
            return None
        claim = self._claim(start, end)
        if claim is _Claim.HADITH or not (has_run or claim is _Claim.QURAN):
            return None
        location, near = self._find(words, misquotes=True)
        if location:
            is_quote = self._is_telling(words)
        elif vowelled:
            is_quote = claim is _Claim.QURAN or bool(near and sum(near.same) > 3)
        elif near and all(near.same[:-1]) and self.text[words[-2].end() : words[-1].start()].strip():
            is_quote = False  # a last word beyond a comma is no slip
        else:
            is_quote = bool(near and near.is_slip and (claim is _Claim.QURAN or self._is_telling(words)))
        return (start, end, location) if is_quote else None

    def _follows(self, start: int, end: int) -> bool:
        """Whether words without marks could be offered as a quote: after a colon, or before a reference."""
        return (
            self.text[max(start - 4, 0) : start].rstrip().endswith(":") or _CITED in self.text[end : end + 4]
        )

    def _is_telling(self, words: Sequence[re.Match[str]]) -> bool:
        """Whether the Qur'an's words, without marks around them, are a quote rather than a turn of phrase."""
        texts = [word[0] for word in words]
        start, end = words[0].start(), words[-1].end()
        if len(words) > 2 and self._follows(start, end) and self._claim(start, end) is _Claim.QURAN:
            return True
        if len(words) < 4 or _is_everyday(texts):
            return False
        return self.index.surprise(texts) + _VOWELS * all(map(is_vowelled, texts)) >= _MIN_SURPRISE

    def _runs(self, words: Sequence[re.Match[str]]) -> Iterator[range]:
        """From left to right, the longest stretches of three words or more that the Qur'an has."""
        texts = [word[0] for word in words]
        whole, wanted, free = self.index.whole, None, 0
        for at, starts in self._seeds(texts):
            if at >= free:
                wanted = wanted or sought(texts, whole)
                size = whole.longest_run(map(wanted.__getitem__, range(at, len(words))), starts)
                # A lone word beyond the end of a sentence is there by chance.
                if size > 2 and not self._is_joined(words[at], words[at + 1]) and not is_vowelled(texts[at]):
                    continue
                if size > 2 and not self._is_joined(words[at + size - 2], words[at + size - 1]):
                    size -= not is_vowelled(texts[at + size - 1])
                if size > 2:
                    free = at + size
                    yield range(at, free)

    def _is_joined(self, word: re.Match[str], following: re.Match[str]) -> bool:
        return bool(_SENTENCE.fullmatch(self.text, word.end() - 1, following.start()))

    def _seeds(self, words: Sequence[str]) -> Iterator[tuple[int, Sequence[int]]]:
        """The words at which the outlines of three of the Qur'an's begin, each with where those stand."""
        keys = [(at, key) for at, word in enumerate(words) if (key := outline(word))]
        previous = -1
        for (at, first), (_, second), (_, third) in zip(keys, islice(keys, 1, None), keys[2:], strict=False):
            if starts := self.index.starts((first, second, third)):
                yield from ((word, starts) for word in range(max(previous + 1, at - 2), at + 1))
            previous = at

    def _words(self, start: int, end: int) -> list[re.Match[str]]:
        return [word for word in WORD.finditer(self.text, start, end) if not word[0].isdigit()]

    def _find(self, words: Sequence[re.Match[str]], *, misquotes: bool) -> Found:
        key = self.text[words[0].start() : words[-1].end()], misquotes
        if key not in self._found:
            self._found[key] = self.index.find(key[0], misquotes=misquotes)
        return self._found[key]

    def _claim(self, start: int, end: int) -> _Claim:
        """What the words before and after a span say that it is."""
        after = self._after(end)
        if after and "\n" not in self.text[end : after.start]:
            return _Claim.QURAN
        if _NARRATED.match(self.text, end):
            return _Claim.HADITH
        lead = _CITED_QUOTE.split(self.text[max(self._lead(start) - 1, 0) : start])[-1]
        words = " ".join(re.findall(rf"{_CITED}+|ﷺ|\w+", fold(without_marks(lead)).lower()))
        quran, hadith = ([match.end() for match in cue.finditer(words)] for cue in (_GOD_SAYS, _HADITH))
        if hadith and not _NAMES_A_VERSE.search(words, hadith[-1]):
            return _Claim.HADITH
        if after or not quran:
            return _Claim.QURAN if after else _Claim.NONE
        between = words[quran[-1] :].split()
        introduces = ":" in re.split(rf"[\w{_CITED}]", lead)[-1]
        return _Claim.QURAN if len(between) <= (6 if introduces else 0) else _Claim.NONE

    def _lead(self, start: int) -> int:
        """Where the sentence that leads up to a span begins. It may be on the line above."""
        floor = max(start - _LEAD, 0)
        before = self.text[floor:start]
        last = max((word.end() for word in re.finditer(rf"[\w{_CITED}]+", before)), default=0)
        if set(before[last:]) & set(".؟?!﴾»}"):
            return start
        return floor + max(before.rfind(mark, 0, last) for mark in ".؟?!\n﴾»}") + 1

    def _after(self, end: int) -> Citation | None:
        """The reference that follows a span, unless it introduces the next one."""
        at = bisect_left(self._starts, end)
        if at == len(self.citations) or (citation := self.citations[at]).start > end + _LEAD:
            return None
        if not (gap := _AFTER_QUOTE.fullmatch(self.plain, end, citation.start)):
            return None
        bracketed = self.plain[citation.start - 1] in "([{"
        introduces = _INTRODUCES.match(self.plain, citation.end) and (gap["below"] or not bracketed)
        if introduces and gap["below"] is None and not re.search("[.،,]", gap[0]):
            introduces = self.plain[citation.end : citation.end + 2].lstrip().startswith(":")
        return None if introduces else citation

    def _citations_of(self, start: int, end: int, floor: int, used: set[int]) -> list[Citation]:
        """The nearest that gives verses and the nearest that gives a sura, which are mostly one."""
        first, last = (bisect_left(self._starts, at) for at in (max(self._lead(start), floor), start))
        before = [c for c in reversed(self.citations[first:last]) if c.start not in used]
        inside = self.citations[last : bisect_left(self._starts, end)]
        return [c for c in (self._after(end), *inside, *before) if c]

    def _checked(self, quote: Quote, citations: list[Citation]) -> Quote:
        sura = next((c.sura for c in citations if c.sura is not None), None)
        verses = next((c.verses for c in citations if c.verses and c.sura in (None, sura)), None)
        citation = Citation(0, 0, sura, verses)
        location = quote.alignment
        if citation.reference and not any(map(citation.fits, _verses_of(location))):
            text = self.text[slice(*quote.characters)]
            location = self.index.find(text, citation.reference, misquotes=not location).location
        places = sorted(location.places, key=lambda place: not citation.fits(place.verses))
        fits = any(map(citation.fits, _verses_of(location)))
        return replace(
            quote, alignment=replace(location, places=tuple(places)), cited=str(citation), fits=fits
        )


def _verses_of(location: Location) -> list[Reference]:
    return [place.verses for place in (location.nearest, *location.places) if place]


def _foreign(words: Sequence[re.Match[str]]) -> int:
    """How many of the words the Qur'an does not have."""
    return sum(not spelling_of(word[0]).variants for word in words)


def _is_everyday(words: Sequence[str]) -> bool:
    """Whether little is left of the words without the phrases of everyday speech."""
    letters = fold("".join(map(letters_of, words)))
    rest = _EVERYDAY.sub("", letters)
    return rest != letters and len(rest) < 8


def _vowelled_parts(words: Sequence[re.Match[str]], sentence: range) -> list[range]:
    """Where prose has no vowels, they set a quote apart as marks do. One word in between may lack them."""
    parts: list[range] = []
    for at in sentence:
        if is_vowelled(words[at][0]):
            start = parts.pop().start if parts and at - parts[-1].stop <= 1 else at
            parts.append(range(start, at + 1))
    return [part for part in parts if len(part) > 3]
