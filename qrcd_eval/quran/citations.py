"""References as people write them: `الصافات: 62-66`, `الآية 43 من سورة الدخان`, `37:64`, `Al-Qadr 1`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from qrcd_eval.arabic.letters import MARKS, WORD, fold, letters_of
from qrcd_eval.quran.text import NoSuchVersesError, Reference, sura_names

_ARTICLE = re.compile(r"^(?:a[ln]|a[rstdz]h?|el)[- ]")
_VERSE_WORD = r"(?:(?:[وب]?ال)?[آاأ]ي(?:ة|ه|ات|تان|تين)(?: الكريمة)?(?: رقم)?|verses?|ayah?|ayat|vv?\.)"
_GAP = r"[ \t*:：،,/()\[\]\"«»-]{0,8}+"
_RANGE = r"(?P<first>\d{1,3})(?:(?: ?[-–—ـ،,و] ?| (?:[إا]لى|to|and) )(?P<last>\d{1,3})){0,9}(?![\d%]|[:.]\d)"
_NUMBERS = rf"(?P<sura>\d{{1,3}}) ?: ?{_RANGE}"
_AFTER_NAME = re.compile(
    rf"(?:\(?\d{{1,3}}\)?(?= ?:? ?{_VERSE_WORD})|{_GAP}\d{{1,3}}\)(?={_GAP}{_VERSE_WORD}))?"
    rf"(?P<gap>{_GAP}(?:(?:في |من )?(?P<word>{_VERSE_WORD}){_GAP}(?:من )?)?)"
    rf"(?:(?P<sura>\d{{1,3}}) ?: ?)?{_RANGE}",
    re.I,
)
_ALONE = re.compile(rf"(?<![\w:./]){_NUMBERS}")
_VERSES = re.compile(rf"(?<![\w{MARKS}]){_VERSE_WORD}{_GAP}(?:من )?{_RANGE}", re.I)
_NUMBERED = re.compile(
    rf"\b(?:sura[ht]?|chapter|(?:ال)?سورة)(?: رقم| no\.)?{_GAP}(?P<sura>\d{{1,3}})"
    rf"{_GAP}{_VERSE_WORD}{_GAP}{_RANGE}",
    re.I,
)
_OTHER_BOOK = re.compile(
    r"\b(?:Genesis|Exodus|Leviticus|Numbers|Deuteronomy|Samuel|Kings|Psalms?|Proverbs|Isaiah|Matthew|Mark|Luke"
    r"|John|Acts|Bukhari|Muslim|Tirmidhi|(?:سفر|إنجيل|صحيح|سنن|مسند|تفسير)(?: (?!الآي|سورة)\w+){1,2}"
    r"|(?:ال)?تكوين|البخاري|مسلم|الترمذي)[ ,،(]{1,2}$"
)
"""The Bible, Hadith and commentaries are cited with a colon too."""
_OF_NEXT_SURA = re.compile(r" (?:من|في|of|in) (?:سورة|sura)", re.I)
_OF_SURA = re.compile(r"[ )\]،,]{0,4}(?:(?:من|في|of|in) )?", re.I)
_SURA_WORDS = {"سوره", "السوره", "وسوره", "بسوره", "فسوره", "sura", "surat"}
_COUNTS = re.compile(r" ?(?![وف]|(?:أن|إن|كما|حيث|ثم|أو|عن|and|says?)\b)[^\W\d]")
"""A number that a word follows may count it, as in `لبث نوح 950 سنة`."""
_CLOCK = re.compile(r"(?:[01]?\d|2[0-4]) ?: ?[0-5]\d")
_AT = re.compile(r"(?:ساعة|موعد|وقت|تمام|\b(?:at|by|until|time))\W{1,3}$", re.I)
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
        try:
            return Reference(self.sura, *self.verses) if self.sura is not None and self.verses else None
        except NoSuchVersesError:
            return None

    def fits(self, verses: Reference) -> bool:
        first, last = self.verses or (verses.first, verses.last)
        exists = self.reference is not None or self.sura is None or self.verses is None
        return exists and self.sura in (None, verses.sura) and first <= verses.last and verses.first <= last

    def __str__(self) -> str:
        """`37:64-65`; for a sura alone `37`, and for verses alone `?:64-65`."""
        verses = "-".join(map(str, dict.fromkeys(self.verses or ())))
        return f"{'?' if self.sura is None else self.sura}:{verses}".removesuffix(":")


def find_citations(text: str) -> list[Citation]:
    """In the text's order, without overlaps."""
    found = list(_named(text))
    found += [
        Citation(*match.span(), int(match["sura"]), _range(match)) for match in _NUMBERED.finditer(text)
    ]
    for match in _ALONE.finditer(text):
        before = text[max(match.start() - 30, 0) : match.start()]
        is_time = _CLOCK.fullmatch(match[0]) and (_AT.search(before) or _HOURS.match(text, match.end()))
        if not _OTHER_BOOK.search(before):
            found.append(Citation(*match.span(), int(match["sura"]), _range(match), not is_time))
    found += [Citation(*match.span(), None, _range(match)) for match in _VERSES.finditer(text)]
    citations: list[Citation] = []
    for citation in sorted(found, key=lambda citation: citation.start):
        last = citations[-1] if citations else None
        if not last:
            citations.append(citation)
        elif citation.start >= last.end:
            if (
                last.sura is None
                and not citation.verses
                and _OF_SURA.fullmatch(text, last.end, citation.start)
            ):
                citation = citation._replace(start=last.start, verses=citations.pop().verses)
            citations.append(citation)
    return citations


