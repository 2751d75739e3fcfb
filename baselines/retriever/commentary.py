"""Two commentaries on the verses, in Arabic closer to that of the questions.

They are searched and never shown, so that nobody can take their words for the Qur'an's.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from qrcd_eval.kit import Source, fetch, read_json, read_text
from qrcd_eval.kit.retrieval import without_marks

MUYASSAR = Source(
    "tafseer.json",
    "64f0d9c681b9bb9a150169604565f0dd11a884ebdda0b4ec19f35ffa954b57c8",
    (
        "https://raw.githubusercontent.com/00AhmedMokhtar00/QuranTafseer-ar-json/de2c20709312ed4721be9d08899f9614054a7f91/tafseer.json",
    ),
    "al-Tafsir al-Muyassar, King Fahd Complex; a third party's copy, which states no licence",
)
JALALAYN = Source(
    "ar.jalalayn.txt",
    "06a3084bbe72d787e6da3bd3825ad20c6b8bdff033c7560091a5c21915a96684",
    (
        "https://raw.githubusercontent.com/Yoriis/IslamicEval2025/233302a59706651be747c495eacab5fdfe75fc0b/data/External%20Data/Tafseer/ar.jalalayn.txt",
    ),
    "Tafsir al-Jalalayn, by al-Mahalli and al-Suyuti; a copy of Tanzil's file (https://tanzil.net), "
    "which states no licence",
)
COMMENTARIES = MUYASSAR, JALALAYN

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
