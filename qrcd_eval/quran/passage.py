"""A passage as one string of letters, and a quote as the words that are sought in it."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from qrcd_eval.arabic.letters import (
    MARKS,
    SPECIAL_TOKEN,
    WORD,
    fold,
    letters_of,
    plain_text,
    skeleton,
    without_marks,
)
from qrcd_eval.arabic.spellings import is_quranic, spelling_of

_PREFIXES = re.compile("(أ?[وف])?([بكلس]|[بك]?ال|لل)?")
_PRONOUNS = re.compile("[هك](م|ما|ن)?|ها|نا|ي")
_MIN_FRAGMENT = 4
"""Fewer letters than this turn up inside other words by chance."""


class Stretch(NamedTuple):
    """Offsets into a passage's letters; the end is exclusive."""

    start: int
    end: int


class Sought(NamedTuple):
    """One word of a quote, and what it may match in this passage."""

    folded: str
    variants: frozenset[str]
    other_words: frozenset[str]


class Passage:
    def __init__(self, text: str) -> None:
        self.text = text
        self.words: list[str] = []
        self._spans = array("I")
        """Where each word starts and ends in the text. As tuples, they would take ten times the memory."""
        for match in WORD.finditer(text):
            if word := letters_of(match[0]):
                self.words.append(word)
                self._spans.extend(match.span())
        self.vocabulary = frozenset(self.words)
        self.has_numbers = any(map(str.isdigit, self.vocabulary))
        self.letters = "".join(self.words)
        self._folded = fold(self.letters)
        self.bounds = [0, *accumulate(map(len, self.words))]
        self._is_bound = frozenset(self.bounds)

    def word_at(self, offset: int) -> int:
        return bisect_right(self.bounds, offset) - 1

    def is_whole(self, stretch: Stretch) -> bool:
        return stretch.start in self._is_bound and stretch.end in self._is_bound

    def is_verses(self, stretch: Stretch) -> bool:
        return self.is_whole(stretch) and all(self.starts_verse(self.word_at(at)) for at in stretch)

    def token_at(self, character: int) -> int:
        """The index into `text.split()`."""
        return bisect_right(self._token_starts, character) - 1

    @cached_property
    def _token_starts(self) -> list[int]:
        return [token.start() for token in re.finditer(r"\S+", self.text)]

    def starts_verse(self, word: int) -> bool:
        """True also for the position after the last word."""
        if word in (0, len(self.words)):
            return True
        return "." in self.text[self._spans[2 * word - 1] : self._spans[2 * word]]

    def characters(self, stretch: Stretch) -> tuple[int, int]:
        first, last = self.word_at(stretch.start), self.word_at(stretch.end - 1)
        return self._character(first, stretch.start), self._character(last, stretch.end)

    def _character(self, word: int, offset: int) -> int:
        """Where a letter of a word starts in the text. A letter's vowels stay with it."""
        start, end = self._spans[2 * word], self._spans[2 * word + 1]
        before = offset - self.bounds[word]
        if before in (0, len(self.words[word])):
            return end if before else start
        return max(at for at in range(start, end) if len(letters_of(self.text[start:at])) <= before)

    def literally(self, letters: str) -> list[Stretch]:
        return [Stretch(start, start + len(letters)) for start in _occurrences(letters, self.letters)]

    def respelt(self, words: Sequence[Sought], *, inside_words: bool = True) -> list[Stretch]:
        """Every stretch that the words spell, one after the other. It may start inside a word, or not."""
        first = words[0]
        starts = {*_occurrences(first.folded, self._folded)}
        for variant in first.variants:
            starts.update(_occurrences(variant, self.letters))
        reached = {(start, start) for start in (starts if inside_words else starts & self._is_bound)}
        for word in words:
            if not reached:
                return []
            reached = {(start, end) for start, at in reached for end in self._ends(word, at)}
        return sorted(map(Stretch._make, reached))

    def longest_run(self, words: Iterable[Sought], starts: Iterable[int]) -> int:
        """How many of the words follow each other from one of these offsets, up to the end of a word."""
        longest, reached = 0, set(starts)
        for count, word in enumerate(words, 1):
            if not (reached := {end for at in reached for end in self._ends(word, at)}):
                break
            if not reached.isdisjoint(self._is_bound):
                longest = count
        return longest

    def _ends(self, word: Sought, at: int) -> list[int]:
        ends = [at + len(variant) for variant in word.variants if self.letters.startswith(variant, at)]
        end = at + len(word.folded)
        if self._folded.startswith(word.folded, at) and self.letters[at:end] not in word.other_words:
            ends.append(end)
        return ends

    def cut(self, stretch: Stretch) -> int | None:
        """0 for whole words, 1 after a prefix such as و, 2 for a broken word.

        None where the cut leaves another word, as `قال` in `قالوا`, or too little to tell.
        """
        if self.is_whole(stretch):
            return 0
        start, end = stretch
        first, last = self.word_at(start), self.word_at(end - 1)
        head, rest = self.letters[self.bounds[first] : start], self.letters[start : self.bounds[first + 1]]
        tail = self.letters[end : self.bounds[last + 1]]
        broken = [self.letters[max(start, self.bounds[last]) : end]] if tail else []
        if head and not _is_prefix(head, rest, alone=first == last):
            broken.append(rest[: end - start])
        elif first == last and end - start >= 3 and _PRONOUNS.fullmatch(tail):
            return 2
        if not broken:
            return 1
        return None if end - start < _MIN_FRAGMENT or any(map(is_whole_word, broken)) else 2


def is_whole_word(fragment: str) -> bool:
    """A lone letter is taken for a fragment, although some suras open with one."""
    return len(fragment) > 1 and is_quranic(fragment)


def _is_prefix(head: str, rest: str, alone: bool) -> bool:
    """Words that follow confirm a cut. A lone word must be long enough: `تاب` is not in `كتاب`."""
    if head + rest in ("ممن", "مما", "عما"):
        return not alone
    if not _PREFIXES.fullmatch(head) or (head.endswith("ال") and rest == "له"):
        return False
    return not alone or len(rest) >= (2 if head in "وف" else 3 if head.endswith(("ب", "ل")) else 4)


def _occurrences(needle: str, haystack: str) -> Iterator[int]:
    at = haystack.find(needle)
    while at >= 0:
        yield at
        at = haystack.find(needle, at + 1)


@lru_cache(maxsize=2048)
def prepared(text: str) -> Passage:
    return Passage(text)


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
    "أم": ("من", "ما", "ماذا"),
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


def merged(words: Sequence[str]) -> list[str]:
    """Their letters, as they are where a verse joins two of them."""
    letters = [*map(letters_of, words), ""]
    return [word[:-1] if after in _MERGING.get(word, ()) else word for word, after in pairwise(letters)]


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
