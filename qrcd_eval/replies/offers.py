"""What a reply offers as its answers. docs/systems/replies.md states these rules in full."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple, cast

from qrcd_eval.arabic.letters import WORD, blanked, has_arabic, skeleton, without_marks
from qrcd_eval.arabic.spellings import likeliest
from qrcd_eval.quotes.finding import Quote, find_quotes
from qrcd_eval.quran.alignment import Alignment, align, nearest
from qrcd_eval.quran.citations import Citation, find_citations
from qrcd_eval.quran.passage import prepared, without_formulas, words_of
from qrcd_eval.quran.search import Location, load_index
from qrcd_eval.quran.text import Reference, load_quran, sura_names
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
_AROUND = ' \t.,،؛;:*_|-–—"«»'
_NUMBERED = re.compile(r"[(\[][^()\[\]]{0,40}?\d[^()\[\]]{0,40}[)\]]")
_REMARK = re.compile(
    r"\s[-–—]\s|\( ?ص ?\)|[()\[\]:|/→=]|[A-Za-z][A-Za-z' ,]*+|،\s*+(?:أي|يعني|بمعنى)\s[^.]*+"
    r"|\b(?:عليه(?:ما?|ا)? (?:الصلاة و)?السلام|صلى الله عليه وسلم|سيدنا|عز وجل)\b|ﷺ"
)
_CLAUSE = re.compile(r"[،,؛;!؟?]|(?<!\.)\.(?!\.)")
_STRESS = re.compile(r"\*\*|(?<!\w)[وف]?(?:هو|هي|هم|هما|إنه|إنها|اسمه|اسمها)\s")
_NO_ANSWER_FOLLOWS = re.compile(
    r"(?:سورة|سؤالك?|ليست?|بدلا من|surah?|question|\bnot|rather than|instead of):?$", re.I
)
"""What leads up to a name, or to a rejected answer."""
_OTHER_SOURCE = re.compile(
    r"(?:كلمة|لفظ|word):?$|(?:(?:قال|يقول|قول|عن) (?:النبي|الرسول|رسول الله|ابن|الإمام|الشيخ|المفسرون)"
    r"|حديث|ﷺ|hadith)(?:(?!آية|قرآن|تعالى)[^.«»﴿﴾])*+$",
    re.I,
)
"""What leads up to a term, a Hadith or a commentator's words, which need not be in the Qur'an."""
_NARRATED = re.compile(r"\W{0,8}(?:رواه|أخرجه|متفق عليه)")
_FORMULA = re.compile("نعم|لا|yes|no|و?اللهاعلم|الحمدلله|بسماللهالرحمنالرحيم", re.I)
"""As skeletons."""
_FUNCTION_WORD = re.compile(
    "من|في|على|عن|إلى|أن|إن|ما|لا|لم|هو|هي|هم|هذا|هذه|ذلك|الذي|التي|الذين|ثم|أو|قد|كان|قال|له|به|كل|الله|انظر"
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
    """Whether it has its line to itself, or opens an item, as the prompts ask."""
    is_quote: bool = False
    """Whether it is marked, true, or nearly a verse. The model's own words are none, nor is a reference."""


class Reading(NamedTuple):
    """With no offer and no abstention, the rules could read nothing."""

    offers: Sequence[Offer] = ()
    abstains: str | None = None
    """How it says so."""
    references: Sequence[Reference] = ()
    """All that the reply gives, in its comments too."""


def read_reply(reply: str, question: str = "", passage: str | None = None) -> Reading:
    """Without a passage, the answers are from anywhere in the Qur'an."""
    lines, reader = _lines(reply), _Reader(question, passage)
    heard = reader.after_reasoning(lines)
    if heard and opens_with_no_answer(heard[0].text):
        return Reading(abstains='it opens with "no answer"')
    offers = reader.offers(heard)
    denial = any(denies(QUOTED.sub("", line.text)) or is_no_answer(line.text) for line in heard)
    if passage and not any(offer.found for offer in offers):
        offers = reader.with_prose(offers, heard, 4 if denial else 1)
    if denial and not any(offer.is_alone or offer.is_quote for offer in offers):
        return Reading(abstains="it quotes nothing, and denies that there is an answer")
    references = [one.reference for line in lines for one in _citations(line.text) if one.reference]
    own = {offer.cited for offer in offers if offer.found.how != "cited"}
    if passage is None and not own.issuperset(references):  # on its own line, one may still be a quote's
        found = (quote.alignment for quote in find_quotes("\n".join(line.text for line in heard)))
        alone = [cited.places[0].verses for cited in found if cited and cited.how == "cited"]
        offers = [o for o in offers if o.found.how != "cited" or o.cited in alone or None not in own]
        offers += [_cited(verses) for verses in alone if all(verses != offer.cited for offer in offers)]
    return Reading(offers, references=references)


