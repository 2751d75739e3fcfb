"""Whether some words of a text are a quote.

Words that the Qur'an has are one on their own evidence. Words that it lacks are one only as far as the writer
offers them as such: the less is claimed for them, the nearer they must come to a verse.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from qrcd_eval.arabic.letters import fold, has_arabic, letters_of, skeleton
from qrcd_eval.arabic.spellings import is_vowelled, spelling_of
from qrcd_eval.quotes.context import CITED, SEAL, Claim, Context, Link, Marked, Word, Words
from qrcd_eval.quran.alignment import Near, likeness
from qrcd_eval.quran.citations import Citation
from qrcd_eval.quran.passage import ELLIPSIS, without_formulas
from qrcd_eval.quran.search import MAX_MISQUOTE, OWN_PREFIX, Found, Location, load_index
from qrcd_eval.quran.text import SURA_LENGTHS, load_quran

_TELLING = 37
"""In bits of surprise. Four rare words reach it, or five common ones; `إن الله على كل شيء` does not."""
_SIGN = 10
"""What it adds to that if the words are vowelled, or whole verses."""
_ALIKE = 0.6
_MAY_CLOSE = re.compile(rf"[^\w\n]{{0,12}}?[{CITED}{SEAL}\d¹²³⁴-⁹]")
_BARE = re.compile(r"(?:\n|(?:جواب|جابة|[Aa]nswer)\W*:)[\W\d]*$")
_ASIDE = re.compile(
    r"إلى (?:قوله|أن قال)(?: تعالى| سبحانه)?:?|\b(?:الآية|الآيات|إلخ|إلى آخر (?:الآية|السورة))(?=\W*$)"
    r"|[-–(\[] ?(?:تعالى|سبحانه|عز وجل|عليه السلام|صلى الله عليه وسلم) ?[-–)\]]|[ﷺﷻ]"
)
"""What a writer puts inside the marks without meaning it as the Qur'an's."""
_PRAYER = re.compile("و?(?:اللهم|رب|يارب|سبحان|الحمد|لااله|اعوذ|حسب|استغفر|اشهد|بسم)")
_EVERYDAY = re.compile(
    "|".join(
        map(
            skeleton,
            (
                *("بسم الله الرحمن الرحيم", "أعوذ بالله من الشيطان الرجيم", "من الشيطان الرجيم"),
                *("الحمد لله رب العالمين", "وآخر دعوانا أن", "الحمد لله", "رب العالمين", "لا إله إلا الله"),
                *("إنا لله وإنا إليه راجعون", "حسبنا الله ونعم الوكيل", "لا قوة إلا بالله", "إن شاء الله"),
                *("ما شاء الله", "سبحان الله", "سبحانه وتعالى", "رضي الله عنهم", "محمد رسول الله"),
                *("في سبيل الله", "بإذن الله", "الله أعلم", "الله المستعان", "في الدنيا والآخرة"),
                *("بالله واليوم الآخر", "وملائكته وكتبه ورسله", "واليوم الآخر", "السماوات والأرض"),
                *("بالمعروف والنهي عن المنكر", "من الظلمات إلى النور", "ما ظهر منها وما بطن"),
                *("إلى يوم القيامة", "إلى يوم الدين", "إلى صراط مستقيم", "على كل شيء قدير", "لا شريك له"),
                "له الملك وله الحمد",
            ),
        )
    )
)


@dataclass(frozen=True)
class Candidate:
    """Some words in their context, and in their marks if they have any."""

    context: Context
    words: Words
    span: Marked | None = None
    loose: bool = False
    """Whether a reference beside them may be meant for other words, so that it counts only if it fits."""

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def end(self) -> int:
        return self.words[-1].end

    @cached_property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]

    @cached_property
    def is_vowelled(self) -> bool:
        return 3 * sum(map(is_vowelled, self.texts)) > 2 * len(self.words)

    @cached_property
    def is_arabic(self) -> bool:
        return 2 * sum(map(has_arabic, self.texts)) > len(self.words) and not self.is_glyphs

    @property
    def is_glyphs(self) -> bool:
        """Some fonts of the Qur'an draw each word as one character, which differs from page to page."""
        return all("\ufb50" <= min(text) <= max(text) <= "\ufbff" for text in self.texts)

    @cached_property
    def is_everyday(self) -> bool:
        """Whether little is left of the words without the phrases of everyday speech."""
        letters = fold("".join(map(letters_of, self.texts)))
        rest = _EVERYDAY.sub("", letters)
        return rest != letters and len(rest) < 8

    @cached_property
    def claim(self) -> Claim:
        return self.context.claim(*(self.span.outer if self.span else (self.start, self.end)))

    @cached_property
    def links(self) -> list[Link]:
        links = self.context.links(self.start, self.end, self.span)
        return [link._replace(firm=False) for link in links] if self.loose else links

    @property
    def is_cited(self) -> bool:
        return any(link.firm and link.citation.certain for link in self.links)

    @cached_property
    def is_introduced(self) -> bool:
        """Whether words without marks are shown to start a quote."""
        if ":" not in self.context.text[max(self.start - 6, 0) : self.start]:
            return is_vowelled(self.texts[0]) and self.claim is Claim.GOD_SAYS
        named = any(link.firm and link.citation.start < self.start for link in self.links)
        return named or self.claim >= Claim.VERSE

    @cached_property
    def is_closed(self) -> bool:
        """Whether words without marks are shown to end one."""
        if not _MAY_CLOSE.match(self.context.text, self.end):
            return False
        after = (link.citation for link in self.links if link.firm and link.citation.start >= self.end)
        return self.context.is_sealed(self.end) or any(one.verses and one.certain for one in after)

    @property
    def opens_line(self) -> bool:
        """Whether nothing but an answer's label or a list's marker stands before the words."""
        before = self.context.text[max(self.start - 40, 0) : self.start]
        return bool(_BARE.search(before if self.start > 40 else f"\n{before}"))

    @cached_property
    def citations(self) -> list[Citation]:
        """The firm references count as one, since a sura may be named before a quote and its verse after."""
        firm = [link.citation for link in self.links if link.firm]
        loose = [link.citation for link in self.links if not link.firm]
        if not firm:
            return loose
        sura = next((one.sura for one in firm if one.sura is not None), None)
        verses = next((one.verses for one in firm if one.verses and one.sura in (None, sura)), None)
        others = [one for one in loose if one.sura and one.verses and one.start >= self.end]
        return [firm[0]._replace(sura=sura, verses=verses), *others]

    @cached_property
    def placed(self) -> Location:
        return self._find(misquotes=False).location

    @cached_property
    def found(self) -> Found:
        return self._find(misquotes=True)

    def fitting(self, location: Location) -> Citation | None:
        verses = [place.verses for place in (location.nearest, *location.places) if place]
        return next((one for one in self.citations if any(map(one.fits, verses))), None)

    def _find(self, *, misquotes: bool) -> Found:
        cited = next((one.reference for one in self.citations), None)
        return load_index().find(self.context.text[self.start : self.end], cited, misquotes=misquotes)


