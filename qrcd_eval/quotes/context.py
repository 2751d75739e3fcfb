"""What stands around a quote: its marks, its reference or footnote, and the words that introduce it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from qrcd_eval.arabic.letters import MARKS, fold, vowels_aside, without_marks
from qrcd_eval.quran.citations import Citation, find_citations

CITED = "¦"
"""What fills a reference, so that it has no words."""
SEAL = "‡"
"""What fills the words that close a recitation."""
_CLOSING = re.compile(vowels_aside("صدق الله (?:العلي )?العظيم"))
_REACH = 160
"""In characters: how far from a quote its introduction and its reference are looked for."""

_CLOSERS = dict(zip("﴿﴾{«“„‘「([<\"'", ("﴾", "﴿", "}", "»", "”“", "“”", "’", *"」)]>\"'"), strict=True))
_NUMBER = r"[﴿﴾(\[{«] ?\^?\d{1,4} ?[﴾﴿)\]}»]"
_MARK = re.compile(rf"{_NUMBER}|[﴿﴾{{}}«»“”„‘’「」()\[\]<>\"'\n]")
_IN_WORD = re.compile(rf"(?:[^\W\d_وبفك]|[^\W\d_][{MARKS}]*[^\W\d_])[{MARKS}]*$")
_CALL = re.compile(r"[^\w\n]{0,8}?(?:[(\[«^]\^? ?(\d{1,4})\b ?[)\]»]?|([⁰¹²³⁴-⁹]+))")
_LABEL = r"[(\[«]{1,2}\^? ?(\d{1,4}) ?[)\]»]{1,2}"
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
_PERSON = re.compile(r"\b(?:رحمهم?|حفظه|رضي|صلي|عبد|نبي) الله(?: تعالي)?|(?<=رسول) الله")
_GOD = r"(?:[وف]?الله|ربنا|ربكم|ربك|المولي|الحق|الباري|تعالي|سبحانه|تبارك|عز وجل|عز من قايل|جل \w+|ﷻ)"
_SAYS = r"[وف]?(?:قال|[يت]قول|[لكب]?قوله?|القايل|ذكر|يذكر|انزل)"
_BOOK = r"(?:[وف]?(?:ال)?(?:قران|ايه|ايات)|كتاب الله|كتابه|محكم \w+|التنزيل)"
_GOD_SAYS = re.compile(
    rf"\b(?:{_SAYS} {_GOD}|{_GOD} (?:قال|ب?يقول|فقال|بقوله)|(?:allah|god)(?: \w+){{0,3}} sa(?:ys|id))\b"
)
_BOOK_SAYS = re.compile(
    rf"(?:^|\b(?:[وف]?(?:جاء|ورد|ذكر|نص)ت?|كما|[وف]?[يت]قول|قال(?= (?:في )?القران)|و?الدليل)(?: ذلك)? )"
    rf"(?:و?(?:في|من) )?(?:هذه )?{_BOOK}\b|\b(?:qur ?an|verse|ayah)(?: says| states| reads|$)"
)
_INTRODUCING = re.compile(
    rf"(?:(?:{CITED}|{_GOD}|{_BOOK}|ف?قال|[يت]قول|ب?قوله?|قايلا|وتعالي|الكريمه?|العزيز|قرانيه|في|فيها|حيث|اذ|ايضا"
    r"|تنص|هي|التاليه|allah|god|says|states|reads|where|it|which)(?: |$))*"
)
_AGAIN = re.compile(r"(?:و|(?:و|ثم )(?:قال|يقول|قوله)(?: ايضا)?|وايضا)?")
_ANOTHER = re.compile(r"\b(?:و(?:قد )?(?:قال|يقول|قوله?)|(?:قال|يقول|قول) (?!في\b|له)\w|ثم\b)")
_GLOSS = re.compile(
    r"\b[وف]?(?:اي|يعني|قيل|ب?(?:ال)?(?:معني|مراد|تقدير|تفسير|ترجمه)(?:ه|ها)?|الاصل|قرا|قري|قراء[هت]\w*|يقل|كانه"
    r"|الشاعر|[يت]?دعو|دعا|(?:ال)?دعاء\w?|meaning|means)\b"
)
_HADITH = re.compile(
    rf"\b(?:[ولف]?(?:ال|ل)?(?:حديث|احاديث)|و?(?:رواه|روي|اخرجه?|يرويه)|(?:ال)?قدسي|الصحيح(?:ين)?|hadith|prophet"
    rf"|(?:{_SAYS}|و?عن|ان) (?:النبي|الرسول|رسول|ﷺ|- عليه|عليه الصلاه))\b|(?:وسلم|ﷺ) (?:انه )?ف?(?:قال|يقول)"
)
_NAMES_A_VERSE = re.compile(rf"{CITED}|\b(?:{_BOOK}|تلا|قرا|قوله تعالي|ف?انزل)\b")
_NARRATED = re.compile(r"(?:و?رواه|اخرجه|متفق عليه|صحيح|حديث|البخاري|مسلم|سنن|مسند|sahih|bukhari)\b")


class Marked(NamedTuple):
    """What stands between two marks. One that is never closed runs to the end of its line."""

    start: int
    end: int
    mark: str
    closed: bool = True


class Claim(IntEnum):
    """What the writer says that some words are."""

    HADITH = 0
    GLOSS = 1
    """Or a prayer, or another reading."""
    NOTHING = 2
    VERSE = 3
    """By naming the Qur'an, or by a reference."""
    GOD_SAYS = 4


