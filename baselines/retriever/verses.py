"""Placing a reader's answer in the verses of a retrieved passage."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple


class Quotation(NamedTuple):
    """Whole verses, exactly as the collection has them, in three parts."""

    reference: str
    before: str
    answer: str
    after: str


def spaced(passage: str) -> str:
    """As the 2023 reading task writes a passage, with each full stop as a token of its own."""
    return passage.replace(".", " .")


def quotation(passage_id: str, passage: str, answer: Mapping[str, Any]) -> Quotation:
    """`answer` is an entry of a reading run. Its token indices, if it has any, count in `spaced(passage)`."""
    start, end = _characters(passage, answer)
    end = max(start + 1, len(passage[:end].rstrip(". ")))
    start = min(end - 1, end - len(passage[start:end].lstrip(". ")))
    surah, _, verses = passage_id.partition(":")
    first, last = (int(verses.partition("-")[0]) + passage.count(".", 0, at) for at in (start, end - 1))
    opening, closing = passage.rfind(".", 0, start) + 1, passage.find(".", end - 1) + 1
    return Quotation(
        f"{surah}:{first}" + (f"-{last}" if last > first else ""),
        passage[opening:start].lstrip(),
        passage[start:end],
        passage[end:closing],
    )


def _characters(passage: str, answer: Mapping[str, Any]) -> tuple[int, int]:
    if "strt_token_indx" in answer:
        tokens = list(re.finditer(r"[^\s.]+|\.", passage))
        return tokens[answer["strt_token_indx"]].start(), tokens[answer["end_token_indx"]].end()
    text = answer["answer"]
    whole_words = re.search(rf"(?<!\w){re.escape(text)}(?!\w)", passage)
    start = whole_words.start() if whole_words else passage.index(text)
    return start, start + len(text)
