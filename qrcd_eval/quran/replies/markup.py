"""The part that each line plays in a reply, as far as its markup tells. No line is ruled out here."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from enum import IntEnum
from html import unescape
from typing import NamedTuple

from qrcd_eval.arabic.letters import INVISIBLE, without_marks
from qrcd_eval.quran.marks import blanked, marked

NO_ANSWER = "no answer"
"""The line that stands for an empty list of answers."""

_ORDINAL = r"(?: (?:ال(?:أولى?|ثاني|ثالث|رابع|خامس|صحيح|مستخرج|محتمل|مباشر|مختصر)ة?|رقم|هي|هو|\d+))*"
_LABELS = {
    "final": r"(?:ال[إا]جاب(?:ة|ات)|الجواب) النهائية?(?: هي| هو)?|(?:the )?final answers?(?: is| are)?",
    "answer": rf"(?:ال)?(?:[إا]جاب(?:ة|ات)|جواب|أجوبة|اقتباس(?:ات)?|دليل|شاهد){_ORDINAL}"
    r"|(?:the |best |extracted )*(?:answer|quote|span|evidence|extract|result|response)s?"
    r"(?: is| are| \d+| text)?",
    "aside": "(?:ال)?(?:شرح|تفسير|توضيح|سبب|تعليل|تحليل|تفكير|معنى|ترجمة|ملاحظة|مصدر|مصادر|مرجع|مراجع|سياق)"
    "|(?:explanation|reason(?:ing)?|rationale|analysis|thought|note|translation|meaning|source|reference"
    "|keyword|context|justification|comment)s?",
    "echo": "(?:ال)?(?:سؤال|فقرة)|(?:the )?(?:question|passage)(?: is)?",
}
_LABEL = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _LABELS.items()), re.I)
_BULLET = re.compile(
    r"\s*+(?:>\s*+)*+(?P<heading>#++\s*+)?"
    r"(?P<item>[-–—*•●▪◦+]\s|[(\[]?\d{1,2}\s?[.)\]\-–](?!\d)|\d{1,2}:(?!\s?\d)|[(]?[أبجد]\s?[)-]|\|)?\s*+"
)
_NEXT_ITEM = re.compile(r"(?<=\s)(?=(\d{1,2})[.)-] )")
_EMPHASIS = re.compile(rf"\*\*|__|`++(?:[a-z]++$)?|[{INVISIBLE}]", re.M)
_TABLE_HEAD = re.compile(r"^\|[^\n]*+\n\|[ :|-]++$", re.M)
_ELEMENT = re.compile(r"<(\w{1,20})(?: [^<>]{0,40})?>([^<>]*+)</\1>")
_TAG = re.compile(r"</?(?:(b|i|em|strong|u)|[A-Za-z][^<>\n]{0,40})>")

_JSON_START = re.compile(r"""(?:\[\s*+)++(?:\]|\{?\s*+["'])|\{\s*+(?:["']|\w{1,20}:\s?["'\[])""")
_JSON_TOKEN = re.compile(
    r"""\s*+(?:("(?:[^"\\]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\w.+-]++)\s*+(:)?|([\[\]{},]))"""
)


class Role(IntEnum):
    TOPIC = 0
    """A heading, an introduction, or an item with a list under it."""
    PLAIN = 1
    ITEM = 2
    ANSWER = 3
    """It has a label such as `الإجابة:`."""
    FIELD = 4
    """A JSON string or an `<answer>` element, which is a quote as it stands."""


class Line(NamedTuple):
    text: str
    """Without its bullet and label."""
    role: Role
    aside: bool = False
    """Whether it explains, repeats the prompt, or comes before a final answer."""


def lines_of(reply: str) -> list[Line]:
    lines: list[Line] = []
    at = 0
    for start, end, fields in _structures(reply):
        _add_prose(lines, reply[at:start])
        lines += fields
        at = end
    _add_prose(lines, reply[at:])
    return lines


def _kind(label: str) -> str | None:
    match = _LABEL.fullmatch(without_marks(label[:80]).replace("_", " ").strip(" *#`-"))
    return match.lastgroup if match else None


def _structures(reply: str) -> Iterator[tuple[int, int, list[Line]]]:
    """Each piece of JSON and each element with a known name, with the lines of its strings."""
    at = 0
    for start in sorted([*_JSON_START.finditer(reply), *_ELEMENT.finditer(reply)], key=re.Match.start):
        if start.start() < at:
            continue
        if start.re is _ELEMENT:
            if kind := _kind(start[1]):
                at = start.end()
                yield start.start(), at, _field(start[2] or NO_ANSWER, [kind])
            continue
        before = reply[max(start.start() - 80, at) : start.start()].rpartition("\n")[2].strip(" `*")
        # A list after a label is that label's; one in the middle of a sentence is nobody's.
        kind = "answer" if before in ("", "json") else _kind(before.removesuffix(":"))
        at, fields = _json(reply, start.start(), kind)
        yield start.start(), at, fields


def _json(reply: str, at: int, kind: str | None) -> tuple[int, list[Line]]:
    """Read token by token, so that single quotes, a trailing comma or a missing end do no harm."""
    lines: list[Line] = []
    kinds, key, previous = [kind], kind, ""
    while token := _JSON_TOKEN.match(reply, at):
        at, (value, colon, mark) = token.end(), token.groups()
        if colon:
            name = _string(value)
            key = _kind(name) or (kinds[-1] if name in ("text", "النص") else None)
        elif mark in ("[", "{"):
            kinds.append("aside" if kinds[-1] in ("aside", "echo") else key)
        elif mark in ("]", "}"):
            if previous == "[" and kinds[-1] in ("answer", "final"):
                lines += _field(NO_ANSWER, kinds[-1:])
            kinds.pop()
            key = kinds[-1]
            if len(kinds) == 1:
                break
        elif value and (value[0] in "\"'" or value in ("null", "None")):
            text = _string(value) if value[0] in "\"'" else ""
            if text or key in ("answer", "final"):
                lines += _field(text or NO_ANSWER, [kinds[-1], key])
        previous = mark
    return at, lines


def _string(token: str) -> str:
    try:
        return str(json.loads(f'"{token[1:-1]}"', strict=False)) if token[0] in "\"'" else token
    except ValueError:
        return token[1:-1]


def _field(text: str, kinds: list[str | None]) -> list[Line]:
    """One answer may run over several lines, a verse on each, unless those are a list."""
    lines: list[Line] = []
    _add_prose(lines, text)
    if "aside" in kinds or "echo" in kinds or kinds[-1] is None:
        return [
            line._replace(aside=line.aside or kinds[-1] is not None or "aside" in kinds) for line in lines
        ]
    if len(lines) > 1 and any(line.role > Role.PLAIN for line in lines):
        return [line._replace(role=Role.FIELD) if line.role > Role.PLAIN else line for line in lines]
    return [Line(" ".join(line.text for line in lines), Role.FIELD)]


def _add_prose(lines: list[Line], text: str) -> None:
    section, margin, settled = None, math.inf, 0
    for row in _rows(text):
        bullet = _BULLET.match(row)
        assert bullet
        indent, row = len(row) - len(row.lstrip()), row[bullet.end() :].strip()
        role = Role.ITEM if bullet["item"] else Role.PLAIN
        if role is Role.ITEM and indent >= margin + 2:  # a list within the list comments on its item
            role = Role.PLAIN
            if lines and lines[-1].role is Role.ITEM:
                lines[-1] = lines[-1]._replace(role=Role.TOPIC)
        elif role is Role.ITEM:
            margin = min(margin, indent)
        head, _, rest = row.replace("：", ":").partition(":")
        kind = _kind(head)
        if kind == "final":
            lines[settled:] = [line._replace(aside=True) for line in lines[settled:]]
            settled = len(lines)
        if kind and not rest.strip():
            section = kind
        elif kind:
            answers = kind in ("answer", "final")
            section = None if answers else section
            lines.append(Line(rest.strip(), Role.ANSWER if answers else Role.PLAIN, not answers))
        elif row:
            if bullet["heading"] or row.endswith((":", "؟", "?")):
                role, section = Role.TOPIC, None if bullet["heading"] else section
            elif section in ("answer", "final"):
                role = Role.ANSWER
            lines.append(Line(row, role, section in ("aside", "echo")))
            if section != "aside" and (role is not Role.TOPIC or section == "echo"):
                section = None  # only an explanation goes on for more than a line


def _rows(text: str) -> Iterator[str]:
    """The lines, with a quote that runs over several on one, and a list that stands on one on several."""
    text = unescape(_EMPHASIS.sub("", _TAG.sub(lambda tag: "" if tag[1] else "\n", text)))
    text = _TABLE_HEAD.sub("", text)
    breaks = (
        (span.start + at.start(), span.start + at.end())
        for span in marked(text, 0, len(text))
        if span.end < span.outer[1]
        for at in re.finditer("[\r\n]", text[span.start : span.end])
    )
    for row in filter(str.strip, blanked(text, breaks).splitlines()):
        numbers = list(_NEXT_ITEM.finditer(f" {row}"))
        if len(numbers) < 2 or any(int(number[1]) != n for n, number in enumerate(numbers, 1)):
            numbers = []
        starts = [0, *(number.start() - 1 for number in numbers)]
        yield from (row[start:end] for start, end in zip(starts, [*starts[1:], len(row)], strict=True))
