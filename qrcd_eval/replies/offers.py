"""What a reply offers as its answers. docs/systems/replies.md states these rules in full."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from qrcd_eval.arabic.letters import WORD, blanked, has_arabic, letters_of, skeleton, without_marks
from qrcd_eval.arabic.spellings import likeliest
from qrcd_eval.quotes.finding import Quote, find_quotes
from qrcd_eval.quran.alignment import Alignment, align, nearest
from qrcd_eval.quran.citations import find_citations
from qrcd_eval.quran.passage import prepared, sought, without_formulas, words_of
from qrcd_eval.quran.search import Location, load_index
from qrcd_eval.quran.text import Reference
from qrcd_eval.replies.denials import denies, is_no_answer, opens_with_no_answer, refuses, says_no_answer
from qrcd_eval.replies.layout import QUOTED, Line, Role, lines_of

_WHY = {
    Role.TOPIC: "in prose",
    Role.PROSE: "in prose",
    Role.SUPPORT: "beside an answer",
    Role.ITEM: "in a list",
    Role.LABELLED: "under an answer label",
    Role.FIELD: "in an answer field",
}
_BARE = 6
"""In words. A reply that is no longer, and has no layout, is itself the answer."""
_REACH = 12
"""In lines: how far below a heading or a label its quote may stand."""
_AROUND = " \t.,،؛;:*_|-–—"
_NUMBERED = re.compile(r"[(\[][^()\[\]]{0,40}?\d[^()\[\]]{0,40}[)\]]")
_REMARK = re.compile(
    r"\s[-–—]\s|[()\[\]:|/→=]|[A-Za-z][A-Za-z' ,]*+|،\s*+(?:أي|يعني|بمعنى)\s[^.]*+"
    r"|\b(?:عليه(?:ما?|ا)? (?:الصلاة و)?السلام|صلى الله عليه وسلم|سيدنا|عز وجل)\b|ﷺ"
)
_CLAUSE = re.compile(r"[،,؛;!؟?]|(?<!\.)\.(?!\.)")
_STRESS = re.compile(r"\*\*|(?<!\w)[وف]?(?:هو|هي|هم|هما|إنه|إنها|اسمه|اسمها)\s")
_SOMETHING_ELSE = re.compile(
    r"(?:سورة|كلمة|لفظ|سؤالك?|ليست?|بدلا من|surah?|word|question|\bnot|rather than|instead of):? ?$"
    r"|(?:(?:قال|يقول|قول|عن) (?:النبي|الرسول|رسول الله|ابن|الإمام|الشيخ|المفسرون)|حديث|ﷺ|hadith)"
    r"(?:(?!آية|قرآن|تعالى(?! ?علي))[^.«»﴿﴾])*+$",
    re.I,
)
"""What leads up to a name, to a rejected answer, or to a Hadith or a commentator's words."""
_NARRATED = re.compile(r"\W{0,8}(?:رواه|أخرجه|متفق عليه)")
_FORMULAS = frozenset(
    map(
        skeleton, ("نعم", "لا", "yes", "no", "والله أعلم", "الله أعلم", "الحمد لله", "بسم الله الرحمن الرحيم")
    )
)
_FUNCTION_WORDS = frozenset(
    WORD.findall(
        "من في على عن إلى أن إن ما لا لم هو هي هم هذا هذه ذلك الذي التي الذين ثم أو قد كان قال له به كل الله"
    )
)


class Offer(NamedTuple):
    text: str
    why: str
    found: Alignment
    """In the passage, or else in the Qur'an. A reference without a quote is `cited`."""
    cited: Reference | None = None
    """The reference that goes with it."""
    is_marked: bool = False
    is_alone: bool = False
    """Whether it opens a line that holds an answer, as the prompts ask."""

    @property
    def is_quote(self) -> bool:
        """A paraphrase is none, and nor is a reference."""
        return self.is_marked or (self.found.how != "cited" and bool(self.found or self.found.nearest))


class Reading(NamedTuple):
    """With no offer and no abstention, the rules could read nothing."""

    offers: Sequence[Offer] = ()
    abstains: str | None = None
    """How it says so."""
    references: Sequence[Reference] = ()
    """All that the reply gives, in its comments too."""


