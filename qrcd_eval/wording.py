"""Advice in the user's own terms: flags at a command line, and arguments in Python.

Advice is a value that holds every wording, and whoever shows it picks one. So it reads the same wherever and
whenever it was made. Pasted into a plain string, it gives the command line's wording.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal, get_args

Voice = Literal["shell", "python", "settings"]


@dataclass(frozen=True)
class Advice:
    shell: str
    python: str
    settings: str | None = None
    """For a program that takes the option from a file of settings, and has no flag for it."""

    def __str__(self) -> str:
        return self.shell


def worded(text: str | Advice, voice: Voice) -> str:
    if isinstance(text, str):
        return text
    return {"shell": text.shell, "python": text.python, "settings": text.settings or text.shell}[voice]


def advice(*parts: str | Advice) -> Advice:
    """The parts one after the other, in each wording."""
    return Advice(*("".join(worded(part, voice) for part in parts) for voice in get_args(Voice)))


def option(name: str, value: object = True) -> Advice:
    """`option("drop_outside")` is `--drop-outside` or `drop_outside=True`."""
    flag = f"--{name.replace('_', '-')}"
    return Advice(flag if value is True else f"{flag} {value}", f"{name}={value!r}")


def command(name: str) -> Advice:
    """`command("validate")` is `qrcd-eval validate` or `qrcd_eval.validate`."""
    return Advice(f"`qrcd-eval {name}`", f"`qrcd_eval.{name}`")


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
