"""The mending steps that don't involve token indices."""

from __future__ import annotations

from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.core.display import quote
from qrcd_eval.core.findings import Finding
from qrcd_eval.quran.alignment import Alignment, align
from qrcd_eval.reading.edition import ReadingEdition
from qrcd_eval.reading.repair.draft import Draft, Entry
from qrcd_eval.reading.rules import RULES
from qrcd_eval.reading.runs.content import has_terms, has_word_pieces
from qrcd_eval.reading.runs.model import falling
from qrcd_eval.reading.runs.parsing import as_number, describe


def reorder(draft: Draft, key: str, ambiguous: bool) -> list[Finding]:
    """Sort by `rank` or `score`. Returns a refusal where that is needed, but some answer has none."""
    numbers = {entry.position: as_number(entry.fields.get(key)) for entry in draft.entries}
    if None in numbers.values():
        message = f"An answer has no usable {key}, so sorting by it cannot settle the ranking."
        return [RULES.finding("rank-order", message, draft.pq_id)] if ambiguous else []
    sign = -1 if key == "score" else 1
    ordered = sorted(draft.entries, key=lambda entry: sign * (numbers[entry.position] or 0))
    if [entry.position for entry in ordered] != list(numbers):
        draft.log(f"sorted by {key}: {', '.join(str(entry.position) for entry in ordered)}")
    draft.entries = ordered
    return []


def outcomes(draft: Draft) -> list[str]:
    """How each answer that the system gave matches the passage, in the words of `QuoteCounts`."""
    if draft.pair is None:
        return []
    if draft.abstains:
        return ["abstained"]
    return [align(draft.pair, text).how for text in draft.given if text.strip()]


def snap_to_passage(draft: Draft, nearest: bool) -> None:
    if pair := draft.pair:
        for entry in draft.entries:
            text = entry.answer.text
            if pair.holds(text) and (text in pair.passage or not has_word_pieces(text)):
                continue
            found = align(pair, text)
            if found:
                entry.fields["answer"] = found.text
                draft.log(f"{quote(text)} moved onto the passage's {quote(entry.answer.text)}", entry)
            elif nearest and found.nearest:
                move_to_nearest(draft, entry, found)


def move_to_nearest(draft: Draft, entry: Entry, found: Alignment) -> None:
    assert found.nearest
    draft.log(f"{quote(entry.answer.text)} is {found.reason}; moved onto {quote(found.nearest.text)}", entry)
    entry.fields["answer"] = found.nearest.text


def drop_outside_passage(draft: Draft) -> None:
    if pair := draft.pair:
        draft.drop(lambda entry: None if pair.holds(entry.answer.text) else "not in the passage")


def drop_wasted_ranks(draft: Draft, segmenter: Segmenter, edition: ReadingEdition) -> None:
    seen = set()

    def reason(entry: Entry) -> str | None:
        text, _, span = edition.as_judged(entry.answer, None)
        if not has_terms(text, segmenter):
            return "empty or only stop words"
        if (text, span) in seen:
            return "a repeat"
        seen.add((text, span))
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