def quotes_of(reply: str) -> list[Quote]:
    """What the misquote rate counts: the quotes of any text, and the answers that stand alone as quotes."""
    found, added = find_quotes(reply), []
    known = {skeleton(quote.text) for quote in found}
    alone = [offer for offer in read_reply(reply).offers if offer.is_alone]
    is_terse = len(alone) >= sum(has_arabic(_cleared(line.text)) for line in _lines(reply))
    for offer in (one for one in alone if one.is_marked or (is_terse and one.is_quote)):  # else a heading
        if has_arabic(text := offer.text) and skeleton(text) not in known:
            forms = "|".join(map(re.escape, (text, json.dumps(text)[1:-1], text.split()[0])))
            start, end = written.span() if (written := re.search(rf"(?<!\w )(?:{forms})", reply)) else (0, 0)
            found = [part for part in found if not start <= part.characters[0] < part.characters[1] <= end]
            added.append(Quote(text, (start, end), cast(Location, offer.found)))
    return sorted([*found, *added], key=lambda quote: quote.characters)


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
            for offer in () if self._leads_up(line, lines[at + 1 : at + _REACH]) else self.in_line(line):
                if offer.is_alone or skeleton(offer.text) not in said:  # prose takes an answer up again
                    offers.append(offer)
                    said = f"{said[-2000:]} {skeleton(offer.text)}"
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
        """The passage's words in prose count too. A labelled paraphrase then only led up to them."""
        prose = (line.text for line in lines if line.role is Role.PROSE and not self.in_line(line))
        texts = [words for text in prose for words in self._in_prose(text) if len(words.split()) >= fewest]
        kept = [offer for offer in offers if offer.is_marked or not texts or offer.why != _WHY[Role.LABELLED]]
        return [*kept, *(Offer(text, _WHY[Role.PROSE], self.find(text), is_quote=True) for text in texts)]

    def _in_line(self, line: Line) -> list[Offer]:
        citations = _citations(line.text)
        references = [(one.start, one.reference) for one in citations if one.reference]

        def offer(text: str, end: int = 0, *, marked: bool = False, alone: bool = False) -> Offer:
            cited = next((v for at, v in references if at >= end), references[-1][1] if references else None)
            why = "in quotation marks" if marked and line.role < Role.ITEM else _WHY[line.role]
            is_quote = bool(marked or self.find(text) or self._is_slip(text))
            return Offer(text, why, self.find(text, cited), cited, marked, alone, is_quote)

        if quoted := list(self._quoted(line)):
            fills = not re.search(r"[^\W\dو]", _cleared(QUOTED.sub("!", line.text)))
            opens = line.role >= Role.ITEM and not WORD.search(line.text, 0, quoted[0][1])
            reach = len(line.text) if fills else quoted[0][1] if opens else -1
            return [offer(words, end, marked=True, alone=at <= reach) for words, at, end in quoted]
        unquoted = QUOTED.sub(lambda marks: "|" if has_arabic(marks[0]) else marks[0], line.text)
        text, is_field = _cleared(unquoted), line.role is Role.FIELD
        if any(text in sura_names()[v.sura - 1] and text not in load_quran().text(v) for _, v in references):
            text = unquoted = ""  # in `الصافات (37:64)` the name is the sura's, unlike in `يوسف (12:10)`
        if line.role > Role.PROSE and (parts := self._parts(text)):
            return [offer(part, marked=is_field, alone=line.role >= Role.ITEM) for part in parts]
        if self.passage and not is_field and skeleton(self.passage) in skeleton(text):
            return []  # an echo
        last = text.rpartition(":")[2].strip(_AROUND)
        if line.role is Role.PROSE and self._is_true(last) and skeleton(last) not in self.question:
            return [offer(last, alone=True)]
        if not is_field and (inside := self._inside(unquoted, line.role)):
            return [offer(words, alone=words == text) for words in inside]
        is_talk = line.role < Role.ITEM or _FORMULA.fullmatch(skeleton(text))
        if is_talk or says_no_answer(text) or refuses(text):
            return []
        if citations and not (has_arabic(text) and _NUMBERED.search(line.text.strip(_AROUND)[-45:])):
            return [_cited(verses) for _, verses in references if self.passage is None]
        return [offer(text, marked=is_field, alone=True)] if WORD.search(text) else []

    def _quoted(self, line: Line) -> Iterator[tuple[str, int, int]]:
        """The Arabic in quotation marks, and where it stands, unless it is said to be something else."""
        text = line.text
        if (verses := re.search(r"﴿[^﴿﴾]*+(?:﴾\W*+﴿[^﴿﴾]*+)++﴾", text)) and self.find(verses[0]):
            text = text.replace(verses[0], f"﴿{re.sub('[﴿﴾]', ' ', verses[0][1:-1])}﴾")
        for match in QUOTED.finditer(text):
            before = without_marks(text[max(match.start() - 120, 0) : match.start()]).rstrip("* ")
            quote, is_quranic = match[0][1:-1], match[0][0] in "﴿﴾"
            is_frame = not is_quranic and QUOTED.search(quote) and not self.find(quote)
            if is_frame and (inner := list(self._quoted(line._replace(text=quote)))):
                yield from ((words, *match.span()) for words, _, _ in inner)
                continue
            quote = _NUMBERED.sub(" ", quote.replace("**", "")).strip(_AROUND)
            stands = is_quranic or (line.role >= Role.SUPPORT and not WORD.search(before))
            is_other = _NO_ANSWER_FOLLOWS.search(before) or skeleton(quote) in self.question
            if not (is_other or self.find(quote)):
                is_other = bool(_OTHER_SOURCE.search(before) or _NARRATED.match(text, match.end()))
            if has_arabic(quote) and not is_no_answer(quote) and (stands or not is_other):
                yield quote, *match.span()

    def _parts(self, text: str) -> list[str]:
        """The line if it is a quote as it stands, or else its longest part that is, without the remarks."""
        if self._is_true(text := text.replace("**", "")):
            return [text]
        found = []
        for part in filter(has_arabic, _REMARK.split(text)):
            clauses = [part] if self._is_true(part) else list(filter(has_arabic, _CLAUSE.split(part)))
            clauses = [one.strip(_AROUND) for one in clauses if not _FORMULA.fullmatch(skeleton(one))]
            found += [clauses] if clauses and all(map(self._is_true, clauses)) else []
        slip = [[text]] if not found and self._is_slip(text) else []
        return max(found or slip, key=lambda clauses: len(" ".join(clauses).split()), default=[])

    def _inside(self, text: str, role: Role) -> list[str]:
        """The quotes that need no marks to be told from prose."""
        found = [one.text for one in find_quotes(text) if one.alignment.how != "cited" and " " in one.text]
        if self.passage and all(map(self.find, found)) and (found or role > Role.PROSE):
            return self._in_prose(text) or found
        return found

    def _in_prose(self, text: str) -> list[str]:
        found: list[str] = []
        for part in _REMARK.split(_cleared(QUOTED.sub("|", text), "|")):
            for clause in filter(has_arabic, [part] if self._is_true(part) else _CLAUSE.split(part)):
                pieces = [clause] if self._is_true(clause) else _STRESS.split(clause)
                stressed = [p for p in pieces if self._is_true(p) and skeleton(p) not in self.question]
                found += stressed or ([clause] if self._is_slip(clause) else self._runs(clause))
        return [words.replace("**", "").strip(_AROUND) for words in found]

    def _runs(self, clause: str) -> Iterator[str]:
        """The stretches that are the passage's, with two telling words or more, not all the question's."""
        run: list[str] = []
        for word in [*WORD.findall(clause), ""]:
            if word and run and self.find(" ".join([*run, word])):
                run.append(word)
                continue
            telling = [w for w in map(likeliest, run) if not _FUNCTION_WORD.fullmatch(w)]
            if len(telling) > 1 and any(skeleton(w) not in self.question for w in telling):
                yield " ".join(run)
            bare = re.sub("^[وفبلك]", "", word)  # as in بألف سنة
            run = [word] if self.find(word) else [bare] if self.find(bare) else []

    def _find(self, text: str, cited: Reference | None = None) -> Alignment:
        if re.match(r"\W*+\d++ \w++\W*+$", text) and not prepared(self.passage or "").has_numbers:
            text = ""  # in `950 سنة` the number is no verse's, and the word alone is no quote
        return load_index().find(text, cited).location if self.passage is None else align(self.passage, text)

    def _is_true(self, text: str) -> bool:
        if not has_arabic(text) or _FORMULA.fullmatch(skeleton(text)) or is_no_answer(text):
            return False
        words = WORD.findall(self.find(text).text or "")
        return words == ["الله"] or not all(map(_FUNCTION_WORD.fullmatch, words))

    def _is_slip(self, text: str) -> bool:
        """Whether it is nearly a verse, whose true parts must not be picked out. Prose adds words to one."""
        if not (place := has_arabic(text) and self.find(text).nearest):
            return False
        source = prepared(self.passage or place.text)
        near = nearest(without_formulas(words_of(text, source)), source)
        if not (near and near.is_slip and sum(near.same) > 1):
            return False
        return any(own for _, own in near.differences) and (near.same[0] or len(near.differences) == 1)


def _cited(verses: Reference) -> Offer:
    return Offer(str(verses), "a reference without a quote", load_index().cited(verses), verses)


def _citations(text: str) -> list[Citation]:
    """A quote's last word may be a sura's name, so it is kept from the numbers."""
    text = QUOTED.sub(lambda marks: marks[0] if re.search(r"\d", marks[0]) else "!" * len(marks[0]), text)
    text = re.sub(r"(?<!\d)[(\[|–—-](?= ?\d{1,3} ?: ?\d)", "!", text)
    return [one for one in find_citations(text) if one.certain]


def _cleared(text: str, gap: str = " ") -> str:
    """Without its references, no word of which is an answer."""
    text = _NUMBERED.sub(gap, text)
    return blanked(text, (one[:2] for one in _citations(text)), gap).strip(_AROUND)


def _lines(reply: str) -> list[Line]:
    first, *others = lines = lines_of(reply) or [Line("", Role.PROSE)]
    is_bare = first.role is Role.PROSE and has_arabic(first.text) and len(first.text.split()) <= _BARE
    return [first._replace(role=Role.LABELLED)] if is_bare and not others else lines
