"""Which words of the Qur'an a written word can stand for. No score depends on this.

QRCD has Tanzil's simple spelling. A word that is itself in that text is taken to be that word, so it has
few variants. Any other may be a word of it with another seat for a hamza, or in Uthmani spelling.
"""

from __future__ import annotations

import gzip
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from qrcd_eval.arabic.letters import MARKS, WORD, fold, letters_of, skeleton
from qrcd_eval.arabic.segmenters import table

UTHMANI_TABLE = Path(__file__).parent / "resources" / "uthmani.tsv.gz"

_ALSO_WRITTEN = {
    "أيها": "أيه",
    "ويلتى": "ويلتا",
    "ويلتا": "ويلتى",
    "ياويلتى": "ياويلتا",
    "ياحسرتى": "ياحسرتا",
    "الوادي": "الواد",
    "بالوادي": "بالواد",
    "بأيكم": "بأييكم",
    "لهادي": "لهاد",
    "آتان": "آتاني",
    "لدا": "لدى",
    "قواريرا": "قوارير",
    "بن": "ابن",
    "يابن": "ياابن",
    "باسم": "بسم",
    "بسم": "باسم",
    "مئة": "مائة",
    "مئتين": "مائتين",
    "المسيطرون": "المصيطرون",
    "بمسيطر": "بمصيطر",
    "ألا": "أنلا",
    "ألن": "أنلن",
    "مما": "منما",
    "فمما": "فمنما",
    "عما": "عنما",
    "أمن": "أممن",
}
"""Everyday spellings, and what some verse has in their place, without the space between two words."""
_FREE_LETTERS = (
    *(("ءا", "آ"), ("آء", "اء"), ("آؤ", "اؤ"), ("آئ", "ائ"), ("أئ", "أإ"), ("ى", "ي")),
    *(("وا\n", "و\n"), ("ت\n", "ة\n"), ("إ\n", "أ\n")),
)
_HAMZAS = re.compile("[أإؤئ]|^ا", re.MULTILINE)
_WEAK = re.compile("[ءاأإآؤئوىيةهت]+")
_ANY_HAMZA = re.compile("[ءأإآؤئ]|وا$")
_SLIPS = [
    (re.compile(written), meant)
    for written, meant in (("ى$", "ا"), ("ا$", "ى"), ("ئ$", "يء"), ("[ىي]ء$", "ئ"))
]
"""As in الزنى, الأقصا, شئ and امرىء."""
_PRONOUN = re.compile("(?:ه|[هكت]م)$")
_LESS_MARKED = {"اأ", "اإ", "اآ", "أآ", "وؤ", "يئ", "ىئ", "هة"}
"""A letter as it is typed in haste, and the letter that is meant."""
_VOWEL = re.compile("[\u064b-\u0650\u0652\u06e1]")
_SHORT = dict(zip("\u064e\u064b\u08f0\u064f\u064c\u08f1\u0650\u064d\u08f2", "aaauuuiii", strict=True))
_SOUNDED = re.compile(f"([ء-غف-يٱیکھہ]|ـ(?=[{MARKS}]*\u0654))((?:(?!ـ[{MARKS}]*\u0654)[{MARKS}])*)")
_SOUNDS = str.maketrans("أإآؤئـةىیکھہ", "ءءءءءءتييكهه")


class Spelling(NamedTuple):
    """A written word, and the words in the passages' spelling that it may or may not be."""

    letters: str
    folded: str
    variants: frozenset[str]
    """It is each of these, and whatever else has its folded letters, but for the two kinds below."""
    other_words: frozenset[str] = frozenset()
    """The Qur'an has both this word and these, which differ in a hamza: `إن` is not `أن`."""
    if_hasty: frozenset[str] = frozenset()
    """It is these only if a hamza or dots were left off: `كان` for `كأن`."""
    if_uthmani: frozenset[str] = frozenset()
    """It is these only if the small letters of Uthmani spelling were stripped: `قتل` for `قاتل`."""
    only_uthmani: bool = False
    """Whether nothing but Uthmani spelling explains it."""


