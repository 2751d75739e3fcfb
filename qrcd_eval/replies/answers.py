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
from qrcd_eval.quran.marks import VERSE_NUMBER, Marked, blanked, has_arabic, marked
from qrcd_eval.quran.nearest import nearest
from qrcd_eval.quran.passage import prepared
from qrcd_eval.quran.words import REFERENCE, sought, without_formulas, words_of
from qrcd_eval.replies.abstention import ABSTAINING, TELLS_TOPIC, Stance, sentences, stance
from qrcd_eval.replies.markup import Line, Role, lines_of

_SHORT = 4
"""In words. A longer text that is neither offered nor in the Qur'an's vocabulary is the model's own talk."""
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
_NOT_OFFERED = re.compile(
    r"(?:سورة|كلمة|لفظ|سؤالك?|ليست?|بدلا من|surah?|word|question|\bnot|rather than|instead of):? ?$", re.I
)
"""What stands before a name in quotation marks, or before a rejected answer."""
_OTHER_SPEAKER = re.compile(
    r"\b[وف]?(?:قال|يقول|ذكر|روى) (?!(?:الله|تعالى|سبحانه|عز|جل|ربنا|النص|القرآن|في|عن)\b)[^.:«»]*+: ?$"
)
_LISTS_TOPICS = re.compile(r"[يت](?:تحدث|تناول)|talks about|is about|discusses")
_OPENING = f"{_AROUND}«﴿“\"'({{["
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
    CITED = 3
    """In Qur'anic brackets, or in any marks after a colon."""


