"""The Qur'an by sura, verse and word, and references to its verses.

The text is that of the retrieval collection, which is downloaded on first need. A reference can be
read and checked without it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path

from qrcd_eval.data import Source, fetch
from qrcd_eval.findings import QrcdError
from qrcd_eval.wording import quote

COLLECTION = Source(
    "QQA23_TaskA_QPC_v1.1.tsv",
    "0a86c33c465ab6cf9321924d2c03b23ed72f8360134ae92ba4bd4a90c93be08c",
    (
        "https://gitlab.com/bigirqu/quran-qa-2023/-/raw/main/Task-A/data/Thematic_QPC/QQA23_TaskA_QPC_v1.1.tsv",
        "https://raw.githubusercontent.com/ghazaleh-mahmoodi/Quran-QA_2023_Shared-Task/cec3406ff4031d93554ac38fd6c0585840c96767/Task%20A/data/Thematic_QPC/QQA23_TaskA_QPC_v1.1.tsv",
    ),
    "AyaTEC v1.2 and the thematic passages, Malhas, Mansour and Elsayed; CC BY-NC-ND 4.0",
)
SURA_LENGTHS = (
    7, 286, 200, 176, 120, 165, 206, 75, 129, 109, 123, 111, 43, 52, 99, 128, 111, 110, 98, 135, 112, 78, 118,
    64, 77, 227, 93, 88, 69, 60, 34, 30, 73, 54, 45, 83, 182, 88, 75, 85, 54, 53, 89, 59, 37, 35, 38, 29, 18,
    45, 60, 49, 62, 55, 78, 96, 29, 22, 24, 13, 14, 11, 11, 18, 12, 12, 30, 52, 52, 44, 28, 28, 20, 56, 40,
    31, 50, 40, 46, 42, 29, 19, 36, 25, 22, 17, 19, 26, 30, 20, 15, 21, 11, 8, 8, 19, 5, 8, 8, 11, 11, 8, 3,
    9, 5, 4, 7, 3, 6, 3, 5, 4, 5, 6,
)  # fmt: skip
_VERSES_BEFORE = tuple(accumulate(SURA_LENGTHS, initial=0))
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
    def verses(self) -> range:
        return range(self.first, self.last + 1)

    def overlaps(self, other: Reference) -> bool:
        return self.sura == other.sura and self.first <= other.last and other.first <= self.last


@dataclass(frozen=True, eq=False)
class Quran:
    """The text of all 6,236 verses. It has only letters and single spaces."""

    verses: tuple[str, ...]

    def verse(self, sura: int, number: int) -> str:
        return self._verses(Reference(sura, number, number))[0]

    def words(self, sura: int, number: int) -> list[str]:
        return self.verse(sura, number).split()

    def text(self, reference: Reference, *, spaced: bool = False) -> str:
        """With a full stop after each verse: joined to its last word, or `spaced` as in the 2023 edition."""
        stop = " ." if spaced else "."
        return " ".join(verse + stop for verse in self._verses(reference))

    def __iter__(self) -> Iterator[tuple[int, int, str]]:
        """Each verse's sura, number and text."""
        for sura, (start, length) in enumerate(zip(_VERSES_BEFORE, SURA_LENGTHS, strict=False), 1):
            for number, verse in enumerate(self.verses[start : start + length], 1):
                yield sura, number, verse

    def _verses(self, reference: Reference) -> tuple[str, ...]:
        before = _VERSES_BEFORE[reference.sura - 1]
        return self.verses[before + reference.first - 1 : before + reference.last]


def load_quran() -> Quran:
    """Each call verifies the file's checksum, so keep the result rather than call this in a loop."""
    return _read(fetch(COLLECTION))


@cache
def _read(path: Path) -> Quran:
    verses = [""] * _VERSES_BEFORE[-1]
    for line in path.read_text("utf-8").splitlines():
        passage_id, text = line.split("\t")
        sura, first, last = map(int, passage_id.replace("-", ":").split(":"))
        before = _VERSES_BEFORE[sura - 1]
        verses[before + first - 1 : before + last] = text.removesuffix(".").split(". ")
    return Quran(tuple(verses))
