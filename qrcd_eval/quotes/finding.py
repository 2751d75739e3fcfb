"""Finding the Qur'an's quotes in a free text, and checking their words, vowels and references.

The order of reading matters. First come the marks and the Qur'an's own words, then the references in what
is left, and only then the verdicts. Words that the Qur'an has are a quote on their own evidence. Words that
it lacks are one only as far as the writer offers them as such.
"""

from __future__ import annotations

import json
import re
from bisect import bisect, bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from qrcd_eval.arabic.letters import WORD, fold, letters_of, plain_text, skeleton
from qrcd_eval.arabic.spellings import is_vowelled, other_vowels, spelling_of
from qrcd_eval.findings import QrcdError
from qrcd_eval.quotes.context import CITED, SEAL, Claim, Context, Marked, Reading, marked
from qrcd_eval.quran.citations import Citation
from qrcd_eval.quran.nearest import Difference, Near, likeness
from qrcd_eval.quran.search import MAX_MISQUOTE, Found, Location, load_index
from qrcd_eval.quran.text import SURA_LENGTHS
from qrcd_eval.quran.words import ELLIPSIS, without_formulas

MAX_TEXT = 2_000_000
"""In characters."""
_MIN_SURPRISE = 37
"""In bits. Four rare words reach it, or five common ones; `إن الله على كل شيء` does not."""
_SIGN = 10
"""What it adds to that if the words are vowelled, or whole verses."""
_ALIKE = 0.6
_MAY_CLOSE = re.compile(rf"[^\w\n]{{0,12}}?(?:[{CITED}{SEAL}]|[\d¹²³⁴-⁹])")
_ESCAPE = re.compile(r"\\(?:u[0-2fF][0-9a-fA-F]{3}|n)")
_ARABIC = re.compile("[ء-غف-يٱ-ۓ]")
_STOP = re.compile(rf"[!?؟:：\n|{CITED}{SEAL}]|(?<!\.)\.(?!\.)")
_ASIDE = re.compile(
    r"إلى (?:قوله|أن قال)(?: تعالى| سبحانه)?:?|\b(?:الآية|الآيات|إلخ|إلى آخر (?:الآية|السورة))(?=\W*$)"
    r"|[-–(\[] ?(?:تعالى|سبحانه|عز وجل|عليه السلام|صلى الله عليه وسلم) ?[-–)\]]|[ﷺﷻ]"
)
"""What a writer puts inside the marks without meaning it as the Qur'an's."""
_PRAYER = re.compile("و?(?:اللهم|رب|ياربّ?|سبحان|الحمد|لااله|اعوذ|حسب|استغفر|اشهد|بسم)")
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
                "له الملك وله الحمد",
            ),
        )
    )
)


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

    kind: Literal["hadith", "translation"]
    text: str
    characters: tuple[int, int]


class _Word(NamedTuple):
    start: int
    end: int
    text: str


_Words = Sequence[_Word]


class _Setting(NamedTuple):
    claim: Claim
    """By the words around it, without its references."""
    before: list[Reading]
    after: list[Reading]

    @property
    def is_cited(self) -> bool:
        return any(reading.firm for reading in (*self.before, *self.after))


def find_quotes(text: str) -> list[Quote]:
    """The text's quotes from the Qur'an, true or not, and the references that stand by themselves."""
    return read_quotes(text)[0]


def read_quotes(text: str) -> tuple[list[Quote], list[Unchecked]]:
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
        [replace(quote, characters=as_given(*quote.characters)) for quote in reader.quotes()],
        [one._replace(characters=as_given(*one.characters)) for one in reader.unchecked],
    )