class _Piece(NamedTuple):
    text: str
    form: _Form
    role: Role
    is_evidence: bool
    """Whether the passage has it, or something near it."""
    opens: bool = False
    """Whether its line starts with it."""
    describes: bool = False
    """Whether its sentence only tells what the passage is about."""

    @property
    def is_offered(self) -> bool:
        return self.role >= Role.ITEM or self.form is _Form.ALONE

    @property
    def is_marked(self) -> bool:
        return self.form >= _Form.MARKED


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
        if len(lines) == 1 and lines[0].role is Role.PLAIN and self._is_answer(lines[0].text):
            lines = [lines[0]._replace(role=Role.ITEM)]  # it is offered, even if the question has its words
        main = [line for line in lines if not line.aside]
        asides = [line for line in lines if line.aside]
        fields = [line for line in main if line.role is Role.FIELD]
        echo = max((at for at, line in enumerate(main) if self._is_echo(line)), default=len(main))
        after_echo = main[echo + 1 :]
        # A model that was not tuned to chat goes on to invent the next question.
        other = next((at for at, line in enumerate(lines) if self._is_other_question(line)), 0)
        before_other = [line for line in lines[:other] if not (line.aside or self._is_echo(line))]
        listed = [line for line in asides if line.role >= Role.ITEM]
        invented: list[_Piece] = []
        for part in (fields, before_other, after_echo, main, listed, asides):
            pieces, said = self._heard(part)
            if part is after_echo and not any(piece.is_offered for piece in pieces):
                pieces = []  # prose after the passage comments on it
            chosen = _chosen(pieces)
            if (part is fields and chosen) or any(piece.is_evidence for piece in chosen):
                return Answers(tuple(dict.fromkeys(piece.text for piece in chosen)))
            if said in ABSTAINING and not any(piece.role >= Role.ANSWER for piece in invented):
                return Answers((), abstains=True)
            if part is main:
                invented = [] if said else chosen
                if said or any(piece.is_marked for piece in invented):
                    break
        return Answers(tuple(dict.fromkeys(piece.text for piece in invented)))

    def _is_echo(self, line: Line) -> bool:
        """Whether the line is the whole passage, and nothing offers it as an answer."""
        if line.role > Role.PLAIN or len(line.text) < len(self.passage.letters) or "﴿" in line.text:
            return False
        return skeleton(self.passage.text) in skeleton(line.text)

    def _is_other_question(self, line: Line) -> bool:
        return line.label == "question" and has_arabic(line.text) and not self._is_asked(line.text)

    def _heard(self, lines: Sequence[Line]) -> tuple[list[_Piece], Stance | None]:
        """The pieces, and the denial that stands at the end. What only explains a denial is left out."""
        pieces: list[_Piece] = []
        standing, settled, found = None, 0, False
        for line, text, said, own in self._sentences(lines):
            evidence = [piece for piece in own if piece.is_evidence]
            quoted = [piece for piece in evidence if piece.is_marked]
            if said is Stance.TURN:
                denial = standing or stance(text, turns=False)
                own, standing = evidence, None if evidence or line.role is Role.TOPIC else denial
            elif said and not any(piece.text == text.strip(_AROUND) for piece in evidence):
                # A comment does not take its quote back, and a denial that quotes rejects only that quote.
                is_comment = line.role >= Role.ITEM or said is Stance.NOT_SAID
                own = [piece for piece in quoted if piece.opens and is_comment]
                if not (own or (quoted and found)):
                    pieces[settled:] = [piece for piece in pieces[settled:] if _outlasts(piece, said)]
                    standing, settled = said, len(pieces)
            elif standing is Stance.NOT_SAID and any(not piece.describes for piece in quoted):
                standing = None
            elif standing:
                own = [piece for piece in evidence if piece.role >= Role.ANSWER]
            pieces += own
            found = found or any(piece.is_evidence for piece in own)
        return pieces, standing

    def _sentences(self, lines: Sequence[Line]) -> Iterator[tuple[Line, str, Stance | None, list[_Piece]]]:
        """Each with its line, stance and pieces. A line without a stance is kept whole."""
        found = lists_topics = comments = False
        for line in lines:
            if line.role is not Role.ITEM:  # it may introduce a list that is none of answers
                lists_topics = line.role is Role.TOPIC and bool(_LISTS_TOPICS.search(line.text))
                comments = line.role is Role.TOPIC and found
            said = [] if self.align(line.text) else sentences(line.text)
            for text, taken in said if any(taken for _, taken in said) else [(line.text, None)]:
                own = list(self._pieces(line._replace(text=text)))
                if own and text.lstrip(_OPENING).startswith(own[0].text.lstrip(_OPENING)):
                    own[0] = own[0]._replace(opens=True)
                if line.role is Role.ITEM and lists_topics:
                    own = [
                        piece._replace(form=_Form.IN_PROSE, role=Role.PLAIN, describes=True) for piece in own
                    ]
                elif TELLS_TOPIC.search(text):
                    own = [piece._replace(describes=True) for piece in own]
                if comments:
                    kept = (piece for piece in own if piece.is_evidence or piece.is_marked)
                    own = [
                        p._replace(role=Role.PLAIN, form=max(p.form, _Form.MARKED)) if p.form else p
                        for p in kept
                    ]
                found = found or any(piece.is_evidence for piece in own)
                yield line, text, taken, own

    def _pieces(self, line: Line) -> Iterator[_Piece]:
        text = VERSE_NUMBER.sub(" ", line.text).strip(_AROUND)
        role = max(line.role, Role.ANSWER) if _NAMES_ANSWER.search(text) and line.role else line.role
        if not _has_words(text):
            return
        spans = [s for s in marked(text, 0, len(text)) if _has_words(text[s.start : s.end])]
        if self.align(text) and (len(spans) < 2 or "﴿" in text):  # each verse may have brackets of its own
            if role >= Role.ITEM or spans or not self._is_asked(text):
                role = max(role, Role.ITEM) if spans else role
                yield _Piece(text, _Form.CITED if spans else _Form.ALONE, role, True)
            return
        names = dict.fromkeys(span.outer for span in spans if self._is_name(text, span, role))
        quoted = self._quoted(text, [span for span in spans if span.outer not in names], role)
        if any(piece.is_evidence for piece in quoted):
            yield from quoted
            return
        text = blanked(text, names, "|")
        is_prose = Role.TOPIC < role < Role.FIELD and not quoted
        if found := [*self._unmarked(text, role, line.bold if is_prose else None), *quoted]:
            yield from found
        elif role is Role.FIELD:
            yield _Piece(text, _Form.ALONE, role, self._is_near(text))
        elif is_prose:
            core = next(filter(_has_words, _REMARK.split(text.rpartition(": ")[2])), "").strip(_AROUND)
            is_verse = self._has_no_prose(core)
            if core and (role >= Role.ITEM or is_verse or len(core.split()) <= _SHORT):
                is_alone = role is Role.ITEM or (role > Role.ITEM and is_verse)
                form = _Form.ALONE if is_alone else _Form.IN_PROSE
                yield _Piece(core, form, role, is_verse and self._is_near(core))

    def _is_name(self, text: str, span: Marked, role: Role) -> bool:
        """Whether marks hold a name, the question, a rejected answer, or what someone else said."""
        quote, before = _with_lead(text, span)
        if _NOT_OFFERED.search(before):
            return True
        if span.is_quranic or (not before and role >= Role.ITEM):
            return False
        return self._is_asked(quote) or (bool(_OTHER_SPEAKER.search(before)) and not self._is_near(quote))

    def _quoted(self, text: str, spans: Sequence[Marked], role: Role) -> list[_Piece]:
        """Other words than the passage's are a gloss or a term, unless they stand as a quote does."""
        quoted: list[_Piece] = []
        for span in spans:
            quote, before = _with_lead(text, span)
            is_evidence, after_colon = self._is_near(quote), before.rstrip().endswith(":")
            if quoted:
                stands = before.strip(" ،,و")[-1:] in "»”\"'}"
            else:
                stands = role >= Role.ANSWER or (role > Role.TOPIC and (after_colon or not before))
            if is_evidence or span.is_quranic or stands:
                form = _Form.CITED if span.is_quranic or after_colon else _Form.MARKED
                quoted.append(_Piece(quote, form, role, is_evidence))
        return quoted

    def _unmarked(self, text: str, role: Role, bold: str | None) -> Iterator[_Piece]:
        """The evidence in a line without quotation marks: its clauses, or failing those, runs of words.

        Runs are looked for only in prose, of which `bold` has the words in bold.
        """
        alone: list[str] = []
        runs: list[str] = []
        stressed = set(WORD.findall(bold or ""))
        for part in filter(_has_words, _REMARK.split(REFERENCE.sub("|", text))):
            clauses = [part] if self.align(part) else list(filter(_has_words, _CLAUSE.split(part)))
            if any(map(self._is_slip, clauses)) and self._is_slip(part):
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
                elif bold is not None:
                    runs += self._runs(clause, stressed)
        form = _Form.ALONE if alone else _Form.IN_PROSE
        return (_Piece(found.strip(_AROUND), form, role, True) for found in alone or runs)

    def _runs(self, clause: str, stressed: set[str]) -> list[str]:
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
            bold = [number for number, word in enumerate(run) if word in stressed]
            if is_bold := any(self._tells(run[number]) for number in bold):
                run = run[bold[0] : bold[-1] + 1]
            if (is_bold or sum(map(self._tells, run)) > 1) and self.align(" ".join(run)):
                found.append(" ".join(run))
            at += max(size, 1)
        # A verse from elsewhere, or a garbled one, shares phrases with the passage without quoting it.
        longest = max((len(run.split()) for run in found), default=0)
        return found if stressed or 2 * longest > len(words) or not self._has_no_prose(clause) else []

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


