"""A reply's markup: what a server leaves around it, and the part that each of its lines plays."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from enum import IntEnum
from html import unescape
from typing import NamedTuple

from qrcd_eval.arabic.letters import INVISIBLE, SPECIAL_TOKEN, plain_spaces, without_marks
from qrcd_eval.quran.marks import blanked, marked

NO_ANSWER = "no answer"
"""The line that stands for an empty list of answers."""

_THINKING = r"(?:\w{1,12}:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|analysis|scratchpad)"
_OPENS = re.compile(
    rf"[<\[◁]{_THINKING}[>\]▷]|<\|channel\|?>\s?(?:analysis|thought)|<\|(?:begin|start)\w{{0,4}}_th\w{{4,6}}\|>",
    re.I,
)
_CLOSES = re.compile(
    rf"[<\[◁]/{_THINKING}[>\]▷]|<channel\|>|<\|channel\|>final|assistantfinal|<\|end\w{{0,4}}_th\w{{4,6}}\|>"
    r"|\.\.\.done thinking\.",
    re.I,
)
_FOLDED = re.compile(r"\A\s*+<details.*?</details>(?=\s*+\S)", re.S)
"""A chat's page folds the reasoning away above the reply."""
_ROLE = r"(?:^|(?<=[>\n]))(?:#{{1,3}} )?(?:{0})(?::|(?=\r?\n|<\|))|<[|｜](?:{0})[|｜]>"
_MODEL_TURN = re.compile(_ROLE.format("assistant|model(?!:)") + r"|\[/INST\]", re.I)
_USER_TURN = re.compile(_ROLE.format("user|human|system") + r"|\[INST\]", re.I)

_LABELS = {
    "final": r"(?:[إا]جاب(?:ة|ات)|جواب) ال(?:نهائي|صحيح)ة?|(?:final|correct) answers?",
    "answer": "[إا]جاب(?:ة|ات)|جواب|أجوبة|اقتباس(?:ات)?|دليل|شاهد|خلاصة|نتيجة"
    "|(?:answer|quote|span|evidence|extract|result|response|conclusion)s?",
    "aside": "شرح|تفسير|توضيح|سبب|تعليل|تحليل|تفكير|معنى|معاني|مفردات|ترجمة|ملاحظ(?:ة|ات)|تنبيه|فائدة|فوائد"
    "|مصدر|مصادر|مرجع|مراجع|سياق|(?:explanation|reason(?:ing)?|rationale|analysis|thought|note|translation"
    "|meaning|source|reference|keyword|context|justification|comment)s?",
    "question": "سؤال|question",
    "passage": "فقرة|passage",
}
_LABEL = re.compile("|".join(rf"\b(?:ال)?(?P<{name}>{pattern})\b" for name, pattern in _LABELS.items()), re.I)
_NOT_IN_LABEL = re.compile(r"[«﴿\"“]|\b(?:و?(?:لا|لم|غير|ليست?|يتعذر)|no|not|none|cannot|t)\b", re.I)
_PREPOSITION = re.compile(r"\b(?:on|in|to|from|في|من|على|ب?حسب)\b", re.I)
_ANSWERS, _ECHOES = ("answer", "final"), ("question", "passage")
_BULLET = re.compile(
    r"\s*+(?:>\s*+)*+(?P<heading>#++\s*+)?"
    r"(?P<item>[-–—*•●▪◦+]\s|[(\[]?\d{1,2}\s?[.)\]\-–](?!\d)|\d{1,2}:(?!\s?\d)|[(]?[أبجد]\s?[)-]|\|)?\s*+"
)
_NEXT_ITEM = re.compile(r"(?<=\s)(?=(\d{1,2})[.)-] )")
_NOISE = re.compile(rf"__|`++(?:[a-z]++$)?|[{INVISIBLE}]", re.M)
_TABLE_HEAD = re.compile(r"^\|[^\n]*+\n\|[ :|-]++$", re.M)
_ELEMENT = re.compile(r"<(\w{1,20})(?: [^<>]{0,40})?>([^<>]*+)</\1>")
_TAG = re.compile(r"</?(?:(b|i|em|strong|u)|(?!no.?answer)[a-z][^<>\n]{0,40})>", re.I)

_JSON_START = re.compile(r"""(?:\[\s*+){1,5}+(?:\]|\{?\s*+["'])|\{\s*+(?:["']|\w{1,20}:\s?["'\[])""")
_JSON_TOKEN = re.compile(
    r"""\s*+(?:("(?:[^"\\]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\w.+-]++)\s*+(:)?|([\[\]{},]))"""
)
_ABOUT_AN_ANSWER = re.compile(
    "(?i)(?:answer|span|quote|evidence)s?_(?!text|span|quote|list|\\d)|(?:نوع|موضع|طول) "
)
"""A key such as `answer_type`."""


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
    label: str | None = None
    bold: str = ""


