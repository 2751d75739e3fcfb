"""References as people write them: `الصافات: 62-66`, `الآية 43 من سورة الدخان`, `37:64`, `Al-Qadr 1`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple
from unicodedata import normalize

from qrcd_eval.arabic.letters import MARKS, WORD, fold, letters_of, vowels_aside, without_marks
from qrcd_eval.quran.text import SURA_LENGTHS, NoSuchVersesError, Reference, sura_names

_VERSE_WORD = vowels_aside(
    r"(?:(?:[وب]?ال)?[آاأ]ي(?:ة|ه|ات|تان|تين)(?: الكريمة)?(?: رقم)?|vers(?:es?|ets?)|a+ya[ht]?s?|vv?\.)"
)
_GAP = r"[ \t*:：،,/\\|()\[\]\"«»'’_–—ـ-]{0,8}+\0*+"
"""`_in_digits` pads with the last."""
_RANGE = (
    r"(?P<first>\d{1,3})(?:(?: ?[-–—ـ،,و] ?|،? (?:[إا]لى|to|and) )(?:\d{1,3}:)?(?P<last>\d{1,3})){0,9}"
    r"(?![\d%]|[:.]\d| ?/ ?\d)"  # 9/120 is a book's volume and page
)
_AFTER_NAME = re.compile(
    rf"(?:{_GAP}(?:رقم )?\d{{1,3}}(?={_GAP}{_VERSE_WORD}|\) ?: ?\d))?"
    rf"(?P<gap>{_GAP}(?:(?:في |من )?(?P<word>{_VERSE_WORD}){_GAP}(?:من )?)?)"
    rf"(?:(?P<sura>\d{{1,3}}) ?(?P<sign>[:/]) ?)?{_RANGE}",
    re.I,
)
_BY_NUMBER = re.compile(
    rf"\b(?:s[uo]+ra[ht]?e?|chapter|(?:ال)?سورة)(?: رقم| no\.)?{_GAP}(?P<sura>\d{{1,3}})"
    rf"(?: \([^()\d]{{1,20}}\))?(?:{_GAP}{_VERSE_WORD}{_GAP}|: ?){_RANGE}",
    re.I,
)
_NUMBERS = re.compile(rf"(?:\bQS?\.? ?|(?<![\w:./]))(?P<sura>\d{{1,3}}) ?: ?{_RANGE}")
_VERSES = re.compile(rf"(?<![\w\u064b-\u0652]){_VERSE_WORD}{_GAP}(?:من )?{_RANGE}", re.I)
_UNITS = ("[أا]ول|حادي", "ثاني", "ثالث", "رابع", "خامس", "سادس", "سابع", "ثامن", "تاسع", "عاشر|عشر")
_TENS = ("عشر", "ثلاث", "[أا]ربع", "خمس", "ست", "سبع", "ثمان", "تسع")
_ORDINALS = {
    vowels_aside(f"و?(?:ال)?(?:{stem}){ending}"): step * count
    for stems, ending, step, first in (
        (_UNITS, "[ةهىي]?", 1, 1),
        (_TENS, "[وي]ن", 10, 2),
        (("ما?ئ[ةه]", "ما?ئت[اي]ن"), "", 100, 1),
    )
    for count, stem in enumerate(stems, first)
}
_ORDINAL = rf"(?:{'|'.join(_ORDINALS)})(?!\w)"
_IN_WORDS = re.compile(
    vowels_aside("ال[آاأ]ي[ةه](?: الكريمة)? ") + rf"(?P<number>{_ORDINAL}(?: (?:بعد )?{_ORDINAL}){{0,3}}+)"
)
_OF_NEXT_SURA = re.compile(r"\)? (?:من|في|of|in) (?:سورة|sura)", re.I)
_OF_SURA = re.compile(r"[ )\]،,/-]{0,4}(?:(?:من|في|of|in|from) )?", re.I)
_SURA_WORD = re.compile("[وبفلك]?(?:ال)?سوره|suratu?l?|surati|sura")
_ARTICLE = re.compile("[aiu]l|a[nrstdz]h?")
_AFTER_A_WORD = re.compile(r"(?<!\bفي)(?<!انظر)(?<!راجع)(?<!\bsee)(?<!\bin)(?<=[^\W\d]) +$", re.I)
_NAME_IS_A_VERSE = {20, 36, 55, 69, 101}
_COUNTS = re.compile(r"[)\]]? ?(?![وف]|(?:أن|إن|كما|حيث|ثم|أو|عن|أي|and|says?)\b)[^\W\d]")
"""A number that a word follows may count it, as in `لبث نوح 950 سنة`."""
_OTHER_BOOK = re.compile(
    r"\b(?:Genesis|Exodus|Leviticus|Numbers|Deuteronomy|Samuel|Kings|Psalms?|Proverbs|Isaiah|Matthew|Mark|Luke"
    r"|John|Acts|Bukhari|Muslim|Tirmidhi|(?:سفر|إنجيل|صحيح|سنن|مسند|تفسير|شرح|ابن)(?: (?!الآي|سورة)\w+){1,2}"
    r"|(?:ال)?تكوين|البخاري|مسلم|الترمذي|[وب]?(?:ال)?(?:نسبة|نتيجة))[ ,،(]{1,2}$"
)
"""The Bible, Hadith, commentaries and ratios are written with a colon too."""
_CLOCK = re.compile(r"(?:[01]?\d|2[0-4]) ?: ?[0-5]\d")
_AT = re.compile(r"(?:ساعة|موعد|وقت|تمام|فجر|ظهر|عصر|مغرب|عشاء|\b(?:at|by|until|time))\W{1,3}$", re.I)
_HOURS = re.compile(r" ?(?:[ap]\.?m\b|o'clock|صباح|مساء|ظهر|ليل|فجر|[صم]\b|بتوقيت)", re.I)


class Citation(NamedTuple):
    """It may lack its verses or its sura, and what it names need not exist."""

    start: int
    end: int
    sura: int | None
    verses: tuple[int, int] | None
    certain: bool = True
    """False for what is a reference only beside a quote: `at 10:30` may be a time, and `محمد 5` an age."""

    @property
    def reference(self) -> Reference | None:
        """Its verses if they exist. A sura alone stands for all of its own."""
        with suppress(NoSuchVersesError, IndexError):
            if self.sura is not None:
                return Reference(self.sura, *(self.verses or (1, SURA_LENGTHS[self.sura - 1])))
        return None

    def fits(self, verses: Reference) -> bool:
        if self.sura is None and self.verses:
            return self.verses[0] <= verses.last and verses.first <= self.verses[1]
        return bool(self.reference and self.reference.overlaps(verses))

    def __str__(self) -> str:
        """`37:64-65`; for a sura alone `37`, and for verses alone `?:64-65`."""
        verses = "-".join(map(str, dict.fromkeys(self.verses or ())))
        return f"{'?' if self.sura is None else self.sura}:{verses}".removesuffix(":")


def find_citations(text: str) -> list[Citation]:
    """In the text's order, without overlaps. The caller blanks the Qur'an's words, since many name a sura."""
    text = _IN_WORDS.sub(_in_digits, text)
    found = list(_named(text))
    found += [Citation(*m.span(), int(m["sura"]), _range(m)) for m in _BY_NUMBER.finditer(text)]
    for match in _NUMBERS.finditer(text):
        before = text[max(match.start() - 30, 0) : match.start()]
        is_time = _CLOCK.fullmatch(match[0]) and (_AT.search(before) or _HOURS.match(text, match.end()))
        if not _OTHER_BOOK.search(before):
            found.append(Citation(*match.span(), int(match["sura"]), _range(match), not is_time))
    found += [Citation(*match.span(), None, _range(match)) for match in _VERSES.finditer(text)]
    citations: list[Citation] = []
    for one in sorted(found, key=lambda citation: citation.start):
        last = citations[-1] if citations else None
        if last and last.sura is None and not one.verses and _OF_SURA.fullmatch(text, last.end, one.start):
            citations[-1] = last._replace(end=one.end, sura=one.sura)
        elif not last or one.start >= last.end:
            citations.append(one)
    return citations


