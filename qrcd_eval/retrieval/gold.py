"""Reading the judgments (a qrels file), and the files of questions and of passages."""

from __future__ import annotations

import csv
import hashlib
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence

from qrcd_eval.core.display import quote
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.core.files import TextFile
from qrcd_eval.core.limits import MAX_ANSWERS

NO_ANSWER = "-1"
"""In place of a passage's id, it says that no passage answers the question."""
MOST_FIELDS = 16
"""A line is split no further, however long it is."""
_QRELS_LINE = "A line of a qrels file is: question id, 0, passage id, 1."
_RELEVANCE = re.compile(r"-?[0-9]{1,9}")


def split_fields(line: str, separator: str | None = None) -> list[str]:
    """Of a line of a run or of qrels, without the quotation marks that R and spreadsheets add."""
    cells = (cell.strip().strip('"') for cell in line.split(separator, MOST_FIELDS))
    return list(filter(None, cells))


def holds_texts(text: str) -> bool:
    """Whether the first line is an id, a tab and a text, as in a file of questions."""
    return bool(re.match(r"\s*[^\t\r\n]+\t[^\t\r\n]*([\r\n]|$)", text))


def _lines(file: TextFile) -> Iterator[str]:
    for number, line in enumerate(io.StringIO(file.text, newline=None), 1):
        if number > MAX_ANSWERS:
            raise QrcdError(f"{file.path} has more lines than the limit of {MAX_ANSWERS:,}.")
        yield line


def read_qrels(file: TextFile) -> dict[str, tuple[str, ...]]:
    """Each question's relevant passages. A question without an answer has none."""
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
    return {question: _relevant(file, question, passages) for question, passages in judged.items()}


def _relevant(file: TextFile, question: str, judged: Mapping[str, bool]) -> tuple[str, ...]:
    relevant = tuple(passage for passage, is_relevant in judged.items() if is_relevant)
    if relevant == (NO_ANSWER,):
        return ()
    if not relevant or NO_ANSWER in relevant:
        fault = "both -1 and relevant passages" if relevant else "no relevant passage"
        raise QrcdError(
            f"{file.path}: question {question} has {fault}. "
            "Give it either its relevant passages or, if it has no answer, the passage -1 alone."
        )
    return relevant


def as_qrels(judged: Mapping[str, Sequence[str]]) -> str:
    """The file that `read_qrels` reads."""
    return "".join(
        f"{key}\t0\t{passage}\t1\n" for key, ids in judged.items() for passage in ids or [NO_ANSWER]
    )


def read_texts(file: TextFile) -> dict[str, str]:
    """Questions or passages by id. The organisers put some questions in quotation marks, as CSV does."""
    texts: dict[str, str] = {}
    rows = csv.reader(_lines(file), delimiter="\t")
    try:
        for row in rows:
            if not "".join(row).strip():
                continue
            place = f"{file.path}, line {rows.line_num}"
            if len(row) != 2 or len(row[0].split()) != 1:
                raise QrcdError(f"{place} is not an id, a tab and a text.")
            if "\t" in row[1]:
                raise QrcdError(
                    f"{place}: the text of {row[0]} opens a quotation mark and runs on. Close it."
                )
            if (key := row[0].strip()) in texts:
                raise QrcdError(f"{place}: the id {key} occurs twice. Keep one line.")
            texts[key] = row[1].strip()
    except csv.Error as error:
        raise QrcdError(f"{file.path}, line {rows.line_num}: {error}.") from None
    return texts


def as_texts(texts: Mapping[str, str]) -> str:
    """The file that `read_texts` reads."""
    stream = io.StringIO()
    csv.writer(stream, delimiter="\t", lineterminator="\n").writerows(texts.items())
    return stream.getvalue()


def content_checksum(content: Mapping[str, str] | Mapping[str, tuple[str, ...]]) -> str:
    """Of judgments or texts. It depends on neither the order of the lines nor the way they were saved."""
    ordered = {key: value if isinstance(value, str) else sorted(value) for key, value in content.items()}
    return hashlib.sha256(json.dumps(ordered, sort_keys=True).encode()).hexdigest()
