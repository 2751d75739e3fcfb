"""From pairs to token windows, keeping the way back from tokens to the passage's words."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from qrcd_eval import Pair

Segment = Callable[[list[str]], list[str]]
_LETTER = r"\w\u0300-\u036f\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed"
_WORD = re.compile(rf"[{_LETTER}]+|\S")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PREFIXES = frozenset({"و", "ف", "ب", "ك", "ل", "لل", "ال", "س"})


@dataclass(frozen=True)
class Window:
    """The question with one stretch of the passage."""

    inputs: dict[str, list[int]]
    first_token: dict[int, int]
    """By word, for the words that start in this window."""
    last_token: dict[int, int]
    starts: tuple[int, ...]
    """The tokens where gold answers start; the first token, `[CLS]`, if none starts here."""
    ends: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.inputs["input_ids"])


@dataclass(frozen=True)
class Encoded:
    pair: Pair
    words: list[tuple[int, int]]
    """The character spans of the passage's words and punctuation marks. Answers are cut at their edges."""
    windows: list[Window]


def arabert_form(segmented: str) -> str:
    """`و+ال+كتاب+ين` as AraBERT was shown it: `و+ ال+ كتاب +ين`."""
    parts = [part for part in segmented.split("+") if part] or [segmented]
    stem = next((at for at, part in enumerate(parts[:-1]) if part not in _PREFIXES), len(parts) - 1)
    return " ".join([*(f"{p}+" for p in parts[:stem]), parts[stem], *(f"+{p}" for p in parts[stem + 1 :])])


class Encoder:
    def __init__(self, tokenizer: Any, max_length: int, stride: int, segment: Segment | None = None) -> None:
        self.tokenizer = tokenizer
        self.max_length = max_length
        self.stride = stride
        self.segment = segment

    def encode(self, pair: Pair) -> Encoded:
        words = [match.span() for match in _WORD.finditer(pair.passage)]
        shown, word_ends = self._shown(pair.passage)
        tokens = self.tokenizer(
            self._question(pair.question),
            shown,
            truncation="only_second",
            max_length=self.max_length,
            stride=self.stride,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        # Question tokens have offsets too, so only sequence 1 is looked at.
        spans = [
            {at: span for at, span in enumerate(offsets) if sequence[at] == 1 and shown[slice(*span)].strip()}
            for number, offsets in enumerate(tokens["offset_mapping"])
            for sequence in [tokens.sequence_ids(number)]
        ]
        extent: dict[int, tuple[int, int]] = {}  # a window's edge can fall inside a word
        for start, end in sorted({span for window in spans for span in window.values()}):
            word = bisect_left(word_ends, end)
            extent[word] = extent.get(word, (start, end))[0], end
        golds = _gold_words(pair, words, sorted(extent))
        windows = []
        for number, window in enumerate(spans):
            owner = {at: bisect_left(word_ends, end) for at, (_, end) in window.items()}
            first = {w: at for at, w in reversed(owner.items()) if window[at][0] == extent[w][0]}
            last = {w: at for at, w in owner.items() if window[at][1] == extent[w][1]}
            windows.append(
                Window(
                    {
                        name: tokens[name][number]
                        for name in self.tokenizer.model_input_names
                        if name in tokens
                    },
                    first,
                    last,
                    tuple(first[start] for start, _ in golds if start in first) or (0,),
                    tuple(last[end] for _, end in golds if end in last) or (0,),
                )
            )
        return Encoded(pair, words, windows)

    def _shown(self, text: str) -> tuple[str, list[int]]:
        """The text as the model gets it, and where each word ends in that."""
        text = _SURROGATE.sub("\ufffd", text)
        if self.segment is None:
            return text, [match.end() for match in _WORD.finditer(text)]
        forms = [arabert_form(word) for word in self.segment(_WORD.findall(text))]
        return " ".join(forms), [end - 1 for end in accumulate(len(form) + 1 for form in forms)]

    def _question(self, question: str) -> str:
        """Cut to a quarter of the window: tokenizers panics if the passage's room is within the stride."""
        shown, _ = self._shown(question)
        limit = self.max_length // 4
        offsets = self.tokenizer(shown, add_special_tokens=False, return_offsets_mapping=True)[
            "offset_mapping"
        ]
        return shown if len(offsets) <= limit else shown[: offsets[limit][0]]


def _gold_words(pair: Pair, words: Sequence[tuple[int, int]], visible: list[int]) -> list[tuple[int, int]]:
    """Each answer's first and last word, among those that have tokens. It may start inside a word."""
    starts, ends = [words[w][0] for w in visible], [words[w][1] for w in visible]
    bounds = [
        (bisect_right(ends, a), bisect_left(starts, b) - 1) for a, b in (g.characters for g in pair.answers)
    ]
    return [(visible[first], visible[last]) for first, last in bounds if first <= last]
