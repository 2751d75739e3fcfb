"""Reading a sheet of annotations, from a workbook or a CSV file: a row for each answer."""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from qrcd_eval.arabic.letters import INVISIBLE, skeleton
from qrcd_eval.findings import QrcdError
from qrcd_eval.io import FileError, PathLike, Row, TextFile, csv_table, read_bytes
from qrcd_eval.quran.citations import find_citations
from qrcd_eval.quran.text import Reference
from qrcd_eval.wording import quote

MAX_ROWS = 50_000
MAX_UNPACKED = 64 * 2**20
_HEADINGS = {
    "qid": "qid, question id, question number, question no, رقم السؤال",
    "id": "id, no, number, رقم, الرقم",
    "question": "question, question text, السؤال",
    "sura": "sura, surah, chapter, sura number, surah number, السورة, رقم السورة",
    "verses": "verses, verse, ayat, ayah, aya, الآيات, الآية",
    "from": "from, first, from verse, first verse, من, من الآية",
    "to": "to, last, to verse, last verse, إلى, إلى الآية",
    "answer": "answer, answers, answer text, الإجابة, الجواب",
    "occurrence": "occurrence, الموضع",
    "annotator": "annotator, annotator id, المقيم, المحكم",
}
_COLUMNS = {skeleton(name): column for column, names in _HEADINGS.items() for name in names.split(",")}
_NEEDED = "question, sura, verses (or from and to) and answer"
_NUMBER = re.compile(r"'?(\d{1,9})(?:[.,]0+)?")
_RANGE = re.compile(r"'?(?:(\d{1,3}) ?: ?)?(\d{1,3})(?: ?[-‐‑–—−] ?(\d{1,3}))?(?:[.,]0+)?")
_DATE = re.compile(r"\d+([-/.:])\d+\1\d+.*|\d+/\d+|\d+[- ][^\W\d]{3,}.*|[^\W\d]{3,}[- ]\d+|\d{5}|0\d-\d+")
_UNCOMPUTED, _STRUCK = "\0formula", "\0struck"
_DAMAGE = {
    _UNCOMPUTED: "is a formula without a result. Open the workbook in a spreadsheet program, and save it",
    _STRUCK: "is struck through. Delete the row, or remove the stroke",
    r"\?\?\?|\ufffd": "has letters that were lost in saving. Name the .xlsx file itself",
    r"^#[A-Z/0]+[!?]?$|[\x00-\x08\x0e-\x1f\x7f]": "has an error code or a control character. Type it again",
    r"\n.*(\d[,;\t|]|[,;\t|]\d)": "runs on into the next rows. Close its quotation mark",
}


class Remark(NamedTuple):
    row: int
    """As the spreadsheet numbers it."""
    text: str


class Annotation(NamedTuple):
    row: int
    question_id: str
    """Empty where the sheet does not number its questions."""
    question: str
    verses: Reference | None
    """None says that no passage answers the question."""
    answer: str
    """As it was typed. Empty says that the verses hold no answer."""
    occurrence: int | None
    annotator: str


def read_sheet(path: PathLike, name: str | None) -> tuple[list[Annotation], list[Remark], list[Remark]]:
    """The rows that can be read, the faults of the others, and warnings. `name` picks a workbook's sheet."""
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise FileError(path, "save it as .xlsx, and name that file")
    if not (rows := _workbook_rows(path, name) if suffix in (".xlsx", ".xlsm") else _csv_rows(path)):
        raise QrcdError(f"{path} has no header in its first ten rows. It needs the columns {_NEEDED}.")
    if len(rows) > MAX_ROWS + 1:
        raise QrcdError(f"{path} has more rows than the limit of {MAX_ROWS:,}. Split it.")
    header, columns = rows[0], _columns(path, rows[0])
    annotations, faults = [], []
    for row, cells in (row for row in rows if row.cells[: len(columns)] != header.cells[: len(columns)]):
        try:
            annotations.append(_annotation(row, _by_column(columns, cells)))
        except QrcdError as error:
            faults.append(Remark(row, str(error)))
    unread = [cell for cell, column in zip(header.cells, columns, strict=False) if cell and not column]
    return annotations, faults, [Remark(header.line, f"the column {quote(c)} is not read.") for c in unread]


def _csv_rows(path: PathLike) -> list[Row]:
    """The header and what follows. A cell of several lines is still one row."""
    rows, breaks = [], 0
    if table := csv_table(TextFile.read(path), _is_header):
        for line, cells in table[0], *islice(table[1], MAX_ROWS + 1):
            rows.append(Row(line - breaks, cells))
            breaks += "".join(cells).count("\n")
    return rows


def _workbook_rows(path: PathLike, name: str | None) -> list[Row]:
    from openpyxl import load_workbook

    data = BytesIO(read_bytes(path))
    try:
        if sum(part.file_size for part in ZipFile(data).infolist()) > MAX_UNPACKED:
            raise FileError(path, "it unpacks to more than the limit of 64 MiB; copy the sheet to a new file")
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which do not matter here
            values, formulas = (load_workbook(data, read_only=True, data_only=only) for only in (True, False))
            sheets = [s for s in values if (s.title == name if name else s.sheet_state == "visible")]
            found = {s.title: rows for s in sheets if (rows := _sheet_rows(s, formulas[s.title]))}
    except QrcdError:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged file
        raise FileError(path, "it is no workbook, or is damaged or has a password; save it again") from None
    if len(found) > 1 or not sheets:
        raise QrcdError(
            f"{path} has the sheets {', '.join(found or values.sheetnames)}. Give one as --sheet."
        )
    return next(iter(found.values()), [])


