"""The words of a quote, without what people write around and between them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from qrcd_eval.arabic.letters import (
    MARKS,
    SPECIAL_TOKEN,
    WORD,
    letters_of,
    plain_text,
    skeleton,
    without_marks,
)
from qrcd_eval.arabic.spellings import spelling_of
from qrcd_eval.quran.passage import Passage, Sought

ELLIPSIS = re.compile(r"…|\.\s?\.")

# Every repeat is bounded, so that a model's endless run of one character takes linear time.
_NAME = rf"(?:آل )?[^\W\d_](?:[^\W\d_]|[{MARKS}'-]){{0,30}}+"
_VERSES = r"\d{1,3}(?: ?[-–:،,/] ?\d{1,3}){0,9}"
_VERSE_WORD = r"(?:(?:من )?(?:ال)?[آا]ي(?:ة|ات|تان|تين)(?: رقم)?|[Vv]erses?|[Aa]yah?)"
_SURA = rf"(?:سورة|[Ss]ura[ht]?) {_NAME}"
_GAP = r"[\s:：،,/(-]{0,5}+"
_NUMBERED = rf"{_GAP}(?:{_VERSE_WORD}{_GAP})?{_VERSES}"
REFERENCE = re.compile(
    rf"[(\[] ?(?:{_SURA}(?:{_NUMBERED})?|(?:{_NAME}|{_VERSE_WORD}){_NUMBERED})(?: من {_SURA})? ?[)\]]"
    rf"|\b{_SURA}{_NUMBERED}\)?"
    rf"|(?<![\w{MARKS}]){_NAME} ?: ?{_VERSES}[\s.]{{0,5}}$"
)
"""Such as `[الزمر: 10]`, `(سورة البقرة، الآية 255)`, or `البقرة: 255` at the end."""

_OPENINGS = [
    "أعوذ بالله من الشيطان الرجيم",
    "قال الله تعالى",
    "قال تعالى",
    "قوله تعالى",
    "بسم الله الرحمن الرحيم",
]
_CLOSING = "صدق الله العظيم"
_SEATED_HAMZA = re.compile("[أإآؤئ]")
_MERGING = {"أن": ("لا", "لن", "لو"), "إن": ("لا", "لم", "ما"), "فإن": ("لم",), "وإن": ("ما",)} | {
    "من": ("ما", "من"),
    "عن": ("ما",),
    "أم": ("من", "ما"),
}
"""Words that lose their last letter where a verse joins them to the next: `أن لا` is `ألا`."""


def words_of(quote: str, passage: Passage) -> list[str]:
    """Numbers are verse numbers, unless the passage itself has some."""
    quote = plain_text(SPECIAL_TOKEN.sub(" ", quote))
    if passage.has_numbers:
        return [word for word in WORD.findall(quote) if letters_of(word)]
    words = WORD.findall(quote)
    if any(map(str.isdigit, words)) or "سورة" in quote:
        words = [word for word in WORD.findall(REFERENCE.sub(" ", quote)) or words if not word.isdigit()]
    return list(filter(letters_of, words))


def parts_of(quote: str, passage: Passage) -> list[list[str]]:
    """The words between a quote's ellipses."""
    parts = (without_formulas(words_of(part, passage)) for part in ELLIPSIS.split(quote))
    return [part for part in parts if part]


def without_formulas(words: list[str]) -> list[str]:
    """Without the basmala and the other words with which a recitation opens and closes."""
    for formula in _OPENINGS:
        if len(words) > (size := len(formula.split())) and _says(words[:size], formula):
            words = words[size:]
    size = len(_CLOSING.split())
    return words[:-size] if len(words) > size and _says(words[-size:], _CLOSING) else words


def _says(words: list[str], formula: str) -> bool:
    return letters_of(words[0])[1:] == formula.split()[0][1:] and skeleton("".join(words)) == skeleton(
        formula
    )


def sought(words: Sequence[str], passage: Passage) -> list[Sought]:
    """What each word may match. Where a word could be itself or another, the rest of the quote decides."""
    spellings = [spelling_of(word) for word in words]
    hasty = not _SEATED_HAMZA.search("".join([spelling.letters for spelling in spellings]))
    uthmani = any(spelling.only_uthmani for spelling in spellings)
    following = [*(spelling.letters for spelling in spellings[1:]), ""]
    found = []
    for word, spelling, after in zip(words, spellings, following, strict=True):
        variants, other_words = spelling.variants, spelling.other_words
        if spelling.letters in passage.vocabulary:
            if spelling.if_hasty and not hasty:
                other_words |= spelling.if_hasty
        elif spelling.if_uthmani and uthmani and without_marks(word) == word:
            variants |= spelling.if_uthmani
        if after in _MERGING.get(spelling.letters, ()):
            variants |= {spelling.letters[:-1]}
        found.append(Sought(spelling.folded, variants, other_words))
    return found
