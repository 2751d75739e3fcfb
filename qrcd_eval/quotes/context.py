"""A free text as its marks, its words and its references, and what the writer says around a quote.

The order of reading matters. First come the marks and the Qur'an's own words. References are read only in
what is left, since many verses end with a word that names a sura.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple
from unicodedata import digit

from qrcd_eval.arabic.letters import (
    MARKS,
    WORD,
    blanked,
    fold,
    has_arabic,
    letters_of,
    plain_text,
    vowels_aside,
    without_marks,
)
from qrcd_eval.arabic.spellings import is_vowelled
from qrcd_eval.quran.citations import Citation, find_citations
from qrcd_eval.quran.search import load_index

CITED = "¦"
"""What fills a reference, so that it has no words."""
SEAL = "‡"
"""What fills the words that close a recitation."""
_CLOSING = re.compile(vowels_aside("صدق الله (?:العلي )?العظيم"))
_REACH = 160
"""In characters: how far from a quote its introduction and its reference are looked for."""

_STOP = re.compile(rf"[!?؟:：\n|{CITED}{SEAL}]|(?<!\.)\.(?!\.)")
_CLOSERS = dict(zip("﴿﴾{«“„‘「([<\"'", ("﴾", "﴿", "}", "»", "”“", "“”", "’", *"」)]>\"'"), strict=True))
_NUMBER = r"[﴿﴾(\[{«] ?\^?\d{1,4} ?[﴾﴿)\]}»]"
_MARK = re.compile(rf"{_NUMBER}|[﴿﴾{{}}«»“”„‘’「」()\[\]<>\"'\n]")
_OPENING = re.compile(r"[﴿﴾}»”\")]?[ *،,]{0,4}[(\[«“\"]")
_THEN_CITED = re.compile(rf"[^\w\n]{{1,6}}{CITED}")
_LAST_IN_PLAIN_MARKS = re.compile(r"""(?<=["'«“(])[^"'»”)\n]{1,999}+["'»”)][^\w:؟?]{0,99}?(?:[.\n]|$)""")
"""After "the meaning of His words", they are that meaning. If the sentence goes on, they are the verse."""
_IN_WORD = re.compile(rf"(?:[^\W\d_وبفك]|[^\W\d_][{MARKS}]*[^\W\d_])[{MARKS}]*$")
_LAST_WORD = re.compile(rf".*(?:[^\W\d]|{CITED})", re.S)
_CALL = re.compile(r"[^\w\n]{0,8}?(?:\[\^(\w{1,20})|[(\[«^] ?(\d{1,4})\b|([⁰¹²³⁴-⁹]+))")
_LABEL = r"[(\[«]{1,2}[ ^]?(\d{1,4}|(?<=\^)\w{1,20}) ?[)\]»]{1,2}"
_NOTE = re.compile(
    rf"(?:^[ \t]*+|(?<={CITED}\. ))(?:{_LABEL}|([⁰¹²³⁴-⁹]+)|(\d{{1,4}}) ?(?:[-.)–ـ]|(?={CITED})))"
    rf"(.*?(?:{CITED}\. (?=[(\[]\d)|$))",
    re.M,
)
_BEFORE_REFERENCE = re.compile(
    r"[\W\d]*?(?:(?:الآي(?:ة|ات)|[Qq]ur['’]?[aā]n|القرآن(?: الكريم)?)[\W\d]*?){0,2}"
    r"(?:(?<![.،,] )(?:في|من|in|from) )?"
)

# The rest are matched against folded words, with single spaces between them.
_PERSON = re.compile(r"\bو?(?:رحمهم?|حفظه|رضي|صلي|عبد|نبي) الله(?: تعالي)?|(?<=رسول) الله")
_GOD = r"(?:[وف]?الله|ربنا|ربكم|ربك|المولي|الحق|الباري|و?تعالي|سبحانه|تبارك|عز وجل|عز من قايل|جل \w+|ﷻ)"
_SAYS = r"[وف]?(?:قال|[يت]قول|[لكب]?قوله?|القايل|ذكر|يذكر|انزل)"
_BOOK = r"(?:[وف]?(?:ال)?(?:قران|ايه|ايات)|كتاب الله|كتابه|محكم \w+|التنزيل)"
_GOD_SAYS = re.compile(
    rf"\b(?:{_SAYS} {_GOD}|(?:(?:^|[لوف]?ان |لكن |كما )الله|(?!الله){_GOD}) (?:قال|ب?يقول|فقال|بقوله)"
    r"|(?:allah|god)(?: \w+){0,3} sa(?:ys|id))\b"
)
_BOOK_SAYS = re.compile(
    rf"(?:^|\b(?:[وف]?(?:جاء|ورد|ذكر|نص)ت?|كما|[وف]?[يت]قول|قال(?= (?:في )?القران)|و?الدليل|بعض)(?: ذلك)? )"
    rf"(?:و?(?:في|من) )?(?:هذه )?{_BOOK}\b|\b{_BOOK} ب?[يت]قول\b"
    r"|\b(?:qur ?an|verse|ayah)(?: says| states| reads|$)"
)
_INTRODUCING = re.compile(
    rf"(?:(?:{CITED}|{_GOD}|{_BOOK}|ف?قال|[يت]قول|ب?قوله?|قايلا|الكريمه?|العزيز|قرانيه|في|فيها|حيث|اذ|ايضا"
    r"|تنص|هي|التاليه|allah|god|says|states|reads|where|it|which)(?: |$))*"
)
_OPENS_NOTE = re.compile(rf"(?:(?:{_BOOK}|الكريم|جزء|من|the|holy|qur ?an)(?: |$))*")
_AGAIN = re.compile(r"(?:و|ثم )(?:قال|يقول|قوله)(?: ايضا)?")
_ANOTHER = re.compile(r"\b(?:و(?:قد )?(?:قال|يقول|قوله?)|(?:قال|يقول|قول) (?!في\b|له)\w|(?:ثم|رسول|النبي)\b)")
_GLOSS = re.compile(
    r"\b[وف]?(?:اي|يعني|قيل|يقال|ب?(?:ال)?(?:معني|مراد|تقدير|تفسير|ترجمه)(?:ه|ها)?|الاصل|قرا|قري|[لب]?قراء[هت]\w*|يقل|كانه"
    r"|الشاعر|[يت]?دعو|دعا|(?:ال)?دعاء\w?|meaning|means)\b"
)
_OPENS_GLOSS = re.compile(r"و?(?:اي|[يت]عني|ب?(?:ال)?(?:معني|معنا|مراد|مقصود)(?:ه|ها)?)\b")
_EXPLAINS = re.compile(rf"[وف]?(?:ال)?(?:معني|مراد|مقصود|تفسير|مضمون|مفاد) (?:من )?{_SAYS} ")
_AS_IF = re.compile(r"\b(?:[وف]?كانه|(?:اي|معناه|و?المعني) و?(?:قال|يقول))\b")
_HADITH = re.compile(
    rf"\b(?:[ولف]?(?:ال|ل)?(?:حديث|احاديث)|و?(?:رواه|روي|اخرجه?|يرويه)|(?:ال)?قدسي"
    r"|لسان (?:رسوله|نبيه)|(?:في|بعض) الاثا?ر|الصحيح(?:ين)?|hadith|prophet"
    rf"|(?:{_SAYS}|و?عن|ان) (?:النبي|الرسول|رسول|ﷺ|- عليه|عليه الصلاه))\b|(?:وسلم|ﷺ) (?:انه )?ف?(?:قال|يقول)"
)
_NAMES_A_VERSE = re.compile(rf"{CITED}|\b(?:{_BOOK}|تلا|قرا|قوله تعالي|ف?انزل)\b")
_NARRATED = re.compile(r"(?:و?رواه|روايه|اخرجه|متفق عليه|صحيح|حديث|البخاري|مسلم|سنن|مسند|sahih|bukhari)\b")


class Marked(NamedTuple):
    """What stands between two marks. One that is never closed runs to the end of its line."""

    start: int
    end: int
    mark: str
    closed: bool = True

    @property
    def outer(self) -> tuple[int, int]:
        return self.start, self.end + self.closed


class Claim(IntEnum):
    """What the writer says that some words are."""

    HADITH = 0
    GLOSS = 1
    """Or a prayer, or another reading."""
    NOTHING = 2
    VERSE = 3
    """By naming the Qur'an, or by a reference."""
    GOD_SAYS = 4


