"""The form of text that a model expects, which may differ from the text as it is written."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from itertools import accumulate
from typing import Any

from qrcd_eval.arabic.letters import without_marks

Segment = Callable[[list[str]], list[str]]
_MARKS = "\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed"
_LETTERS = re.compile(rf"[\w\u0300-\u036f{_MARKS}]+")
WORD = re.compile(rf"{_LETTERS.pattern}|\S")
"""A word with its diacritics, or a punctuation mark."""
_SURROGATE = re.compile("[\ud800-\udfff]")
_PREFIXES = frozenset({"و", "ف", "ب", "ك", "ل", "لل", "ال", "س"})


@dataclass(frozen=True)
class TextForm:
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

    @classmethod
    def stored(cls, content: Mapping[str, Any]) -> TextForm:
        return cls(*(bool(content.get(field.name)) for field in fields(cls)))


def arabert_form(segmented: str) -> str:
    """`و+ال+كتاب+ين` as AraBERT was shown it: `و+ ال+ كتاب +ين`."""
    parts = [part for part in segmented.split("+") if part] or [segmented]
    stem = next((at for at, part in enumerate(parts[:-1]) if part not in _PREFIXES), len(parts) - 1)
    return " ".join([*(f"{p}+" for p in parts[:stem]), parts[stem], *(f"+{p}" for p in parts[stem + 1 :])])


def shown(text: str, segment: Segment | None, strip_marks: bool) -> tuple[str, list[int]]:
    """The text as the model gets it, and where each word of the written text ends in that."""
    text = _SURROGATE.sub("\ufffd", text)
    plain = _stripped if strip_marks else str
    if segment is None:
        ends = [match.end() for match in WORD.finditer(text)]
        pieces = [plain(text[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
        return plain(text), list(accumulate(map(len, pieces)))
    words = [plain(word) for word in WORD.findall(text)]
    segmented = iter(segment([word for word in words if word]))
    forms = [arabert_form(next(segmented)) if word else "" for word in words]
    return " ".join(forms), [end - 1 for end in accumulate(len(form) + 1 for form in forms)]


def _stripped(text: str) -> str:
    """Marks that `WORD` takes for punctuation stay, since stored models were trained with them."""
    return _LETTERS.sub(lambda word: without_marks(word[0]), text)
