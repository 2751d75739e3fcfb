"""Reading the judgments (a qrels file), and the files of questions and of passages."""

from __future__ import annotations

import csv
import hashlib
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from qrcd_eval.documents import ARABIC
from qrcd_eval.findings import QrcdError
from qrcd_eval.io import MAX_ANSWERS, TextFile, csv_rows, numbered_lines
from qrcd_eval.wording import quote

NO_ANSWER = "-1"
"""In place of a passage's id, it says that no passage answers the question."""
MOST_FIELDS = 16
"""A line is split no further, however long it is."""
_QRELS_LINE = "A line of a qrels file is: question id, 0, passage id, 1."
_COLUMN_NAME = re.compile(
    r"(?i)((question|query|passage|doc|document|text)s?[ _]?){1,2}|(نص )?(ال)?(سؤال|نص)"
)
_ID_NAME = re.compile(r"(?i)([a-z]+[ _-]|q|p|doc)?id|docno|(ال)?رقم")
_RELEVANCE = re.compile(r"-?[0-9]{1,9}")


def split_fields(line: str, separator: str | None = None) -> list[str]:
    """Of a line of a run or of qrels, without the quotation marks that R and spreadsheets add."""
    cells = (cell.strip().strip('"') for cell in line.split(separator, MOST_FIELDS))
    return list(filter(None, cells))


@dataclass(frozen=True)
class Question:
    question_id: str
    answers: tuple[str, ...] = ()
    """The ids of its relevant passages."""
    rejected: tuple[str, ...] = ()
    """Where all of its judged passages are irrelevant, their ids. The organisers then give every run 0."""

    @property
    def unanswerable(self) -> bool:
        """Whether -1 is the right answer."""
        return not (self.answers or self.rejected)

    @property
    def judgments(self) -> dict[str, int]:
        return dict.fromkeys(self.rejected, 0) or dict.fromkeys(self.answers or [NO_ANSWER], 1)


def first_rows(text: str) -> list[list[str]]:
    """The fields of the first lines, which tell what kind of table a text is."""
    lines = [line for _, line in islice(numbered_lines(text), 20)]
    return [split_fields(line, field_separator(lines[0])) for line in lines]


def field_separator(first_line: str) -> str | None:
    """The comma or semicolon of a CSV file; `None` where white space parts the fields."""
    return next((mark for mark in ";," if first_line.count(mark) >= 2 and "\t" not in first_line), None)


def holds_texts(file: TextFile) -> bool:
    """Whether it is a file of questions, even a faulty one, and not of judgments."""
    lines = [line.rstrip("\n") for line in islice(filter(str.strip, _lines(file)), 3)]
    if any(len(fields := split_fields(line)) >= 4 and fields[1] in ("0", "Q0") for line in lines):
        return False
    return any(ARABIC.search(line) for line in lines) or any(
        "\t" in line and len(split_fields(line, "\t")) in (1, 2) for line in lines[:1]
    )


def _lines(file: TextFile) -> Iterator[str]:
    for number, line in enumerate(io.StringIO(file.text, newline=None), 1):
        if number > MAX_ANSWERS:
            raise QrcdError(f"{file.path} has more lines than the limit of {MAX_ANSWERS:,}.")
        yield line


def read_qrels(file: TextFile) -> dict[str, Question]:
    judged: dict[str, dict[str, bool]] = {}
    for number, line in enumerate(_lines(file), 1):
        if not (fields := split_fields(line)):
            continue
        place = f"{file.path}, line {number}"
        if len(fields) == 6 and fields[1] == "Q0":
            raise QrcdError(f"{place} is a line of a run. Are the run and the gold swapped?")
        if len(fields) != 4 or not _RELEVANCE.fullmatch(fields[3]):
            raise QrcdError(f"{place}: {quote(line.strip())} is not a judgment. {_QRELS_LINE}")
        question, _, passage, relevance = fields
        if passage in judged.setdefault(question, {}):
            raise QrcdError(f"{place}: {passage} is judged twice for question {question}. Keep one line.")
        judged[question][passage] = int(relevance) > 0
    if not judged:
        raise QrcdError(f"{file.path} is empty. {_QRELS_LINE}")
    return {question: _question(file, question, passages) for question, passages in judged.items()}


