"""An editor's files, and what was found in them: in words, as JSON, and as a page."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from typing import Any, NamedTuple
from zipfile import ZipFile

from qrcd_eval.io import MAX_BYTES, TOO_LARGE, FileError
from qrcd_eval.quotes.counts import QuoteCounts
from qrcd_eval.quotes.finding import Quote, Unchecked
from qrcd_eval.quran.alignment import Difference
from qrcd_eval.quran.search import VersePlace
from qrcd_eval.wording import counted

LIMITS = (
    "Words and short vowels were compared with the reading of Hafs. Hadith and translations were not checked."
)
_PLACES_SHOWN = 3
_WHY_UNCHECKED = {
    "hadith": "It is offered as a Hadith.",
    "translation": "It is a translation.",
    "glyphs": "It is written in a font's glyphs, not in letters.",
}


class Remark(NamedTuple):
    """One quote, as a reader is told about it."""

    characters: tuple[int, int]
    kind: str
    """`right`, `wrong` or `unchecked`."""
    verdict: str
    reasons: Sequence[str] = ()
    place: VersePlace | None = None
    """Where a right quote stands, or the words to put for a wrong one."""


@dataclass(frozen=True)
class Checked:
    """A file's text, or one of its replies."""

    file: str
    text: str
    quotes: Sequence[Quote]
    unchecked: Sequence[Unchecked]
    id: str | None = None
    offset: int = 0
    """Where the text starts in the reply as it was saved."""

    @property
    def name(self) -> str:
        return self.file if self.id is None else f"{self.file} [{self.id}]"

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(line_end.end() for line_end in re.finditer(r"\r\n?|\n", self.text))]

    def line(self, character: int) -> int:
        return bisect(self._line_starts, character)

    @cached_property
    def remarks(self) -> list[Remark]:
        passed_over = (
            Remark(one.characters, "unchecked", "not checked", [_WHY_UNCHECKED[one.kind]])
            for one in self.unchecked
        )
        return sorted([*map(_remark, self.quotes), *passed_over], key=lambda remark: remark.characters)

    def paragraphs(self) -> Iterator[tuple[int, list[tuple[str, Remark | None]]]]:
        """Each line's number and pieces. Lines that a quote runs through stay together."""
        pieces: list[tuple[str, Remark | None]] = []
        at = first = 0
        for remark in [*self.remarks, None]:
            start, end = remark.characters if remark else (len(self.text), len(self.text))
            for part in re.split(r"(\r\n?|\n)", self.text[at:start] + ("" if remark else "\n")):
                at += len(part)
                if part not in ("\r\n", "\r", "\n"):
                    pieces.append((part, None))
                    continue
                if any(text.strip() for text, _ in pieces):
                    yield self.line(first), pieces
                pieces, first = [], at
            pieces.append((self.text[at:end], remark))
            at = max(at, end)

    def record(self, one: Quote | Unchecked) -> dict[str, object]:
        record: dict[str, object] = {
            "id": self.id,
            "line": self.line(one.characters[0]),
            "text": one.text,
            "characters": [self.offset + at for at in one.characters],
        }
        if isinstance(one, Unchecked):
            return record | {"kind": one.kind}
        found = one.alignment
        return record | {
            "how": found.how,
            "places": [_place(place) for place in found.places],
            "nearest": found.nearest and _place(found.nearest),
            "resembles": found.resembles and _place(found.resembles),
            "differences": _differences(found.differences),
            "vowels": _differences(one.vowels),
            "cited": one.cited,
            "fits": one.fits,
        }


def word_text(name: str, data: bytes) -> str:
    """A line for each paragraph of a Word file, and then one for each note, as Markdown has them."""
    from docx2python import docx2python
    from docx2python.iterators import iter_at_depth

    try:
        if sum(member.file_size for member in ZipFile(BytesIO(data)).infolist()) > MAX_BYTES:
            raise ValueError(f"unpacked, {TOO_LARGE}")
        with docx2python(BytesIO(data), duplicate_merged_cells=False) as document:
            parts = document.body, document.footnotes, document.endnotes
            lines = [line.replace("\n", " ") for part in parts for line in iter_at_depth(part, 4)]
    except Exception as error:  # the zip and its XML each have errors of their own
        raise FileError(name, f"it is no Word file that can be opened ({error})") from None
    numbers: dict[str, int] = {}

    def label(note: re.Match[str]) -> str:
        return f"[^{numbers.setdefault(note[1] or note[2], len(numbers) + 1)}]{': ' * bool(note[2])}"

    text = "\n".join(line for line in lines if line.strip())
    return re.sub(r"----((?:foot|end)note\d+)----|^((?:foot|end)note\d+)\)\s*", label, text, flags=re.M)


