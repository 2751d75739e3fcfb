"""How many quotes are right, and the one misquote rate that every command gives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, astuple, dataclass
from operator import add
from typing import TYPE_CHECKING

from qrcd_eval.arabic.letters import skeleton
from qrcd_eval.wording import counted

if TYPE_CHECKING:
    from qrcd_eval.quran.alignment import Alignment


@dataclass(frozen=True)
class QuoteCounts:
    """The distinct quotes of each text or reply, as they were written. Counts add up with `+`."""

    exact: int = 0
    respelt: int = 0
    not_in_passage: int = 0
    """The Qur'an's own words, but from outside the passage that was asked about."""
    misquoted: int = 0
    not_in_quran: int = 0
    cited: int = 0
    """References without a quote."""
    abstained: int = 0
    """This and the next two count replies, not quotes."""
    without_quote: int = 0
    failed: int = 0

    @classmethod
    def of(cls, quotes: Iterable[tuple[str, Alignment]]) -> QuoteCounts:
        """From the quotes of one text or reply, each with its `Alignment` or its `Location`."""
        distinct: dict[tuple[bool, str], str] = {}
        for text, alignment in quotes:
            how, words = _judged(text, alignment)
            distinct.setdefault((how == "cited", skeleton(words)), how)
        return cls(**Counter(distinct.values()))

    def __add__(self, other: QuoteCounts) -> QuoteCounts:
        return QuoteCounts(*map(add, astuple(self), astuple(other)))

    @property
    def total(self) -> int:
        return self.exact + self.respelt + self.not_in_passage + self.misquoted + self.not_in_quran

    @property
    def misquote_rate(self) -> float | None:
        """The share of the quotes whose words the Qur'an does not have."""
        return (self.misquoted + self.not_in_quran) / self.total if self.total else None

    def to_dict(self) -> dict[str, float | None]:
        return {"total": self.total, **asdict(self), "misquote_rate": self.misquote_rate}

    def __str__(self) -> str:
        quotes = {
            "right": self.exact + self.respelt,
            "right but not in the passage": self.not_in_passage,
            "misquoted": self.misquoted,
            "not in the Qur'an": self.not_in_quran,
        }
        replies = {
            "abstained": self.abstained,
            "gave no quote": self.without_quote,
            "failed or cut off": self.failed,
        }
        sentences = (
            self.total and f"{counted(self.total, 'distinct quote')}: {_listed(quotes)}.",
            f"Misquote rate: {self.misquote_rate:.1%}." if self.total else "No quotes.",
            self.cited and f"{counted(self.cited, 'reference')} without a quote.",
            any(replies.values()) and f"Replies: {_listed(replies)}.",
        )
        return " ".join(sentence for sentence in sentences if sentence)


def _judged(text: str, alignment: Alignment) -> tuple[str, str]:
    """Its kind, and the words that make it distinct. What a passage lacks may be right elsewhere."""
    from qrcd_eval.quran.search import Location, load_index

    if alignment or isinstance(alignment, Location):
        return alignment.how, alignment.text or text
    elsewhere = load_index().find(text).location
    if elsewhere:
        return "not_in_passage", elsewhere.text or text
    return "misquoted" if alignment.nearest else elsewhere.how, text


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
