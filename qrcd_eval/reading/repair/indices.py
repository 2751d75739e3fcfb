"""Token indices, added or recomputed from an answer's text."""

from __future__ import annotations

from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.core.display import quote
from qrcd_eval.core.findings import Finding
from qrcd_eval.reading.matching import locate
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.reading.qa2023.indices import check_indices
from qrcd_eval.reading.qa2023.pap import PapJudge
from qrcd_eval.reading.repair.draft import Draft, Entry
from qrcd_eval.reading.runs.content import has_terms
from qrcd_eval.reading.runs.model import END, START
from qrcd_eval.reading.runs.parsing import as_number
from qrcd_eval.reading.tokens import CharSpan, TokenSpan


def mend_indices(draft: Draft, segmenter: Segmenter, reindex: bool) -> list[Finding]:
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
        if wrong and (reindex or wrong.code != "text-differs"):
            if places := locate(text, pair.passage):
                _move(draft, entry, pair, places, taken)
            elif span and not wrong.blocks_scoring and has_terms(text, segmenter):
                _match_text(draft, entry, span, pair)
            elif wrong.severity == "error":
                lost[entry.position] = text
        taken.add(entry.answer.span)
    blank = {position for position, text in lost.items() if not has_terms(text, segmenter)}
    draft.drop(lambda entry: "no term in it counts" if entry.position in blank else None)
    message = "The answer has no usable indices, and its text is not in the passage; --drop-outside drops it."
    return [
        Finding("bad-indices", message, draft.pq_id, position, quote(text), mendable=False)
        for position, text in lost.items()
        if position not in blank
    ]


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
    draft: Draft, entry: Entry, pair: Pair, places: list[CharSpan], taken: set[TokenSpan | None]
) -> None:
    """Of several places, the nearest to the given start, as a token or a character; else the first free."""
    spans = {pair.tokens.holding(*place): place for place in places}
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
        was = f"were {given.span[0]}-{given.span[1]}" if given.span else "were missing or no integers"
        others = ", ".join(f"{first}-{last}" for first, last in spans)
        ambiguity = f"; the text occurs more than once, at tokens {others}" if len(spans) > 1 else ""
        draft.log(f"indices set to {span[0]}-{span[1]}, {was}{ambiguity}", entry)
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
