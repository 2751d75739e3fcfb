"""The ways in which a model says that the passage has no answer."""

import re

from qrcd_eval.arabic.letters import fold_letters, without_marks

_ANSWER = r"(?:ال|لل|ب|ل)?(?:اجاب[ها]ت?|جوابا?)"
_TEXT = r"(?:هذ[اه] )?(?:النص|المقطع|الفقره|السياق|الاي[ها]ت?)"
_FEW = r"(?:\S+ ){0,5}?"
# Folded letters, and English in lower case.
_STATEMENT = re.compile(
    rf"\b[وف]?(?:لا|لم|ليست?|بلا|بدون|دون|عدم) {_FEW}(?:{_ANSWER}|معلومات|معلومه)\b"
    rf"|\b{_ANSWER} {_FEW}(?:غير|ليست?|لا|لم) (?:م?توفر|موجود|مذكور|وارد|متاح|توجد|يوجد|ترد|يرد|تذكر|في)"
    rf"|\b[وف]?(?:لا|لم) [يت](?:جيب|جب)\b"
    rf"|\b[وف]?(?:لا|لم) [يت](?:تم ذكر|ذكر|رد|وجد|حتوي?|تضمن|تحدث|تناول|تطرق) {_FEW}{_TEXT}"
    rf"|\b{_TEXT} {_FEW}(?:لا|لم) [يت](?:ذكر|حتوي?|تضمن|تحدث|تناول|تطرق)\b"
    r"|\bno (?:\w+ ){0,2}(?:answers?|spans?|information)\b|\bnoanswer\b|\b(?:un|not )answerable\b"
    r"|(?:\bnot|\bcannot|n t|\bunable to) (?:\w+ ){0,5}?answer(?:s|ed)?\b"
    r"|\banswer (?:\w+ ){0,4}?(?:not|cannot|isn t) (?:be )?(?:found|in|present|mentioned|given|available)\b"
    r"|\b(?:passage|text|context|verses?) (?:\w+ )?do(?:es)?(?: not|n t) (?:\w+ )?"
    r"(?:contain|mention|address|say|state|provide)\b"
)
_ALONE = re.compile(
    "none|null|nil|n a|nothing|unknown|not (?:found|mentioned|available|applicable)(?: in the \\w+)?"
    "|i (?:don t|do not) know|لا [يت]وجد|غير (?:موجود|مذكور|متوفر|متاح)ه?(?: في \\S+)?|لا اعرف|لا اعلم|لا شيء"
)
_REFUSAL = re.compile(r"\bi (?:can t|cannot|won t|a?m unable to) answer\b|لا (?:استطيع|يمكنني) الاجابه")
_GROUNDS = re.compile(rf"{_TEXT}|passage|text|verse")
_TURN = re.compile(r"\b(?:و?لكن(?:ه|ها)?|الا ان|مع ذلك|but|however)\b")


def says_no_answer(text: str) -> bool:
    """Whether the text says so. Check first that it is no quote of the passage."""
    words = _plain(text)
    if _REFUSAL.search(words):  # to refuse a question says nothing of the passage
        return bool(_GROUNDS.search(words))
    return bool(_ALONE.fullmatch(words) or _STATEMENT.search(words))


def takes_it_back(text: str) -> bool:
    """Whether a "but" follows, as in "there is no direct answer, but…"."""
    return bool(_TURN.search(_plain(text)))


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", without_marks(fold_letters(text)).lower()))