def read_reply(reply: str, question: str = "", passage: str | None = None) -> Reading:
    """Without a passage, the answers are from anywhere in the Qur'an."""
    lines = lines_of(reply)
    if len(lines) == 1 and lines[0].role is Role.PROSE and _is_bare(lines[0].text):
        lines = [lines[0]._replace(role=Role.LABELLED)]
    reader = _Reader(question, passage)
    heard = reader.after_reasoning(lines)
    if heard and opens_with_no_answer(heard[0].text):
        return Reading(abstains='it opens with "no answer"')
    offers = reader.offers(heard)
    denial = any(denies(QUOTED.sub("", line.text)) or is_no_answer(line.text) for line in heard)
    if not any(offer.found and offer.is_quote for offer in offers):
        offers = reader.with_prose(offers, heard, 4 if denial else 1)
    if denial and not any(o.found.how != "cited" and (o.is_alone or o.is_quote) for o in offers):
        return Reading(abstains="it quotes nothing, and denies that there is an answer")
    references = [verses for line in lines for _, verses in _references(line.text)]
    if passage is None and not {offer.cited for offer in offers}.issuperset(references):
        found = (quote.alignment for quote in find_quotes("\n".join(line.text for line in heard)))
        alone = [cited.places[0].verses for cited in found if cited and cited.how == "cited"]
        offers += [_cited(verses) for verses in alone if all(verses != offer.cited for offer in offers)]
    return Reading(offers, references=references)


def quotes_of(reply: str) -> list[Quote]:
    """What the misquote rate counts: the quotes of any text, and the answers that stand alone as quotes."""
    quotes = find_quotes(reply)
    known = {skeleton(quote.text) for quote in quotes}
    for offer in read_reply(reply).offers:
        is_claimed = offer.is_alone and (offer.is_marked or offer.found) and offer.found.how != "cited"
        if is_claimed and has_arabic(offer.text) and skeleton(offer.text) not in known:
            written = next((w for w in (offer.text, json.dumps(offer.text)[1:-1]) if w in reply), None)
            if written and isinstance(offer.found, Location):
                start = reply.index(written)
                end = start + len(written)
                quotes = [q for q in quotes if q.characters[1] <= start or end <= q.characters[0]]
                quotes.append(Quote(offer.text, (start, end), offer.found))
    return sorted(quotes, key=lambda quote: quote.characters)


