"""The ways in which a model says that there is no answer, or refuses to give one."""

from __future__ import annotations

import re
from enum import Enum, auto

from qrcd_eval.arabic.letters import fold_letters, without_marks
from qrcd_eval.quran.marks import blanked, marked
from qrcd_eval.replies.markup import lines_of

# Folded letters, and English in lower case.
_ANSWER = r"(?:ال|لل|ب|ل)?(?:اجاب[ها]ت?|جوابا?|معلومات|معلومه)"
_TEXT = r"(?:هذ[اه] )?[بل]?(?:ال|ل)(?:نص|مقطع|فقره|سياق|اي[ها]ت?|قران)"
_NOT = (
    r"\b[وف]?(?:لا|لم|ليست?|بلا|بدون|دون|عدم|غير|[يت]تعذر|[يت]خلو|خال(?:يه)?|[يت]فتقر)"
    r"(?! (?:شك|ريب|بد|حاجه|داعي|يخفي|نحتاج)\b)"
)
_HOLD = (
    r"[يت](?:تم ذكر|ذكر|رد|وجد|حتوي?|تضمن|تحدث|تناول|تطرق|شير|شر|حدد|وضح|قدم|بين)|ذكر|اجد"
    r"|(?:م?توفر|موجود|مذكور|وارد|متاح)ه?"
)
_FEW = r"(?:\S+ ){0,5}?"
_DENIAL = re.compile(
    rf"{_NOT} {_FEW}{_ANSWER}\b|\b[وف]?{_ANSWER} {_FEW}{_NOT} (?:{_HOLD}|في|كافيه)\b"
    rf"|{_NOT} (?:[يت](?:جيب|جب)|{_FEW}ما يجيب)\b|{_NOT} (?:علاقه|صله) {_FEW}بالسوال|خارج نطاق {_TEXT}"
    r"|\b(?:not |ir|un)(?:relevant|related) to the question\b"
    r"|\b(?:no|insufficient|not enough|lacks?) (?:\w+ ){0,2}(?:answers?|spans?|information)\b|\bnoanswer\b"
    r"|\b(?:un|not )answerable\b"
    r"|(?:\bnot|\bcannot|n t|\bunable to|\bnothing|\bnone of) (?:\w+ ){0,5}?answer(?:s|ed)?\b"
    r"|\b(?:answer|information) (?:\w+ ){0,4}?(?:not|cannot|isn t) (?:be )?"
    r"(?:found|in|present|mentioned|given|available|provided|determined)\b"
)
_SILENCE = re.compile(
    rf"{_NOT} (?:{_HOLD}|في) {_FEW}{_TEXT}|\b{_TEXT} {_FEW}{_NOT} (?:{_HOLD})\b|\bno (?:\w+ ){{0,2}}mention\b"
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
_TURN = re.compile(r"\b(?:و?لكن(?:ه|ها)?|الا ان|غير ان|و?مع ذلك|و?انما|بل|but|however|although|wait|مهلا)\b")
TELLS_TOPIC = re.compile(r"[يت](?:تحدث|تناول|تكلم|ركز|صف)|فقط|\b(?:about|discuss(?:es)?|describes?|only)\b")
_SENTENCE = re.compile(r"[^.!?؟؛;\n]++")


class Stance(Enum):
    NO_ANSWER = auto()
    NOT_SAID = auto()
    """That the passage doesn't say something. It means "no answer", unless what it does say follows."""
    REFUSAL = auto()
    """To refuse a question says nothing of whether it has an answer."""
    TURN = auto()
    """A "but" that takes back what came before, as in "there is no direct answer, but…"."""


ABSTAINING = (Stance.NO_ANSWER, Stance.NOT_SAID)


def stance(sentence: str, *, turns: bool = True) -> Stance | None:
    """What a sentence says of there being an answer. Leave out its quotes first."""
    words = " ".join(re.findall(r"[^\W\d_]+", without_marks(fold_letters(sentence)).lower()))
    *before, last = _TURN.split(words)
    if turns and before and not any(cue.search(last) for cue in (TELLS_TOPIC, _DENIAL, _SILENCE, _REFUSAL)):
        return Stance.TURN
    if _REFUSAL.search(words):
        return Stance.NO_ANSWER if _GROUNDS.search(words) else Stance.REFUSAL
    if _IN_PART.search(" ".join([*before, last])):
        return None
    if _ALONE.fullmatch(words) or _DENIAL.search(words):
        return Stance.NO_ANSWER
    return Stance.NOT_SAID if _SILENCE.search(words) else None


def sentences(line: str) -> list[tuple[str, Stance | None]]:
    """A line's sentences, each with the stance of its words outside quotation marks, if it has any."""
    outside = blanked(line, (span.outer for span in marked(line, 0, len(line))), "_")
    judged = outside if re.search(r"[^\W\d_]", outside) else line
    return [(line[slice(*s.span())], stance(judged[slice(*s.span())])) for s in _SENTENCE.finditer(outside)]


def says_no_answer(answer: str) -> bool:
    """Whether a run's answer says so. Check first that it is no quote."""
    return stance(answer) in ABSTAINING


def abstains(reply: str) -> bool:
    """Whether a reply says that there is no answer, and does not take that back."""
    stances = [said for line in lines_of(reply) if not line.aside for _, said in sentences(line.text) if said]
    return bool(stances) and stances[-1] in ABSTAINING