class Reading(NamedTuple):
    """A reference that may be a quote's. Only one that is `firm` can be wrong: the others must fit."""

    citation: Citation
    firm: bool


def blanked(text: str, spans: Iterable[tuple[int, int]], filler: str = " ") -> str:
    """The text with these spans filled, so that the offsets of the rest still hold."""
    pieces, at = [], 0
    for start, end in spans:
        pieces += [text[at:start], filler * (end - start)]
        at = end
    return "".join([*pieces, text[at:]])


def marked(text: str) -> list[Marked]:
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
    """A text whose references have been found, in what is left of it without the Qur'an's words."""

    def __init__(self, text: str, quranic: Iterable[tuple[int, int]]) -> None:
        self.citations = find_citations(blanked(text, quranic, "▒"))
        self._starts = [citation.start for citation in self.citations]
        self._given = text
        text = _CLOSING.sub(lambda closing: SEAL * len(closing[0]), text)
        self.text = blanked(text, ((c.start, c.end) for c in self.citations if c.certain), CITED)
        self._notes: dict[int, list[re.Match[str]]] = defaultdict(list)
        for note in _NOTE.finditer(self.text):
            self._notes[_number(note)].append(note)

    def claim(self, start: int, end: int, floor: int, previous: Claim) -> Claim:
        """By the words alone. `floor` is where the previous quote ends, whose claim an "and" carries on."""
        note = self._note(end)
        after = _words(note[4] if note else re.split("[\n:]", self.text[end : end + 40])[0])
        if _NARRATED.match(after) and not (after.startswith("حديث") and ":" in self.text[end : end + 40]):
            return Claim.HADITH
        if self.is_sealed(end):
            return Claim.GOD_SAYS
        first = self._lead(start, floor)
        lead, colon = _words(self.text[first:start]), ":" in re.split(r"\w", self.text[first:start])[-1]
        hadith = max((cue.end() for cue in _HADITH.finditer(lead)), default=0)
        if hadith and not _NAMES_A_VERSE.search(lead, hadith):
            return Claim.HADITH
        for claim, cues in ((Claim.GOD_SAYS, _GOD_SAYS), (Claim.VERSE, _BOOK_SAYS)):
            if ends := [cue.end() for cue in cues.finditer(lead)]:
                rest = lead[ends[-1] :].strip()
                if "كانه" in lead:  # "as if He said"
                    break
                if _INTRODUCING.fullmatch(rest):
                    return claim
                if colon and _is_apposition(rest):
                    return Claim.VERSE
        if _GLOSS.search(" ".join(lead.split()[-8:])):
            return Claim.GLOSS
        return previous if first == floor and lead and _AGAIN.fullmatch(lead) else Claim.NOTHING

    def is_sealed(self, end: int) -> bool:
        return bool(re.match(rf"[\W\d]*?{SEAL}", self.text[end : end + 60]))

    def before(self, start: int, floor: int) -> list[Reading]:
        """The references in the sentence that leads up to a quote, nearest first."""
        first, readings = self._lead(start, floor), []
        for citation in self._between(first, start):
            gap = self.text[citation.end : start]
            rest, said = _words(gap), _GOD_SAYS.search(_words(self.text[first : citation.start]))
            leads_up = (said or citation.verses) and ":" in gap and _is_apposition(rest)
            firm = citation.certain and bool(leads_up or _INTRODUCING.fullmatch(rest))
            readings.append(Reading(citation, firm))
        return readings[::-1]

    def after(self, end: int, introduced: bool) -> Iterator[Reading]:
        """The references right after a quote, and in its footnote. It may be `introduced` by another."""
        at = end
        for citation in self._between(end, end + _REACH):
            gap = without_marks(self.text[at : citation.start])
            if not _BEFORE_REFERENCE.fullmatch(gap) or gap.count("\n") > 2 or _NOTE.search(f"x{gap}"):
                break
            rest = self.text[citation.end : citation.end + 40].partition("\n")[0]
            bracketed = re.search(r"[(\[{﴿][^)\]}﴾]*$", gap)
            goes_on = re.match(r"[^.]*?[^\W\d]", rest) and (not bracketed or "\n" in gap)
            apart = "\n" in gap or not bracketed
            opens_next = apart and (re.match(r"[ *)\]]*:", rest) or (goes_on and re.search("[.\n]", gap)))
            opens_next = opens_next or (not bracketed and re.search(r"\.\s*\n", gap))
            in_prose = not bracketed and (
                self._given[citation.start] == "و" or (goes_on and not citation.verses)
            )
            firm = at == end and not (opens_next or in_prose or (introduced and "\n" in gap))
            yield Reading(citation, firm and (citation.certain or not goes_on or "[" in gap))
            at = citation.end
        if note := self._note(end):
            for citation in self._between(*note.span(4)):
                if len(_words(self.text[note.start(4) : citation.start]).split()) <= 3:
                    # A numbered line with more in it may be an item of a list.
                    more = _words(self.text[citation.end : note.end()])
                    yield Reading(citation, not (note[3] and more) and "انظر" not in note[4][:8])

    def _between(self, start: int, end: int) -> list[Citation]:
        return self.citations[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def _note(self, end: int) -> re.Match[str] | None:
        """The footnote that is called here. Numbers may start anew on each page, so it is the next one."""
        if not (call := _CALL.match(self.text, end)):
            return None
        notes = self._notes.get(_number(call), [])
        return next(iter(notes[bisect_left(notes, end, key=re.Match.start) :][:1]), None)

    def _lead(self, start: int, floor: int) -> int:
        """Where the sentence that leads up to a quote begins. It may be on the line above."""
        floor = max(start - _REACH, floor)
        before = self.text[floor:start]
        last = len(before) - len(re.split(rf"[^\W\d]|{CITED}", before)[-1])
        if re.search(r"(?<![\d.])[.؟?!](?!\.)", before[last:]):
            return start
        return floor + max(before.rfind(mark, 0, last) for mark in ".؟?!\n") + 1


def _words(text: str) -> str:
    """Folded, with a dash for each blessing on a person, since that names God too."""
    words = re.findall(rf"{CITED}(?!{CITED})|[^\W\d_]+", fold(without_marks(text)).lower())
    return _PERSON.sub(lambda name: "" if name[0] == " الله" else "-", " ".join(words))


def _is_apposition(words: str) -> bool:
    """Whether words between "God says" and a colon leave God the speaker, as `على لسان يعقوب` does."""
    return len(words.split()) <= 8 and not (_ANOTHER.search(words) or _GLOSS.search(words))


def _number(match: re.Match[str]) -> int:
    digits = next(filter(None, match.groups()))
    return int(digits.translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789"))[:4])