def is_quranic(letters: str) -> bool:
    """Whether the Qur'an has this word, in the passages' spelling."""
    return letters in table().vocabulary


@lru_cache(maxsize=2**16)
def spelling_of(word: str) -> Spelling:
    letters = letters_of(word)
    folded = fold(letters)
    variants = regular_variants(letters)
    if "ﷲ" in word:  # old fonts draw it without its alef
        variants |= regular_variants(letters.replace("الله", "لله"))
    uthmani = frozenset(other for other in _uthmani().get(folded, ()) if _may_lack_alefs(word, other))
    signs = "ٱ" in word or "ءا" in letters[:-1]
    if _as_carefully_written(letters):
        alike = frozenset(_words_by(fold).get(folded, ())) - variants
        hasty = {other for other in alike if _is_less_marked(letters, other)}
        return Spelling(letters, folded, variants, alike - hasty, frozenset(hasty), uthmani - variants, signs)
    if not (variants or uthmani):  # some prints seat the hamzas of Uthmani spelling: فسئلوا, برآؤا
        forms = letters.replace("ئ", "ء"), letters.replace("آ", "ءا"), re.sub("أ$", "ءا", letters)
        uthmani = frozenset(
            other for form in forms if form != letters for other in _uthmani().get(fold(form), ())
        )
    if not (variants or uthmani):  # the Qur'an may have the word only after one of these
        variants = frozenset(
            found[1:]
            for prefix in "وفب"
            for found in regular_variants(prefix + letters).union(_uthmani().get(prefix + folded, ()))
            if _may_lack_alefs(word, found)
        )
    return Spelling(letters, folded, variants | uthmani, only_uthmani=signs or bool(uthmani))


@lru_cache(maxsize=2**16)
def likeliest(word: str) -> str:
    """Its letters if they are a word, or else those of the one word that it can be."""
    if is_quranic(letters := letters_of(word)):
        return letters
    variants = spelling_of(word).variants
    return next(iter(variants)) if len(variants) == 1 else letters


def regular_variants(letters: str) -> frozenset[str]:
    """The words that these letters spell by rule. The table of Uthmani spellings holds the rest."""
    if letters not in _ALSO_WRITTEN and _strong_letters(letters) not in _words_by(_strong_letters):
        return frozenset()  # as for most words of prose
    found = set(_as_carefully_written(letters)) or _with_other_seats(letters)
    if "ؤ" in letters and not is_quranic(letters):  # one waw may stand for two: جاؤك, يؤده
        doubled = re.sub("ؤ(?!و)", "ؤو", letters)
        found |= _with_other_seats(doubled)
    if not found:
        for form in {with_final_alef(letters), *(written.sub(meant, letters) for written, meant in _SLIPS)}:
            found |= _with_other_seats(form)
    if not found and _ANY_HAMZA.search(letters):  # one hamza may be left off, and another seated otherwise
        found.update(_words_by(_without_alefs).get(_without_alefs(letters), ()))
    if letters in _ALSO_WRITTEN:
        found.add(_ALSO_WRITTEN[letters])
    return frozenset(found)


def with_final_alef(letters: str) -> str:
    """With the alef that may be missing. After `فيه` or `عليهم`, one would make another pronoun."""
    return letters if _PRONOUN.search(letters) else f"{letters}ا"


def is_vowelled(word: str) -> bool:
    return bool(_VOWEL.search(word))


def other_vowels(words: Sequence[str], text: str) -> list[tuple[str, str]]:
    """Each word with its like in a vowelled text, where both give a letter a short vowel, and differ."""
    if not any(map(is_vowelled, words)):
        return []
    differing = {}
    for step in (1, -1):  # from both ends, since either may be cut, and the middle left out
        own = dict(_by_offset(WORD.findall(text)[::step]))
        for key, word in _by_offset(words[::step]):
            if (ours := _sounds(word)) == (theirs := _sounds(own.get(key, word))):
                continue
            if [letter for letter, _ in ours] != [letter for letter, _ in theirs]:
                ours, theirs = (tuple(s for s in side if s[0] not in "ءويل") for side in (ours, theirs))
            if any(a and b and b not in a for (_, a), (_, b) in zip(ours, theirs, strict=False)):
                differing[word] = own[key]
        if len(own) == len(words) and key in own:
            break
    return list(differing.items())