class _Reader:
    def __init__(self, given: str) -> None:
        self.given, self.index = given, load_index()
        self.text = plain_text(given)
        self.spans = marked(self.text)
        self.words = [_Word(*w.span(), w[0]) for w in WORD.finditer(self.text) if _is_word(w[0])]
        edges = sorted({0, len(given), *(at for span in self.spans for at in span[:2])})
        self.runs = [run for start, end in pairwise(edges) for run in self._runs(self._words(start, end))]
        self.context = Context(self.text, ((run[0].start, run[-1].end) for run in self.runs))
        self.text = self.context.text
        self.words = [word for word in self.words if self.text[word.start] not in (CITED, SEAL)]
        self.unchecked: list[Unchecked] = []
        self._found: list[Quote] = []
        self._used: set[int] = set()
        self._floor, self._previous = 0, Claim.NOTHING
        """Where the last quote ends, with its reference, and what it was said to be."""

    def quotes(self) -> list[Quote]:
        self._read(0, len(self.text), self.spans)
        for one in self.context.citations:
            if one.certain and one.start not in self._used and one.sura and one.verses:
                location = self.index.cited(one.reference) if one.reference else Location("cited")
                text = self.given[one.start : one.end]
                self._found.append(Quote(text, (one.start, one.end), location, str(one), bool(location)))
        return sorted(self._found, key=lambda quote: quote.characters)

    def _runs(self, words: _Words) -> Iterator[_Words]:
        """The Qur'an's stretches of three words or more. The writer's own "and" is no part of one."""
        for first, end, skipped in self.index.runs([word.text for word in words]):
            start, word_end, text = words[first]
            run = [_Word(start + skipped, word_end, text[skipped:]), *words[first + 1 : end]]
            # A lone word beyond the end of a sentence is there by chance.
            if self._is_parted(*run[:2]) and not is_vowelled(run[0].text):
                del run[0]
            if self._is_parted(*run[-2:]) and not is_vowelled(run[-1].text):
                del run[-1]
            if len(run) > 2:
                yield run

    def _read(self, start: int, end: int, spans: Sequence[Marked]) -> None:
        at = 0
        while at < len(spans):
            span, following = spans[at], bisect_left(spans, spans[at].end, at + 1, key=lambda one: one.start)
            inner = [one for one in spans[at + 1 : following] if self._words(one.start, one.end)]
            if self._words(span.start, span.end):
                self._unmarked(start, span.start)
                if not self._marked(span, inner):
                    self._read(span.start, span.end, inner)
                start = span.end
            at = following
        self._unmarked(start, end)

    def _marked(self, span: Marked, inner: Sequence[Marked]) -> bool:
        """Whether what the marks hold is a quote as a whole."""
        words = self._words(span.start, span.end)
        wraps = sum(len(self._words(one.start, one.end)) for one in inner if one.mark == '"') >= len(words)
        if wraps or words[0].start < self._floor or any(one.mark in "﴿﴾{" for one in inner):
            return False
        if CITED in self.text[span.start : words[0].start] or (not span.closed and len(words) < 3):
            return False
        setting = self._setting(words[0].start, words[-1].end, span)
        if 2 * sum(_is_arabic(word.text) for word in words) <= len(words):
            if (
                len(words) > 2
                and span.mark not in "([{<"
                and (setting.is_cited or setting.claim > Claim.NOTHING)
            ):
                self._pass_over("translation", words)
            return False
        ornate = span.mark in "﴿﴾"
        offered = setting.is_cited or setting.claim >= (Claim.GLOSS if ornate else Claim.VERSE)
        if span.mark in "([" and re.match(r"[)\]] ?: ?[﴿{«\"(]", self.text[span.end : span.end + 5]):
            offered = False  # an aside between "God says" and the quote
        texts = [word.text for word in words]
        bracketed, vowelled = ornate or span.mark == "{", all(map(is_vowelled, texts))
        if not (offered or bracketed or (len(words) > 2 - vowelled and not _is_everyday(texts))):
            return False
        seeded = bool(self._runs_in(span.start, span.end))
        if parts := self._true_parts(words, span, inner, setting, thorough=offered or bracketed or seeded):
            for part in parts:
                self._add(part, setting, part is parts[-1], alone=len(parts) == 1)
            return True
        is_forgotten = not span.closed and bool(self.text[words[-1].end :][:9].strip(" *\n"))
        if len(words) > MAX_MISQUOTE or not (offered or bracketed or seeded):
            is_quote = False
        elif not ((near := self._find(words, setting).near) and near.same[-1]) and is_forgotten and seeded:
            is_quote = False  # prose follows where the mark was forgotten
        elif offered and near:
            is_quote = True
        elif offered:
            is_prose = len(words) > 30 and 5 * _foreign(words) > len(words)
            is_prose = is_prose or any(self._runs_in(one.start, one.end) for one in inner)
            is_quote = ornate or (len(words) > (3 if span.mark in "([" else 2) and not is_prose)
        elif setting.claim is not Claim.NOTHING or not near:
            is_quote = False
        else:
            is_quote = bracketed or (_is_slip(near, words) and (vowelled or not _only_adds(near)))
        if is_quote:
            self._add(words, setting)
        elif setting.claim is Claim.HADITH and len(words) > 1 and span.mark not in "[<" and not inner:
            self._pass_over("hadith", words)
        return is_quote

    def _true_parts(
        self, words: _Words, span: Marked, inner: Sequence[Marked], setting: _Setting, thorough: bool
    ) -> list[_Words]:
        """All of it if the Qur'an has it; or its parts, if it has each and the writer shows the joints."""
        if not thorough and len(words) > 4:
            return []
        if self._find(words, setting, misquotes=False).location:
            return [words]
        asides = [aside.span() for aside in _ASIDE.finditer(self.text, span.start, span.end)]
        asides += [one[:2] for one in inner if one.mark in "([" and one.start > words[0].start]
        own = [word for word in words if not any(start <= word.start < end for start, end in asides)]
        if own and self._is_cut_off(own, setting):
            del own[-1]
        parts: list[list[_Word]] = []
        sura_ends = {run[-1].end for run in self._runs_in(span.start, span.end)[:-1] if self._ends_sura(run)}
        for word in own:
            end = parts[-1][-1].end if parts else 0
            if not parts or end in sura_ends or re.search(r"…|\.\s?\.|[^\W\d]", self.text[end : word.start]):
                parts.append([])
            parts[-1].append(word)
        placed = parts != [words] and all(self._find(part, misquotes=False).location for part in parts)
        return list(parts) if placed else []

    def _is_cut_off(self, words: _Words, setting: _Setting) -> bool:
        """Whether an ellipsis, or the end of the text, breaks off the last word."""
        if len(words) < 4 or not (
            words[-1].end == len(self.text) or ELLIPSIS.match(self.text, words[-1].end)
        ):
            return False
        differences = self._find(words, setting).location.differences
        return len(differences) == 1 and skeleton(differences[0].passage).startswith(skeleton(words[-1].text))

    def _ends_sura(self, run: _Words) -> bool:
        places = self._find(run, misquotes=False).location.places
        return any(place.verses.last == SURA_LENGTHS[place.verses.sura - 1] for place in places)

    def _unmarked(self, start: int, end: int) -> None:
        """Runs of the Qur'an's words; but a clause that misquotes it is not searched for its true parts."""
        runs = self._runs_in(start, end)
        in_run = {word.end: (number, word) for number, run in enumerate(runs) for word in run}
        words = [in_run.get(word.end, (0, word))[1] for word in self._words(start, end)]
        waiting = runs[::-1]
        for clause in self._clauses(words):
            owners = [in_run.get(word.end, (None,))[0] for word in clause]
            while waiting and waiting[-1][-1].end <= clause[0].start:
                self._run(waiting.pop())
            if (None in owners or len(set(owners)) > 1) and (found := self._clause(clause, owners)):
                first, last = found[0][0].start, found[0][-1].end
                while waiting and waiting[-1][0].start < first:
                    run = waiting.pop()
                    self._run([word for word in run if word.end <= first])
                self._add(*found)
                while waiting and waiting[-1][-1].end <= last:
                    waiting.pop()
        for run in reversed(waiting):
            self._run(run)

    def _clauses(self, words: _Words) -> Iterator[_Words]:
        """Where prose has no vowels, they set a quote apart as marks do. One word between may lack them."""
        stops = [at for at in range(1, len(words)) if self._is_parted(words[at - 1], words[at])]
        for first, end in pairwise([0, *stops, len(words)] if words else []):
            parts: list[range] = []
            for at in (at for at in range(first, end) if is_vowelled(words[at].text)):
                parts.append(range(parts.pop().start if parts and at - parts[-1].stop <= 1 else at, at + 1))
            for part in [
                part for part in parts if len(part) > 2 or part.stop == end > first + 1 < len(part) + first
            ] or [range(first, end)]:
                yield words[part.start : part.stop]

    def _run(self, run: _Words) -> None:
        words = [word for word in run if word.start >= self._floor]
        if len(words) < 3:
            return
        texts, setting = [word.text for word in words], self._setting(words[0].start, words[-1].end)
        vowelled, opens = all(map(is_vowelled, texts)), self._opens(words, setting)
        if not (opens or vowelled or len(words) > 5 or self._is_bare(words[0].start)):
            setting = _loosened(setting)  # a reference after prose need not be that of its last words
        offered = opens or (setting.is_cited and not _is_everyday(texts))
        surprise = 0 if len(words) < 4 or _is_everyday(texts) else self.index.surprise(texts)
        if (offered or setting.after or surprise + _SIGN >= _MIN_SURPRISE) and (
            location := self._find(words, setting, misquotes=False).location
        ):
            telling = surprise + _SIGN * (vowelled or self._is_verses(location)) >= _MIN_SURPRISE
            if offered or telling or (setting.after and self._fits(location, setting)):
                self._add(words, setting, edges=offered)

    def _clause(self, words: _Words, owners: Sequence[int | None]) -> tuple[_Words, _Setting] | None:
        """The quote in a clause that is no single run, if the writer shows where one starts or ends."""
        start, end = words[0].start, words[-1].end
        vowelled = 3 * sum(is_vowelled(word.text) for word in words) > 2 * len(words)
        has_run = any(owner is not None for owner in owners)
        shown = ":" in self.text[max(start - 6, 0) : start] or _MAY_CLOSE.match(self.text, end)
        if not (shown or vowelled or has_run) or len(words) > MAX_MISQUOTE or start < self._floor:
            return None
        setting = self._setting(start, end)
        opens = self._opens(words, setting)
        closes = any(one.firm and one.citation.verses for one in setting.after) or self.context.is_sealed(end)
        whole_line = self._is_bare(start) and re.match(r"[^\w\n:]*(?:\n|$)", self.text[end : end + 40])
        if not (opens or closes or (has_run and (vowelled or whole_line))):
            return None
        # A reference makes two words a quote, and so does an introduction.
        for tail in [words, *([words[-2:], words[-1:]] if closes and owners[-1] is None else [])]:
            if tail is not words and (
                wrong := self._misquote(words, owners, setting, opens, closes, vowelled)
            ):
                return wrong
            if location := self._find(tail, setting, misquotes=False).location:
                texts = [word.text for word in tail]
                stands_out = all(map(is_vowelled, texts)) or (tail is words and opens)
                is_rare = len(tail) > 1 and self.index.surprise(texts) >= _MIN_SURPRISE / 2
                if (
                    closes
                    and self._fits(location, setting)
                    and (stands_out or is_rare or self._is_verses(location))
                ):
                    return tail, setting
                if tail is words:
                    return (words, setting) if stands_out and len(words) > 1 and (opens or closes) else None
        return self._misquote(words, owners, setting, opens, closes, vowelled)

    def _misquote(
        self,
        words: _Words,
        owners: Sequence[int | None],
        setting: _Setting,
        opens: bool,
        closes: bool,
        vowelled: bool,
    ) -> tuple[_Words, _Setting] | None:
        gaps = [self.text[word.end : following.start].strip() for word, following in pairwise(words)]
        in_a_row = None not in owners and all(
            gap or a == b for gap, (a, b) in zip(gaps, pairwise(owners), strict=True)
        )
        if in_a_row or setting.claim < Claim.NOTHING or self._is_cut_off(words, setting):
            return None
        if len(without_formulas([word.text for word in words])) < 3:
            return None
        in_runs = [at for at, owner in enumerate(owners) if owner is not None]
        said = opens and setting.claim is Claim.GOD_SAYS
        if said and (closes or (vowelled and not in_runs and not self._find(words, setting).near)):
            return words, setting
        # The writer's own sentence may go on after a comma.
        end = (
            next((at + 1 for at in range(in_runs[-1], len(gaps)) if gaps[at]), None)
            if in_runs and not closes
            else None
        )
        if not (near := self._find(words[:end], setting).near):
            return None
        kept = _trimmed(words[:end], near, said or (opens and vowelled), closes)
        offered = vowelled and (opens or closes)
        if not (opens or closes or vowelled) and len(kept) < len(words):
            return None
        near = self._find(kept, setting).near
        if near and _is_slip(near, kept, said or offered) and (offered or not _only_adds(near)):
            return kept, setting if kept[-1] == words[-1] else setting._replace(after=[])
        return None

    def _is_verses(self, location: Location) -> bool:
        return location.text == self.index.cited(location.places[0].verses).text

    def _fits(self, location: Location, setting: _Setting) -> bool:
        return self._cited(location, _loosened(setting)) is not None

    def _opens(self, words: _Words, setting: _Setting) -> bool:
        """Whether words without marks are introduced as a quote."""
        colon = ":" in self.text[max(words[0].start - 6, 0) : words[0].start]
        named = setting.claim is Claim.VERSE or any(reading.firm for reading in setting.before)
        return (colon and named) or (
            setting.claim is Claim.GOD_SAYS and (colon or is_vowelled(words[0].text))
        )

    def _is_bare(self, start: int) -> bool:
        """Whether nothing but a label or a list's marker stands before it on its line."""
        before = self.text[max(start - 40, 0) : start]
        return bool(re.search(r"(?:\n|(?:جواب|جابة|[Aa]nswer)\W*:)[\W\d]*$", "\n" * (start <= 40) + before))

    def _setting(self, start: int, end: int, span: Marked | None = None) -> _Setting:
        before = self.context.before(start, self._floor)
        introduced = any(reading.firm and reading.citation.verses for reading in before)
        outer = span.end + span.closed if span else end
        inside = span is not None and CITED in self.text[end : span.end]
        after = list(self.context.after(end if inside else outer, introduced))
        if inside and after and not after[0].citation.verses and self.text[end : end + 2] == f" {CITED}":
            after = []  # the quoted sentence speaks of a sura
        return _Setting(self.context.claim(start, outer, self._floor, self._previous), before, after)

    def _cited(self, location: Location, setting: _Setting) -> Citation | None:
        """The reference that fits, or else the firm one. A sura and its verses may be named apart."""
        verses = [place.verses for place in (location.nearest, *location.places) if place]
        return next(
            (one for one, _ in _readings(setting) if any(map(one.fits, verses))),
            next((one for one, firm in _readings(setting) if firm), None),
        )

    def _find(self, words: _Words, setting: _Setting | None = None, *, misquotes: bool = True) -> Found:
        cited = next((one.reference for one, _ in _readings(setting)), None) if setting else None
        return self.index.find(self.text[words[0].start : words[-1].end], cited, misquotes=misquotes)

    def _add(
        self, words: _Words, setting: _Setting, last: bool = True, *, alone: bool = True, edges: bool = True
    ) -> None:
        """`edges` is false where the first and last word may have the vowels of the writer's sentence."""
        start, end = words[0].start, words[-1].end
        location = self._find(words, setting, misquotes=False).location or self._find(words, setting).location
        cited = self._cited(location, setting if alone else _loosened(setting))
        fitting = [place for place in location.places if cited and cited.fits(place.verses)]
        fits = bool(fitting or (location.nearest and cited.fits(location.nearest.verses))) if cited else None
        vowels: tuple[Difference, ...] = ()
        places = fitting or list(location.places)
        if places and setting.claim is not Claim.GLOSS and (len(words) > 1 or fitting):
            checked = [word.text for word in words]
            ignored = () if edges else (checked[0], checked[-1])
            for place in places:
                differing = [
                    Difference(*two) for two in other_vowels(checked, place.vowelled) if two[0] not in ignored
                ]
                if place is places[0] or len(differing) < len(vowels):
                    vowels, best = tuple(differing), place
                if not vowels:
                    break
            places = [best, *places]
        location = replace(location, places=tuple(dict.fromkeys([*places, *location.places])))
        text = self.given[start:end]
        self._found.append(Quote(text, (start, end), location, cited and str(cited), fits, vowels))
        own = [one.citation for one in (*setting.before, *setting.after) if one.firm or one.citation == cited]
        self._used.update(citation.start for citation in own)
        near_by = [one.citation.end for one in setting.after if one.firm and one.citation.start < end + 60]
        self._floor = max([end, *(at for at in near_by if last and not self._words(end, at)[3:])])
        in_marks = re.match(r"[\W\d]*?[﴾}»”\")]", self.text[end : end + 12])
        self._previous = Claim.VERSE if in_marks and setting.claim >= Claim.VERSE else Claim.NOTHING

    def _pass_over(self, kind: Literal["hadith", "translation"], words: _Words) -> None:
        start, end = words[0].start, words[-1].end
        self.unchecked.append(Unchecked(kind, self.given[start:end], (start, end)))

    def _is_parted(self, word: _Word, following: _Word) -> bool:
        return bool(_STOP.search(self.text, word.end, following.start))

    def _words(self, start: int, end: int) -> _Words:
        return self.words[bisect_left(self.words, (start,)) : bisect_left(self.words, (end,))]

    def _runs_in(self, start: int, end: int) -> list[_Words]:
        first, last = (bisect_left(self.runs, at, key=lambda run: run[0].start) for at in (start, end))
        return self.runs[first:last]


