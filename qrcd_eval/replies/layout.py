"""A reply's layout: what a server leaves around it, and the part that each of its lines plays."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from enum import IntEnum
from html import unescape
from typing import Any, NamedTuple

from qrcd_eval.arabic.letters import (
    INVISIBLE,
    SPECIAL_TOKEN,
    blanked,
    has_arabic,
    plain_spaces,
    without_marks,
)

NO_ANSWER = "لا توجد إجابة"
"""What the prompts ask a model to say, and what an empty answer field stands for."""
# No alternative reads past the next mark of its kind, so each takes linear time.
QUOTED = re.compile(
    r"﴿[^﴿﴾]*+﴾|(?<!\S)﴾[^﴿﴾\n]*+﴿|«[^«»]*+»|[“„][^“”„]*+[”“]|\{[^{}]*+\}|\(\([^()]*+\)\)|‘[^‘’\n]*+’"
    r"""|"[^"\n]*+"|(?<!\w)"(?=\w)[^"]*+"(?!\w)|(?<![A-Za-z])'[^'\n]*+'(?!\w)"""
)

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
    "answer": "[إا]جاب(?:ة|ات)|جواب|أجوبة|answers?",
    "evidence": "اقتباس(?:ات)?|دليل|أدلة|شاهد|خلاصة|نتيجة"
    "|(?:quote|span|evidence|extract|result|conclusion)s?",
    "question": "سؤال|question",
    "aside": "شرح|تفسير|توضيح|سبب|تعليل|تحليل|تفكير|استدلال|معنى|معاني|مفردات|ترجمة|ملاحظ(?:ة|ات)|تنبيه|فائدة"
    "|فوائد|مصدر|مصادر|مراجع|سياق|فقرة|analysis|why|key terms|(?:explanation|reason(?:ing)?|rationale|thought"
    "|thinking|step|note|translation|meaning|source|keyword|context|justification|comment|passage)s?"
    "|rejected|wrong|incorrect",
}
_LABEL = re.compile("|".join(rf"\b(?:ال)?(?P<{name}>{pattern})\b" for name, pattern in _LABELS.items()), re.I)
_NO_LABEL = re.compile(
    r"[«﴿\"“]|\b(?:و?(?:لا|لم|غير|ليست?)|no|not|cannot|t|السبب ال\w+)\b|\b(?:type|نوع)\b"
    r"|^\W*+(?:\w+ ){0,3}?(?:on|in|to|from|في|من|على|ب?حسب) (?!.*?(?:جابة|جواب|answer))",
    re.I,
)
"""As in "No answer:", "Answer type:" and "Based on the passage:"."""
_IN_WORDS = re.compile(
    r"\bthe (?:final |correct )?answers? (?:to the question )?(?:is|are)\b:?"
    r"|\b[وف]?ال(?:[إا]جابة|جواب)(?: ال\w+)? (?:هي|هو)\b:?",
    re.I,
)
_BULLET = re.compile(
    r"\s*+(?P<quote>(?:>\s*+)++)?(?P<heading>#++\s*+)?(?P<item>[-–—*•●▪◦+]\s|\||[(]?[أبجدa-d]\s?[)-]\s"
    r"|(?:\*\*)?[(\[]?(?P<number>\d{1,2})(?:\s?[.)\]\-–](?!\d)|:(?!\s?\d)|\ufe0f?\u20e3))?\s*+"
)
_NEXT_ITEM = re.compile(r"(?<=\s)(?=(\d{1,2})[.)-] )")
_NOISE = re.compile(
    rf"__|`++(?:[a-z]++$)?|[{INVISIBLE}]|^\|[^\n]*+\n\|[ :|-]++$|[﴿{{] ?\d{{1,3}} ?[﴾}}]", re.M
)
"""Markdown's code marks, the head of its tables, and the numbers of verses."""
_TAG = re.compile(r"</?(?:(b|i|em|strong|u)|(li)|(?!no.?answer)[a-z][^<>\n]{0,40})>", re.I)
_STRUCTURE = re.compile(
    r"""<(?P<tag>\w{1,20})(?: [^<>]{0,40})?>(?P<inside>[^<>]*+)</(?P=tag)>"""
    r"""|(?:\[\s*+){1,5}+(?:\]|\{?\s*+["'])|\{\s*+(?:["'][^{}:]{1,120}["']|\w{1,20})\s?:\s*+["'\[{\w]""",
    re.A,
)
_JSON_TOKEN = re.compile(
    r"""\s*+(?:("(?:[^"\\]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\w.+-]++)\s*+(:)?|([\[\]{},]))"""
)
_JSON_WORDS = {"null": None, "none": None, "true": True, "false": False}
_DEEPEST = 20
_PLACE_KEY = re.compile("sura|chapter|aya|verse|ref|source|cit|passage|سورة|آية|مرجع|مصدر|موضع", re.I)
_TEXT_KEY = re.compile("text|content|verse|aya|نص|آية", re.I)


