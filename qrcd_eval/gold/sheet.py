"""Reading a sheet of annotations, as Excel and Google Sheets save one: a row for each answer."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from qrcd_eval.arabic.letters import skeleton
from qrcd_eval.findings import QrcdError
from qrcd_eval.io import PathLike, read_text
from qrcd_eval.quran.citations import find_citations
from qrcd_eval.quran.text import Reference
from qrcd_eval.wording import quote

MAX_ROWS = 50_000
_HEADER_WITHIN = 20
"""Rows of titles and notes may stand above it."""
_HEADINGS = {
    "qid": "qid, question id, question number, question no, رقم السؤال",
    "question": "question, question text, السؤال",
    "sura": "sura, surah, chapter, sura number, surah number, السورة, رقم السورة",
    "verses": "verses, verse, ayat, ayah, aya, الآيات, الآية",
    "from": "from, first, from verse, first verse, من, من الآية",
    "to": "to, last, to verse, last verse, إلى, إلى الآية",
    "answer": "answer, answers, answer text, الإجابة, الجواب",
    "occurrence": "occurrence, الموضع",
    "annotator": "annotator, annotator id, المقيم",
}
_COLUMNS = {skeleton(name): column for column, names in _HEADINGS.items() for name in names.split(",")}
_NUMBER = re.compile(r"'?(\d{1,9})(?:[.,]0+)?")
_RANGE = re.compile(r"'?(?:(\d{1,3}) ?: ?)?(\d{1,3})(?: ?[-‐‑–—−] ?(\d{1,3}))?(?:[.,]0+)?")
_DATE = re.compile(r"\d+([-/.])\d+\1\d+.*|\d+/\d+|\d+[- ][^\W\d]{3,}.*|[^\W\d]{3,}[- ]\d+|\d{5}|0\d-\d+")
_UNSEEN = re.compile("[\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")


class Remark(NamedTuple):
    row: int
    """As the spreadsheet numbers it."""
    text: str


@dataclass(frozen=True)
class Annotation:
    row: int
    question_id: str
    """Empty where the sheet does not number its questions."""
    question: str
    verses: Reference
    answer: str
    """As it was typed. Empty says that these verses hold no answer."""
    occurrence: int | None
    annotator: str


def read_sheet(path: PathLike) -> tuple[list[Annotation], list[Remark]]:
    """The rows that can be read, and what is wrong with the others."""
    if Path(path).suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise QrcdError(f'{path} is a workbook. Save its sheet as "CSV UTF-8", and name that file.')
    text = read_text(path)
    delimiter, start, header = _header(path, text)
    annotations, faults = [], []
    for row, cells in islice(_rows(path, text, delimiter), start, None):
        if not any(cells) or set(_columns(cells)) | {""} == {*header, ""}:
            continue
        try:
            if any(cells[len(header) :]):
                raise QrcdError(
                    f'it has more cells than the header. Put "…" around a text with {delimiter!r}.'
                )
            annotations.append(
                _annotation(row, dict(zip(header, [*cells, *[""] * len(header)], strict=False)))
            )
        except QrcdError as error:
            faults.append(Remark(row, error.worded("shell")))
    if not annotations and not faults:
        raise QrcdError(f"{path} has no rows below its header.")
    return annotations, faults


def _rows(
    path: PathLike, text: str, delimiter: str, *, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    row = 0
    cells = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for row, typed in enumerate(cells, 1):
            if row > MAX_ROWS:
                raise QrcdError(f"{path} has more rows than the limit of {MAX_ROWS:,}. Split it.")
            if strict and any(delimiter in line for cell in typed for line in _swallowed(cell)):
                raise csv.Error("a cell runs on into the next rows")
            yield row, [" ".join(unicodedata.normalize("NFC", _UNSEEN.sub("", c)).split()) for c in typed]
    except csv.Error as error:
        if strict:
            raise QrcdError(f"{path}, near row {row}: {error}. Is a quotation mark left open?") from None


def _swallowed(cell: str) -> list[str]:
    """The further lines of a cell that have numbers, as a row has and a wrapped text has not."""
    return [line for line in cell.split("\n")[1:] if re.search(r"\d[,;\t|]|[,;\t|]\d", line)]


def _columns(cells: Sequence[str]) -> list[str]:
    """A column that is not ours has no name."""
    return [_COLUMNS.get(skeleton(cell).casefold(), "") for cell in cells]


def _header(path: PathLike, text: str) -> tuple[str, int, list[str]]:
    """The delimiter and the row that give the most known headings, and the columns' names."""
    delimiter, row, header = max(
        (
            (delimiter, row, _columns(cells))
            for delimiter in ",;\t|"
            for row, cells in islice(_rows(path, text, delimiter, strict=False), _HEADER_WITHIN)
        ),
        key=lambda found: len(set(found[2]) - {""}),
        default=(",", 0, []),
    )
    needed = ["question", "sura", *(["from", "to"] if {"from", "to"} & {*header} else ["verses"]), "answer"]
    if missing := [column for column in needed if column not in header]:
        raise QrcdError(
            f"{path} has no column named {' or '.join(missing)}. Its header needs question, sura, verses "
            "(or from and to) and answer, and may have qid, annotator and occurrence."
        )
    if twice := [column for column in _HEADINGS if header.count(column) > 1]:
        raise QrcdError(f"{path}, row {row}: two columns give the {twice[0]}. Rename or remove one.")
    if {"verses", "from"} <= {*header}:
        raise QrcdError(f"{path}, row {row}: give either the column verses, or from and to, not both.")
    return delimiter, row, header