class _Reader:
    def __init__(self, question: str, passage: str | None) -> None:
        self.question, self.passage = skeleton(question), passage
        self.find = cache(self._find)
        self.in_line = cache(self._in_line)

    def after_reasoning(self, lines: Sequence[Line]) -> list[Line]:
        """What precedes the answer's label is reasoning, and a second question is the model's own."""
        asked = next((at for at, line in enumerate(lines) if at and line.label == "question"), 0)
        before = [line for line in lines[:asked] if line.role]
        if any(self.find(line.text) or line.role >= Role.ITEM for line in before[:1]):
            lines = before
        heard = [line for line in lines if line.role]
        finals = [at for at, line in enumerate(heard) if line.label == "final" and line.role < Role.FIELD]
        labels = (at for at, line in enumerate(heard) if line.label in ("answer", "final"))
        answer = heard[finals[-1] if finals else next(labels, 0) :]
        if answer and (opens_with_no_answer(answer[0].text) or any(o.is_quote for o in self.offers(answer))):
            heard = answer
        return [line for line in heard if line.role is Role.FIELD] or heard

    def offers(self, lines: Sequence[Line]) -> list[Offer]:
        offers: list[Offer] = []
        said = ""
        for at, line in enumerate(lines):
            if not self._leads_up(line, lines[at + 1 : at + _REACH]):
                own = [
                    offer
                    for offer in self.in_line(line)
                    if offer.is_alone or skeleton(offer.text) not in said
                ]
                offers += own
                said = " ".join([said[-2000:], *(skeleton(offer.text) for offer in own)])
        return offers

    def _leads_up(self, line: Line, below: Sequence[Line]) -> bool:
        """Whether it is an item that heads a quote, or a labelled paraphrase that a quote backs."""
        own, is_item = self.in_line(line), line.role is Role.ITEM
        if line.role < Role.ITEM or any(o.is_marked or (o.is_quote and not is_item) for o in own):
            return False
        spans_gaps = not is_item or line.text.endswith("**")
        block = takewhile(lambda under: under.role < line.role and (spans_gaps or under.attached), below)
        return any(offer.is_quote for under in block for offer in self.in_line(under))

    def with_prose(self, offers: list[Offer], lines: Sequence[Line], fewest: int) -> list[Offer]:
        """Where nothing that is set apart is right, words of the source in the prose count too."""
        texts = [
            text
            for line in lines
            if Role.TOPIC < line.role < Role.ITEM and not self.in_line(line)
            for text in self._in_prose(QUOTED.sub("|", line.text))
            if len(text.split()) >= fewest
        ]
        if texts:  # a paraphrase before them only led up to them
            offers = [offer for offer in offers if offer.is_marked or offer.why == _WHY[Role.ITEM]]
        return [*offers, *(Offer(text, _WHY[Role.PROSE], self.find(text)) for text in texts)]

    def _in_line(self, line: Line) -> list[Offer]:
        references = _references(line.text)

        def offer(text: str, end: int = 0, *, marked: bool = False, alone: bool = False) -> Offer:
            cited = next((v for at, v in references if at >= end), references[-1][1] if references else None)
            why = "in quotation marks" if marked and line.role < Role.ITEM else _WHY[line.role]
            return Offer(text, why, self.find(text, cited), cited, marked, alone)

        if quoted := list(self._quoted(line)):
            opens = line.role >= Role.ITEM and not WORD.search(line.text, 0, quoted[0][1])
            return [offer(t, end, marked=True, alone=opens and at == quoted[0][1]) for t, at, end in quoted]
        text = _NUMBERED.sub(" ", QUOTED.sub(lambda m: "|" if has_arabic(m[0]) else m[0], line.text)).strip(
            _AROUND
        )
        if line.role > Role.PROSE and (parts := self._parts(text)):
            return [
                offer(part, marked=line.role is Role.FIELD, alone=line.role >= Role.ITEM) for part in parts
            ]
        if line.role is Role.PROSE and self._stands_alone(own := text.rpartition(":")[2].strip(_AROUND)):
            return [offer(own, alone=True)]
        if line.role < Role.FIELD and (inside := self._inside(line, text)):
            return [offer(words) for words in inside]
        if line.role < Role.ITEM or _is_talk(text):
            return []
        if references and not (has_arabic(text) and _NUMBERED.search(line.text.strip(_AROUND)[-45:])):
            return [_cited(verses) for _, verses in references if self.passage is None]
        return [offer(text, marked=line.role is Role.FIELD, alone=True)] if WORD.search(text) else []

    def _quoted(self, line: Line) -> Iterator[tuple[str, int, int]]:
        """The Arabic in quotation marks, and where it stands, unless it is said to be something else."""
        text = line.text
        if (verses := re.search(r"﴿[^﴿﴾]*+(?:﴾\W*+﴿[^﴿﴾]*+)++﴾", text)) and self.find(verses[0]):
            text = text.replace(verses[0], f"﴿{re.sub('[﴿﴾]', ' ', verses[0][1:-1])}﴾")
        for match in QUOTED.finditer(text):
            quote, before = match[0][1:-1], text[max(match.start() - 120, 0) : match.start()].rstrip("* ")
            is_quranic = match[0][0] in "﴿﴾"
            is_frame = not is_quranic and QUOTED.search(quote) and not self.find(quote)
            if is_frame and (inner := list(self._quoted(line._replace(text=quote)))):
                yield from ((words, *match.span()) for words, _, _ in inner)
                continue
            quote = _NUMBERED.sub(" ", quote.replace("**", "")).strip(_AROUND)
            stands = is_quranic or (line.role >= Role.SUPPORT and not WORD.search(before))
            is_other = (
                skeleton(quote) in self.question
                or _SOMETHING_ELSE.search(without_marks(before))
                or (_NARRATED.match(text, match.end()) and not self.find(quote))
            )
            if has_arabic(quote) and not is_no_answer(quote) and (stands or not is_other):
                yield quote, *match.span()

    def _parts(self, text: str) -> list[str]:
        """The line if it is a quote as it stands, or else its longest part that is, without the remarks."""
        if self._is_true(text := text.replace("**", "")):
            return [text]
        found = []
        for part in filter(has_arabic, _REMARK.split(text)):
            clauses = [part] if self._is_true(part) else list(filter(has_arabic, _CLAUSE.split(part)))
            clauses = [clause.strip(_AROUND) for clause in clauses if skeleton(clause) not in _FORMULAS]
            found += [clauses] if clauses and all(map(self._is_true, clauses)) else []
        slip = [[text]] if not found and self._is_slip(text) else []
        return max(found or slip, key=lambda clauses: len(" ".join(clauses).split()), default=[])

    def _stands_alone(self, text: str) -> bool:
        """Whether a plain line is an answer, and no echo of the question or of the passage."""
        return self._is_true(text) and skeleton(text) not in self.question and not self._is_echo(text)

    def _is_echo(self, text: str) -> bool:
        return bool(self.passage) and skeleton(self.passage or "") in skeleton(text)

    def _inside(self, line: Line, text: str) -> list[str]:
        """The quotes that need no marks to be told from prose. An echo of the passage is none."""
        if self._is_echo(text):
            return []
        unmarked = blanked(line.text, (match.span() for match in QUOTED.finditer(line.text)), "|")
        found = [
            quote.text
            for quote in find_quotes(unmarked)
            if quote.alignment.how != "cited" and " " in quote.text
        ]
        if self.passage and all(map(self.find, found)) and (found or line.role > Role.PROSE):
            return self._in_prose(text) or found
        return found

    def _in_prose(self, text: str) -> list[str]:
        found: list[str] = []
        for part in _REMARK.split(_NUMBERED.sub("|", text)) if self.passage else ():
            for clause in filter(has_arabic, [part] if self._is_true(part) else _CLAUSE.split(part)):
                pieces = [clause] if self._is_true(clause) else _STRESS.split(clause)
                stressed = [p for p in pieces if self._is_true(p) and skeleton(p) not in self.question]
                found += stressed or ([clause] if self._is_slip(clause) else self._runs(clause))
        return [words.replace("**", "").strip(_AROUND) for words in found]

    def _runs(self, clause: str) -> list[str]:
        """The stretches that are the passage's, with two words or more beyond the question's."""
        passage = prepared(self.passage or "")
        words = words_of(clause, passage)
        wanted, found, at = sought(words, passage), [], 0
        while at < len(words):
            starts = [s.start for s in passage.respelt(wanted[at : at + 1]) if passage.cut(s) in (0, 1)]
            size = passage.longest_run(map(wanted.__getitem__, range(at, len(words))), starts)
            run = words[at : at + size]
            joined = letters_of(words[at - 1]) if at and run else ""
            if joined[:1] in tuple("وفبلك") and self.find(" ".join([joined[1:], *run])):
                run.insert(0, joined[1:])  # as in بألف سنة
            telling = [
                w
                for w in map(likeliest, run)
                if w not in _FUNCTION_WORDS and skeleton(w) not in self.question
            ]
            found += [" ".join(run)] if len(telling) > 1 and self.find(" ".join(run)) else []
            at += max(size, 1)
        return found

    def _find(self, text: str, cited: Reference | None = None) -> Alignment:
        if re.match(r"\W*+\d++ \w++\W*+$", text) and not prepared(self.passage or "").has_numbers:
            text = ""  # in `950 سنة` the number is no verse's, and the word alone is no quote
        return load_index().find(text, cited).location if self.passage is None else align(self.passage, text)

    def _is_true(self, text: str) -> bool:
        words = set(map(likeliest, WORD.findall(text)))
        if not has_arabic(text) or skeleton(text) in _FORMULAS or is_no_answer(text):
            return False
        return (words == {"الله"} or not words <= _FUNCTION_WORDS) and bool(self.find(text))

    def _is_slip(self, text: str) -> bool:
        """Whether it is a quote with a mistake, whose true parts must not be picked out."""
        if not (place := has_arabic(text) and self.find(text).nearest):
            return False
        source = prepared(self.passage or place.text)
        near = nearest(without_formulas(words_of(text, source)), source)
        return bool(near and near.is_slip and sum(near.same) > 1)


def _cited(verses: Reference) -> Offer:
    return Offer(str(verses), "a reference without a quote", load_index().cited(verses), verses)


def _references(text: str) -> list[tuple[int, Reference]]:
    """Each with its offset. A quote's last word may be a sura's name, so it is kept from the numbers."""
    text = blanked(
        text, (match.span() for match in QUOTED.finditer(text) if not re.search(r"\d", match[0])), "!"
    )
    text = re.sub(r"[(\[](?= ?\d{1,3} ?: ?\d)", "!", text)
    return [
        (found.start, found.reference) for found in find_citations(text) if found.certain and found.reference
    ]


def _is_bare(text: str) -> bool:
    return has_arabic(text) and len(text.split()) <= _BARE and not text.endswith((":", "؟", "?"))


def _is_talk(text: str) -> bool:
    return skeleton(text).lower() in _FORMULAS or says_no_answer(text) or refuses(text)
