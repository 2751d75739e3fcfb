"""A file of replies, as `baselines prompt`, a provider's batch service or a spreadsheet saves it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from qrcd_eval.documents import (
    ID_KEYS,
    LIST_KEYS,
    TEXT_KEYS,
    Document,
    Table,
    first_key,
    id_of,
    is_gold,
    once,
)
from qrcd_eval.findings import Finding, Rule, RunError

MAX_REPLY = 50_000
"""In characters, without the reasoning."""
REPLIES = "a language model's replies"
REPLY_KEYS = ("response", "reply", "output", "completion", "generated_text", "result")

_ENVELOPE = ("body", "choices", "candidates", "message", "content", "parts", "output")
"""The keys under which the providers nest a reply."""
_CUT_OFF = re.compile("length|max_|incomplete|content_filter|recitation|safety|refusal", re.I)
_MARKUP = re.compile(r"\S\s?\n\s?\S|\*\*|[«﴿]|</think>|^\d[.)] |(?:جابة|جواب|(?i:answer))\b|^\{\"")
"""What no span of a passage has."""
_OPENS_AS_RECORDS = re.compile(r"""\s*+\[?\s*+\{\s*+["']""")
"""A text too may open with a bracket, or with a verse in braces."""
_UNREADABLE = Rule("refusal", "Give each reply an id and a response.")


class Reply(NamedTuple):
    text: str
    """Without reasoning, chat tokens and an echo of the prompt."""
    failure: str | None = None
    offset: int = 0
    """Where that text starts in the reply as it was saved."""


class Replies(NamedTuple):
    by_id: dict[str, Reply]
    repeats: list[str]
    """The ids with more than one usable reply, of which the first counts."""


def read_replies(document: Document) -> Replies | None:
    """Any texts by id, or None for a free text."""
    records = document.text is None or _OPENS_AS_RECORDS.match(document.text) or _has_texts(document)
    return replies_in(document) if records else None


def _has_texts(table: Document) -> bool:
    return bool(first_key(table.columns, REPLY_KEYS + TEXT_KEYS))


def holds_replies(document: Document) -> bool:
    """Texts by id are answers as they stand, unless one has markup or they answer bare questions."""
    value = document.value if _has_texts(document) else document.json
    if isinstance(value, Table):
        return bool(value) and (
            bool(first_key(value[0], REPLY_KEYS))
            or any(_MARKUP.search(row[key]) for row in value for key in TEXT_KEYS if key in row)
        )
    if isinstance(value, Mapping) and not first_key(value, ID_KEYS):
        return any(
            (str(key).isdecimal() or _MARKUP.search(item))
            if isinstance(item, str)
            else _is_reply(item) or _is_envelope(item)
            for key, item in value.items()
        )
    records: list[Any] = value if isinstance(value, list) else [value]
    return any(_is_reply(record) and first_key(record, ID_KEYS) for record in records)


def _is_reply(record: object) -> bool:
    """A record that also has a prediction is read by that. A copy of the gold beside the reply is ignored."""
    if not isinstance(record, Mapping) or not first_key(record, REPLY_KEYS):
        return False
    return is_gold(record) or not first_key(record, TEXT_KEYS + LIST_KEYS)


def _is_envelope(value: object) -> bool:
    if not isinstance(value, Mapping) or first_key(value, TEXT_KEYS + LIST_KEYS):
        return False
    return bool(first_key(value, _ENVELOPE) or value.get("error"))


def replies_in(document: Document) -> Replies:
    """Another try may follow a failed reply."""
    replies = Replies({}, [])
    try:
        for item_id, record in _records(document.value):
            reply, earlier = _reply(record), replies.by_id.get(item_id)
            if not earlier or earlier.failure:
                replies.by_id[item_id] = reply
            elif not reply.failure:
                replies.repeats.append(item_id)
    except (ValueError, RecursionError) as error:
        fault = error if isinstance(error, ValueError) else "one is nested too deeply"
        finding = Finding("other-shape", f"It is {REPLIES}, but {fault}.", rule=_UNREADABLE)
        raise RunError(document.name, [finding]) from None
    return replies


def _records(value: Any) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if isinstance(value, Mapping) and not first_key(value, ID_KEYS):
        for item_id, item in once(value).items():
            has_key = isinstance(item, Mapping) and first_key(item, REPLY_KEYS)
            yield str(item_id), item if has_key else {"response": item}
        return
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        item_id = id_of(record, number)
        if not (first_key(record, REPLY_KEYS + TEXT_KEYS) or record.get("error")):
            raise ValueError(f"record {number} has no response")
        yield item_id, record


def _reply(record: Mapping[str, Any]) -> Reply:
    from qrcd_eval.replies.markup import final_text  # every run is asked whether it is replies; few are

    failures = list(_failures(record))
    text = _text(record.get(first_key(record, REPLY_KEYS + TEXT_KEYS) or ""), failures)
    if failures or text is None:
        return Reply("", failures[0] if failures else "the request failed")
    final = final_text(text)
    if len(final.strip()) > MAX_REPLY:
        return Reply("", f"the reply has over {MAX_REPLY:,} characters")
    return Reply(
        final.strip(), None if text.strip() else "the reply is empty", len(final) - len(final.lstrip())
    )


def _failures(record: Mapping[str, Any]) -> Iterator[str]:
    if record.get("error") or str(record.get("status_code") or 200) != "200":
        yield "the request failed"
    if record.get("refusal"):
        yield "the model refused"
    reasons = (record.get(key) for key in ("finish_reason", "finishReason", "stop_reason", "status", "type"))
    if any(isinstance(reason, str) and _CUT_OFF.match(reason) for reason in reasons):
        yield "the reply was cut off"


def _text(value: object, failures: list[str], inside: bool = False) -> str | None:
    """The text `inside` a provider's envelope. Any other JSON is the reply itself."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list) and inside:
        return "".join(_text(part, failures, True) or "" for part in value)
    if not (isinstance(value, Mapping) and (inside or _is_envelope(value))):
        return json.dumps(value, ensure_ascii=False, default=str)
    failures += _failures(value)
    if value.get("thought") or value.get("type") in ("reasoning", "thinking"):
        return None
    key = first_key(value, (*_ENVELOPE, "text"))
    inner = value.get(key or "")
    alternatives = key in ("choices", "candidates") and isinstance(inner, list)
    return _text(inner[:1] if alternatives and inner else inner, failures, True)