def _question(file: TextFile, question: str, judged: Mapping[str, bool]) -> Question:
    relevant = tuple(passage for passage, is_relevant in judged.items() if is_relevant)
    if relevant == (NO_ANSWER,):
        return Question(question)
    if NO_ANSWER in (relevant or judged):
        fault = "both -1 and relevant passages" if relevant else "no relevant passage, and -1 is judged 0"
        raise QrcdError(
            f"{file.path}: question {question} has {fault}. "
            "Give it either its relevant passages or, if it has no answer, the passage -1 alone, judged 1."
        )
    return Question(question, relevant, () if relevant else tuple(judged))


def as_qrels(questions: Iterable[Question]) -> str:
    """The file that `read_qrels` reads."""
    judged = ((q.question_id, *judgment) for q in questions for judgment in q.judgments.items())
    return "".join(f"{key}\t0\t{passage}\t{relevance}\n" for key, passage, relevance in judged)


def read_texts(file: TextFile) -> dict[str, str]:
    """Questions or passages by id. The organisers double quotation marks, in unquoted cells too."""
    texts: dict[str, str] = {}
    parted = re.match(r"[\r\n]*[^\s,;]*([,;])[^\t\r\n]*([\r\n]|$)", file.text)
    separator = parted[1] if parted else "\t"
    header = None
    for count, (line, row) in enumerate(csv_rows(file, separator)):
        if count == MAX_ANSWERS:
            raise QrcdError(f"{file.path} has more lines than the limit of {MAX_ANSWERS:,}.")
        key, text, *more = *row, ""
        place = f"{file.path}, line {line}"
        names_columns = _COLUMN_NAME.fullmatch(text) or _ID_NAME.fullmatch(key) or (key, text) == ("0", "1")
        if row == header or (names_columns and not (texts or any(more))):  # files that were joined repeat it
            header = row
            continue
        if _ID_NAME.fullmatch(key) and _COLUMN_NAME.fullmatch(text) and not any(more):
            raise QrcdError(f"{place} is a header below other lines. Keep one header, as the first line.")
        if len(row) == 1 or len(key.split()) != 1:
            raise QrcdError(f"{place} is not an id, a tab and a text. Give each text an id of one word.")
        if any(more):
            raise QrcdError(
                f"{place} is not an id, a tab and a text, but has further columns. "
                f"Remove them, or put a text that holds {separator!r} in quotation marks."
            )
        if "\t" in text or re.search(rf"\n\S+{separator}", text):
            raise QrcdError(f"{place}: the text of {key} opens a quotation mark and runs on. Close it.")
        if key in texts:
            raise QrcdError(f"{place}: the id {key} occurs twice. Keep one line.")
        texts[key] = text.replace('""', '"')
    if not texts:
        raise QrcdError(f"{file.path} holds no text. A line is an id, a tab and a text.")
    return texts


def as_texts(texts: Mapping[str, str]) -> str:
    """The file that `read_texts` reads."""
    stream = io.StringIO()
    csv.writer(stream, delimiter="\t", lineterminator="\n").writerows(texts.items())
    return stream.getvalue()


def content_checksum(content: Mapping[str, str] | Mapping[str, Question]) -> str:
    """Of texts or judgments. It depends on neither the order of the lines nor the way they were saved."""
    ordered = {
        key: value if isinstance(value, str) else value.judgments if value.rejected else sorted(value.answers)
        for key, value in content.items()
    }
    return hashlib.sha256(json.dumps(ordered, sort_keys=True).encode()).hexdigest()