def in_marks(whole: Candidate, span: Marked, inner: list[Marked]) -> list[Candidate]:
    """The quotes that a pair of marks holds as a whole. If there are none, `inner` marks may hold some."""
    context, size = whole.context, len(whole.words)
    if (
        not whole.is_arabic
        or (size < 3 and not span.closed)
        or CITED in context.text[span.start : whole.start]
    ):
        return []
    ornate, has_run = span.mark in "﴿﴾", any(word.run for word in whole.words)
    is_round = span.mark in "(["
    cited_after = any(link.firm and link.citation.start >= whole.end for link in whole.links)
    is_shown = not is_round or cited_after or whole.is_introduced
    is_cited = whole.is_cited and is_shown and whole.claim is not Claim.GLOSS
    offered = is_cited or whole.claim >= (Claim.GLOSS if ornate else Claim.VERSE)
    if is_round and re.match(r"[)\]] ?:", context.text[span.end : span.end + 3]) and not has_run and size > 2:
        return []  # an aside between "God says" and the quote
    if not (offered or ornate or span.mark == "{"):
        if whole.is_everyday or not (has_run or 2 - whole.is_vowelled < size < 5):
            return [whole] if whole.links and whole.placed and whole.fitting(whole.placed) else []
        if not has_run:
            return [whole] if whole.placed else []
    if whole.placed:
        return [whole]
    if parts := _true_parts(whole, span, inner):
        return parts
    if size > MAX_MISQUOTE or CITED in context.text[whole.start : whole.end]:
        return []  # a whole paragraph, or several quotes with their references
    location, near = whole.found
    if has_run and not span.closed and context.text[whole.end : whole.end + 9].strip(" *\n"):
        is_quote = bool(offered and near and near.same[-1])  # or else prose follows a forgotten mark
    elif location or near:
        suspect = not near or _is_slip(whole, near) or (span.mark == "{" and _is_like(whole, near))
        is_quote = offered or (suspect and (whole.claim is Claim.NOTHING or whole.is_cited))
    else:
        is_foreign = size > 30 and 5 * sum(not spelling_of(text).variants for text in whole.texts) > size
        quotes_a_verse = any(word.run for one in inner for word in context.words(one.start, one.end))
        is_prose = is_foreign or quotes_a_verse or "تعالى" in whole.texts[1:-1]
        is_quote = offered and (ornate or (size > 2 and (span.mark == "{" or not is_prose)))
    return [whole] if is_quote else []


