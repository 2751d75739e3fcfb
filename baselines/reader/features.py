"""From pairs to token windows, in the form of text that a model expects, and back to the passage's words."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from qrcd_eval import Pair, QrcdError, load_segmenter
from qrcd_eval.arabic.letters import without_marks
from qrcd_eval.records import Record
from qrcd_eval.wording import printable

MAX_WORDS = 3000
"""Of a passage. Both heads score every span, so their memory grows with the square of this."""
Segment = Callable[[list[str]], list[str]]
_MARKS = "\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed"
_LETTERS = re.compile(rf"[\w\u0300-\u036f{_MARKS}]+")
WORD = re.compile(rf"{_LETTERS.pattern}|\S")
"""A word with its diacritics, or a punctuation mark."""
_SURROGATE = re.compile("[\ud800-\udfff]")
_PREFIXES = frozenset({"و", "ف", "ب", "ك", "ل", "لل", "ال", "س"})


class TextForm(Record):
    """It is stored with a model. A key that a stored model lacks was off when that model was trained."""

    segmented: bool = False
    """Whether words are split into affixes and stem by Farasa."""
    strip_marks: bool = False
    """Whether diacritics and tatweel are removed."""
    never_split: bool = False
    """Whether the tokens in the tokenizer's `never_split` list are kept whole."""

    @classmethod
    def of_model(cls, model_id: str) -> TextForm:
        """All AraBERT and AraELECTRA models saw no marks. Only AraBERT v1 and v2 saw Farasa's output."""
        return cls(
            segmented=bool(re.search(r"arabert(v[12])?$|arabertv[12]\b", model_id, re.IGNORECASE)),
            strip_marks=bool(re.search("arabert|araelectra", model_id, re.IGNORECASE)),
            never_split=True,
        )


def arabert_form(segmented: str) -> str:
    """`و+ال+كتاب+ين` as AraBERT was shown it: `و+ ال+ كتاب +ين`."""
    parts = [part for part in segmented.split("+") if part] or [segmented]
    stem = next((at for at, part in enumerate(parts[:-1]) if part not in _PREFIXES), len(parts) - 1)
    return " ".join([*(f"{p}+" for p in parts[:stem]), parts[stem], *(f"+{p}" for p in parts[stem + 1 :])])


def shown(text: str, segment: Segment | None, strip_marks: bool) -> tuple[str, list[int]]:
    """The text as the model gets it, and where each word of the written text ends in that."""
    text = _SURROGATE.sub("\ufffd", text)

    def plain(piece: str) -> str:
        composed = normalize("NFC", piece)
        return _stripped(composed) if strip_marks else composed

    if segment is None:
        ends = [match.end() for match in WORD.finditer(text)]
        pieces = [plain(text[start:end]) for start, end in pairwise([0, *ends, len(text)])]
        return "".join(pieces), list(accumulate(map(len, pieces[:-1])))
    words = [plain(word) for word in WORD.findall(text)]
    segmented = iter(segment([word for word in words if word]))
    forms = [arabert_form(next(segmented)) if word else "" for word in words]
    return " ".join(forms), [end - 1 for end in accumulate(len(form) + 1 for form in forms)]


def _stripped(text: str) -> str:
    """Marks that `WORD` takes for punctuation stay, since stored models were trained with them."""
    return _LETTERS.sub(lambda word: without_marks(word[0]), text)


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
    golds: list[tuple[int, int]]
    """The first and last word of each gold answer."""

    def views(self) -> list[dict[int, tuple[int, int]]]:
        """By word, the window and place of its first token; then the same for its last token.

        A word in two windows is taken from the one that shows more around it.
        """
        views: list[dict[int, tuple[int, int]]] = [{}, {}]
        context: dict[tuple[int, int], int] = {}
        for number, window in enumerate(self.windows):
            for side, tokens in enumerate((window.first_token, window.last_token)):
                low, high = min(tokens.values(), default=0), max(tokens.values(), default=0)
                for word, token in tokens.items():
                    if (around := min(token - low, high - token)) > context.get((side, word), -1):
                        context[side, word], views[side][word] = around, (number, token)
        return views

    def texts(self) -> list[str]:
        """The words, with their letters composed as in all training data. Answers keep the passage's form."""
        return [normalize("NFC", self.pair.passage[start:end]) for start, end in self.words]

    def possible_spans(self) -> NDArray[np.bool_]:
        """By first and last word: whether the span runs from a word to a word, and holds a term."""
        texts, segmenter = self.texts(), load_segmenter()
        may_start, may_end = (
            np.array([at in view and text[0].isalnum() for at, text in enumerate(texts)], dtype=bool)
            for view in self.views()
        )
        terms_before = np.cumsum([0] + [bool(segmenter.terms(text)) for text in texts])
        holds_a_term = terms_before[None, 1:] > terms_before[:-1, None]  # also false where last < first
        possible: NDArray[np.bool_] = holds_a_term & may_start[:, None] & may_end[None, :]
        return possible


@dataclass(frozen=True)
class Encoder:
    tokenizer: Any
    max_length: int
    stride: int
    segment: Segment | None = None
    strip_marks: bool = False

    def encode(self, pair: Pair) -> Encoded:
        words = [match.span() for match in WORD.finditer(pair.passage)]
        if len(words) > MAX_WORDS:
            raise QrcdError(
                f"The passage of {printable(pair.pq_id)} has {len(words):,} words and punctuation marks, and "
                f"a reader takes at most {MAX_WORDS:,}. Cut it into shorter passages."
            )
        passage, word_ends = shown(pair.passage, self.segment, self.strip_marks)
        tokens = self.tokenizer(
            self._question(pair.question),
            passage,
            truncation="only_second",
            max_length=self.max_length,
            stride=self.stride,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        # Question tokens have offsets too, so only sequence 1 is looked at.
        spans = [
            {
                at: span
                for at, span in enumerate(offsets)
                if sequence[at] == 1 and passage[slice(*span)].strip()
            }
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
        return Encoded(pair, words, windows, golds)

    def _question(self, question: str) -> str:
        """Cut to a quarter of the window: tokenizers panics if the passage's room is within the stride."""
        text, _ = shown(question, self.segment, self.strip_marks)
        limit = self.max_length // 4
        offsets = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)[
            "offset_mapping"
        ]
        return text if len(offsets) <= limit else text[: offsets[limit][0]]


def _gold_words(pair: Pair, words: Sequence[tuple[int, int]], visible: list[int]) -> list[tuple[int, int]]:
    """Each answer's first and last word, among those that have tokens. It may start inside a word."""
    starts, ends = [words[w][0] for w in visible], [words[w][1] for w in visible]
    bounds = [
        (bisect_right(ends, a), bisect_left(starts, b) - 1) for a, b in (g.characters for g in pair.answers)
    ]
    return [(visible[first], visible[last]) for first, last in bounds if first <= last]
