"""The quotes that a reply gives as answers from a passage.

The evidence comes first: where the reply has the passage's words, or nearly. Markup only ranks that evidence,
so that the best-presented kind is taken for the answers, and says what was offered as a quote but is none.
A reply in unknown markup is therefore still read, as prose.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from qrcd_eval.arabic.letters import MARKS, WORD, letters_of, skeleton
from qrcd_eval.arabic.spellings import is_quranic, likeliest
from qrcd_eval.quran.alignment import align
from qrcd_eval.quran.marks import VERSE_NUMBER, has_arabic, marked
from qrcd_eval.quran.nearest import nearest
from qrcd_eval.quran.passage import prepared
from qrcd_eval.quran.replies.abstention import Stance, sentences
from qrcd_eval.quran.replies.markup import Line, Role, lines_of
from qrcd_eval.quran.words import REFERENCE, sought, without_formulas, words_of

_AROUND = " \t.,،؛;:*_|"
_V = f"[{MARKS}]*+"
_HONORIFIC = r"\b(?:عليه(?:ما?|ا)? (?:الصلاة و)?السلام|صلى الله عليه وسلم|سيدنا|عز وجل)\b|ﷺ"
_REMARK = re.compile(rf"\s[-–—]\s|[()\[\]:|/؛;→=]|[A-Za-z][A-Za-z' ,]*+|{_HONORIFIC}")
_CLAUSE = re.compile(r"[،,!؟?]|(?<!\.)\.(?!\.)")
_GLOSS = re.compile(rf"\s*+(?:أ{_V}ي{_V}|[وف]?[يت]عني|بمعنى|ومعناها?)(?!\w)")
_COPULA = re.compile(r"(?<!\w)[وف]?(?:هو|هي|هم|هما|إنه|إنها|إنهم|نعم|اسمه|اسمها|كان|كانت)\s")
_NAMES_ANSWER = re.compile(
    r"(?:جابة|جواب)\b.{0,80}?\s(?:هي|هو)\b|\banswers? (?:\w+ ){0,4}?(?:is|are)\b", re.I
)
_OF_A_NAME = re.compile(r"(?:سورة|كلمة|لفظ|سؤالك?|[Ss]urah?|word|question):? ?$")
_TELLS_TOPIC = re.compile(r"[يت](?:تحدث|تناول)|talks about|is about|discusses")
_FUNCTION_WORDS = frozenset(
    WORD.findall(
        "من في على عن إلى أن إن ما لا لم هو هي هم هذا هذه ذلك الذي التي الذين ثم أو قد كان قال له به كل"
    )
)


class Answers(NamedTuple):
    """With no quote and no abstention, nothing could be read from the reply."""

    quotes: tuple[str, ...]
    abstains: bool = False


class _Form(IntEnum):
    """How a piece of a line is set apart from the rest of it."""

    IN_PROSE = 0
    ALONE = 1
    MARKED = 2


class _Piece(NamedTuple):
    text: str
    form: _Form
    role: Role
    is_evidence: bool
    """Whether the passage has it, or something near it."""

    @property
    def is_offered(self) -> bool:
        return self.role >= Role.ITEM or self.form is _Form.ALONE


def read_answers(reply: str, passage: str, question: str) -> Answers:
    """The quotes in the reply's order, whether true or not. Only a reply that says so abstains."""
    return _Reader(passage, question).read(lines_of(reply))


