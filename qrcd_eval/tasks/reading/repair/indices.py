"""Token indices, added or recomputed from an answer's text."""

from __future__ import annotations

import re

from qrcd_eval.arabic.segmenters import Segmenter, table
from qrcd_eval.findings import Finding, Rule
from qrcd_eval.quran.alignment import Alignment, Place, align
from qrcd_eval.tasks.reading.pairs import Pair, TokenSpan, overlap
from qrcd_eval.tasks.reading.pap import PapJudge
from qrcd_eval.tasks.reading.qa2023 import check_indices
from qrcd_eval.tasks.reading.repair.draft import Draft, Entry
from qrcd_eval.tasks.reading.repair.values import FixOptions
from qrcd_eval.tasks.reading.rules import RULES
from qrcd_eval.tasks.reading.runs import END, START, Answer, as_number, has_terms
from qrcd_eval.wording import advice, option, quote

_MIN_CUT = 3
"""Fewer letters than this stand inside some word by chance."""


def mend_indices(draft: Draft, segmenter: Segmenter, options: FixOptions, knows_gold: bool) -> list[Finding]:
    """Returns the refusals for answers that have neither usable indices nor a place in the passage.

    Indices that the organisers accept, and that show none of the usual mistakes, change only with `reindex`.
    """
    pair = draft.pair
    if pair is None:
        draft.drop(lambda e: None if _sized(e) else "no usable indices, and no passage to find them in")
        return []
    tokens = pair.passage.split()
    lost = {}
    taken: set[TokenSpan | None] = set()
    for entry in draft.entries:
        _cast(draft, entry)
        text, _, span = entry.answer
        wrong = check_indices(draft.pq_id, entry.position, text, span, tokens)
        if wrong and (options.reindex or wrong.code != "text-differs"):
            if found := align(pair, text):
                _move(draft, entry, pair, found.places, taken)
            elif span and not wrong.blocks_scoring and has_terms(text, segmenter):
                _match_text(draft, entry, span, pair)
            elif cut := _cut_from(pair, text):
                _move(draft, entry, pair, cut, taken)
            elif options.nearest and found.nearest:
                draft.move_to_nearest(entry, found)
                _move(draft, entry, pair, (found.nearest,), taken)
            elif wrong.severity == "error" and options.keep_ranks and has_terms(text, segmenter):
                answer, done = stand_in(pair, text, knows_gold)
                draft.log(f"{quote(text)} is {found.reason}; {done}", entry)
                entry.fields.update(
                    zip(("answer", START, END), (answer.text, *(answer.span or ())), strict=True)
                )
            elif wrong.severity == "error":
                lost[entry.position] = found
        taken.add(entry.answer.span)

    def reason(entry: Entry) -> str | None:
        if entry.position not in lost:
            return None
        if not has_terms(entry.answer.text, segmenter):
            return "no term in it counts"
        return "not in the passage" if options.drop_outside else None

    draft.drop(reason)
    return [_refusal(draft, entry, lost[entry.position]) for entry in draft.entries if entry.position in lost]


def _cut_from(pair: Pair, text: str) -> tuple[Place, ...]:
    """A span reader's answer may start or end inside a word, even where that leaves another word."""
    spans = [match.span() for match in re.finditer(re.escape(text.strip()), pair.passage)]
    tells = len(text.strip()) >= _MIN_CUT
    return tuple(Place(text, span, pair.tokens.holding(*span)) for span in spans if tells)


def stand_in(pair: Pair, text: str, knows_gold: bool) -> tuple[Answer, str]:
    """An answer that takes a rank and earns nothing, for a text that has no place; and what was done.

    Only an answer that lies on a word takes a rank. So the text becomes one token, on a word that no gold
    answer holds.
    """
    judge, tokens = PapJudge(pair, table(), 1), pair.passage.split()
    ranges = {at: judge.positions.range((at, at)) for at in reversed(range(len(tokens))) if tokens[at] != "."}
    words = [at for at, (first, last) in ranges.items() if first <= last] or [0]
    free = [at for at in words if not any(overlap(ranges.get(at, (0, 0)), g.range) for g in judge.golds)]
    at = (free or words)[0]
    earns = "earns nothing" if free and knows_gold else "earns a little if a gold answer holds that token"
    return Answer("_".join(text.split()), span=(at, at)), f"it keeps its rank on token {at}, and {earns}"