def _true_parts(whole: Candidate, span: Marked, inner: list[Marked]) -> list[Candidate]:
    """Its parts between ellipses, the writer's asides and the ends of suras, if the Qur'an has each."""
    text = whole.context.text
    asides = [aside.span() for aside in _ASIDE.finditer(text, span.start, span.end)]
    asides += [(one.start, one.end) for one in inner if one.mark in "([" and one.start > whole.start]
    own = [word for word in whole.words if not any(start <= word.start < end for start, end in asides)]
    if own and _is_cut_off(replace(whole, words=own)):
        del own[-1]

    def parts_at(at: int) -> bool:
        word, following = own[at - 1], own[at]
        if re.search(r"…|\.\s?\.|[^\W\d]", text[word.end : following.start]):
            return True
        if not word.run or following.run in (0, word.run):
            return False
        places = Candidate(whole.context, whole.context.runs[word.run - 1]).placed.places
        return any(place.verses.last == SURA_LENGTHS[place.verses.sura - 1] for place in places)

    cuts = [0, *filter(parts_at, range(1, len(own))), len(own)] if own else []
    parts = [replace(whole, words=own[first:end], loose=len(cuts) > 2) for first, end in pairwise(cuts)]
    return parts if all(part.placed for part in parts) else []


def in_run(run: Candidate) -> Candidate | None:
    """Three of the Qur'an's words or more, without marks, may be a quote or a turn of phrase."""
    if not (run.is_introduced or run.is_vowelled or len(run.words) > 5 or run.opens_line) or run.is_everyday:
        run = replace(run, loose=True)  # a reference after prose need not be that of its last words
    if run.is_cited and not run.fitting(run.placed) and (prefix := OWN_PREFIX.match(run.texts[0])):
        first = Word(run.start + prefix.end(), run.words[0].end, run.texts[0][prefix.end() :])
        bare = replace(run, words=[first, *run.words[1:]])
        run = bare if bare.fitting(bare.placed) else run  # only the reference shows that it is the writer's
    surprise = 0 if run.is_everyday else load_index().surprise(run.texts)
    if run.is_introduced or run.is_cited:
        return run if run.placed else None
    if not ((run.links or surprise + _SIGN >= _TELLING) and run.placed):
        return None
    fitting = run.fitting(run.placed)
    is_verses = run.placed.text == load_index().cited(run.placed.places[0].verses).text
    is_telling = (is_verses or len(run.words) > 3) and surprise + _SIGN * (
        run.is_vowelled or is_verses
    ) >= _TELLING
    return run if is_telling or (fitting and fitting.verses and fitting.start >= run.end) else None


def in_clause(clause: Candidate) -> Candidate | None:
    """The quote in a clause without marks that is no single run: a very short one, or a misquote."""
    runs = {word.run for word in clause.words}
    if (len(runs) == 1 and any(runs)) or len(clause.words) > MAX_MISQUOTE:
        return None
    ends_line = re.match(r"[^\w\n:]*(?:\n|$)", clause.context.text[clause.end : clause.end + 40])
    stands_out = any(runs) and (clause.is_vowelled or (ends_line and clause.opens_line))
    if not (stands_out or clause.is_introduced or clause.is_closed) or not clause.is_arabic:
        return None
    if len(clause.words) > 2 - clause.is_vowelled and not clause.placed and (misquote := _misquote(clause)):
        return misquote
    tails = [clause.words[-2:], clause.words[-1:]] if clause.is_closed and not clause.words[-1].run else []
    return next(filter(_is_short_quote, [clause, *(replace(clause, words=tail) for tail in tails)]), None)


