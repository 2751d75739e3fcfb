"""What pages tell their readers about an edition."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Guide(NamedTuple):
    """Plain text, in which `backticks` mark code."""

    metric: Sequence[str]
    """Paragraphs on how a score comes about."""
    glossary: Mapping[str, str]
    """The words that an explanation uses, each with the rest of a sentence that it starts."""
    example: str
    """A short run."""
    run: Sequence[str]
    """Paragraphs on how to write one."""