def _annotation(row: int, cells: Mapping[str, str]) -> Annotation:
    if any(re.search(r"\?\?\?|\ufffd", cells[name]) for name in ("question", "answer")):
        raise QrcdError('its Arabic letters were lost in saving. Save the workbook again, as "CSV UTF-8".')
    if re.search(r"^#[A-Z/0]+[!?]?$|[\x00-\x1f\x7f]", cells["question"]):
        raise QrcdError(f"the question {quote(cells['question'])} has an error code or a control character.")
    filled = ("qid", "question", "sura", "verses", "from", "annotator")
    if empty := [name for name in filled if cells.get(name) == ""]:
        raise QrcdError(
            f"it has no {', '.join(empty)}. Fill in every row; a merged cell fills only its first."
        )
    return Annotation(
        row,
        str(_number(cells, "qid")) if "qid" in cells else "",
        cells["question"],
        _verses(cells),
        cells["answer"],
        _number(cells, "occurrence") if cells.get("occurrence") else None,
        cells.get("annotator", ""),
    )


def _number(cells: Mapping[str, str], column: str) -> int:
    if not (number := _NUMBER.fullmatch(cells[column])):
        raise QrcdError(f"{quote(cells[column])} in the column {column} is not a whole number.")
    return int(number[1])


def _sura(cells: Mapping[str, str]) -> int:
    """By its number or its name."""
    if re.search(r"\d", cells["sura"]):
        return _number(cells, "sura")
    for text in cells["sura"], f"سورة {cells['sura']}":
        for start, end, sura, *_ in find_citations(text):
            if sura and (start, end) == (0, len(text)):
                return sura
    raise QrcdError(f"{quote(cells['sura'])} is not the name of a sura. Give its number.")


def _verses(cells: Mapping[str, str]) -> Reference:
    sura = _sura(cells)
    if "verses" not in cells:
        return Reference(sura, _number(cells, "from"), _number(cells, "to" if cells["to"] else "from"))
    typed = cells["verses"]
    if _DATE.fullmatch(typed):
        raise QrcdError(
            f"the verses {quote(typed)} look like a date, which a spreadsheet makes of 1-5. "
            "Format that column as text and type them again, or use the columns from and to."
        )
    if not (parts := _RANGE.fullmatch(typed)) or int(parts[1] or sura) != sura:
        raise QrcdError(f"{quote(typed)} is not a range of verses of sura {sura}, such as 14 or 14-18.")
    return Reference(sura, int(parts[2]), int(parts[3] or parts[2]))