def final_text(reply: str) -> str:
    """What the model said to the user. All else becomes white space, so that offsets still hold.

    A reply that opens with a user's turn echoes the prompt, examples and all, so its last turn counts. A
    user's turn that comes later is one that the model went on to invent.
    """
    asked, answered = _USER_TURN.search(reply), list(_MODEL_TURN.finditer(reply))
    if asked and not SPECIAL_TOKEN.sub("", reply[: asked.start()]).strip():
        reply = blanked(reply, [(0, answered[-1].end() if answered else 0)])
    elif asked:
        reply = reply[: asked.start()]
    # Servers may drop a block's opening tag, and a reply that is cut off lacks the closing one.
    blocks, at = [], 0
    for close in _CLOSES.finditer(reply):
        opening = _OPENS.search(reply, at, close.start())
        blocks.append((opening.start() if opening else at, at := close.end()))
    if opening := _OPENS.search(reply, at):
        blocks.append((opening.start(), len(reply)))
    reply = blanked(reply, blocks, "\n")
    reply = _FOLDED.sub(lambda block: "\n" * len(block[0]), reply, count=1)
    for tokens in (_MODEL_TURN, SPECIAL_TOKEN):
        reply = blanked(reply, (token.span() for token in tokens.finditer(reply)), "\n")
    return reply


def lines_of(reply: str) -> list[Line]:
    lines: list[Line] = []
    at = 0
    for start, end, fields in _structures(reply):
        _add_prose(lines, reply[at:start])
        lines += fields
        at = end
    _add_prose(lines, reply[at:])
    return lines


def _kind(label: str, size: int = 5) -> str | None:
    """What a label of up to `size` words announces. "No answer" is none, nor is "from the passage"."""
    label = without_marks(label[:80]).replace("_", " ")
    if len(re.findall(r"[^\W\d]+", label)) > size or _NOT_IN_LABEL.search(label):
        return None
    match = _LABEL.search(label)
    return match.lastgroup if match and not _PREPOSITION.search(label, 0, match.start()) else None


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
    kinds, key, name, previous = [kind], kind, "", ""
    while token := _JSON_TOKEN.match(reply, at):
        at, (value, colon, mark) = token.end(), token.groups()
        if colon:
            name = _string(value)
            key = _kind(name) or (kinds[-1] if name in ("text", "النص") else None)
            key = None if key in _ANSWERS and _ABOUT_AN_ANSWER.search(name) else key
        elif mark in ("[", "{"):
            kinds.append("aside" if kinds[-1] in ("aside", *_ECHOES) else key)
        elif mark in ("]", "}"):
            if previous == "[" and kinds[-1] in _ANSWERS:
                lines += _field(NO_ANSWER, kinds[-1:])
            kinds.pop()
            key = kinds[-1]
            if len(kinds) == 1:
                break
        elif value and value.lower() in ("true", "false"):  # as in has_answer and is_unanswerable
            if "answer" in name.lower() and bool(re.search("(?i)(?:no_?|un)answer", name)) == (
                value[0] in "tT"
            ):
                lines.append(Line(NO_ANSWER, Role.PLAIN))
        elif value and (value[0] in "\"'" or value in ("null", "None")):
            text = _string(value) if value[0] in "\"'" else ""
            if text or key in _ANSWERS:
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
    if "aside" in kinds or kinds[-1] not in _ANSWERS or kinds[0] in _ECHOES:
        return [
            line._replace(aside=line.aside or kinds[-1] is not None or "aside" in kinds) for line in lines
        ]
    if len(lines) > 1 and any(line.role > Role.PLAIN for line in lines):
        return [line._replace(role=Role.FIELD) if line.role > Role.PLAIN else line for line in lines]
    return [Line(" ".join(line.text for line in lines), Role.FIELD)]


def _add_prose(lines: list[Line], text: str) -> None:
    section, margin, settled = None, math.inf, 0
    for row in _rows(text):
        bold, row = " ".join(row.split("**")[1::2]), row.replace("**", "")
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
        head, colon, rest = row.replace("：", ":").partition(":")
        kind = _kind(head) if colon or bullet["heading"] else _kind(head, 2) if _LABEL.match(head) else None
        if kind == "final":
            lines[settled:] = [line._replace(aside=True) for line in lines[settled:]]
            settled = len(lines)
        if kind and not rest.strip():
            section = kind
        elif kind:
            answers = kind in _ANSWERS
            section = None if answers else section
            lines.append(Line(rest.strip(), Role.ANSWER if answers else Role.PLAIN, not answers, kind, bold))
        elif row:
            if bullet["heading"] or row.endswith((":", "؟", "?")):
                role, section = Role.TOPIC, None if bullet["heading"] else section
            elif section in _ANSWERS:
                role = Role.ANSWER
            lines.append(Line(row, role, section in ("aside", *_ECHOES), section, bold))
            if section != "aside" and (role is not Role.TOPIC or section in _ECHOES):
                section = None  # only an explanation goes on for more than a line


def _rows(text: str) -> Iterator[str]:
    """The lines, with a quote that runs over several on one, and a list that stands on one on several."""
    text = unescape(_NOISE.sub("", _TAG.sub(lambda tag: "**" if tag[1] else "\n", text)))
    text = _TABLE_HEAD.sub("", plain_spaces(text))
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