class _Reader:
    def __init__(self, passage: str, question: str) -> None:
        self.passage = prepared(passage)
        self.question = skeleton(question)
        self.align = cache(lambda text: align(passage, text))

    def read(self, lines: Sequence[Line]) -> Answers:
        """Each part of the reply is heard only if those before it have neither evidence nor an abstention."""
        main = [line for line in lines if not line.aside]
        asides = [line for line in lines if line.aside]
        echo = max((at for at, line in enumerate(main) if self._is_echo(line)), default=None)
        parts = [
            [line for line in main if line.role is Role.FIELD],
            [] if echo is None else main[echo + 1 :],
            main,
            [line for line in asides if line.role >= Role.ITEM],
            asides,
        ]
        invented: list[_Piece] = []
        for part in parts:
            pieces, stance = self._heard(part)
            if part is parts[1] and not any(piece.is_offered for piece in pieces):
                pieces = []  # prose after the passage comments on it
            chosen = _chosen(pieces)
            if (part is parts[0] and chosen) or any(piece.is_evidence for piece in chosen):
                return Answers(tuple(dict.fromkeys(piece.text for piece in chosen)))
            if stance is Stance.NO_ANSWER and not any(piece.role >= Role.ANSWER for piece in invented):
                return Answers((), abstains=True)
            if part is main:
                invented = [] if stance else chosen
                if stance or any(piece.form is _Form.MARKED for piece in invented):
                    break
        return Answers(tuple(dict.fromkeys(piece.text for piece in invented)))

    def _is_echo(self, line: Line) -> bool:
        """Whether the line is the whole passage, and nothing offers it as an answer."""
        if line.role > Role.PLAIN or len(line.text) < len(self.passage.letters) or "﴿" in line.text:
            return False
        return skeleton(self.passage.text) in skeleton(line.text)

    def _heard(self, lines: Sequence[Line]) -> tuple[list[_Piece], Stance | None]:
        """What a model quotes to explain why there is no answer is no answer."""
        pieces: list[_Piece] = []
        standing = None
        offered = 0
        describes = False
        for line in lines:
            if describes and line.role is Role.ITEM:
                topics = [] if standing else self._pieces(line)
                pieces += [piece._replace(form=_Form.IN_PROSE, role=Role.PLAIN) for piece in topics]
                continue
            describes = line.role is Role.TOPIC and bool(_TELLS_TOPIC.search(line.text))
            said = [] if self.align(line.text) else sentences(line.text)
            if not any(stance for _, stance in said):
                said = [(line.text, None)]
            for text, stance in said:
                own = list(self._pieces(line._replace(text=text)))
                is_quote = any(piece.is_evidence and piece.text == text.strip(_AROUND) for piece in own)
                if stance in (Stance.NO_ANSWER, Stance.REFUSAL) and not is_quote:
                    own = [piece for piece in own if piece.is_evidence and piece.form is _Form.MARKED]
                    if own and line.role >= Role.ITEM and text.lstrip()[1:].startswith(own[0].text):
                        pieces += own[:1]  # an item's comment does not take it back
                    elif not (own and any(piece.is_evidence for piece in pieces)):  # it rejects only these
                        pieces[offered:] = [p for p in pieces[offered:] if p.is_offered and p.is_evidence]
                        standing, offered = stance, len(pieces)
                elif stance is Stance.TURN:
                    own = [piece for piece in own if piece.is_evidence]
                    pieces += own
                    said_no = standing or (Stance.NO_ANSWER if _denies(text) else None)
                    standing = None if own or line.role is Role.TOPIC else said_no
                elif not standing:
                    pieces += own
                else:
                    pieces += [piece for piece in own if piece.role >= Role.ANSWER and piece.is_evidence]
        return pieces, standing

    def _pieces(self, line: Line) -> Iterator[_Piece]:
        text = VERSE_NUMBER.sub(" ", line.text).strip(_AROUND)
        role = max(line.role, Role.ANSWER) if _NAMES_ANSWER.search(text) and line.role else line.role
        if not _has_words(text):
            return
        spans = [s for s in marked(text, 0, len(text)) if _has_words(text[s.start : s.end])]
        if self.align(text) and (len(spans) < 2 or "﴿" in text):  # each verse may have brackets of its own
            if role >= Role.ITEM or spans or not self._is_asked(text):
                role = max(role, Role.ITEM) if spans else role
                yield _Piece(text, _Form.MARKED if spans else _Form.ALONE, role, True)
            return
        quoted: list[_Piece] = []
        for span in spans:
            quote = text[span.start : span.end].strip(_AROUND)
            before = text[max(span.outer[0] - 12, 0) : span.outer[0]]
            leads = span.outer[0] == 0 and role >= Role.ITEM
            if _OF_A_NAME.search(before) or (self._is_asked(quote) and not (leads or span.is_quranic)):
                continue
            is_evidence = self._is_near(quote)
            # Other words in plain quotation marks are a gloss or a term, unless they stand as a quote does.
            stands = not quoted and role > Role.TOPIC and (before.rstrip().endswith(":") or not before)
            listed = bool(quoted) and before.strip(" ،,و")[-1:] in "»”\"'}"
            if is_evidence or span.is_quranic or stands or listed or (not quoted and role >= Role.ANSWER):
                quoted.append(_Piece(quote, _Form.MARKED, role, is_evidence))
        if any(piece.is_evidence for piece in quoted):
            yield from quoted
        elif role is Role.FIELD and not quoted:
            found = list(self._unmarked(text, role, in_prose=False))
            yield from found or [_Piece(text, _Form.ALONE, role, self._is_near(text))]
        else:
            found = list(self._unmarked(text, role, in_prose=role > Role.TOPIC and not quoted))
            if found or quoted or role is Role.TOPIC:
                yield from found + quoted
            else:
                core = next(filter(_has_words, _REMARK.split(text.rpartition(": ")[2])), text).strip(_AROUND)
                form = _Form.ALONE if role >= Role.ITEM else _Form.IN_PROSE
                yield _Piece(core, form, role, self._is_near(core) and self._has_no_prose(core))

    def _unmarked(self, text: str, role: Role, *, in_prose: bool) -> Iterator[_Piece]:
        """The evidence in a line without quotation marks: its clauses, or failing those, runs of words."""
        alone, runs = [], []
        for part in filter(_has_words, _REMARK.split(REFERENCE.sub("|", text))):
            clauses = [part] if self.align(part) else list(filter(_has_words, _CLAUSE.split(part)))
            if any(not self.align(clause) and self._is_slip(clause) for clause in clauses) and self._is_slip(
                part
            ):
                clauses = [part]
            for clause in clauses:
                if (alone or runs) and _GLOSS.match(clause):
                    break
                if self._is_asked(clause):
                    continue
                tail = _COPULA.split(clause)[-1]
                if self._is_answer(clause) or (self._is_slip(clause) and not self._is_answer(tail)):
                    alone.append(clause)
                elif self._is_answer(tail) and not self._is_asked(tail):
                    runs.append(tail)
                elif in_prose:
                    runs += self._runs(clause)
        form = _Form.ALONE if alone else _Form.IN_PROSE
        return (_Piece(found.strip(_AROUND), form, role, True) for found in alone or runs)

    def _runs(self, clause: str) -> list[str]:
        """The stretches of prose that are the passage's, and say more than the question does."""
        words = words_of(clause, self.passage)
        wanted, found, at = sought(words, self.passage), [], 0
        while at < len(words):
            starts = [
                s.start for s in self.passage.respelt(wanted[at : at + 1]) if self.passage.cut(s) in (0, 1)
            ]
            size = self.passage.longest_run(map(wanted.__getitem__, range(at, len(words))), starts)
            run = words[at : at + size]
            joined = letters_of(words[at - 1]) if at and run else ""
            if joined[:1] in tuple("وفبلك") and self.align(" ".join([joined[1:], *run])):
                run.insert(0, joined[1:])  # as in بألف سنة
            if sum(map(self._tells, run)) > 1 and self.align(" ".join(run)):
                found.append(" ".join(run))
            at += max(size, 1)
        # A verse from elsewhere, or a garbled one, shares phrases with the passage without quoting it.
        longest = max((len(run.split()) for run in found), default=0)
        return found if 2 * longest > len(words) or not self._has_no_prose(clause) else []

    def _tells(self, word: str) -> bool:
        letters = likeliest(word)
        return letters != "الله" and letters not in _FUNCTION_WORDS and skeleton(letters) not in self.question

    def _is_answer(self, text: str) -> bool:
        return bool(self.align(text)) and not _FUNCTION_WORDS.issuperset(map(likeliest, WORD.findall(text)))

    def _is_asked(self, text: str) -> bool:
        return skeleton(text) in self.question

    def _is_near(self, text: str) -> bool:
        return self.align(text).how != "not_in_passage"

    def _is_slip(self, text: str) -> bool:
        if self.align(text).how != "misquoted":
            return False
        near = nearest(without_formulas(words_of(text, self.passage)), self.passage)
        return bool(near and near.is_slip and sum(near.same) > 1)

    def _has_no_prose(self, text: str) -> bool:
        """Whether all of its words are of the Qur'an's vocabulary."""
        return all(is_quranic(likeliest(word)) for word in words_of(text, self.passage))


