"""Finding an answer in its passage when the two are spelled differently. No score depends on this."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from qrcd_eval.reading.tokens import CharSpan

_LETTER_FORMS = str.maketrans("أإآٱىیئؤةکھہ", "اااايييوهكهه")
_MARKS = re.compile("[\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed\u08d3-\u08ff\u0640]")
_NOT_LETTERS = re.compile(r"[\W_]")
_TELLING_LENGTH = 8
"""Fewer letters than this turn up inside other words by chance."""


def without_marks(text: str) -> str:
    """Without diacritics, recitation marks and tatweel."""
    return _MARKS.sub("", text)


def fold_letters(text: str) -> str:
    """With one form of alef, ya, waw, kaf and ha, and without presentation forms."""
    return unicodedata.normalize("NFKC", text).translate(_LETTER_FORMS)


def skeleton(text: str) -> str:
    """The folded letters and digits alone."""
    return _NOT_LETTERS.sub("", without_marks(fold_letters(text)))


@lru_cache(maxsize=64)
def _indexed_skeleton(passage: str) -> tuple[str, list[int]]:
    parts = {character: skeleton(character) for character in set(passage)}
    offsets = [offset for offset, character in enumerate(passage) for _ in parts[character]]
    return "".join([parts[character] for character in passage]), offsets


def locate(answer: str, passage: str) -> list[CharSpan]:
    """The character spans where the passage has the answer's skeleton, best first.

    Those spelled as the answer is come first; of these and of the rest, whole words come first.
    Only the best kind is returned.
    """
    needle = skeleton(answer)
    if not needle:
        return []
    haystack, offsets = _indexed_skeleton(passage)
    spans = []
    found = haystack.find(needle)
    while found >= 0:
        spans.append((offsets[found], offsets[found + len(needle) - 1] + 1))
        found = haystack.find(needle, found + 1)
    spelled = _NOT_LETTERS.sub(" ", without_marks(answer)).split()

    def fit(span: CharSpan) -> tuple[bool, bool, bool]:
        start, end = span
        same = _NOT_LETTERS.sub(" ", passage[start:end]).split() == spelled
        return same, not passage[end : end + 1].isalpha(), not passage[start - 1 : start].isalpha()

    best = max(map(fit, spans), default=(False, False, False))
    if len(needle) < _TELLING_LENGTH and not (best[0] or best[1]):
        return []
    return [span for span in spans if fit(span) == best]
