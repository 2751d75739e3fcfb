"""The words in which a model says that there is no answer. None but the prompt's own overrides a quote."""

from __future__ import annotations

import re

from qrcd_eval.arabic.letters import fold_letters, without_marks

# Folded letters, and English in lower case.
_OWN_WORDS = re.compile("لا [يت]وجد اجابه|no ?answer")
_ALONE = re.compile(
    "none|null|nil|n a|nothing|unknown|not (?:found|mentioned|available|applicable)|no ?answers?(?: found)?"
    "|i (?:don t|do not) know|لا (?:[يت]وجد ?)?(?:اجابه|جواب)?|غير (?:موجود|مذكور|متوفر|متاح|معروف)ه?"
    "|لا (?:اعرف|اعلم|ادري|شيء)"
)
_ANSWER = r"(?:ال|لل|ب|ل)?(?:اجاب[ها]ت?|جوابا?|معلومات|معلومه)|ما يجيب|(?:علاقه|صله) (?:\S+ ){0,3}بالسوال"
_TEXT = r"(?:[بل]?(?:ال|ل))?(?:نص|مقطع|مقاطع|فقر[ها]ت?|سياق|اي[ها]ت?|قران)"
_SAYS = (
    r"[يت](?:تم|ذكر|رد|وجد|حتوي?|تضمن|تحدث|تناول|تطرق|شير|شر|حدد|وضح|قدم|بين|سمي?|صرح|نص|خبر|جيب|جب"
    r"|تعرض|عرض|علل|فسر)"
    r"|ذكر|اجد|اعثر|نجد|(?:م?توفر|موجود|مذكور|وارد|متاح|كافي)(?:ه|ا)?|في(?:ه|ها)?|هناك"
)
_NOT = r"\b[وف]?(?:لا|لم|ليست?|بلا|بدون|عدم|غير|[يت]تعذر|[يت]خلو|خال(?:يه)?)(?! (?:شك|ريب|بد|خلاف|حاجه)\b)"
_FEW = r"(?:\S+ ){0,5}?"
_DENIAL = re.compile(
    rf"{_NOT} {_FEW}(?:{_ANSWER})\b|{_NOT} (?:{_SAYS}) {_FEW}{_TEXT}\b|\b[وف]?لم \S+ {_TEXT}\b"
    rf"|خارج نطاق|\bسكتت? {_TEXT}|\b{_TEXT} ساكت"
    rf"|\b[وف]?(?:{_TEXT}|{_ANSWER}) (?:\S+ ){{0,9}}?{_NOT} (?:{_SAYS})\b|\bunanswerable\b"
    r"|(?:\b(?:no|not|cannot|unable|nothing|none|never|insufficient)|n t)(?! doubt)"
    rf" {_FEW}(?:answer|information|mention|relevant|found|state|specif|address|cover|verse|passage)"
    rf"|\b(?:passages?|text|context|verses?|qur ?an|answer) {_FEW}(?:not|\w+n t|is silent)\b"
)
_REFUSAL = re.compile(
    r"\bi (?:can t|cannot|won t|a?m (?:unable|not able) to) (?!find|locate|see)|\bas an ai\b"
    r"|\b[وف]?(?:لا|لن) (?:استطيع|يمكنني|اتمكن|يسعني) (?!(?:من )?(?:ايجاد|العثور))"
    r"|\bاعتذر عن|\bلست موهلا|\bكنموذج"
)
_GROUNDS = re.compile(rf"\b{_TEXT}\b(?<!قران)|passage|text|verse")
_SENTENCE = re.compile(r"[^.!?؟\n]++")


def opens_with_no_answer(line: str) -> bool:
    """Whether the prompt's own words are its first sentence."""
    return bool(_OWN_WORDS.fullmatch(next(filter(None, _sentences(line)), "")))


def is_no_answer(text: str) -> bool:
    """Whether it is only a word or two to that effect, as in an answer's place."""
    words = " ".join(_sentences(text)).strip()
    return words != "لا" and bool(_ALONE.fullmatch(words))


def denies(text: str) -> bool:
    """Whether a sentence says that the text has no answer. To refuse a question says nothing of that."""
    return any(_DENIAL.search(words) and not refuses(words) for words in _sentences(text))


def says_no_answer(text: str) -> bool:
    """In any words. Check first that it is no quote."""
    return is_no_answer(text) or denies(text)


def refuses(text: str) -> bool:
    return any(_REFUSAL.search(f"{words} ") and not _GROUNDS.search(words) for words in _sentences(text))


def _sentences(text: str) -> list[str]:
    plain = without_marks(fold_letters(text)).lower()
    return [" ".join(re.findall(r"[^\W\d_]+", sentence)) for sentence in _SENTENCE.findall(plain)]
