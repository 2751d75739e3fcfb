"""Two commentaries on the verses, in Arabic closer to that of the questions.

They are searched and never shown, so that nobody can take their words for the Qur'an's.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from qrcd_eval.arabic.letters import without_marks
from qrcd_eval.data import fetch
from qrcd_eval.io import read_json, read_text
from qrcd_eval.registry import SOURCES

COMMENTARIES = MUYASSAR, JALALAYN = SOURCES["tafseer.json"], SOURCES["ar.jalalayn.txt"]

Verse = tuple[int, int]
"""A sura, and a verse's number in it."""


class Commentaries(NamedTuple):
    """Each verse's commentary, without diacritics. Neighbouring verses often share one text."""

    muyassar: Mapping[Verse, str]
    jalalayn: Mapping[Verse, str]


def load_commentaries() -> Commentaries:
    """They are downloaded on first need."""
    muyassar = ((row["number"], row["aya"], row["text"]) for row in read_json(fetch(MUYASSAR)))
    jalalayn = (line.split("|", 2) for line in read_text(fetch(JALALAYN)).split("\n") if line[:1].isdigit())
    return Commentaries(
        *(
            {(int(sura), int(verse)): " ".join(without_marks(text).split()) for sura, verse, text in rows}
            for rows in (muyassar, jalalayn)
        )
    )
