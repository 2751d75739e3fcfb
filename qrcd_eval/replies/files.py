"""A file of replies, as `baselines prompt`, a harness, a batch service or a spreadsheet saves it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from qrcd_eval.documents import ID_KEYS, Document, Table, column_names, first_key, once
from qrcd_eval.findings import Finding, Rule, RunError
from qrcd_eval.wording import flag, quote

MAX_REPLY = 50_000
"""In characters, without the reasoning."""
REPLIES = "a language model's replies"

_IDS = (*ID_KEYS, "key")
_NAMES_A_REPLY = re.compile("response|resps|reply|output|completion|generat|result|content|message", re.I)
_NAMES_AN_ANSWER = re.compile("answer|pred|text", re.I)
_NAMES_NEITHER = re.compile(
    "gold|target|expect|tru[et]|label|^ref|^correct|(?:^|_)(?:q?id|key|model|name|system|type|tokens|time|date"
    "|length|score|probability|start|end|format)$|(?:prompt|quer|quest|passage|context|input|instruct|reason"
    "|expla|note|comment|case|source|sura|verse|title|error|status)(?!.*(?:response|reply|output|answer)$)",
    re.I,
)
_ENVELOPE = ("body", "choices", "candidates", "message", "content", "parts", "output")
"""The keys under which the providers nest a reply."""
_STOP_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
"""The first counts: beside its `finish_reason`, vLLM gives the token that it stopped at."""
_COMPLETE = re.compile(
    "stop(_sequence)?|end_turn|eos(_token)?|completed?|finished|succe(ss|eded)|ok|done", re.I
)
_MARKUP = re.compile(r"\S\s?\n\s?\S|\*\*|[«﴿]|</think>|^\d[.)] |(?:جابة|جواب|(?i:answer))\b|^\{\"")
"""What no span of a passage has."""
_OPENS_AS_RECORDS = re.compile(r"""\s*+\[?\s*+\{\s*+["']""")
"""A text too may open with a bracket, or with a verse in braces."""
_PAIR_ID = re.compile(r"^([0-9]+)[-_:]([0-9]+)[-_]([0-9]+)[-_\t]([0-9]+)$")
"""Anthropic allows no colon in an id, and some copies of QRCD have a tab before the question's number."""
_REMEDY = "Give each reply an id and a response."
_MISSING = object()


class Reply(NamedTuple):
    text: str
    """Without reasoning, chat tokens and an echo of the prompt."""
    failure: str | None = None
    offset: int = 0
    """Where that text starts in the reply as it was saved."""
    shown: Sequence[str] | None = None
    """The ids of the retrieved passages that the model saw, if its record lists them."""


class Replies(NamedTuple):
    by_id: dict[str, Reply]
    repeats: list[str]
    """The ids with more than one usable reply, of which the first counts."""


def is_complete(stop_reason: object) -> bool:
    """Any reason that is not known to be good means that the reply was cut off."""
    return not stop_reason or bool(_COMPLETE.fullmatch(str(stop_reason)))


def is_records(document: Document) -> bool:
    """Whether it is JSON or a table of texts, as against a free text."""
    if document.text is None or _OPENS_AS_RECORDS.match(document.text):
        return True
    return bool(_could_be_reply(dict.fromkeys(document.columns, "")))


def holds_replies(document: Document) -> bool:
    """Texts by id are answers as they stand, unless one has markup or they answer bare questions."""
    value: Any = document.value if is_records(document) else None
    if _is_inspect_log(value):
        return True
    if _is_by_id(value):
        return any(
            (str(key).isdecimal() or _MARKUP.search(item)) if isinstance(item, str) else _has_reply(item)
            for key, item in value.items()
        )
    if isinstance(value, Table) and "rank" not in document.columns:
        cells = (row[name] for row in value for name in _could_be_reply(row))
        rows = value or [dict.fromkeys(document.columns)]
        return any(map(_MARKUP.search, cells)) or any(map(_has_reply, rows))
    return any(map(_has_reply, value if isinstance(value, list) else [value]))


def _is_inspect_log(value: Any) -> bool:
    return isinstance(value, Mapping) and isinstance(value.get("eval"), Mapping) and "version" in value


def _is_by_id(value: Any) -> bool:
    return isinstance(value, Mapping) and not first_key(value, (*_IDS, "resps", "response"))


def _has_reply(record: Any) -> bool:
    """A record with two texts may hold the gold, so it is never converted as if it were a run."""
    names = _could_be_reply(record) if isinstance(record, Mapping) else []
    return len(names) > 1 or any(map(_NAMES_A_REPLY.search, names)) or _is_envelope(record)


def _could_be_reply(record: Mapping[Any, Any]) -> list[str]:
    """Gold with its offsets could not. Beside a mere `answer`, any other text could."""
    texts = {
        key: value
        for key, value in record.items()
        if isinstance(key, str) and isinstance(value, str | list | Mapping | None)
        if not (_NAMES_NEITHER.search(key) or _get(value, "0.start_char") is not _MISSING)
    }
    named = [key for key in texts if _NAMES_A_REPLY.search(key) or _NAMES_AN_ANSWER.search(key)]
    if len(named) != 1 or _NAMES_A_REPLY.search(named[0]) or "rank" in record:
        return named
    prose = (key for key, text in texts.items() if isinstance(text, str) and re.search(r"\w \w|[ء-ي]", text))
    return list(dict.fromkeys([*named, *prose]))


def _is_envelope(value: object) -> bool:
    return isinstance(value, Mapping) and bool(first_key(value, _ENVELOPE) or value.get("error"))


def replies_in(
    document: Document, id_field: str | None = None, reply_field: str | None = None, *, numbered: bool = False
) -> Replies:
    """The fields are dotted paths. Another try may follow a failure. If `numbered`, ids may be missing."""
    if document.plain_text is not None:
        id_field, reply_field = (path and column_names([path])[0] for path in (id_field, reply_field))
        header = (*document.header, id_field or "id", reply_field or "reply")
        document = document if document.columns else replace(document, header=header)
    replies = Replies({}, [])
    try:
        records = list(_records(document.value, bool(id_field), bool(reply_field)))
        path = _path([record for _, record in records], reply_field)
        for number, (key, record) in enumerate(records, 1):
            item_id = _id(record, id_field, number, numbered) if key is None else str(key)
            item_id = _PAIR_ID.sub(r"\1:\2-\3_\4", item_id)
            reply, earlier = _reply(record, path), replies.by_id.get(item_id)
            if not earlier or earlier.failure:
                replies.by_id[item_id] = reply
            elif not reply.failure and reply != earlier:
                replies.repeats.append(item_id)
    except (ValueError, RecursionError) as error:
        fault, *field = error.args if isinstance(error, ValueError) else ["one is nested too deeply"]
        remedy = f"Name the field with {flag(field[0], 'PATH')}." if field else _REMEDY
        finding = Finding("other-shape", f"It is {REPLIES}, but {fault}.", rule=Rule("refusal", remedy))
        raise RunError(document.name, [finding]) from None
    return replies


def _records(value: Any, has_ids: bool, has_path: bool) -> Iterator[tuple[object, Mapping[str, Any]]]:
    """Each with its key, where they are listed by id."""
    if _is_inspect_log(value):
        value = value.get("samples") or []
    if _is_by_id(value) and not has_ids:
        for key, item in once(value).items():
            is_record = isinstance(item, Mapping) if has_path else _has_reply(item) and not _is_envelope(item)
            yield key, item if is_record else {"response": item}
        return
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        if not isinstance(record, Mapping | str):
            raise ValueError(f"record {number} is not an object")
        yield None, {"response": record} if isinstance(record, str) else once(record)


def _get(value: Any, path: str) -> Any:
    return _along(value, path)[-1]


def _along(value: Any, path: str) -> list[Any]:
    """The value, and each that a dotted path leads through. A key may itself hold a dot."""
    values = [value]
    for step in [path] if isinstance(value, Mapping) and path in value else path.split("."):
        if isinstance(value, list):
            value = value[int(step)] if step.isdecimal() and int(step) < len(value) else _MISSING
        else:
            value = value.get(step, _MISSING) if isinstance(value, Mapping) else _MISSING
        values.append(value)
    return values


def _id(record: Mapping[str, Any], path: str | None, number: int, numbered: bool) -> str:
    """lm-evaluation-harness keeps the dataset's row under `doc`."""
    found = (_get(record, one) for one in ([path] if path else [*_IDS, *(f"doc.{key}" for key in _IDS)]))
    item_id = next((value for value in found if value not in (_MISSING, "", None)), None)
    if item_id is None and (path or not numbered):
        raise ValueError(f"record {number} has no {path or 'pq_id'}, only {_listed(record)}", "id_field")
    if type(item_id) not in (str, int, type(None)):
        raise ValueError(f"the id of record {number} is not a string")
    return str(number if item_id is None else item_id)


def _path(records: Sequence[Mapping[str, Any]], named: str | None) -> str:
    """The documented field, a harness's, or the only one that could be the reply. It is the whole file's,
    so that a record without a reply is not read by its gold.
    """
    if not records:
        raise ValueError("it holds none")
    names = list(dict.fromkeys(name for record in records for name in _could_be_reply(record)))
    known = {"response": "response", "resps": "resps.0.0"}
    known |= {"output": "output"} if "epoch" in records[0] else {}
    path = named or next((known[name] for name in known if name in names), None)
    if not path and len(names) > 1:
        fault = f"the reply could be {_listed(names, ' or ')}, and one of them may be the gold"
        raise ValueError(fault, "reply_field")
    path = path or next(iter(names), "response")
    if all(_get(record, path) is _MISSING and not record.get("error") for record in records):
        raise ValueError(f"no record has {path}; the first has {_listed(records[0])}", "reply_field")
    return path


def _listed(names: Any, between: str = ", ") -> str:
    return between.join(quote(str(name), 30) for name in list(names)[:12]) or "nothing"


def _reply(record: Mapping[str, Any], path: str) -> Reply:
    from qrcd_eval.replies.layout import final_text  # every run is asked whether it is replies; few are

    levels = _along(record, path)
    failures = [one for two in pairwise(levels) if isinstance(two[0], Mapping) for one in _failures(*two)]
    text = None if levels[-1] is _MISSING else _text(levels[-1], failures)
    shown = next((s for p in ("shown", "metadata.shown") if isinstance(s := _get(record, p), list)), None)
    if failures or text is None:
        return Reply("", failures[0] if failures else "the request failed", shown=shown)
    final = final_text(text)
    if len(final.strip()) > MAX_REPLY:
        return Reply("", f"the reply has over {MAX_REPLY:,} characters", shown=shown)
    failure = None if text.strip() else "the reply is empty"
    return Reply(final.strip(), failure, len(final) - len(final.lstrip()), shown)


def _failures(record: Mapping[str, Any], reply: object) -> Iterator[str]:
    """The stop reason may stand in an object beside the text. One beside its envelope is another's."""
    if record.get("error") or str(record.get("status_code") or 200) != "200":
        yield "the request failed"
    if record.get("type") in ("errored", "expired", "canceled"):
        yield f"the request {record['type']}".replace("request canceled", "request was canceled")
    if record.get("refusal"):
        yield "the model refused"
    beside = () if isinstance(reply, Mapping) else record.values()
    stops = (one.get(key) for one in (record, *beside) if isinstance(one, Mapping) for key in _STOP_KEYS)
    for reason in (next(filter(None, stops), None), record.get("status")):
        if reason != 200 and not is_complete(reason):
            yield f"the reply was cut off ({quote(str(reason), 40)})"


def _text(value: object, failures: list[str], inside: bool = False) -> str | None:
    """The text `inside` a provider's envelope. Any other JSON is the reply itself."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list) and value and all(isinstance(v, Mapping) and "role" in v for v in value):
        return _text(value[-1], failures, True)  # a whole chat
    if isinstance(value, list) and (inside or any(isinstance(v, Mapping) and "type" in v for v in value)):
        return "".join(_text(part, failures, True) or "" for part in value)
    key = first_key(value, (*_ENVELOPE, "text")) if isinstance(value, Mapping) else None
    inner = _get(value, key) if key else None
    if isinstance(value, Mapping) and (inside or not any(map(_NAMES_AN_ANSWER.search, map(str, value)))):
        failures += _failures(value, inner)
    if not (isinstance(value, Mapping) and (inside or _is_envelope(value))):
        return json.dumps(value, ensure_ascii=False, default=str)
    if value.get("thought") or value.get("type") in ("reasoning", "thinking"):
        return None
    alternatives = key in ("choices", "candidates") and isinstance(inner, list)
    return _text(inner[:1] if alternatives and inner else inner, failures, True)
