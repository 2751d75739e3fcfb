"""QRCD's splits, and reading a gold file: JSON Lines, one pair a line."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from qrcd_eval.data import Catalog, Source, SplitFiles, read_sources
from qrcd_eval.findings import QrcdError
from qrcd_eval.io import LineError, PathLike, TextFile, numbered_lines, parse_json_lines
from qrcd_eval.tasks.reading.pairs import GoldAnswer, Pair

_KINDS = {str: "a string", list: "a list", int: "an integer"}

_RESOURCES = Path(__file__).parent / "resources"
_SOURCES = read_sources(_RESOURCES / "sources.json")
_SAMPLE = Source(
    "sample.jsonl",
    None,
    (),
    "Verses: Tanzil, CC BY 3.0. Questions and answers: model-labelled, for trying the tools only",
    _RESOURCES / "sample.jsonl",
)


def _files(edition: str, pattern: str, gold: str, given: str | None = None) -> SplitFiles:
    return SplitFiles(edition, _SOURCES[pattern.format(gold)], _SOURCES[pattern.format(given or gold)])


_V11 = "qrcd_v1.1_{}.jsonl"
_V12 = "QQA23_TaskB_qrcd_v1.2_{}_preprocessed.jsonl"
_SPLITS = {
    "2022/train": _files("2022", _V11, "train"),
    "2022/dev": _files("2022", _V11, "dev"),
    "2022/test": _files("2022", _V11, "test_gold", "test_noAnswers"),
    "2023/train": _files("2023", _V12, "train"),
    "2023/dev": _files("2023", _V12, "dev"),
    "2023/test": _files("2023", _V12, "test_gold", "test_noAnswers"),
    "sample": SplitFiles("2022", _SAMPLE, _SAMPLE),
}
CATALOG = Catalog(_SOURCES, _SPLITS, _RESOURCES / "index.json")


@dataclass(frozen=True)
class GoldFile:
    path: Path
    pairs: Mapping[str, Pair]
    sha256: str
    """Of the file as plain UTF-8 with LF and no blank line, so that how it was saved doesn't matter."""


def read_gold(file: TextFile) -> GoldFile:
    pairs: dict[str, Pair] = {}
    first_seen: dict[str, int] = {}
    number, is_input = 0, None
    try:
        for number, record in parse_json_lines(file.text, _loads):
            if is_input is None:
                is_input = isinstance(record, dict) and "answers" not in record
            pair = _parse_pair(record, is_input)
            if first_seen.setdefault(pair.pq_id, number) != number:
                raise ValueError(f"the id {pair.pq_id} is already on line {first_seen[pair.pq_id]}")
            pairs[pair.pq_id] = pair
    except ValueError as error:
        raise QrcdError(
            _whole_file_mistake(*file)
            or f"{file.path}, line {error.number if isinstance(error, LineError) else number}: {error}. "
            "A gold file holds one pair a line, each with "
            "its own pq_id, a passage, a question, and answers with text and start_char."
        ) from None
    if not pairs:
        raise QrcdError(f"{file.path} is empty. A gold file holds one pair a line.")
    digest = hashlib.sha256()
    for _, line in numbered_lines(file.text):
        digest.update(line.encode() + b"\n")
    return GoldFile(Path(file.path), pairs, digest.hexdigest())


def _parse_pair(record: object, is_input: bool) -> Pair:
    """Only a whole file may go without `answers`: a single pair that lacks them is not one with no answer."""
    if is_input and isinstance(record, dict) and "answers" in record:
        raise ValueError("it has the field answers, which is missing from the first pair")
    return Pair(
        _field(record, "pq_id", str),
        _field(record, "passage", str),
        _field(record, "question", str),
        tuple(
            GoldAnswer(_field(answer, "text", str), _field(answer, "start_char", int))
            for answer in ([] if is_input else _field(record, "answers", list))
        ),
    )


def _without_repeats(items: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(items)
    if len(record) < len(items):
        raise ValueError("a field is given twice")
    return record


_loads = json.JSONDecoder(object_pairs_hook=_without_repeats).decode


def _field(record: object, name: str, kind: type) -> Any:
    if not isinstance(record, dict) or name not in record:
        raise ValueError(f"the field {name} is missing")
    if type(record[name]) is not kind:
        raise ValueError(f"the field {name} is not {_KINDS[kind]}")
    return record[name]


def _whole_file_mistake(path: PathLike, text: str) -> str | None:
    """Name a file that is one JSON value of another kind, and so has no line to blame."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if isinstance(value, list) or (isinstance(value, dict) and "pq_id" in value and "\n" in text.strip()):
        return f"{path} is one JSON value, but a gold file is JSON Lines. Write each pair on one line."
    if isinstance(value, dict) and value and all(isinstance(answers, list) for answers in value.values()):
        kind = "a SQuAD file" if "data" in value else "a run"
        return f"{path} looks like {kind}, not a gold file. Are the run and the gold swapped?"
    return None


def as_gold(pairs: Iterable[Pair | Mapping[str, Any]]) -> str:
    """The text of a gold file. A pair may also be given as the record of its line."""
    records = (asdict(pair) if isinstance(pair, Pair) else dict(pair) for pair in pairs)
    return "".join(json.dumps(record, ensure_ascii=False, default=str) + "\n" for record in records)


def without_answers(file: TextFile) -> str:
    """The file that systems predict on. Only the known fields are kept: others could give answers away."""
    records = (record for _, record in parse_json_lines(file.text))
    kept = ("pq_id", "passage", "surah", "verses", "question")
    return as_gold(
        {key: record[key] for key in kept if key in record} | {"answers": []} for record in records
    )