def _range(match: re.Match[str]) -> tuple[int, int]:
    first = int(match["first"])
    return first, max(first, int(match["last"] or first))


def _named(text: str) -> Iterator[Citation]:
    """Most names are everyday words, so one counts only after "sura" or before a number."""
    words = list(WORD.finditer(text))
    keys = [_key(word[0]) for word in words]
    suras, openings = _suras()
    for at, key in enumerate(keys):
        if key not in openings:
            continue
        size = next((size for size in (3, 2, 1) if " ".join(keys[at : at + size]) in suras), 0)
        if not size:
            continue
        sura, end = suras[" ".join(keys[at : at + size])], words[at : at + size][-1].end()
        first = at - (at > 0 and bool(_ARTICLE.match(f"{words[at - 1][0].lower()} ")))
        said = first > 0 and keys[first - 1] in _SURA_WORDS
        start = words[first - said].start()
        numbers = _AFTER_NAME.match(text, end)
        if numbers and numbers["word"] and _OF_NEXT_SURA.match(text, numbers.end()):
            numbers = None
        if numbers and (said or len(key) > 1 or text[start - 1 : start] in ("(", "[", "{")):  # ص is a page
            marked = said or numbers["word"] or numbers["sura"] or set(numbers["gap"]) & set(":/：")
            if marked or not numbers["gap"].strip(" ،,("):
                alone = not _COUNTS.match(text, numbers.end())
                yield Citation(start, numbers.end(), sura, _range(numbers), bool(marked or alone))
                continue
        if said:
            yield Citation(start, end, sura, None)


@lru_cache(maxsize=2**16)
def _key(word: str) -> str:
    """One form for the ways in which a name is spelt or transliterated."""
    if not word.isascii():
        return fold(letters_of(word)).replace("ء", "ا")
    word = word.lower().replace("ee", "i").replace("oo", "u").replace("o", "u").replace("e", "i")
    return re.sub(r"(.)\1", r"\1", word).replace("ah", "a")


@cache
def _suras() -> tuple[dict[str, int], frozenset[str]]:
    """Each sura's number by the keys of its names, and the keys with which a name opens."""
    numbers = {}
    for number, names in enumerate(sura_names(), 1):
        for name in names:
            for form in (name, name.replace("'", ""), f"و{name}" if name.startswith("ال") else name):
                numbers[" ".join(map(_key, WORD.findall(form)))] = number
    return numbers, frozenset(name.split()[0] for name in numbers)