def _outlasts(piece: _Piece, denial: Stance) -> bool:
    """Whether an answer stands although a denial follows it."""
    is_firm = denial is Stance.NO_ANSWER or piece.describes
    return piece.is_evidence and (piece.is_offered or not is_firm)


def _chosen(pieces: list[_Piece]) -> list[_Piece]:
    """The best-presented evidence, and whatever is offered in the same way."""
    evidence = [piece for piece in pieces if piece.is_evidence]
    if not evidence:
        return [p for p in pieces if p.is_marked] or [p for p in pieces if p.is_offered] or pieces
    marks = any(piece.is_marked for piece in evidence)
    apart = any(piece.form or piece.is_offered for piece in evidence)
    label = next(
        (at for at, p in enumerate(pieces) if p.is_evidence and p.role >= Role.ANSWER and p.form), -1
    )
    chosen: list[_Piece] = []
    letters = ""
    for at, piece in enumerate(pieces):
        if piece.role is Role.FIELD:
            keep = True
        elif at < label and piece.role < Role.ANSWER and not (piece.opens and piece.role is Role.ITEM):
            keep = False  # it leads up to the labelled answer
        elif piece.is_marked:  # prose comments on a labelled answer, and takes the words of any up again
            is_comment = (label >= 0 and piece.form < _Form.CITED) or skeleton(piece.text) in letters
            keep = piece.role >= Role.ITEM or not is_comment
        elif not piece.is_evidence:
            keep = piece.form is _Form.ALONE and not marks
        else:
            keep = piece.form is _Form.ALONE or not apart or (piece.is_offered and not marks)
        if keep:
            chosen.append(piece)
            letters = f"{letters[-2000:]} {skeleton(piece.text)}"
    return chosen


def _with_lead(text: str, span: Marked) -> tuple[str, str]:
    return text[span.start : span.end].strip(_AROUND), text[max(span.outer[0] - 60, 0) : span.outer[0]]


def _has_words(text: str) -> bool:
    return has_arabic(text) and has_arabic(REFERENCE.sub("", text))
