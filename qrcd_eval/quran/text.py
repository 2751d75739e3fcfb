"""The Qur'an by sura, verse and word, and references to its verses.

The package holds Tanzil's vowelled text, unchanged. The plain text is derived from it, and is word for word
that of the retrieval collection, on which the whole task's token indices rest.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path

from qrcd_eval.findings import QrcdError
from qrcd_eval.wording import quote

SURA_LENGTHS = (
    7, 286, 200, 176, 120, 165, 206, 75, 129, 109, 123, 111, 43, 52, 99, 128, 111, 110, 98, 135, 112, 78, 118,
    64, 77, 227, 93, 88, 69, 60, 34, 30, 73, 54, 45, 83, 182, 88, 75, 85, 54, 53, 89, 59, 37, 35, 38, 29, 18,
    45, 60, 49, 62, 55, 78, 96, 29, 22, 24, 13, 14, 11, 11, 18, 12, 12, 30, 52, 52, 44, 28, 28, 20, 56, 40,
    31, 50, 40, 46, 42, 29, 19, 36, 25, 22, 17, 19, 26, 30, 20, 15, 21, 11, 8, 8, 19, 5, 8, 8, 11, 11, 8, 3,
    9, 5, 4, 7, 3, 6, 3, 5, 4, 5, 6,
)  # fmt: skip
_VERSES_BEFORE = tuple(accumulate(SURA_LENGTHS, initial=0))
_RESOURCES = Path(__file__).parent / "resources"
_BASMALA = 4
"""In words. Tanzil's file puts it before the first verse of each sura, but for suras 1 and 9."""
_IN_THE_COLLECTION = {
    (2, 181): ("بعد ما", "بعدما"),
    (5, 31): ("ويلتى", "ويلتا"),
    (8, 6): ("بعد ما", "بعدما"),
    (13, 37): ("بعد ما", "بعدما"),
    (17, 32): ("الزنى", "الزنا"),
    (39, 56): ("حسرتى", "حسرتا"),
}
"""The only words that the collection spells otherwise than Tanzil's file does."""
_VOWELLED_WORD = re.compile(r"\S+(?: [\u06d6-\u06e9])*")
"""With the signs for a pause or a prostration that follow it."""
_REFERENCE = re.compile(r"([0-9]{1,4}):([0-9]{1,4})(?:-([0-9]{1,4}))?")


class NoSuchVersesError(QrcdError):
    """A reference that is malformed, or that names verses which the Qur'an does not have."""


@dataclass(frozen=True, order=True)
class Reference:
    """The verses `first` to `last` of one sura. References sort in the Qur'an's order."""

    sura: int
    first: int
    last: int

    def __post_init__(self) -> None:
        if not 1 <= self.sura <= len(SURA_LENGTHS):
            reason = f"the suras are numbered 1 to {len(SURA_LENGTHS)}"
        elif self.first > self.last:
            reason = "its first verse comes after its last"
        elif self.first < 1 or self.last > SURA_LENGTHS[self.sura - 1]:
            reason = f"sura {self.sura} has verses 1 to {SURA_LENGTHS[self.sura - 1]}"
        else:
            return
        raise NoSuchVersesError(f"{self} is not in the Qur'an: {reason}.")

    @classmethod
    def parse(cls, text: str) -> Reference:
        """From `37:64`, `37:64-64` or `37:64-65`."""
        if not (match := _REFERENCE.fullmatch(text)):
            raise NoSuchVersesError(f"{quote(text)} is not a range of verses, such as 37:64 or 37:64-65.")
        return cls(int(match[1]), int(match[2]), int(match[3] or match[2]))

    def __str__(self) -> str:
        return f"{self.sura}:{self.first}" if self.first == self.last else self.passage_id

    @property
    def passage_id(self) -> str:
        """As the datasets write it, with both ends even for one verse: `37:64-64`."""
        return f"{self.sura}:{self.first}-{self.last}"

    @property
    def named(self) -> str:
        """With the sura's Arabic name: `الصافات: 64-65`."""
        return f"{sura_names()[self.sura - 1][0]}: {str(self).partition(':')[2]}"

    @property
    def verses(self) -> range:
        return range(self.first, self.last + 1)

    def holding(self, text: str, start: int, end: int) -> Reference:
        """Those of its verses in which some characters of its text lie. A full stop ends each verse."""
        return Reference(self.sura, *(self.first + text.count(".", 0, at) for at in (start, end - 1)))

    def overlaps(self, other: Reference) -> bool:
        return self.sura == other.sura and self.first <= other.last and other.first <= self.last


