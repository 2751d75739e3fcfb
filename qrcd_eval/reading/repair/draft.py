"""One pair's answers while they are being mended, with the log of what was done."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from qrcd_eval.model.repair import Change
from qrcd_eval.quran.replies.abstention import says_no_answer
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.reading.runs.model import Answer
from qrcd_eval.reading.runs.parsing import parse_answer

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