def _is_short_quote(short: Candidate) -> bool:
    """An introduction or a reference makes two words a quote, and a reference that fits even one."""
    several, shown = len(short.words) > 1, short.is_vowelled or short.is_introduced
    if several and shown:
        is_cut_off = short.end == len(short.context.text)
        return (short.is_introduced or short.is_closed) and not is_cut_off and bool(short.placed)
    verses = next((one.reference for one in short.citations if one.verses), None) if short.is_closed else None
    is_rare = several and load_index().surprise(short.texts) >= _TELLING / 2
    is_verse = verses and len(load_quran().words(verses.sura, verses.first)) == len(short.words)
    return bool(verses and (shown or is_rare or is_verse) and short.fitting(short.placed))


def _misquote(clause: Candidate) -> Candidate | None:
    words, opens, closes = clause.words, clause.is_introduced, clause.is_closed
    gaps = [clause.context.text[word.end : following.start].strip() for word, following in pairwise(words)]
    joints = (gap for gap, (a, b) in zip(gaps, pairwise(words), strict=True) if a.run != b.run)
    if all(word.run for word in words) and all(joints):
        return None  # true quotes, one after the other
    if (
        clause.claim < Claim.NOTHING
        or len(without_formulas(clause.texts)) < 3 - closes
        or _is_cut_off(clause)
    ):
        return None
    last = max((at for at, word in enumerate(words) if word.run), default=len(words))
    if any(gaps[last:]) and clause.context.text.startswith(f" {CITED}", clause.end):
        closes = False  # in `…، كما في الآية 1` the reference ends the writer's own clause
    said = opens and clause.claim is Claim.GOD_SAYS
    if said and (closes or (clause.is_vowelled and last == len(words) and not clause.found.near)):
        return clause
    # The writer's own sentence may go on after a comma.
    end = next((at + 1 for at in range(last, len(gaps)) if gaps[at] and not closes), None)
    if not (near := replace(clause, words=words[:end]).found.near):
        return None
    offered = said or (clause.is_vowelled and (opens or closes))
    kept = replace(clause, words=_trimmed(words[:end], near, opens and offered, closes))
    is_shown = opens or closes or clause.is_vowelled or kept.words == words
    return kept if is_shown and (near := kept.found.near) and _is_slip(kept, near, offered) else None


def _trimmed(words: Words, near: Near, opens: bool, closes: bool) -> Words:
    """Without the writer's own words at an end that nothing marks, unless they are like the verse's."""
    first, end = near.same.index(True), len(words) - near.same[::-1].index(True)
    head, tail = near.differences[0], near.differences[-1]
    if first <= 2 and (opens or (likeness(*head) >= _ALIKE and not _adds(*head))):
        first = 0
    goes_on = opens and end == len(words) - 1 and is_vowelled(words[-1].text)
    if tail.passage and len(words) - end <= 2 and (closes or goes_on or likeness(*tail) >= _ALIKE):
        end = len(words)
    return words[first:end]


def _is_slip(words: Candidate, near: Near, offered: bool = False) -> bool:
    """Whether the words read as a verse with a slip in it, not as a prayer, a gloss or a shortened verse."""
    sizes = [(len(quoted.split()), len(own.split())) for quoted, own in near.differences]
    if any(own > quoted + 3 for quoted, own in sizes):
        return False
    is_gloss = all(
        _adds(quoted, own) and not (offered and is_vowelled(quoted)) for quoted, own in near.differences
    )
    if offered:
        return not is_gloss and sum(map(max, sizes)) <= max(2, len(words.words) // 3)
    leads_in = not near.same[0] and all(near.same[1:]) and likeness(*near.differences[0]) < _ALIKE
    is_prayer = words.is_everyday or _PRAYER.match(skeleton("".join(words.texts[:3])))
    is_near = sum(near.same) > 3 and sum(map(max, sizes)) <= max(1, len(words.words) // 4)
    return is_near and not (is_gloss or leads_in or is_prayer)


def _is_like(words: Candidate, near: Near) -> bool:
    """Braces mostly hold a verse. But two of its words and another may be a gloss, or a Hadith."""
    is_alike = all(likeness(*difference) >= _ALIKE for difference in near.differences)
    return (is_alike or sum(near.same) > 2) and not words.is_everyday


def _adds(quoted: str, own: str) -> bool:
    return skeleton(quoted).endswith(skeleton(own))


def _is_cut_off(words: Candidate) -> bool:
    """Whether an ellipsis, or the end of the text, breaks off the last word."""
    text = words.context.text
    if len(words.words) < 4 or not (words.end == len(text) or ELLIPSIS.match(text, words.end)):
        return False
    differences = words.found.location.differences
    return len(differences) == 1 and skeleton(differences[0].passage).startswith(skeleton(words.texts[-1]))
