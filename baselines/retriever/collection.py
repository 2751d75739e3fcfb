"""What is searched: documents, four commentaries on those that are verses, and the index of it all.

The commentaries say what a verse is about, in the words that people ask with. They are searched and never
shown, so that nobody can take their words for the Qur'an's.
"""

from __future__ import annotations

import gzip
import hashlib
import json
import re
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import platformdirs
import Stemmer
from numpy.typing import NDArray

from baselines.retriever import wording
from baselines.retriever.matching import Index, Matrix, Texts
from baselines.training.job import Monitor
from qrcd_eval import QrcdError
from qrcd_eval.arabic.letters import without_marks
from qrcd_eval.data import fetch, files_of
from qrcd_eval.io import read_bytes, read_json, read_text, replacing
from qrcd_eval.quran.text import Reference
from qrcd_eval.registry import SOURCES

INDEX_VERSION = 1
"""Raise it when the stored arrays change, or the terms that `wording` gives."""
BOOKS = {
    "muyassar": SOURCES["tafseer.json"],
    "jalalayn": SOURCES["ar.jalalayn.txt"],
    "wasit": SOURCES["wasit"],
    "saadi": SOURCES["saadi.json.gz"],
}
TEXT, SHORT, LONG = ("text",), ("text", "muyassar", "jalalayn"), ("wasit", "saadi")

Verse = tuple[int, int]
"""A sura, and a verse's number in it."""
Unit = Literal["passage", "verse", "stretch"]
Arrays = dict[str, NDArray[Any]]

_stretches = re.compile(r"\S.{0,500}(?:[.؟](?= )|$)|\S.{0,500}(?= )").findall
"""Of about 80 words, which a cross-encoder can read. Each ends with a sentence where it can."""


class Field(NamedTuple):
    """One index: each `unit` of a passage is a document, made of its text in these `books`."""

    unit: Unit
    books: tuple[str, ...]
    analyse: wording.Analyser


PLAIN = {
    "stems": Field("passage", TEXT, wording.stems),
    "grams": Field("passage", TEXT, wording.light_grams),
    "roots": Field("passage", TEXT, wording.roots),
}
"""Any documents have these, which are quick to make."""
COMMENTED = {
    "stems": PLAIN["stems"],
    "short-stems": Field("passage", SHORT, wording.stems),
    "short-grams": Field("passage", SHORT, wording.light_grams),
    "short-roots": Field("passage", SHORT, wording.roots),
    "short-verse-grams": Field("verse", SHORT, wording.light_grams),
    "short-verse-roots": Field("verse", SHORT, wording.roots),
    "wasit-stems": Field("passage", ("wasit",), wording.stems),
    "wasit-grams": Field("passage", ("wasit",), wording.light_grams),
    "saadi-stems": Field("passage", ("saadi",), wording.stems),
    "saadi-grams": Field("passage", ("saadi",), wording.light_grams),
    "stretch-stems": Field("stretch", LONG, wording.stems),
    "stretch-grams": Field("stretch", LONG, wording.light_grams),
    "all-stems": Field("passage", SHORT + LONG, wording.stems),
}
"""Verses have these, which are stored."""


@cache
def load_commentary(book: str) -> dict[Verse, str]:
    """Each verse's text, without diacritics, downloaded on first need. Neighbours often share one text."""
    path = fetch(BOOKS[book])
    if book == "muyassar":
        rows = [(row["number"], row["aya"], row["text"]) for row in read_json(path)]
    elif book == "jalalayn":
        rows = [tuple(line.split("|", 2)) for line in read_text(path).split("\n") if line[:1].isdigit()]
    elif book == "wasit":
        suras = enumerate(map(read_json, files_of(BOOKS[book])), 1)
        rows = [(sura, row["ayah_number"], row["text"]) for sura, verses in suras for row in verses]
    else:
        unpacked = json.loads(gzip.decompress(read_bytes(path)))
        rows = [(row["sura"], row["aya"], row["text"]) for row in unpacked]
    return {(int(sura), int(verse)): " ".join(without_marks(text).split()) for sura, verse, text in rows}


def cache_folder() -> Path:
    return platformdirs.user_cache_path("qrcd-eval")