def _by_offset(words: Sequence[str]) -> Iterator[tuple[tuple[int, str], str]]:
    """Each word by its consonants and the number of those before it, which no spelling changes."""
    offset = 0
    for word in words:
        consonants = "".join(letter for letter, _ in _sounds(word) if letter not in "ءويل")
        yield (offset, consonants or skeleton(word)), word
        offset += len(consonants)


@lru_cache(maxsize=2**14)
def _sounds(word: str) -> tuple[tuple[str, str], ...]:
    """Its letters but alef, each with its short vowels."""
    sounds = []
    for letter, marks in _SOUNDED.findall(normalize("NFKC", word)):
        vowels = "".join(_SHORT.get(mark, "") for mark in marks)
        sound = "ء" if "\u0654" in marks or "\u0655" in marks else letter.translate(_SOUNDS)
        if sound not in "اٱآ":
            sounds.append((sound, vowels))
    return tuple(sounds)


def _may_lack_alefs(word: str, meant: str) -> bool:
    """A long a can't have been left out after a letter with another vowel: `الكُتُب` is not `الكتاب`."""
    unwritten = (letter for letter in re.findall("([^اوي])ا.", meant) if f"{letter}ا" not in letters_of(word))
    vowels = ([own for sound, own in _sounds(word) if sound == letter] for letter in unwritten)
    return not any(own and all(vowel in ("u", "i") for vowel in own) for own in vowels)


def _with_other_seats(letters: str) -> set[str]:
    return {word for key in (fold, _without_seats) for word in _words_by(key).get(key(letters), ())}


@lru_cache(maxsize=1)  # it is asked twice in a row
def _as_carefully_written(letters: str) -> tuple[str, ...]:
    return _words_by(_with_free_letters).get(_with_free_letters(letters), ())


def _with_free_letters(words: str) -> str:
    """One form for what varies even in careful writing: يدعوا and يدعو, رحمت and رحمة, نبإ and نبأ."""
    words = f"{words}\n"
    for written, same in _FREE_LETTERS:
        words = words.replace(written, same)
    return words[:-1]


def _without_seats(words: str) -> str:
    return _HAMZAS.sub("ء", _with_free_letters(words).replace("آ", "ءا"))


def _strong_letters(words: str) -> str:
    """What no rule of spelling changes."""
    return _WEAK.sub("", words)


def _without_alefs(words: str) -> str:
    return _without_seats(words).replace("ا", "ء")


def _is_less_marked(written: str, meant: str) -> bool:
    return all(
        a == b or a + b in _LESS_MARKED or {a, b} == set("ىي") for a, b in zip(written, meant, strict=True)
    )


def _grouped(pairs: Iterable[Iterable[str]]) -> dict[str, tuple[str, ...]]:
    groups: dict[str, tuple[str, ...]] = {}
    for key, word in pairs:
        groups[key] = (*groups.get(key, ()), word)
    return groups


@cache
def _words_by(key: Callable[[str], str]) -> dict[str, tuple[str, ...]]:
    """The key is applied to all words at once, one on each line, which is many times faster."""
    words = list(table().vocabulary)
    return _grouped(zip(key("\n".join(words)).split("\n"), words, strict=True))


@cache
def _uthmani() -> dict[str, tuple[str, ...]]:
    """The words that each irregular spelling stands for, by its folded letters."""
    lines = gzip.decompress(UTHMANI_TABLE.read_bytes()).decode().splitlines()
    return _grouped(line.split("\t") for line in lines if not line.startswith("#"))