def _refusal(draft: Draft, entry: Entry, found: Alignment) -> Finding:
    message = "The answer has no usable indices, and its text is not in the passage."
    detail, remedy = (
        quote(entry.answer.text),
        advice(
            option("keep_ranks"),
            " lets it keep its rank and earn nothing, and ",
            option("drop_outside"),
            " drops it.",
        ),
    )
    if found.nearest:
        message = "The answer has no usable indices, and its text misquotes the passage."
        detail, remedy = f"{detail} is {found.reason}", advice(option("nearest"), " moves it, ", remedy)
    return RULES.finding(
        "bad-indices", message, draft.pq_id, entry.position, detail, rule=Rule("refusal", remedy)
    )


def _cast(draft: Draft, entry: Entry) -> None:
    """`16.0` and `"16"` leave no doubt."""
    start, end = (as_number(entry.fields.get(key)) for key in (START, END))
    if not entry.answer.span and start is not None and end is not None and start % 1 == end % 1 == 0:
        entry.fields[START], entry.fields[END] = int(start), int(end)
        draft.log("indices written as integers", entry)


def _sized(entry: Entry) -> bool:
    text, _, span = entry.answer
    return span is not None and 0 <= span[0] <= span[1] and span[1] - span[0] + 1 == len(text.split())


def _move(
    draft: Draft, entry: Entry, pair: Pair, places: tuple[Place, ...], taken: set[TokenSpan | None]
) -> None:
    """Of several places, the nearest to the given start, as a token or a character; else the first free."""
    spans = {place.tokens: place.characters for place in sorted(places, key=lambda place: place.characters)}
    hint = as_number(entry.fields.get(START))
    if hint is None:
        span = min(spans, key=lambda span: span in taken)
    else:
        span = min(spans, key=lambda span: 0 if spans[span][0] == hint else abs(span[0] - hint))
    tokens = pair.passage.split()
    given = entry.answer
    # The search ignores punctuation, so a full stop at either end is taken in again here.
    parts = given.text.replace(".", " . ").split()
    before = parts[0] == "." and span[0] > 0 and tokens[span[0] - 1] == "."
    after = parts[-1] == "." and tokens[span[1] + 1 : span[1] + 2] == ["."]
    span = span[0] - before, span[1] + after
    if span != given.span:
        what = "indices set from the text, were missing or no integers"
        if given.span:
            what = f"indices set to {span[0]}-{span[1]}, were {given.span[0]}-{given.span[1]}"
        if len(spans) > 1:
            places_named = ", ".join(f"{first}-{last}" for first, last in spans)
            what += f"; the text occurs more than once, at tokens {places_named}, and now stands at {span[0]}"
        draft.log(what, entry)
        entry.fields[START], entry.fields[END] = span
    _match_text(draft, entry, span, pair)


def _match_text(draft: Draft, entry: Entry, span: TokenSpan, pair: Pair) -> None:
    held = pair.passage[slice(*pair.tokens.characters(span))]
    if entry.answer.text.split() != held.split():
        entry.fields["answer"] = held
        draft.log(f"text set to its tokens, {quote(entry.answer.text)}", entry)


def counted_entries(draft: Draft, segmenter: Segmenter, cutoff: int) -> list[Entry]:
    """The entries that get a rank. Dropped ones waste none, so an eleventh can count."""
    answers = [entry.answer for entry in draft.entries]
    if draft.pair:
        counted = list(PapJudge(draft.pair, segmenter, cutoff).counted(answers))
    else:
        counted = [at for at, answer in enumerate(answers) if has_terms(answer.text, segmenter)][:cutoff]
    return [draft.entries[at] for at in counted] or draft.entries[:cutoff]  # [] would mean "no answer"