class Link(NamedTuple):
    """A reference that may be a quote's. Only one that is `firm` can be wrong: the others must fit."""

    citation: Citation
    firm: bool


class Word(NamedTuple):
    start: int
    end: int
    text: str
    run: int = 0
    """The number, from 1, of the run of three of the Qur'an's words or more that it lies in."""


Words = Sequence[Word]


def _marked(text: str) -> list[Marked]:
    """All that stands in quotation marks or brackets, outer before inner. A lone number is none."""
    spans: list[Marked] = []
    opened: list[tuple[str, int]] = []

    def abandon(depth: int, end: int) -> None:
        for mark, start in opened[depth:]:
            if mark in '﴿«{“"':
                line_end = text.find("\n", start, end)
                spans.append(Marked(start, end if line_end < 0 else line_end, mark, closed=False))
        del opened[depth:]

    for match in _MARK.finditer(text):
        mark, (at, after) = match[0], match.span()
        depth = next((n for n in range(len(opened))[::-1] if mark in _CLOSERS[opened[n][0]]), None)
        joined = bool(_IN_WORD.search(text, max(at - 8, 0), at)) if mark in "\"'’“﴾" else False
        opens = not joined and text[after : after + 1].isalpha()
        if mark == "\n":  # only ornate marks, and those that hug their first word, go on to the next line
            loose = (n for n, (one, start) in enumerate(opened) if not _may_wrap(text, one, start, after))
            abandon(next(loose, len(opened)), at)
        elif joined and text[after : after + 1].isalpha() and mark in "'’":
            continue
        elif depth is not None and not (opens and mark in "\"'“" and text[at - 1] in " :"):
            abandon(depth + 1, at)
            mark, start = opened.pop()
            spans.append(Marked(start, at, mark))
        elif mark in _CLOSERS and not (joined and mark != "“"):
            again = (n for n, (one, _) in enumerate(opened) if one == mark == "﴿" or len(opened) > 8)
            abandon(next(again, len(opened)), at)
            opened.append((mark, after))
    abandon(0, len(text))
    return sorted(spans, key=lambda span: (span.start, -span.end))