class Role(IntEnum):
    ASIDE = 0
    """Reasoning, a comment, or an echo of the prompt."""
    TOPIC = 1
    """A heading, or words that introduce what follows."""
    PROSE = 2
    SUPPORT = 3
    """It goes with an answer, as evidence or as a further line. It may quote, or only talk."""
    ITEM = 4
    LABELLED = 5
    FIELD = 6
    """A JSON string or an `<answer>` element."""


class Line(NamedTuple):
    text: str
    """Without its bullet and label."""
    role: Role
    label: str | None = None
    attached: bool = False
    """Whether it is indented, or follows the last line without a gap."""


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
    for start in _STRUCTURE.finditer(reply):
        before = reply[max(start.start() - 80, at) : start.start()].rpartition("\n")[2].strip(" `*")
        if start.start() < at or (start["tag"] and not _kind(start["tag"])):
            continue
        lines += _Prose(bool(lines)).lines(reply[at : start.start()])
        if start["tag"]:
            value, at, kind = start["inside"], start.end(), _kind(start["tag"])
        else:  # a bare list is one of answers; one after a label is that label's
            value, at = _json(reply, start.start())
            is_bare = before in ("", "json") and isinstance(value, list)
            kind = "answer" if is_bare else _kind(before.removesuffix(":"))
        found = list(_fields(value, kind))
        has_field = any(line.role is Role.FIELD for line in found)
        lines += [line._replace(role=Role.ASIDE) if has_field and not line.label else line for line in found]
    return lines + list(_Prose(bool(lines)).lines(reply[at:]))


def _kind(label: str, size: int = 5) -> str | None:
    """What a label or a key of up to `size` words announces."""
    label = re.sub("(?<=[a-z])(?=[A-Z])|_", " ", without_marks(label[:80]))
    if len(re.findall(r"[^\W\d]+", label)) > size or _NO_LABEL.search(label):
        return None
    return match.lastgroup if (match := _LABEL.search(label)) else None


def _json(reply: str, at: int) -> tuple[Any, int]:
    """Read token by token, so that single quotes, a trailing comma or a missing end do no harm."""
    top: list[Any] = []
    nest: list[Any] = [top]
    key = ""
    while (token := _JSON_TOKEN.match(reply, at)) and len(nest) < _DEEPEST:
        at, (word, colon, mark) = token.end(), token.groups()
        if colon:
            key = str(_scalar(word))
        elif mark in ("]", "}"):
            nest.pop()
        elif mark != ",":
            value = {} if mark == "{" else [] if mark == "[" else _scalar(word)
            nest[-1].append(value) if isinstance(nest[-1], list) else nest[-1].setdefault(key, value)
            nest += [value] if mark else []
        if len(nest) == 1:
            break
    return top[0], at


def _scalar(word: str) -> object:
    if word[0] not in "\"'":
        return _JSON_WORDS.get(word.lower(), word)
    try:
        return json.loads(f'"{word[1:-1]}"', strict=False)
    except ValueError:
        return word[1:-1]


