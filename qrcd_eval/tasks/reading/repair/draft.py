"""One pair's answers while they are being mended, and the steps that need no token indices."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from qrcd_eval.findings import Finding
from qrcd_eval.mending import Change
from qrcd_eval.quran.alignment import Alignment, align
from qrcd_eval.replies.abstention import says_no_answer
from qrcd_eval.tasks.reading.pairs import Pair
from qrcd_eval.tasks.reading.rules import RULES
from qrcd_eval.tasks.reading.runs import Answer, as_number, describe, falling, has_word_pieces, parse_answer
from qrcd_eval.wording import quote

LEFT_OUT = 'left out, which is not "no answer"; it scores 0'


class Entry(NamedTuple):
    position: int
    fields: dict[str, Any]
    """A copy of the answer's JSON object, fields of the user's own included."""

    @property
    def answer(self) -> Answer:
        return parse_answer(self.fields)


@dataclass
class Draft:
    pq_id: str
    pair: Pair | None
    entries: list[Entry]
    left_out: bool = False
    changes: list[Change] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.given = [entry.fields["answer"] for entry in self.entries]

    @property
    def abstains(self) -> bool:
        """Whether the system itself gave no answer, as against answers that could not be used."""
        return all(not text.strip() or says_no_answer(text) for text in self.given)

    def leave_out(self, why: str) -> None:
        self.left_out = True
        self.log(why)

    def log(self, what: str, entry: Entry | None = None) -> None:
        self.changes.append(Change(what, self.pq_id, entry.position if entry else None))

    def drop(self, reason: Callable[[Entry], str | None]) -> None:
        """Remove the entries for which there is a reason."""
        kept = []
        for entry in self.entries:
            if why := reason(entry):
                self.log(f"dropped, {why}", entry)
            else:
                kept.append(entry)
        self.entries = kept

    def reorder(self, key: str, ambiguous: bool) -> list[Finding]:
        """Sort by `rank` or `score`. Returns a refusal where that is needed, but some answer has none."""
        numbers = {entry.position: as_number(entry.fields.get(key)) for entry in self.entries}
        if None in numbers.values():
            message = f"An answer has no usable {key}, so sorting by it cannot settle the ranking."
            return [RULES.finding("rank-order", message, self.pq_id)] if ambiguous else []
        sign = -1 if key == "score" else 1
        ordered = sorted(self.entries, key=lambda entry: sign * (numbers[entry.position] or 0))
        if [entry.position for entry in ordered] != list(numbers):
            self.log(f"sorted by {key}: {', '.join(str(entry.position) for entry in ordered)}")
        self.entries = ordered
        return []

    def outcomes(self) -> list[str]:
        """How each answer that the system gave matches the passage, in the words of `QuoteCounts`."""
        if self.pair is None:
            return []
        if self.abstains:
            return ["abstained"]
        return [align(self.pair, text).how for text in self.given if text.strip()]

    def snap_to_passage(self, nearest: bool) -> None:
        if pair := self.pair:
            for entry in self.entries:
                text = entry.answer.text
                if pair.holds(text) and (text in pair.passage or not has_word_pieces(text)):
                    continue
                found = align(pair, text)
                if found:
                    entry.fields["answer"] = found.text
                    self.log(f"{quote(text)} moved onto the passage's {quote(entry.answer.text)}", entry)
                elif nearest and found.nearest:
                    self.move_to_nearest(entry, found)

    def move_to_nearest(self, entry: Entry, found: Alignment) -> None:
        assert found.nearest
        self.log(
            f"{quote(entry.answer.text)} is {found.reason}; moved onto {quote(found.nearest.text)}", entry
        )
        entry.fields["answer"] = found.nearest.text

    def drop_outside_passage(self) -> None:
        if pair := self.pair:
            self.drop(lambda entry: None if pair.holds(entry.answer.text) else "not in the passage")

    def drop_wasted_ranks(self, identity: Callable[[Entry], Hashable | None]) -> None:
        """`identity` gives what makes two answers the same, and None for one that can earn nothing."""
        seen = set()

        def reason(entry: Entry) -> str | None:
            if (own := identity(entry)) is None:
                return "empty or only stop words"
            if own in seen:
                return "a repeat"
            seen.add(own)
            return None

        self.drop(reason)

    def renumber(self) -> None:
        """Ranks 1, 2, 3… and strictly falling scores, in the list's order."""
        scores = falling([as_number(entry.fields.get("score")) for entry in self.entries])
        for rank, (entry, score) in enumerate(zip(self.entries, scores, strict=True), 1):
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
                self.log("; ".join(done), entry)