def _chosen(pieces: list[_Piece]) -> list[_Piece]:
    """The best-presented evidence, and whatever is offered in the same way."""
    evidence = [piece for piece in pieces if piece.is_evidence]
    if not evidence:
        offered = [piece for piece in pieces if piece.form is _Form.MARKED]
        return offered or [piece for piece in pieces if piece.is_offered] or pieces
    marks = any(piece.form is _Form.MARKED for piece in evidence)
    apart = any(piece.form or piece.is_offered for piece in evidence)
    labelled = next((at for at, p in enumerate(pieces) if p.is_evidence and p.role >= Role.ANSWER), 0)
    chosen: list[_Piece] = []
    letters = ""
    for at, piece in enumerate(pieces):
        if piece.role is Role.FIELD:
            keep = True
        elif piece.form is _Form.MARKED:  # prose leads up to a labelled answer, and takes its words up again
            keep = piece.role >= Role.ITEM or at >= labelled
            keep = keep and not (piece.role < Role.ITEM and skeleton(piece.text) in letters)
        elif not piece.is_evidence:
            keep = (
                piece.is_offered and not marks and any(p.role is piece.role or p.form for p in evidence[:9])
            )
        elif piece.form is _Form.ALONE:
            keep = piece.role >= Role.ITEM or at >= labelled
        else:
            keep = not apart or (piece.is_offered and not marks)
        if keep:
            chosen.append(piece)
            letters = f"{letters[-2000:]} {skeleton(piece.text)}"
    return chosen


def _denies(sentence: str) -> bool:
    """Whether what stands before a sentence's "but" says that there is no answer."""
    head = re.split(r"[،,]|\b(?:و?لكن|but|however)", sentence, maxsplit=1)[0]
    return any(stance is Stance.NO_ANSWER for _, stance in sentences(head))


def _has_words(text: str) -> bool:
    return has_arabic(text) and has_arabic(REFERENCE.sub("", text))