class Collection:
    """Documents by their ids. They are `commented` if each is the range of verses that its id names."""

    def __init__(self, passages: Mapping[str, str], monitor: Monitor, *, commentaries: bool = True) -> None:
        self.passages, self._monitor = passages, monitor
        self.ids, self.texts = list(passages), list(passages.values())
        self.commented = commentaries and all(self._verses)

    @cached_property
    def indexes(self) -> dict[str, Index]:
        if not self.commented:
            documents = [[without_marks(wording.typed(text))] for text in self.texts]
            texts = Texts(chain(*documents))
            return {name: texts.index(documents, field.analyse) for name, field in PLAIN.items()}
        return {name: Index(field.analyse, self._stored(name)) for name, field in COMMENTED.items()}

    @property
    def topics(self) -> Matrix:
        return self._arrays["topics"]

    def starts(self, unit: Unit) -> NDArray[np.intp]:
        """The units of passage n are the documents from `starts[n]` up to `starts[n + 1]`."""
        return np.arange(len(self.ids) + 1) if unit == "passage" else self._stored("starts")[unit]

    def verses(self, at: int) -> list[Verse]:
        return list(self._verses[at])

    def stretches(self, at: int, books: tuple[str, ...] = LONG, verse: Verse | None = None) -> list[str]:
        """The books' texts on a passage, or on one of its verses. A text that verses share counts once."""
        verses = [verse] if verse else self.verses(at)
        found = [self._verses[at][v] for v in verses] if "text" in books else []
        for book in filter(BOOKS.__contains__, books):
            found += chain(*map(_stretches, dict.fromkeys(load_commentary(book)[v] for v in verses)))
        return found

    @cached_property
    def _verses(self) -> list[dict[Verse, str]]:
        """Each document's verses, where its id is a range and a full stop ends each of them."""
        found: list[dict[Verse, str]] = []
        for key, text in self.passages.items():
            found.append({})
            with suppress(QrcdError, ValueError):
                reference, texts = Reference.parse(key), filter(str.strip, without_marks(text).split("."))
                found[-1] = dict(zip([(reference.sura, n) for n in reference.verses], texts, strict=True))
        return found

    def _stored(self, name: str) -> Arrays:
        return {k.partition(".")[2]: part for k, part in self._arrays.items() if k.startswith(f"{name}.")}

    @cached_property
    def _arrays(self) -> Arrays:
        """The file is named by all that went into it. A second process waits for the one that builds it."""
        made_of = self.ids, self.texts, [source.sha256 for source in BOOKS.values()], Stemmer.version()
        checksum = hashlib.sha256(json.dumps(made_of).encode()).hexdigest()
        path = cache_folder() / f"index-v{INDEX_VERSION}-{checksum[:16]}.npz"
        if arrays := _read(path):
            return arrays
        from filelock import FileLock

        self._monitor.note(f"Indexing the commentaries, once. {path} keeps the index.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                if not (arrays := _read(path)):
                    arrays = self._build()
                    with replacing(path) as stream:
                        np.savez(stream, **arrays)  # type: ignore[arg-type]
        except OSError as error:
            raise QrcdError(f"Cannot store the index in {path.parent}: {error.strerror}.") from None
        return arrays

    def _build(self) -> Arrays:
        @cache
        def units(unit: Unit, books: tuple[str, ...]) -> list[list[list[str]]]:
            """Each passage's documents."""
            if unit == "verse":
                return [[self.stretches(at, books, v) for v in own] for at, own in enumerate(self._verses)]
            whole = [self.stretches(at, books) for at in range(len(self.ids))]
            return [[texts] if unit == "passage" else [[text] for text in texts] for texts in whole]

        texts = Texts(chain(*chain(*units("passage", SHORT + LONG))))
        arrays: Arrays = {}
        with self._monitor.progress("Indexing", len(COMMENTED)) as advance:
            for name, (unit, books, analyse) in COMMENTED.items():
                index = texts.index(list(chain(*units(unit, books))), analyse)
                arrays |= {f"{name}.{key}": part for key, part in index.arrays.items()}
                arrays[f"starts.{unit}"] = np.cumsum([0, *map(len, units(unit, books))])
                if name == "all-stems":
                    arrays["topics"] = index.topics()
                advance()
        return arrays


def _read(path: Path) -> Arrays:
    """Nothing, if the file is missing or damaged. The archive holds a checksum of each array."""
    try:
        with path.open("rb") as stream, np.load(stream) as archive:
            return dict(archive)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return {}