def _sheet_rows(sheet: Any, formulas: Any) -> list[Row]:
    """The header and what follows. A merged cell counts in each of its rows that is not otherwise empty."""
    from openpyxl.worksheet.cell_range import CellRange

    sheet.reset_dimensions()  # some programs record a wrong size
    formulas.reset_dimensions()
    texts = (list(map(_cell, *both)) for both in zip(sheet.rows, formulas.rows, strict=True))
    filled = ((row, cells) for row, cells in enumerate(texts, 1) if any(cells))
    header = next((Row(*row) for row in islice(filled, 10) if _is_header(row[1])), None)
    if header is None:
        return []
    width = len(header.cells)
    rows = {row: cells + [""] * (width - len(cells)) for row, cells in islice(filled, MAX_ROWS + 1)}
    # openpyxl lists merged cells only if it loads the whole grid, empty cells and all.
    for merged in re.findall(rb'mergeCell ref="(\w+:\w+)"', sheet._get_source().read()):
        left, top, right, bottom = CellRange(merged.decode()).bounds
        for row in rows.keys() & range(top, bottom + 1) if top in rows and left <= width else ():
            rows[row][left - 1 : min(right, width)] = [rows[top][left - 1]] * (min(right, width) - left + 1)
    return [header, *map(Row._make, rows.items())]


def _cell(cell: Any, written: Any) -> str:
    """A formula gives its stored result, which may be the empty text. Dates and times become text."""
    if cell.value is None:
        return _UNCOMPUTED if written.data_type == "f" and cell.data_type != "str" else ""
    return _STRUCK if cell.font.strike else str(cell.value).replace("_x000D_", "").strip()


def _column(heading: str) -> str:
    """Empty for a column that is not ours. `answer 2` is an answer, so that it is not passed over."""
    return _COLUMNS.get(re.sub(r"\d+$", "", skeleton(heading).casefold()), "")


def _is_header(cells: Sequence[str]) -> bool:
    return len(set(map(_column, cells)) - {""}) > 1


def _columns(path: PathLike, header: Row) -> list[str]:
    """Up to the last heading. Beside a column for the question's number, `id` is the row's."""
    columns = list(map(_column, header.cells))[: max(at for at, c in enumerate(header.cells, 1) if c)]
    columns = [{"id": "" if "qid" in columns else "qid"}.get(column, column) for column in columns]
    needed = ["question", "sura", *(["from", "to"] if {"from", "to"} & {*columns} else ["verses"]), "answer"]
    if missing := [column for column in needed if column not in columns]:
        fault = f"no column is named {' or '.join(missing)}. The header needs {_NEEDED}"
    elif twice := [column for column in _HEADINGS if columns.count(column) > 1]:
        fault = f"two columns give the {twice[0]}. Keep one, and give each answer its own row"
    elif {"verses", "from"} <= {*columns}:
        fault = "give either the column verses, or from and to, not both"
    else:
        return columns
    raise QrcdError(f"{path}, row {header.line}: {fault}.")


def _by_column(columns: Sequence[str], row: Sequence[str]) -> dict[str, str]:
    if any(row[len(columns) :]):
        raise QrcdError('it has more cells than the header. Add a heading, or put "…" around a split text.')
    cells = dict.fromkeys(filter(None, columns), "")
    for column, typed in zip(columns, row, strict=False):
        text = re.sub(f"[{INVISIBLE}]", "", typed)
        for pattern, damage in _DAMAGE.items() if column else ():
            if re.search(pattern, text):
                raise QrcdError(f"its {column} {damage}.")
        cells[column] = " ".join(unicodedata.normalize("NFC", text).split())
    if len(row) < len(columns) and not cells["answer"]:
        raise QrcdError(f'it has {len(row)} of {len(columns)} cells. For "no answer", give an empty one.')
    return cells


def _annotation(row: int, cells: Mapping[str, str]) -> Annotation:
    has_passage = any(cells.get(column) for column in ("sura", "verses", "from", "to", "answer"))
    filled = ["qid", "question", "annotator", *(["sura", "verses", "from"] if has_passage else [])]
    if empty := [column for column in filled if column in cells and not skeleton(cells[column])]:
        raise QrcdError(
            f"it has no {', '.join(empty)}. Fill in every row; CSV loses what a merged cell holds."
        )
    if not (has_passage or "qid" in cells or re.search("[?؟]", cells["question"])):
        raise QrcdError("it has no passage and no question mark. Delete it, or end its question with one.")
    return Annotation(
        row,
        str(_number(cells, "qid")) if "qid" in cells else "",
        cells["question"],
        _verses(cells) if has_passage else None,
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
    with suppress(QrcdError):
        return _number(cells, "sura")
    for text in () if re.search(r"\d", cells["sura"]) else (cells["sura"], f"سورة {cells['sura']}"):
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
            f"the verses {quote(typed)} look like a date or time, which a spreadsheet makes of 1-5 or 2:30. "
            "Format that column as text and type them again, or use the columns from and to."
        )
    if not (parts := _RANGE.fullmatch(typed)) or int(parts[1] or sura) != sura:
        raise QrcdError(f"{quote(typed)} is not a range of verses of sura {sura}, such as 14 or 14-18.")
    return Reference(sura, int(parts[2]), int(parts[3] or parts[2]))
