"""Segmenters turn words into stems, and so text into the terms that are compared."""

from __future__ import annotations

import gzip
import re
import string
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

Terms = tuple[str, ...]


class Segmenter:
    """Strips nothing. Subclasses strip prefixes; `name` goes into the signature."""

    name = "none"

    def stems(self, words: list[str]) -> list[str]:
        """One stem a word; it is empty where the word is all prefixes."""
        return words

    def unknown(self, words: Iterable[str]) -> list[str]:
        """Those of a passage's words for which `stems` could differ from Farasa unnoticed."""
        return []

    def terms(self, text: str) -> Terms:
        """The text's stems without stop words."""
        return tuple([stem for stem in self.stems(words(text)) if stem and stem not in STOP_WORDS])


class TableSegmenter(Segmenter):
    """Farasa's answer for every substring of every Qur'anic word, looked up.

    An answer scores only when it is a substring of its passage, so these are all that can matter.
    """

    name = "table"

    def __reduce__(self) -> tuple[object, ...]:
        return table, ()

    @cached_property
    def _stems(self) -> dict[str, str]:
        cells = _resource("stems.tsv.gz").replace("\n", "\t").split("\t")
        return dict(zip(cells[::2], cells[1::2], strict=True))

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The words of the Qur'an in Tanzil's simple-clean spelling."""
        return frozenset(_resource("words.txt.gz").split())

    def stems(self, words: list[str]) -> list[str]:
        return list(map(self._stems.get, words, words))

    def unknown(self, words: Iterable[str]) -> list[str]:
        return sorted(set(words) - self.vocabulary)

    def pieces(self) -> list[str]:
        """Every string that the table answers for."""
        whole = self.vocabulary | STOP_WORDS
        return sorted({w[i:j] for w in whole for i in range(len(w)) for j in range(i + 1, len(w) + 1)})


def _resource(name: str) -> str:
    return gzip.decompress((Path(__file__).parent / "resources" / name).read_bytes()).decode()


@cache
def table() -> TableSegmenter:
    return TableSegmenter()


PUNCTUATION = string.punctuation + "،؛؟"
STOP_WORDS = frozenset({"من", "الى", "إلى", "عن", "على", "في", "حتى"})
DIACRITICS = "\u064b-\u0652\u0670\u0640"
"""With tatweel, as the inside of a character class."""
PREFIXES = ("و+", "ف+", "ب+", "ك+", "ل+", "لل+", "ال+")

_PUNCTUATION = re.compile(f"[{re.escape(PUNCTUATION)}]")
_DIACRITICS = re.compile(f"[{DIACRITICS}]")


def clean(text: str) -> str:
    """The text without punctuation and stop words. It decides whether an answer is in its passage."""
    return " ".join([word for word in _PUNCTUATION.sub("", text).split() if word not in STOP_WORDS])


def words(text: str) -> list[str]:
    """The words that go to the segmenter: without diacritics, split at white space and punctuation."""
    return _PUNCTUATION.sub(" ", _DIACRITICS.sub("", text)).split()


def strip_prefixes(segmented: str) -> str:
    """The stem of a word as Farasa segments it: `و+ل+ال+كافر+ين` gives `كافرين`."""
    for prefix in PREFIXES:
        segmented = segmented.removeprefix(prefix)
    return segmented.replace("+", "")
