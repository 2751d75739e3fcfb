"""The mending steps that don't involve token indices."""

from __future__ import annotations

from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.core.display import quote
from qrcd_eval.core.findings import Finding
from qrcd_eval.reading.matching import locate
from qrcd_eval.reading.repair.draft import Draft, Entry
from qrcd_eval.reading.runs.content import has_terms, has_word_pieces
from qrcd_eval.reading.runs.parsing import as_number, describe
from qrcd_eval.reading.runs.writing import falling


def reorder(draft: Draft, key: str, ambiguous: bool) -> list[Finding]:
    """Sort by `rank` or `score`. Returns a refusal where that is needed, but some answer has none."""
    numbers = {entry.position: as_number(entry.fields.get(key)) for entry in draft.entries}
    if None in numbers.values():
        message = f"An answer has no usable {key}, so --order {key} cannot settle the ranking."
        return [Finding("rank-order", message, draft.pq_id)] if ambiguous else []
    sign = -1 if key == "score" else 1
    ordered = sorted(draft.entries, key=lambda entry: sign * (numbers[entry.position] or 0))
    if [entry.position for entry in ordered] != list(numbers):
        draft.log(f"sorted by {key}: {', '.join(str(entry.position) for entry in ordered)}")
    draft.entries = ordered
    return []


def snap_to_passage(draft: Draft) -> None:
    if pair := draft.pair:
        for entry in draft.entries:
            text = entry.answer.text
            astray = not pair.holds(text) or (has_word_pieces(text) and text not in pair.passage)
            if astray and (places := locate(text, pair.passage)):
                entry.fields["answer"] = pair.passage[slice(*places[0])]
                draft.log(f"{quote(text)} moved onto the passage's {quote(entry.answer.text)}", entry)


def drop_outside_passage(draft: Draft) -> None:
    if pair := draft.pair:
        draft.drop(lambda entry: None if pair.holds(entry.answer.text) else "not in the passage")


def drop_wasted_ranks(draft: Draft, segmenter: Segmenter, positional: bool) -> None:
    seen = set()

    def reason(entry: Entry) -> str | None:
        text, _, span = entry.answer
        if not has_terms(text, segmenter):
            return "empty or only stop words"
        if (key := (text, span if positional else None)) in seen:
            return "a repeat"
        seen.add(key)
        return None

    draft.drop(reason)


def renumber(draft: Draft) -> None:
    """Ranks 1, 2, 3… and strictly falling scores, in the list's order."""
    scores = falling([as_number(entry.fields.get("score")) for entry in draft.entries])
    for rank, (entry, score) in enumerate(zip(draft.entries, scores, strict=True), 1):
        wrong = {
            "rank": type(entry.fields.get("rank")) is not int or entry.fields["rank"] != rank,
            "score": entry.answer.score != score,
        }
        done = []
        for key, value in ("rank", rank), ("score", score):
            if wrong[key]:
                was = describe(entry.fields[key]) if key in entry.fields else "missing"
                done.append(f"{key} set to {value}, was {was}")
            if wrong[key] or type(entry.fields[key]) not in (int, float):
                entry.fields[key] = value
        if done:
            draft.log("; ".join(done), entry)
