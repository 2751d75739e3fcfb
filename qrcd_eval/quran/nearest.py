"""The stretch of a passage that a misquote comes nearest to, and the words that differ."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from qrcd_eval.arabic.letters import fold, skeleton
from qrcd_eval.quran.passage import Passage, Sought, Stretch
from qrcd_eval.quran.words import sought as sought_in

_AFFIXES = re.compile("^[وف]?(?:[بك]?ال|لل)?|[اويء]")
_ALIKE = 0.5
"""The share of its letters that a word earns for having another's consonants."""
_GAP_COST = 1.0
"""In letters, for each word that one side has between two matches."""
_REACH = 8
"""A quote with more unmatched words than this in a row is two quotes, or none."""


class Difference(NamedTuple):
    """Words of a quote, and what the passage has in their place. Either may be empty."""

    quoted: str
    passage: str

    def __str__(self) -> str:
        if self.quoted and self.passage:
            return f'"{self.quoted}" for "{self.passage}"'
        return f'adds "{self.quoted}"' if self.quoted else f'leaves out "{self.passage}"'


class _Match(NamedTuple):
    word: int
    """In the quote. It matches the passage's words from `start` to before `end`."""
    start: int
    end: int
    letters: float
    same: bool


class Near(NamedTuple):
    stretch: Stretch
    differences: tuple[Difference, ...]
    share: float
    """Of the quote's letters, those that lie in matching words."""
    same: tuple[bool, ...]
    """For each word of the quote, whether the stretch has it."""
    is_slip: bool
    """Whether the words read as a quote with a slip in it, rather than as prose around a true quote."""


def nearest(words: Sequence[str], passage: Passage) -> Near | None:
    """None unless half of the quote's letters lie in words that the passage has, in the same order."""
    sought = sought_in(words, passage) if words else []
    letters = sum(len(word.folded) for word in sought)
    if not 0 < letters <= 2 * len(passage.letters):
        return None
    chain = _best_chain(_matches(sought, passage))
    if (share := sum(match.letters for match in chain) / letters) < 0.5:
        return None
    # Unmatched words at either end stand for their neighbours in the same verse.
    start, end = chain[0].start, chain[-1].end
    start -= _neighbours(words[: chain[0].word], passage, start, -1)
    end += _neighbours(words[chain[-1].word + 1 :], passage, end, 1)

    differences, same, word, at = [], [True] * len(words), 0, start
    for match in [*(match for match in chain if match.same), _Match(len(words), end, end, 0, True)]:
        gap = Stretch(passage.bounds[at], passage.bounds[match.start])
        if not _spells(sought[word : match.word], gap, passage):
            theirs = passage.text[slice(*passage.characters(gap))] if at < match.start else ""
            differences.append(Difference(" ".join(words[word : match.word]), theirs))
            same[word : match.word] = [False] * (match.word - word)
        word, at = match.word + 1, match.end
    # Other words before the matches lead into a quote, and so do those after them, but for a last wrong one.
    before, after = chain[0].word, len(words) - 1 - chain[-1].word
    inside = len(differences) > bool(before) + bool(after) or not (chain[0].same and chain[-1].same)
    wrong_end = after == 1 and end > chain[-1].end
    is_slip = same.count(False) <= max(1, len(words) // 4) and (inside or wrong_end)
    stretch = Stretch(passage.bounds[start], passage.bounds[end])
    return Near(stretch, tuple(differences), share, tuple(same), is_slip)


def likeness(one: str, other: str) -> float:
    """The share of their letters that two texts have in common."""
    return SequenceMatcher(None, skeleton(one), skeleton(other)).ratio()


def _neighbours(words: Sequence[str], passage: Passage, at: int, step: int) -> int:
    """As many as these words, unless fewer or more are like them: `في أنفسهم` stands for `بأنفسهم` alone."""
    room = 0
    while words and room <= len(words) and not passage.starts_verse(at + step * room):
        room += 1
    if 0 < len(words) <= 4 and room > 1:
        spans = [sorted((at, at + step * size)) for size in range(1, room + 1)]
        alike = [likeness("".join(words), "".join(passage.words[start:end])) for start, end in spans]
        if max(alike) >= 0.6:
            return alike.index(max(alike)) + 1
    return min(room, len(words))


def _spells(words: Sequence[Sought], gap: Stretch, passage: Passage) -> bool:
    """Words without a match of their own are right if they are only spaced otherwise."""
    return gap in passage.respelt(words) if words else gap.start == gap.end


def _best_chain(candidates: Iterator[_Match]) -> list[_Match]:
    """The matches, in order on both sides, with the most letters and the fewest words between them."""
    matches: list[_Match] = []
    values: list[float] = []
    links: list[int | None] = []
    for match in candidates:
        best, link = 0.0, None
        word, start = match.word - 1, match.start
        for index in range(len(matches) - 1, -1, -1):
            before, _, end, _, _ = matches[index]
            if word - before > _REACH:
                break
            if values[index] > best and before <= word and end <= start:
                value = values[index] - _GAP_COST * max(word - before, start - end)
                if value > best:
                    best, link = value, index
        matches.append(match)
        values.append(best + match.letters)
        links.append(link)
    chain = []
    last = values.index(max(values)) if values else None
    while last is not None:
        chain.append(matches[last])
        last = links[last]
    return chain[::-1]


def _matches(sought: Sequence[Sought], passage: Passage) -> Iterator[_Match]:
    alike = _by_consonants(passage)
    for number, word in enumerate(sought):
        same = {
            start: start + 1
            for variant in word.variants & passage.vocabulary
            for start in alike[consonants(variant)]
            if passage.words[start] == variant
        }
        if not same or number == 0:  # it may be several words, or follow a prefix
            same = {
                passage.word_at(stretch.start): passage.word_at(stretch.end)
                for stretch in passage.respelt([word], inside_words=number == 0)
                if passage.is_whole(stretch) or (number == 0 and passage.cut(stretch) == 1)
            }
        yield from (_Match(number, start, end, len(word.folded), True) for start, end in same.items())
        for start in alike.get(consonants(word.folded), ()):
            if start not in same:
                yield _Match(number, start, start + 1, len(word.folded) * _ALIKE, False)


@lru_cache(maxsize=2**16)
def consonants(letters: str) -> str:
    """Without the article and the weak letters, unless that leaves too little to tell words apart."""
    consonants = _AFFIXES.sub("", fold(letters))
    return consonants if len(consonants) >= 3 else fold(letters)


@lru_cache(maxsize=2048)
def _by_consonants(passage: Passage) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, word in enumerate(passage.words):
        positions[consonants(word)].append(position)
    return positions
