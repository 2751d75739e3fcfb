"""Wording that messages share, and showing a user's text as text."""

from __future__ import annotations

import re

# Control characters, lone surrogates, and the marks that reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


def printable(text: str) -> str:
    """The text on one line, with escapes in place of whatever a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def quote(text: str, limit: int = 60) -> str:
    """The start of a text, in quotation marks."""
    return f'"{text}"' if len(text) <= limit else f'"{text[:limit]}…"'


def spreadsheet_text(text: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def flag(name: str, value: object = True) -> str:
    """Messages name an argument as the commands do: `drop_outside` is `--drop-outside`."""
    return f"--{name.replace('_', '-')}{'' if value is True else f' {value}'}"