def _may_wrap(text: str, mark: str, start: int, next_line: int) -> bool:
    hugs = mark in '"“([' and text[start] != " " and text[next_line : next_line + 2].strip() != ""
    return hugs or mark in "﴿«{"


class Context:
    def __init__(self, given: str) -> None:
        self._plain = self.text = plain_text(given.replace("<sup>", "    ^"))
        self.spans = _marked(self.text)
        self._words = [Word(*w.span(), w[0]) for w in WORD.finditer(self.text) if _is_word(w[0])]
        self.runs: list[Words] = []
        edges = sorted({0, len(given), *(at for span in self.spans for at in (span.start, span.end))})
        for start, end in pairwise(edges):
            self._find_runs(self.words(start, end))
        self.citations = find_citations(blanked(self.text, ((r[0].start, r[-1].end) for r in self.runs), "▒"))
        text = blanked(self.text, ((c.start, c.end) for c in self.citations if c.certain), CITED)
        self.text = _CLOSING.sub(lambda closing: SEAL * len(closing[0]), text)
        self._in_runs = {word.end: word for run in self.runs for word in run}
        self._words = [
            Word(*word[:3], self._in_runs[word.end].run) if word.end in self._in_runs else word
            for word in self._words
            if self.text[word.start] not in (CITED, SEAL)
        ]
        self._notes: dict[str, list[re.Match[str]]] = defaultdict(list)
        for note in _NOTE.finditer(self.text):
            self._notes[_label(note)].append(note)
        ends = {span.end: span.mark for span in self.spans}
        self._glosses = {span.start: span for span in self.spans if self._is_gloss(span, ends)}
        self.floor = 0
        """Where the last quote ends, with its reference. Nothing before it introduces the next."""
        self._offered = False

    def advance(self, end: int, own: Iterable[Link], *, offered: bool) -> None:
        """Move past a quote. If it was `offered` as the Qur'an, so is one that follows "and He says"."""
        end = self._past_gloss(end)
        near_by = (one.end for one, firm in own if firm or "\n" not in self.text[end : one.start])
        self.floor = max([end, *(at for at in near_by if len(self.words(end, at)) < 4)])
        self._offered = offered

    def words(self, start: int, end: int) -> Words:
        return self._words[bisect_left(self._words, (start,)) : bisect_left(self._words, (end,))]

    def runs_in(self, start: int, end: int) -> list[Words]:
        first, last = (bisect_left(self.runs, at, key=lambda run: run[0].start) for at in (start, end))
        return self.runs[first:last]

    def clauses(self, start: int, end: int) -> Iterator[Words]:
        """Where prose has no vowels, they set a quote apart as marks do. One word between may lack them."""
        words = [self._in_runs.get(word.end, word) for word in self.words(start, end)]
        stops = [at for at in range(1, len(words)) if self._is_parted(words[at - 1], words[at])]
        for first, stop in pairwise([0, *stops, len(words)] if words else []):
            parts: list[range] = []
            for at in (at for at in range(first, stop) if is_vowelled(words[at].text)):
                parts.append(range(parts.pop().start if parts and at - parts[-1].stop <= 1 else at, at + 1))
            long = [part for part in parts if len(part) > (1 if part.stop == stop else 2)]
            yield from (words[part.start : part.stop] for part in long or [range(first, stop)])

    def _find_runs(self, words: Words) -> None:
        """The writer's own "and" is no part of a run, nor is a lone word beyond the end of a sentence."""
        for first, end, skipped in load_index().runs([word.text for word in words]):
            head = words[first]
            run = [Word(head.start + skipped, head.end, head.text[skipped:]), *words[first + 1 : end]]
            if self._is_parted(*run[:2]) and not is_vowelled(run[0].text):
                del run[0]
            if self._is_parted(*run[-2:]) and not is_vowelled(run[-1].text):
                del run[-1]
            if len(run) > 2:
                self.runs.append([Word(*word[:3], len(self.runs) + 1) for word in run])

    def _is_parted(self, word: Word, following: Word) -> bool:
        return bool(_STOP.search(self.text, word.end, following.start))

    def _is_gloss(self, span: Marked, ends: dict[int, str]) -> bool:
        """Whether it opens as one, or is an aside in brackets after marks that are kept for verses."""
        words = self.words(span.start, span.end)
        if not words or span.mark in "﴿﴾{" or words[0].run or not has_arabic(words[0].text):
            return False
        if _OPENS_GLOSS.match(_folded(words[0].text)):
            return True
        follows = any(ends.get(span.start - gap) in ("﴿", "﴾", "{") for gap in (2, 3))
        return follows and span.mark in "([" and not any(word.run for word in words)

    def _past_gloss(self, end: int) -> int:
        """Where a gloss ends that stands between a quote and a reference, and holds neither."""
        opening = _OPENING.match(self.text, end)
        if not (gloss := opening and self._glosses.get(opening.end())):
            return end
        holds = self._between(gloss.start, gloss.end) or _MARK.search(self.text, gloss.start, gloss.end)
        return gloss.outer[1] if not holds and _THEN_CITED.match(self.text, gloss.end) else end

    def claim(self, start: int, end: int) -> Claim:
        """What the words before and after a stretch of the text say that it is."""
        note = self._note(end)
        after = _folded(note[4][:40] if note else re.split("[\n:]", self.text[end : end + 40])[0])
        if _NARRATED.match(after) and not (after.startswith("حديث") and ":" in self.text[end : end + 40]):
            return Claim.HADITH
        if start in self._glosses:
            return Claim.GLOSS
        if self.is_sealed(end):
            return Claim.GOD_SAYS
        first = self._lead(start)
        lead, colon = _folded(self.text[first:start]), re.search(r":\W*$", self.text[first:start])
        hadith = max((cue.end() for cue in _HADITH.finditer(lead)), default=0)
        if hadith and not _NAMES_A_VERSE.search(lead, hadith):
            return Claim.HADITH
        if _EXPLAINS.match(lead) and _LAST_IN_PLAIN_MARKS.match(self.text, start):
            return Claim.NOTHING if any(word.run for word in self.words(start, end)) else Claim.GLOSS
        for claim, cues in ((Claim.GOD_SAYS, _GOD_SAYS), (Claim.VERSE, _BOOK_SAYS)):
            if found := list(cues.finditer(lead)):
                rest = lead[found[-1].end() :].strip()
                if _AS_IF.search(lead):
                    break
                if _INTRODUCING.fullmatch(rest):
                    return claim
                if colon and _is_apposition(rest) and not found[-1][0].endswith("هذه الايه"):
                    return Claim.VERSE
        if _GLOSS.search(" ".join(lead.split()[-8:])):
            return Claim.GLOSS
        goes_on = self._offered and first == self.floor and _AGAIN.fullmatch(lead)
        return Claim.VERSE if goes_on else Claim.NOTHING

    def is_sealed(self, end: int) -> bool:
        return bool(re.match(rf"[\W\d]*?{SEAL}", self.text[end : end + 60]))

    def links(self, start: int, end: int, span: Marked | None) -> list[Link]:
        """The references that may be those of some words: after them, in their footnote, or before them."""
        before = list(self._before(span.start if span else start))[::-1]
        introduced = any(link.firm and link.citation.verses for link in before)
        inside = self._between(end, span.end) if span else []
        if span and not any(one.verses or self.text[end : one.start].strip() for one in inside):
            end = span.outer[1]
        return [*self._after(self._past_gloss(end), introduced), *self._in_note(end), *before]

    def _before(self, start: int) -> Iterator[Link]:
        first = self._lead(start)
        for citation in self._between(first, start):
            lead, gap = _folded(self.text[first : citation.start]), self.text[citation.end : start]
            rest, said = _folded(gap), _GOD_SAYS.search(lead)
            leads_up = (said or citation.verses) and ":" in gap and _is_apposition(rest)
            is_meant = said or citation.verses or rest or ":" in gap or lead.endswith("في")
            yield Link(
                citation, citation.certain and bool(leads_up or (is_meant and _INTRODUCING.fullmatch(rest)))
            )

    def _after(self, end: int, introduced: bool) -> Iterator[Link]:
        """One that follows may open the next sentence, or introduce the next quote as one did this."""
        at = end
        for citation in self._between(end, end + _REACH):
            gap = without_marks(self.text[at : citation.start])
            if not _BEFORE_REFERENCE.fullmatch(gap) or gap.count("\n") > 2 or _NOTE.search(f"x{gap}"):
                break
            rest = self.text[citation.end : citation.end + 40].partition("\n")[0]
            goes_on, introduces = re.match(r"[^.]*?[^\W\d]", rest), re.match(r"[ *)\]]*:", rest)
            if "\n" in gap and (introduced or introduces or goes_on):
                firm = False
            elif bracket := re.search(r"[(\[{﴿](?=[^)\]}﴾]*$)", gap):
                firm = citation.certain or bracket[0] != "(" or not (goes_on or citation.verses)
            else:
                in_prose = self._plain[citation.start] == "و" or (
                    goes_on and ("." in gap or not citation.verses)
                )
                firm = citation.certain and not (introduces or in_prose or re.search(r"\.\s*\n", gap))
            yield Link(citation, firm and at == end)
            at = citation.end

    def _in_note(self, end: int) -> Iterator[Link]:
        """A reference that opens a footnote. A line that is merely numbered may be an item of a list."""
        if note := self._note(end):
            for citation in self._between(note.start(4), min(note.start(4) + 30, note.end()))[:1]:
                lead = _folded(self.text[note.start(4) : citation.start])
                is_item = note[3] and _folded(self.text[citation.end : note.end()][:40])
                yield Link(citation, _OPENS_NOTE.fullmatch(lead) is not None and not is_item)

    def _between(self, start: int, end: int) -> list[Citation]:
        return self.citations[bisect_left(self.citations, (start,)) : bisect_left(self.citations, (end,))]

    def _note(self, end: int) -> re.Match[str] | None:
        """The footnote that is called here. Numbers may start anew on each page, so it is the next one."""
        if not (call := _CALL.match(self.text, end)):
            return None
        notes = self._notes.get(_label(call), [])
        return next(iter(notes[bisect_left(notes, end, key=re.Match.start) :][:1]), None)

    def _lead(self, start: int) -> int:
        """Where the sentence that leads up to a quote begins. It may be on the line above."""
        floor = max(start - _REACH, self.floor)
        before = self.text[floor:start]
        last = word.end() if (word := _LAST_WORD.match(before)) else 0
        if re.search(r"(?<![\d.])[.؟?!](?!\.)", before[last:]):
            return start
        return floor + max(before.rfind(mark, 0, last) for mark in ".؟?!\n") + 1


def _is_word(text: str) -> bool:
    return not text.isnumeric() and bool(letters_of(text))


def _folded(text: str) -> str:
    """Folded, with a dash for each blessing on a person, since that names God too."""
    words = re.findall(rf"{CITED}(?!{CITED})|[^\W\d_]+", fold(without_marks(text)).lower())
    return _PERSON.sub(lambda name: "" if name[0] == " الله" else "-", " ".join(words))


def _is_apposition(words: str) -> bool:
    """Whether words between "God says" and a colon leave God the speaker, as `على لسان يعقوب` does."""
    return len(words.split()) <= 8 and not (_ANOTHER.search(words) or _GLOSS.search(words))


def _label(match: re.Match[str]) -> str:
    """A footnote's, with one form of each digit."""
    return "".join(str(digit(sign, sign)) for sign in next(filter(None, match.groups())))
