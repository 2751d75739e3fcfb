"""Checks of an answer's text that both editions use."""

from __future__ import annotations

import re
import unicodedata

from qrcd_eval.arabic.letters import INVISIBLE, fold_letters, skeleton, without_marks
from qrcd_eval.arabic.normalise import clean
from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.core.display import quote
from qrcd_eval.core.findings import Finding, Rule
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.reading.rules import RULES

_RISKY_MARK = re.compile(r"[$&'*<>|}~#@:;](?<!\S[#@:;])")  # the last four only at the start of a word
_PIECE_MARK = re.compile(r"(\+|##)\w")
_MOJIBAKE = re.compile("[ØÙطظ][\x80-\xbf\u0152-\u02dc\u2013-\u2122]")
_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_MISQUOTED = Rule("warning", "Cut answers from the passage's own text.", "--nearest")


def has_terms(text: str, segmenter: Segmenter) -> bool:
    """Whether anything of the text is compared. Its first characters usually tell."""
    return bool(segmenter.terms(text[:24].rpartition(" ")[0]) or segmenter.terms(text))


def has_word_pieces(text: str) -> bool:
    """Cleaning deletes these marks, so such an answer can be in its passage while its terms fall apart."""
    return ("+" in text or "##" in text) and bool(_PIECE_MARK.search(text))


def check_blank(pq_id: str, position: int, text: str, segmenter: Segmenter, effect: str) -> Finding | None:
    """The finding for an answer without terms. `effect` is what the edition does with one."""
    if has_terms(text, segmenter):
        return None
    if not text.strip():
        return RULES.finding("empty-answer", f"The answer is empty, so {effect}.", pq_id, position)
    message = f"The answer has only stop words or punctuation, so {effect}."
    return RULES.finding("stop-words-only", message, pq_id, position, quote(text))


def check_text(pq_id: str, position: int, text: str, pair: Pair | None, effect: str) -> Finding | None:
    """`effect` is what the edition does with an answer that is not in its passage."""
    if pair and not pair.holds(text):
        return _not_in_passage(pq_id, position, text, pair, effect)
    if has_word_pieces(text) and not (pair and text in pair.passage):
        message = "The answer has Farasa's + or word pieces (##), which split its words into other terms."
        return RULES.finding("split-word", message, pq_id, position, quote(text))
    if mark := _RISKY_MARK.search(text):
        message = "The answer has a mark that the organisers' Farasa may read as a letter."
        return RULES.finding("risky-mark", message, pq_id, position, f"{mark[0]} in {quote(text)}")
    return None


def _not_in_passage(pq_id: str, position: int, text: str, pair: Pair, effect: str) -> Finding:
    from qrcd_eval.quran.alignment import Alignment, align  # most runs never need its tables

    # No spelling makes a quote this much longer than its passage, and aligning costs more than scoring.
    found = align(pair, text) if len(text) <= 10 * len(pair.passage) + 1000 else Alignment("not_in_passage")
    cause = _cause(text, pair, found.how)
    message = f"The answer is not in its passage, so {effect}. Cause: {cause}."
    if found.nearest:
        detail = f"{quote(text)} is {found.reason}"
        return RULES.finding("not-in-passage", message, pq_id, position, detail, cause=cause, rule=_MISQUOTED)
    return RULES.finding(
        "not-in-passage", message, pq_id, position, quote(text), mendable=bool(found), cause=cause
    )


def _cause(text: str, pair: Pair, how: str) -> str:
    if how == "not_in_passage" and _MOJIBAKE.search(text):
        return "UTF-8 read as Latin-1 or Windows-1256"
    if "[UNK]" in text or "<unk>" in text:
        return "the tokenizer's [UNK] in place of a word"
    if "##" in text or "▁" in text:
        return "word pieces (## or ▁) from the tokenizer"
    if "+" in text:
        return "Farasa's + between the parts of a word"
    if how in ("misquoted", "not_in_passage"):
        return "a misquote" if how == "misquoted" else "none found"
    if _INVISIBLE.search(text):
        return "invisible direction or joining marks"
    if pair.holds(unicodedata.normalize("NFC", text)):
        return "letters in Unicode's decomposed form, NFD"
    if pair.holds(without_marks(text)):
        return "diacritics or tatweel"
    if clean(fold_letters(without_marks(text))) in clean(fold_letters(pair.passage)):
        also = ", and diacritics" if without_marks(text) != text else ""
        return f"another form of alef, ya or a similar letter{also}"
    if skeleton(text) in skeleton(pair.passage):
        return "spacing or punctuation"
    return "another spelling, such as the Uthmani, or verse numbers, a reference or an ellipsis"