@cache
def sura_names() -> list[list[str]]:
    """For each sura, its usual Arabic name, its other ones, and then its names in Latin letters."""
    return [line.split("\t") for line in (_RESOURCES / "suras.tsv").read_text("utf-8").splitlines()]


@dataclass(frozen=True, eq=False)
class Quran:
    """All 6,236 verses, in the reading of Hafs."""

    vowelled_verses: tuple[str, ...]

    @cached_property
    def verses(self) -> tuple[str, ...]:
        """The plain text, which has only letters and single spaces."""
        # This encoding lacks the rarer marks, and deleting the others from bytes is many times faster.
        vowels = "\u0640\u064b\u064c\u064d\u064e\u064f\u0650\u0651\u0652".encode("iso8859-6")
        plain = "\n".join(self.vowelled_verses).encode("iso8859-6", "ignore").translate(None, vowels)
        verses = [" ".join(verse.split()) for verse in plain.decode("iso8859-6").split("\n")]
        for (sura, number), spellings in _IN_THE_COLLECTION.items():
            at = _VERSES_BEFORE[sura - 1] + number - 1
            verses[at] = verses[at].replace(*spellings)
        return tuple(verses)

    def verse(self, sura: int, number: int) -> str:
        return self.verses[_lines(Reference(sura, number, number))][0]

    def words(self, sura: int, number: int) -> list[str]:
        return self.verse(sura, number).split()

    def text(self, reference: Reference, *, spaced: bool = False) -> str:
        """With a full stop after each verse: joined to its last word, or `spaced` as in the 2023 edition."""
        stop = " ." if spaced else "."
        return " ".join(verse + stop for verse in self.verses[_lines(reference)])

    def __iter__(self) -> Iterator[tuple[int, int, str]]:
        """Each verse's sura, number and text."""
        for sura, (start, length) in enumerate(zip(_VERSES_BEFORE, SURA_LENGTHS, strict=False), 1):
            for number, verse in enumerate(self.verses[start : start + length], 1):
                yield sura, number, verse


def _lines(reference: Reference) -> slice:
    before = _VERSES_BEFORE[reference.sura - 1]
    return slice(before + reference.first - 1, before + reference.last)


@cache
def load_quran() -> Quran:
    lines = (_RESOURCES / "tanzil-simple.txt").read_text("utf-8").splitlines()
    verses = [line.rpartition("|")[2] for line in lines[: _VERSES_BEFORE[-1]]]
    for sura, first in enumerate(_VERSES_BEFORE[:-1], 1):
        if sura not in (1, 9):
            verses[first] = verses[first].split(" ", _BASMALA)[-1]
    return Quran(tuple(verses))


def vowelled_tokens(reference: Reference) -> list[str]:
    """One for each token of the `spaced` text. A full stop becomes its verse's number, as `(64)`."""
    quran, tokens = load_quran(), []
    for number, verse in enumerate(quran.vowelled_verses[_lines(reference)], reference.first):
        words = _VOWELLED_WORD.findall(verse)
        if len(words) > len(plain := quran.words(reference.sura, number)):
            at = plain.index("بعدما")
            words[at : at + 2] = [" ".join(words[at : at + 2])]
        tokens += [*words, f"({number})"]
    return tokens


def vowelled(reference: Reference, tokens: tuple[int, int] | None = None) -> str:
    """The verses as they are quoted, or only the first to the last of these `vowelled_tokens`."""
    every = vowelled_tokens(reference)
    first, last = tokens or (0, len(every) - 1)
    return re.sub(r"^\(\d+\) ?|[ \d()\u06d6-\u06e9]+$", "", " ".join(every[first : last + 1]))