def _readings(setting: _Setting) -> list[Reading]:
    """The firm references as one, since a sura may be named before a quote and its verse after it."""
    every = [*setting.after, *setting.before]
    firm = [reading.citation for reading in every if reading.firm]
    if not firm:
        return every
    sura = next((one.sura for one in firm if one.sura is not None), None)
    verses = next((one.verses for one in firm if one.verses and one.sura in (None, sura)), None)
    others = [one for one in setting.after if not one.firm and one.citation.sura and one.citation.verses]
    return [Reading(firm[0]._replace(sura=sura, verses=verses), True), *others]


def _loosened(setting: _Setting) -> _Setting:
    before, after = ([Reading(one.citation, False) for one in side] for side in setting[1:])
    return _Setting(setting.claim, before, after)


def _trimmed(words: _Words, near: Near, opens: bool, closes: bool) -> _Words:
    """Without the writer's own words at an end that nothing marks, unless they are like the verse's."""
    first, end = near.same.index(True), len(words) - near.same[::-1].index(True)
    head, tail = near.differences[0], near.differences[-1]
    prefixed = skeleton(head.quoted).endswith(skeleton(head.passage))
    if first <= 2 and (opens or (likeness(*head) >= _ALIKE and not prefixed)):
        first = 0
    goes_on = opens and end == len(words) - 1 and is_vowelled(words[-1].text)
    if tail.passage and len(words) - end <= 2 and (closes or goes_on or likeness(*tail) >= _ALIKE):
        end = len(words)
    return words[first:end]


