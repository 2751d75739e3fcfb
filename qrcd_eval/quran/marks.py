"""What sets a quote apart in a text: quotation marks, brackets and vowels."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from qrcd_eval.arabic.letters import MARKS

# No pattern reads past the next mark of its kind, so each takes linear time.
_NOT_IN_WORD = rf"(?<![^\W\d_و][^\W\d_])(?<![^\W\d_وبفك])(?<![\w{MARKS}][وبفك])(?<![{MARKS}])"
_QUOTED = (
    r"﴿[^﴿﴾]*+(?:﴾|\Z)|(?<!\S)﴾[^﴿﴾\n]*+﴿|«[^«»]*+(?:»|\Z)|[“„][^“”„]*+[”“]"
    r"|\{(?!\s*+[\"'][^{}:]{1,40}[\"'] ?:)[^{}]*+\}"  # braces hold a verse, unless they are JSON's
    r"|\(\([^()]*+\)\)|「[^「」]*+」|‘[^‘’\n]*+’"
    rf"|{_NOT_IN_WORD}(?:\"[^\"\n]*+(?:\"|\Z)|\"(?=\w)[^\"]*+\"(?!\w)|'[^'\n]*+'(?!\w))"
)
_IN_QUOTES = re.compile(_QUOTED)
_IN_ANY = re.compile(rf"{_QUOTED}|\([^()]*+\)|\[(?!\s*+[\"'{{])[^\[\]]*+\]")
_CLOSING = "﴾﴿»”“})]」’\"'"
_ARABIC = re.compile("[\u0621-\u063a\u0641-\u064a\u0671-\u06d3\ufb50-\ufd3d\ufe70-\ufefc]")
_VOWEL = re.compile("[\u064e-\u0650\u0652\u06e1]")
VERSE_NUMBER = re.compile(r"[﴿﴾(\[{] ?\d{1,3} ?[﴾﴿)\]}]")


class Marked(NamedTuple):
    start: int
    end: int
    """These two leave the marks out, and `outer` takes them in."""
    outer: tuple[int, int]
    mark: str

    @property
    def is_quranic(self) -> bool:
        """Whether its brackets are those that are kept for the Qur'an."""
        return self.mark in "﴿﴾"


def marked(text: str, start: int, end: int, *, brackets: bool = False) -> Iterator[Marked]:
    """What stands in quotation marks, and in plain `brackets` too. The last may be cut off."""
    for match in (_IN_ANY if brackets else _IN_QUOTES).finditer(text, start, end):
        closed = len(match[0]) > 1 and match[0][-1] in _CLOSING
        if closed or end == len(text):
            yield Marked(match.start() + 1, match.end() - closed, match.span(), match[0][0])


def blanked(text: str, spans: Iterable[tuple[int, int]], filler: str = " ") -> str:
    """The text with these spans filled, so that the offsets of the rest still hold."""
    pieces, at = [], 0
    for start, end in spans:
        pieces += [text[at:start], filler * (end - start)]
        at = end
    return "".join([*pieces, text[at:]])


def has_arabic(text: str) -> bool:
    return bool(_ARABIC.search(text))


def is_vowelled(word: str) -> bool:
    return bool(_VOWEL.search(word))