def _in_digits(verse: re.Match[str]) -> str:
    """At the same length. Away from a sura, "the second verse" is only the second that the writer quotes."""
    text, (start, end) = verse.string, verse.span()
    around = without_marks(f"{text[max(start - 40, 0) : start]}\0{text[end : end + 20]}")
    if not re.search(r"(?<!لى )(?<!حتى )\0 من سورة|سورة \w+(?: عمران)?[ ،,:(-]+(?:في )?\0(?! ?\w)", around):
        return verse[0]
    words = verse["number"].split()
    number = sum(value for form, value in _ORDINALS.items() for word in words if re.fullmatch(form, word))
    return verse[0].removesuffix(verse["number"]) + str(number).rjust(len(verse["number"]), "\0")


def _range(match: re.Match[str]) -> tuple[int, int]:
    first, last = int(match["first"]), int(match["last"] or match["first"])
    return (last, first) if 0 < first - last < 10 else (first, max(first, last))  # typed from right to left


def _named(text: str) -> Iterator[Citation]:
    words = list(WORD.finditer(text))
    keys = [_key(word[0]) for word in words]
    suras, openings = _suras()
    for at in (at for at, key in enumerate(keys) if key in openings):
        size = next((size for size in (4, 3, 2, 1) if "".join(keys[at : at + size]) in suras), 0)
        name = words[at : at + size]
        if name and re.fullmatch(rf"[\w{MARKS} '’‘`-]+", text[name[0].start() : name[-1].end()]):
            first = at - (at > 0 and bool(_ARTICLE.fullmatch(keys[at - 1])))
            said = first > 0 and bool(_SURA_WORD.fullmatch(keys[first - 1]))
            said = said and bool(re.fullmatch(_GAP, text[words[first - 1].end() : words[first].start()]))
            sura = suras["".join(keys[at : at + size])]
            if citation := _name_at(text, words[first - said].start(), name[-1].end(), sura, said):
                yield citation


