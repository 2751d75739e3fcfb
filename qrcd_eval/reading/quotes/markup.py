"""What a language model wraps its answer in: reasoning, tags, JSON, lists, labels and quotation marks."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from qrcd_eval.arabic.letters import INVISIBLE, MARKS, without_marks

_THINKING = "think|thinking|thought|reasoning|reflection|analysis|scratchpad"
_REASONING_ENDS = re.compile(
    rf"[<\[◁]/(?:{_THINKING})[>\]▷]|<\|channel\|>final<\|message\|>|assistantfinal|<\|end_of_thought\|>", re.I
)
_REASONING_STARTS = re.compile(
    rf"[<\[◁](?:{_THINKING})[>\]▷]|<\|channel\|>analysis|<\|begin_of_thought\|>", re.I
)
_ANSWER_TAG = re.compile(r"<(answer|quote|span)>([^<]*)</\1>", re.I)
_TAG = re.compile(r"</?[A-Za-z|][^<>\n]{0,40}>|```[a-z]*|&[a-z]{2,6};")
_JSON_START = re.compile(r"^[ \t]*(?:```[a-z]*\s*|[^\n:\[{]{1,30}:\s*)?(?=[\[{])", re.M)
_ANSWER_KEY = re.compile("answer|quote|span|text|extract|result|response|جاب|جواب|اقتباس|نص", re.I)
_OTHER_KEY = re.compile("question|passage|context|reason|expla|translat|سؤال|شرح|تفسير|سبب", re.I)

_EMPHASIS = re.compile(rf"\*\*|__|`|[{INVISIBLE}]")
_BOLD_IN_PROSE = re.compile(r"(?<=[^\W\d] )\*\*([^*:\n«\"“﴿]+)\*\*")
_SURA_IN_MARKS = re.compile('سورة [«"“][^»"”]{1,20}[»"”]')
_STRAIGHT_QUOTES = re.compile('"[^"]*"')
_BULLET = re.compile(
    r"\s*(?:[>#]+\s*)*(?P<item>[-–—*•●▪◦+]\s|[(\[]?\d{1,2}\s?[.)\]:\-–]|[(]?[أبجد]\s?[)-])?\s*"
)
_ORDINAL = r"(?: (?:ال(?:أولى?|ثاني|ثالث|رابع|خامس|صحيح|مستخرج|محتمل|مباشر|مختصر)ة?|رقم|هي|هو|\d+))*"
_LABELS = {
    "final": r"(?:ال[إا]جاب(?:ة|ات)|الجواب) النهائية?(?: هي| هو)?|(?:the )?final answers?(?: is| are)?",
    "answer": rf"(?:ال)?(?:[إا]جاب(?:ة|ات)|جواب|أجوبة|اقتباس){_ORDINAL}"
    r"|(?:the )?(?:answer|quote|span)s?(?: is| are| \d+)?",
    "aside": "(?:ال)?(?:شرح|تفسير|توضيح|سبب|تعليل|تحليل|تفكير|معنى|ترجمة|ملاحظة|مصدر|مرجع)"
    "|explanation|reason(?:ing)?|analysis|thought|note|translation|meaning|source|reference",
    "echo": "(?:ال)?(?:سؤال|فقرة)|(?:the )?(?:question|passage)(?: is)?",
}
_LABEL = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _LABELS.items()), re.I)
_QUOTED = re.compile(
    r"﴿[^﴿﴾]*﴾|﴾[^﴿﴾]*﴿|«[^«»]*»|[“„][^“”]*[”“]|\{[^{}]*\}|\(\([^()]*\)\)|「[^「」]*」|‘[^‘’\n]*’"
    rf"|\"[^\"\n]*\"|(?<![\w{MARKS}])'[^'\n]*'"
)
_ARABIC = re.compile("[\u0621-\u063a\u0641-\u064a\u0671-\u06d3\ufb50-\ufd3d\ufe70-\ufefc]")
_MAX_JSON_TRIES = 20


class Line(NamedTuple):
    text: str
    """Without its bullet and label."""
    offered: bool
    """Whether a bullet, a number or a label offers it as an answer."""
    labelled: bool = False


def has_arabic(text: str) -> bool:
    return bool(_ARABIC.search(text))


def without_reasoning(reply: str) -> str:
    """Servers may drop a reasoning block's opening tag, and a reply that is cut off lacks the closing one."""
    *closed, last = _REASONING_ENDS.split(reply)
    before_blocks = [start[0] for part in closed if len(start := _REASONING_STARTS.split(part, 1)) > 1]
    return "\n".join([*before_blocks, _REASONING_STARTS.split(last, 1)[0]])


def structured_answers(reply: str) -> list[str] | None:
    """The answers of a reply in JSON or in `<answer>` tags. None for any other reply."""
    for start, _ in zip(_JSON_START.finditer(reply), range(_MAX_JSON_TRIES), strict=False):
        try:
            value, _ = json.JSONDecoder(strict=False).raw_decode(reply, start.end())
            if (answers := _answers_in(value)) is not None:
                return answers
        except (ValueError, RecursionError):
            continue
    return [text for _, text in _ANSWER_TAG.findall(reply)] or None


def _answers_in(value: object) -> list[str] | None:
    """None where the value has no place for an answer, so that it is not taken for "no answer"."""
    if value is None or isinstance(value, str):
        return [value] if value else []
    if isinstance(value, dict):
        value = [
            item for key, item in value.items() if _ANSWER_KEY.search(key) and not _OTHER_KEY.search(key)
        ]
        if not value:
            return None
    if not isinstance(value, list):
        return None
    found = [answers for item in value if (answers := _answers_in(item)) is not None]
    return [answer for answers in found for answer in answers] if found or not value else None


def lines_of(reply: str) -> list[Line]:
    """The lines that may hold an answer: none of an explanation, and none before a final answer."""
    reply = _TAG.sub("\n", _EMPHASIS.sub("", _BOLD_IN_PROSE.sub(r"‘\1’", _SURA_IN_MARKS.sub("", reply))))
    for marks in (_QUOTED, _STRAIGHT_QUOTES) if reply.count('"') % 2 == 0 else (_QUOTED,):
        reply = marks.sub(lambda quote: quote[0].replace("\n", " "), reply)
    lines: list[Line] = []
    section = None
    margin = math.inf  # the bullets of a list within the list are comments
    for text in filter(str.strip, reply.splitlines()):
        bullet = _BULLET.match(text)
        assert bullet
        indent = len(text) - len(text.lstrip())
        item = bool(bullet["item"]) and indent < margin + 2
        text = text[bullet.end() :].strip()
        if item and not text.endswith(":"):
            margin = min(margin, indent)
        head, colon, rest = text.replace("：", ":").partition(":")
        label = (
            _LABEL.fullmatch(without_marks(head).strip())
            if colon or bullet[0].strip().startswith("#")
            else None
        )
        kind = label.lastgroup if label else None
        if kind == "final":
            lines.clear()
        if label and not rest.strip():
            section = kind
        elif label and kind not in ("aside", "echo"):
            section = None
            lines.append(Line(rest.strip(), True, True))
        elif not label and section != "aside":
            if section != "echo":  # which is one line long, where an explanation goes on
                lines.append(Line(text, item or bool(section), bool(section)))
            section = None
    return lines


def quoted_in(line: str) -> Iterator[str]:
    """What stands in quotation marks or Qur'anic brackets."""
    return (quote[0][1:-1] for quote in _QUOTED.finditer(line))


def unquoted(line: str) -> str:
    return _QUOTED.sub(" ", line)