def _fields(value: Any, kind: str | None, place: str = "") -> Iterator[Line]:
    """The lines of a value that stands under a key of this kind. `place` is the reference beside it."""
    if isinstance(value, dict):
        places = {
            key: inner
            for key, inner in value.items()
            if _PLACE_KEY.search(key) and isinstance(inner, str) and len(inner.split()) < 6
            if re.search(r"\d", inner) or not _TEXT_KEY.search(key)
        }
        place = ":".join(places[key] for key in sorted(places, key=lambda k: bool(_TEXT_KEY.search(k))))
        lines = []
        for key, inner in value.items():
            if isinstance(inner, bool) and "answer" in key.lower():  # as in has_answer and is_unanswerable
                lines += [Line(NO_ANSWER, Role.PROSE)] * (bool(re.search("(?i)(no_?|un)ans", key)) == inner)
            elif key not in places:
                own = _kind(key) or (kind if _TEXT_KEY.search(key) else None)
                lines += _fields(inner, kind if kind in ("aside", "question") else own, place)
        yield from lines
        if place and not any(line.role is Role.FIELD for line in lines):
            role = Role.ASIDE if kind == "aside" else Role.FIELD if kind else Role.PROSE
            yield Line(f"({place})", role, kind)
    elif kind in ("answer", "final") and value in (None, "", []):
        yield Line(NO_ANSWER, Role.FIELD, kind)
    elif isinstance(value, list):
        yield from (line for inner in value for line in _fields(inner, kind, place))
    elif isinstance(value, str):
        lines = list(_Prose(False).lines(value))
        if kind in (None, "aside", "question"):
            yield from (Line(line.text, Role.ASIDE if kind else Role.PROSE) for line in lines)
        elif len(lines) > 1 and any(line.role >= Role.ITEM for line in lines):
            yield from (Line(line.text, Role.FIELD, kind) for line in lines if line.role >= Role.ITEM)
        elif lines:  # one answer may run over several lines, a verse on each
            text = " ".join(line.text for line in lines)
            yield Line(f"{text} ({place})" if place else text, Role.FIELD, kind)


class _Prose:
    """A label rules its own line, or else the lines below it."""

    def __init__(self, has_begun: bool) -> None:
        self.has_begun = has_begun
        self.section: str | None = None
        self.size = self.items = 0
        """How many lines the section has so far, and how many of those are items."""
        self.lasts = False
        """Whether it goes on past a gap, as a comment after the answer does."""
        self.margin = math.inf

    def lines(self, text: str) -> Iterator[Line]:
        gap = True
        for row in _rows(text):
            if row.strip() and (line := self._line(row, gap)):
                self.has_begun = self.has_begun or line.role > Role.ASIDE
                self.size += 1
                yield line
            gap = not row.strip()

    def _line(self, row: str, gap: bool) -> Line | None:
        indent = len(row) - len(row.lstrip())
        bullet = _BULLET.match(row)
        assert bullet
        text = row[bullet.end() :].strip()
        is_item = bool(bullet["item"]) and indent < self.margin + 2  # a nested list comments on its item
        self.margin = min(self.margin, indent) if is_item else self.margin
        head, colon, rest = text.replace("：", ":").partition(":")
        kind = _kind(head) if colon or bullet["heading"] or _LABEL.fullmatch(head.strip("* ")) else None
        resumes = is_item and not self.items and int(bullet["number"] or 1) > 1
        has_ended = self.size and not self.lasts and (gap or (is_item and not self.items))
        if kind or bullet["heading"] or resumes or has_ended or (self.size and self.section == "question"):
            text = rest.lstrip("* ") if kind else text
            self.section, self.size, self.items = kind, 0, 0
            self.lasts = kind == "aside" and self.has_begun and not text
        if not text:
            return None
        if self.section in ("aside", "question"):
            self.items += is_item and not kind
            return Line(text, Role.ASIDE, self.section)
        label, attached = None if self.size else self.section, bool(indent or not gap) and not is_item
        if not (label or is_item) and (said := _IN_WORDS.search(text)) and has_arabic(text[said.end() :]):
            return Line(text[said.end() :].strip(), Role.SUPPORT, _kind(said[0], 9), attached)
        if text.rstrip("* ").endswith((":", "؟", "?")) or bullet["heading"]:
            role = Role.TOPIC
        elif is_item:
            role = Role.ITEM
        elif label in ("answer", "final"):
            role = Role.LABELLED
        else:
            role = Role.SUPPORT if self.section or bullet["quote"] else Role.PROSE
        return Line(text, role, label, attached)


def _rows(text: str) -> Iterator[str]:
    """The lines, with a quote that runs over several on one, and a list that stands on one on several."""
    text = _TAG.sub(lambda tag: "**" if tag[1] else "\n- " if tag[2] and "/" not in tag[0] else "\n", text)
    text = plain_spaces(_NOISE.sub("", unescape(text)))
    for row in QUOTED.sub(lambda quoted: " ".join(quoted[0].splitlines()), text).splitlines():
        numbers = list(_NEXT_ITEM.finditer(f" {row}"))
        if len(numbers) < 2 or any(int(number[1]) != n for n, number in enumerate(numbers, 1)):
            numbers = []
        starts = [0, *(number.start() - 1 for number in numbers)]
        yield from (row[start:end] for start, end in zip(starts, [*starts[1:], len(row)], strict=True))