def _name_at(text: str, start: int, end: int, sura: int, said: bool) -> Citation | None:
    """Most names are everyday words, so one needs the word "sura", brackets of its own, or a number."""
    name, before = without_marks(text[start:end]), text[max(start - 12, 0) : start]
    numbers = _AFTER_NAME.match(text, end)
    if numbers and numbers["word"] and _OF_NEXT_SURA.match(text, numbers.end()):
        numbers = None
    if numbers and numbers["sign"] == "/" and int(numbers["sura"]) != sura:
        numbers = None
    if said:
        return Citation(start, numbers.end() if numbers else end, sura, _range(numbers) if numbers else None)
    opened = before.rstrip(" -:/0123456789٠١٢٣٤٥٦٧٨٩").endswith(("(", "[", "{", "﴿", "﴾"))
    is_verse = sura in _NAME_IS_A_VERSE or name.startswith("و")
    closed = text[end : end + 2].lstrip().startswith((")", "]", "»", '"'))
    if (closed and (is_verse or not opened)) or (len(name) == 1 and not numbers):
        return None
    if not numbers:
        numbered = re.search(r"\d\) $", before) and not (is_verse or _COUNTS.match(text, end))
        return Citation(start, end, sura, None, bool(numbered)) if closed or numbered else None
    if len(name) == 1 and not (numbers["word"] or numbers["sura"] or (opened and sura != 38)):
        return Citation(start, numbers.end(), sura, _range(numbers), certain=False)  # ص is a page too
    if numbers["word"] or set(numbers["gap"]) & set(":：/\\|"):
        return Citation(start, numbers.end(), sura, _range(numbers))
    if is_verse and _range(numbers) == (1, 1) and ("(" in numbers["gap"] or before[-1:] not in ("(", "[")):
        return None  # that verse, with its number
    if _AFTER_A_WORD.search(without_marks(before)) and not (name.isascii() and "-" in name):
        return None
    certain = opened or bool(numbers["sura"]) or not _COUNTS.match(text, numbers.end())
    return Citation(start, numbers.end(), sura, _range(numbers), certain)


@lru_cache(maxsize=2**16)
def _key(word: str) -> str:
    """One form for the ways in which a name is spelt or transliterated."""
    if not (latin := normalize("NFKD", word).encode("ascii", "ignore").decode().lower().strip()):
        return fold(letters_of(word)).replace("ء", "ا")
    latin = latin.replace("o", "u").replace("e", "i").replace("dh", "z").replace("aw", "au")
    return re.sub(r"(.)\1", r"\1", latin).replace("ah", "a")


@cache
def _suras() -> tuple[dict[str, int], frozenset[str]]:
    """Each sura's number by the joined keys of its names, and all that such a key opens with."""
    numbers = {}
    for number, names in enumerate(sura_names(), 1):
        for name in names:
            joined = f"al{name}" if name.isascii() else f"و{name}" if name.startswith("ال") else name
            for form in (name, name.replace("'", ""), joined):
                numbers["".join(map(_key, WORD.findall(form)))] = number
    return numbers, frozenset(key[:size] for key in numbers for size in range(1, len(key) + 1))