def totals(texts: Sequence[Checked]) -> tuple[QuoteCounts, dict[str, int]]:
    quotes = [quote for text in texts for quote in text.quotes]
    counts = (QuoteCounts.of((quote.text, quote.alignment) for quote in text.quotes) for text in texts)
    return sum(counts, QuoteCounts()), {
        "references": sum(quote.fits is not None for quote in quotes),
        "wrong_references": sum(quote.fits is False for quote in quotes),
        "wrong_vowels": sum(bool(quote.vowels) for quote in quotes),
    }


def summary(texts: Sequence[Checked]) -> str:
    counts, more = totals(texts)
    references = f"{counted(more['references'], 'reference')}, {more['wrong_references']:,} wrong."
    vowels = f" {counted(more['wrong_vowels'], 'quote')} with the right words but other vowels than Hafs."
    return f"{counts} {references}{vowels if more['wrong_vowels'] else ''}"


def as_json(file: str, texts: Sequence[Checked], failed: int) -> dict[str, Any]:
    counts, more = totals(texts)
    kinds = ("total", "exact", "respelt", "misquoted", "not_in_quran", "misquote_rate")
    return {
        "file": file,
        **{kind: getattr(counts, kind) for kind in kinds},
        **more,
        "texts": len(texts),
        "failed": failed,
        "note": LIMITS,
        "quotes": [text.record(quote) for text in texts for quote in text.quotes],
        "unchecked": [text.record(one) for text in texts for one in text.unchecked],
    }


def as_page(texts: Sequence[Checked]) -> str:
    from qrcd_eval.report.pages import embedded_style, environment

    template = environment().get_template("quotes.html")
    return template.render(texts=texts, summary=summary(texts), limits=LIMITS, style=embedded_style())


def _remark(quote: Quote) -> Remark:
    found = quote.alignment
    if found.how == "cited":
        if not found:
            return Remark(quote.characters, "wrong", "wrong reference", [f"There is no verse {quote.cited}."])
        reason = f"Verse {quote.cited} exists. What the text says of it was not checked."
        return Remark(quote.characters, "unchecked", "reference without a quote", [reason])
    faults: dict[str, str] = {}
    if found.nearest:
        faults["misquote"] = f"It {_listed(found.differences)}."
    elif not found:
        guess = " As a guess, it resembles this verse:" if found.resembles else ""
        faults["not in the Qur'an"] = f"No verse has these words.{guess}"
    if quote.vowels:
        faults["vowels differ from Hafs"] = f"It {_listed(quote.vowels)}."
    place = found.places[0] if found else found.nearest
    if quote.fits is False and place and quote.cited:
        cited = quote.cited.replace("?:", "verse ") if ":" in quote.cited else f"sura {quote.cited}"
        faults["wrong reference"] = f"It cites {cited}, but the words are in {place.reference}."
    others = list(dict.fromkeys(one.reference for one in found.places))[1:] if not quote.fits else []
    more = f" and {len(others) - _PLACES_SHOWN:,} more" if len(others) > _PLACES_SHOWN else ""
    also = [f"The words are also in {', '.join(others[:_PLACES_SHOWN])}{more}."] if others else []
    kind, verdict = ("wrong", ", ".join(faults)) if faults else ("right", "right")
    return Remark(quote.characters, kind, verdict, [*faults.values(), *also], place or found.resembles)


def _listed(differences: Sequence[Difference]) -> str:
    return ", and ".join(f"has {one}" if all(one) else str(one) for one in differences)


def _differences(differences: Sequence[Difference]) -> list[dict[str, str]]:
    return [{"quoted": quoted, "quran": own} for quoted, own in differences]


def _place(place: VersePlace) -> dict[str, object]:
    keys = ("reference", "text", "characters", "tokens", "vowelled")
    return {**{key: getattr(place, key) for key in keys}, "sura": place.verses.named.partition(":")[0]}
