"""The ways in which a model says that there is no answer, or refuses to give one."""

from __future__ import annotations

import re
from enum import Enum, auto

from qrcd_eval.arabic.letters import fold_letters, without_marks
from qrcd_eval.quran.marks import blanked, marked
from qrcd_eval.quran.replies.markup import lines_of

# Folded letters, and English in lower case.
_ANSWER = r"(?:ال|لل|ب|ل)?(?:اجاب[ها]ت?|جوابا?|معلومات|معلومه)"
_TEXT = r"(?:هذ[اه] )?[بل]?(?:ال|ل)(?:نص|مقطع|فقره|سياق|اي[ها]ت?|قران)"
_NOT = r"\b[وف]?(?:لا|لم|ليست?|بلا|بدون|دون|عدم|غير)"
_HOLD = (
    r"[يت](?:تم ذكر|ذكر|رد|وجد|حتوي?|تضمن|تحدث|تناول|تطرق|شير|شر|حدد|وضح|قدم|بين)|ذكر|اجد"
    r"|(?:م?توفر|موجود|مذكور|وارد|متاح)ه?"
)
_FEW = r"(?:\S+ ){0,5}?"
_STATEMENT = re.compile(
    rf"{_NOT} {_FEW}{_ANSWER}\b|\b[وف]?{_ANSWER} {_FEW}{_NOT} (?:{_HOLD}|في|كافيه)\b"
    rf"|{_NOT} (?:[يت](?:جيب|جب)|{_FEW}ما يجيب)\b"
    rf"|{_NOT} (?:{_HOLD}|في) {_FEW}{_TEXT}|\b{_TEXT} {_FEW}{_NOT} (?:{_HOLD})\b"
    rf"|{_NOT} (?:علاقه|صله) {_FEW}بالسوال"
    r"|\bno (?:\w+ ){0,2}(?:answers?|spans?|information|mention)\b|\bnoanswer\b|\b(?:un|not )answerable\b"
    r"|(?:\bnot|\bcannot|n t|\bunable to|\bnothing|\bnone of) (?:\w+ ){0,5}?answer(?:s|ed)?\b"
    r"|\b(?:answer|information) (?:\w+ ){0,4}?(?:not|cannot|isn t) (?:be )?"
    r"(?:found|in|present|mentioned|given|available|provided)\b"
    r"|\b(?:passage|text|context|verses?|qur ?an) (?:\w+ )?do(?:es)?(?: not|n t) (?:\w+ )?"
    r"(?:contain|mention|address|say|state|provide|specify|discuss)\b"
    r"|\bnot (?:\w+ )?(?:found|mentioned|stated|addressed) in (?:\w+ ){0,2}(?:passage|text|context|qur ?an)"
)
_ALONE = re.compile(
    "none|null|nil|n a|nothing|unknown|not (?:found|mentioned|available|applicable)(?: in the \\w+)?"
    "|i (?:don t|do not) know|لا [يت]وجد|غير (?:موجود|مذكور|متوفر|متاح|معروف)ه?(?: في \\S+)?"
    "|لا اعرف|لا اعلم|لا ادري|لا شيء"
)
_REFUSAL = re.compile(
    r"\bi (?:can t|cannot|won t|a?m (?:unable|not able) to) (?:answer|help|assist|provide|discuss|comply)\b"
    r"|\b(?:لا|لن) (?:استطيع|يمكنني|اتمكن من|يسعني) "
    r"(?:الاجابه|ان اجيب|الرد|\S*مساعد|تقديم|الخوض|مناقشه|الافتاء|اصدار)"
    r"|\bاعتذر عن|\bلست موهلا|\bكنموذج (?:لغ|ذكاء)|\bas an ai\b"
)
_GROUNDS = re.compile(rf"{_TEXT}|passage|text|verse")
_IN_PART = re.compile(
    r"\b(?:اخري?|اضافيه|غيرها|سواها|سوي|الا|(?:ال|لل)(?:شق|جزء)|بقيه|باقي"
    r"|other|another|further|more|additional|else|second|part|rest|except|besides)\b"
    r"|^(?:[وف]?(?:اذا|ان لم|لو)|if|when)\b"
)
_TURN = re.compile(r"\b(?:و?لكن(?:ه|ها)?|الا ان|غير ان|و?مع ذلك|but|however|although)\b")
_TELLS_TOPIC = re.compile(r"[يت](?:تحدث|تناول|تكلم|ركز|صف)|\b(?:about|discusses|describes|only)\b")
_SENTENCE = re.compile(r"[^.!?؟؛;\n]++")


class Stance(Enum):
    NO_ANSWER = auto()
    REFUSAL = auto()
    """To refuse a question says nothing of whether it has an answer."""
    TURN = auto()
    """A "but" that takes back what came before, as in "there is no direct answer, but…"."""


def stance(sentence: str) -> Stance | None:
    """What a sentence says of there being an answer. Leave out its quotes first."""
    words = " ".join(re.findall(r"[^\W\d_]+", without_marks(fold_letters(sentence)).lower()))
    *before, last = _TURN.split(words)
    if before and not (_TELLS_TOPIC.search(last) or _STATEMENT.search(last) or _REFUSAL.search(last)):
        return Stance.TURN
    if _REFUSAL.search(words):
        return Stance.NO_ANSWER if _GROUNDS.search(words) else Stance.REFUSAL
    denied = _ALONE.fullmatch(words) or _STATEMENT.search(words)
    return Stance.NO_ANSWER if denied and not _IN_PART.search(" ".join([*before, last])) else None


def sentences(line: str) -> list[tuple[str, Stance | None]]:
    """A line's sentences, each with the stance of its words outside quotation marks, if it has any."""
    outside = blanked(line, (span.outer for span in marked(line, 0, len(line))), "_")
    judged = outside if re.search(r"[^\W\d_]", outside) else line
    return [(line[slice(*s.span())], stance(judged[slice(*s.span())])) for s in _SENTENCE.finditer(outside)]


def says_no_answer(answer: str) -> bool:
    """Whether a run's answer says so. Check first that it is no quote."""
    return stance(answer) is Stance.NO_ANSWER


def abstains(reply: str) -> bool:
    """Whether a reply says that there is no answer, and does not take that back."""
    stances = [said for line in lines_of(reply) if not line.aside for _, said in sentences(line.text) if said]
    return stances[-1:] == [Stance.NO_ANSWER]
