"""The other shapes in which systems write predictions, and how they map onto a run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qrcd_eval.core.document import JsonLines

ID_KEYS = ("pq_id", "id", "qid")
TEXT_KEYS = ("answer", "text", "prediction_text", "prediction")
LIST_KEYS = ("answers", "predictions")
SCORE_KEYS = ("score", "probability")
REPLY_KEY = "response"
REPLIES = "JSON Lines of a language model's replies"


def is_gold(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, Mapping) or "passage" not in first:
        return False
    answers = first.get("answers")
    return isinstance(answers, list) and all(isinstance(a, Mapping) and "start_char" in a for a in answers)


def name_shape(value: object) -> str | None:
    """The name of a known shape that is not a run's."""
    if any(map(_is_reply, records_of(value))):
        return REPLIES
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
    if all(isinstance(entry, Mapping) and _first(entry, TEXT_KEYS) for entry in entries):
        return "one answer a pair, {id: {answer}}"
    if not all(isinstance(entry, list) for entry in entries):
        return None
    if all(isinstance(item, str) for entry in entries for item in entry):
        return "lists of strings, {id: [text]}"
    if all(_is_nbest(item) for entry in entries for item in entry):
        return "an n-best file, {id: [{text, probability}]}"
    return None


def records_of(value: object) -> list[Any]:
    """A file with one line reads as that line's object."""
    return value if isinstance(value, list) else [value]


def _is_reply(record: object) -> bool:
    """A record that also has a prediction is read by that. A copy of the gold beside the reply is ignored."""
    if not isinstance(record, Mapping) or REPLY_KEY not in record or not _first(record, ID_KEYS):
        return False
    return is_gold(record) or not _first(record, TEXT_KEYS + LIST_KEYS)


def _is_nbest(item: object) -> bool:
    return isinstance(item, Mapping) and "text" in item and "answer" not in item


def _first(record: Mapping[str, Any], keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if key in record), None)


def convert(value: Any) -> tuple[dict[str, list[Any]], list[str]]:
    """A value of a named shape in a run's, and the ids whose answer is null, which get `[]`.

    Raises `ValueError` where that would take a guess.
    """
    if isinstance(value, Mapping) and not isinstance(value.get("pq_id"), str):
        run = {pq_id: _answers(entry) for pq_id, entry in _once(value).items()}
    else:
        run = _gathered(records_of(value))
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


def id_of(record: object, number: int) -> str:
    if not isinstance(record, Mapping):
        raise ValueError(f"record {number} is not an object")
    if not (id_key := _first(_once(record), ID_KEYS)):
        raise ValueError(f"record {number} has no pq_id")
    if not isinstance(pq_id := record[id_key], str):
        raise ValueError(f"the id of record {number} is not a string")
    return pq_id


def _entries(record: Any, number: int) -> list[tuple[str, Any]]:
    if isinstance(record, Mapping) and not _first(_once(record), ID_KEYS + TEXT_KEYS + LIST_KEYS):
        return list(record.items())
    pq_id, id_key = id_of(record, number), _first(record, ID_KEYS)
    if list_key := _first(record, LIST_KEYS):
        if other := _first(record, TEXT_KEYS + tuple(key for key in LIST_KEYS if key != list_key)):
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
    names = {_first(_once(item), TEXT_KEYS): "answer", _first(item, SCORE_KEYS): "score"}
    return {names.get(key, key): value for key, value in item.items()}


def _once(record: Mapping[str, Any]) -> Mapping[str, Any]:
    if repeated := getattr(record, "repeated", None):
        raise ValueError(f"the key {repeated[0]} is given twice")
    return record