def _is_slip(near: Near, words: _Words, offered: bool = False) -> bool:
    """Whether the words read as a verse with a slip in it, rather than as a prayer or a paraphrase."""
    texts = [word.text for word in words]
    if not offered and (
        sum(near.same) < 4 or _PRAYER.match(skeleton("".join(texts[:3]))) or _is_everyday(texts)
    ):
        return False
    if not offered and all(near.same[1:]) and likeness(*near.differences[0]) < _ALIKE and not near.same[0]:
        return False  # another word leads into the verse
    wrong = sum(max(len(quoted.split()), len(own.split())) for quoted, own in near.differences)
    is_shortened = any(len(own.split()) > len(quoted.split()) + 3 for quoted, own in near.differences)
    return not is_shortened and wrong <= max(1 + offered, len(words) // (3 if offered else 4))


def _only_adds(near: Near) -> bool:
    """As a gloss does, or a writer who joins a verse to a sentence."""
    return all(skeleton(quoted).endswith(skeleton(own)) for quoted, own in near.differences)


def _is_word(text: str) -> bool:
    return not text.isnumeric() and bool(letters_of(text))


def _is_arabic(word: str) -> bool:
    return bool(_ARABIC.search(letters_of(word)))


def _foreign(words: _Words) -> int:
    """How many of the words the Qur'an does not have."""
    return sum(not spelling_of(word.text).variants for word in words)


def _is_everyday(words: Sequence[str]) -> bool:
    """Whether little is left of the words without the phrases of everyday speech."""
    letters = fold("".join(map(letters_of, words)))
    rest = _EVERYDAY.sub("", letters)
    return rest != letters and len(rest) < 8
