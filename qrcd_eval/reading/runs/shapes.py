"""The other shapes in which systems write predictions, and how they map onto a run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qrcd_eval.core.document import JsonLines
from qrcd_eval.quran.replies.files import (
    ID_KEYS,
    LIST_KEYS,
    REPLIES,
    TEXT_KEYS,
    Table,
    first_key,
    holds_replies,
    id_of,
    once,
)

SCORE_KEYS = ("score", "probability")


def name_shape(value: object) -> str | None:
    """The name of a known shape that is not a run's."""
    if holds_replies(value):
        return REPLIES
    if isinstance(value, Table):
        return "CSV"
    if isinstance(value, JsonLines) or (isinstance(value, Mapping) and isinstance(value.get("pq_id"), str)):
        return "JSON Lines"
    if isinstance(value, list):
        return "a list of records" if value and all(isinstance(item, Mapping) for item in value) else None
    if not isinstance(value, Mapping) or not value:
        return None
    # Whatever the shape, a pair without an answer may have null or [].
    entries = [entry for entry in value.values() if entry is not None and entry != []]
    if not entries:
        return None
    if all(isinstance(entry, str) for entry in entries):
        return "SQuAD predictions, {id: text}"
    if all(isinstance(entry, Mapping) and first_key(entry, TEXT_KEYS) for entry in entries):
        return "one answer a pair, {id: {answer}}"
    if not all(isinstance(entry, list) for entry in entries):
        return None
    if all(isinstance(item, str) for entry in entries for item in entry):
        return "lists of strings, {id: [text]}"
    if all(_is_nbest(item) for entry in entries for item in entry):
        return "an n-best file, {id: [{text, probability}]}"
    return None


def _is_nbest(item: object) -> bool:
    return isinstance(item, Mapping) and "text" in item and "answer" not in item


def convert(value: Any) -> tuple[dict[str, list[Any]], list[str]]:
    """A value of a named shape in a run's, and the ids whose answer is null, which get `[]`.

    Raises `ValueError` where that would take a guess.
    """
    if isinstance(value, Mapping) and not isinstance(value.get("pq_id"), str):
        run = {pq_id: _answers(entry) for pq_id, entry in once(value).items()}
    else:
        run = _gathered(value if isinstance(value, list) else [value])
    nulls = [pq_id for pq_id, answers in run.items() if answers and all(map(_is_null, answers))]
    return run | {pq_id: [] for pq_id in nulls}, nulls


def _is_null(answer: object) -> bool:
    return answer is None or (isinstance(answer, Mapping) and answer.get("answer", "") is None)


def _gathered(records: list[Any]) -> dict[str, list[Any]]:
    run: dict[str, list[Any]] = {}
    complete = set()
    for number, record in enumerate(records, 1):
        for pq_id, entry in _entries(record, number):
            # Records may give one answer each; a second list for an id is a second ranking.
            if pq_id in complete or (pq_id in run and isinstance(entry, list | str)):
                raise ValueError(f"record {number} gives {pq_id} a second time")
            if isinstance(entry, list | str):
                complete.add(pq_id)
            run.setdefault(pq_id, []).extend(_answers(entry))
    return run


def _entries(record: Any, number: int) -> list[tuple[str, Any]]:
    if isinstance(record, Mapping) and not first_key(once(record), ID_KEYS + TEXT_KEYS + LIST_KEYS):
        return list(record.items())
    pq_id, id_key = id_of(record, number), first_key(record, ID_KEYS)
    if list_key := first_key(record, LIST_KEYS):
        if other := first_key(record, TEXT_KEYS + tuple(key for key in LIST_KEYS if key != list_key)):
            raise ValueError(f"record {number} has both {list_key} and {other}; keep only the prediction")
        return [(pq_id, record[list_key])]
    return [(pq_id, {key: item for key, item in record.items() if key != id_key})]


def _answers(entry: object) -> list[Any]:
    return [_answer(item) for item in (entry if isinstance(entry, list) else [entry])]


def _answer(item: object) -> object:
    if isinstance(item, str):
        return {"answer": item}
    if not isinstance(item, Mapping):
        return item
    if len(texts := [key for key in TEXT_KEYS if key in item]) > 1:
        raise ValueError(f"an answer has both {texts[0]} and {texts[1]}; keep only the prediction")
    names = {first_key(once(item), TEXT_KEYS): "answer", first_key(item, SCORE_KEYS): "score"}
    return {names.get(key, key): value for key, value in item.items()}
