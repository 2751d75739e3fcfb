"""Token indices, added or recomputed from an answer's text."""

from __future__ import annotations

import re

from qrcd_eval.arabic.segmenters import Segmenter, table
from qrcd_eval.findings import Finding, Rule
from qrcd_eval.mending import Draft, Entry, FixOptions
from qrcd_eval.quran.alignment import Alignment, Place, align
from qrcd_eval.tasks.reading.pairs import Pair, TokenSpan
from qrcd_eval.tasks.reading.pap import Positions
from qrcd_eval.tasks.reading.qa2023 import check_indices
from qrcd_eval.tasks.reading.runs import END, RULES, START, Answer, as_number, has_terms, parse_answer
from qrcd_eval.wording import quote

_MIN_CUT = 3
"""Fewer letters than this stand inside some word by chance."""


def answer_of(entry: Entry) -> Answer:
    return parse_answer(entry.fields)


def mend_indices(
    draft: Draft,
    entry: Entry,
    pair: Pair,
    taken: set[TokenSpan | None],
    segmenter: Segmenter,
    options: FixOptions,
) -> Alignment | None:
    """Where the answer has neither usable indices nor a place in the passage, returns the failed search.

    Indices that the organisers accept, and that show none of the usual mistakes, change only with `reindex`.
    """
    _cast(draft, entry)
    text, _, span = answer_of(entry)
    wrong = check_indices(draft.item, entry.position, text, span, pair.passage.split())
    if not wrong or (wrong.code == "text-differs" and not options.reindex):
        return None
    if found := align(pair, text):
        _move(draft, entry, pair, found.places, taken)
    elif span and not wrong.blocks_scoring and has_terms(text, segmenter):
        _match_text(draft, entry, span, pair)
    elif cut := _cut_from(pair, text):
        _move(draft, entry, pair, cut, taken)
    elif options.nearest and found.nearest:
        move_to_nearest(draft, entry, found)
        _move(draft, entry, pair, (found.nearest,), taken)
    elif wrong.severity == "error":
        return found
    return None


def move_to_nearest(draft: Draft, entry: Entry, found: Alignment) -> None:
    assert found.nearest
    text, entry.fields["answer"] = entry.fields["answer"], found.nearest.text
    draft.log(f"{quote(text)} is {found.reason}; moved onto {quote(found.nearest.text)}", entry)


def stand_in(pair: Pair, text: str) -> tuple[Answer, str]:
    """An answer that takes a rank, for a text that has no place; and what was done.

    The organisers give a rank only to an answer that lies on a word. So it is one token, on the last word.
    """
    positions, tokens = Positions(pair.passage, table()), pair.passage.split()
    ranges = {at: positions.range((at, at)) for at, token in enumerate(tokens) if token != "."}
    at = max((at for at, (first, last) in ranges.items() if first <= last), default=0)
    done = f"it keeps its rank on token {at}, and earns a little if a gold answer holds that token"
    return Answer("_".join(text.split()), span=(at, at)), done


def _cut_from(pair: Pair, text: str) -> tuple[Place, ...]:
    """A span reader's answer may start or end inside a word, even where that leaves another word."""
    spans = [match.span() for match in re.finditer(re.escape(text.strip()), pair.passage)]
    tells = len(text.strip()) >= _MIN_CUT
    return tuple(Place(text, span, pair.tokens.holding(*span)) for span in spans if tells)


def refusal(draft: Draft, entry: Entry, found: Alignment) -> Finding:
    message = "The answer has no usable indices, and its text is not in the passage."
    detail, remedy = (
        quote(answer_of(entry).text),
        "--keep-ranks lets it keep its rank, and --drop-outside drops it.",
    )
    if found.nearest:
        message = "The answer has no usable indices, and its text misquotes the passage."
        detail, remedy = f"{detail} is {found.reason}", f"--nearest moves it, {remedy}"
    return RULES.finding(
        "bad-indices", message, draft.item, entry.position, detail, rule=Rule("refusal", remedy)
    )


def _cast(draft: Draft, entry: Entry) -> None:
    """`16.0` and `"16"` leave no doubt."""
    start, end = (as_number(entry.fields.get(key)) for key in (START, END))
    if not answer_of(entry).span and start is not None and end is not None and start % 1 == end % 1 == 0:
        entry.fields[START], entry.fields[END] = int(start), int(end)
        draft.log("indices written as integers", entry)


def sized(entry: Entry) -> bool:
    text, _, span = answer_of(entry)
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
    given = answer_of(entry)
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
    if answer_of(entry).text.split() != held.split():
        entry.fields["answer"] = held
        draft.log(f"text set to its tokens, {quote(answer_of(entry).text)}", entry)
