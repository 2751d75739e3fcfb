"""What can be wrong with a run. The codes are stable."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple


class Rule(NamedTuple):
    level: Literal["refusal", "error", "warning"]
    """`score` gives no number after a refusal; `validate` calls that an error."""
    remedy: str
    fix: str | None = None
    """The options with which `qrcd-eval fix` mends it, if it can."""


_FORMAT = '{"pq_id": [{"answer": "…", "rank": 1, "score": 0.9}, …]}'
_WASTED = Rule("warning", "Remove it, so that the next answer moves up.", "--drop-wasted")
_INDICES = "Give strt_token_indx and end_token_indx: inclusive, from 0, into passage.split()."

RULES = {
    "unreadable": Rule("refusal", "Name a run file that can be read."),
    "too-deep": Rule("refusal", f"A run has three levels: {_FORMAT}"),
    "zip-contents": Rule("refusal", "Zip exactly one .json run."),
    "not-utf8": Rule("refusal", 'Save it as UTF-8; in Python, open(…, encoding="utf-8").', "--encoding NAME"),
    "not-plain-utf8": Rule("error", "Save it as UTF-8 without a BOM.", ""),
    "file-name": Rule("warning", "Before you submit, name it with 3-9, then 2-9 ASCII letters or digits."),
    "invalid-json": Rule("refusal", "Write the run with json.dump."),
    "gold-as-run": Rule("refusal", "Are the run and the gold swapped?"),
    "other-shape": Rule("refusal", f"A run is {_FORMAT}", ""),
    "not-a-run": Rule("refusal", f"A run is {_FORMAT}"),
    "repeated-key": Rule("refusal", "Keep the one that you mean."),
    "bad-answer": Rule("refusal", 'Give each answer as {"answer": "…", "rank": 1, "score": 0.9}.'),
    "rank-order": Rule("refusal", "List the answers best first.", "--order list|rank|score"),
    "bad-rank": Rule("error", "Number each pair's answers 1, 2, 3… as integers.", ""),
    "bad-score": Rule("error", "Give each answer a finite number as its score.", ""),
    "rising-score": Rule("error", "The list's order is the ranking; make the scores fall with it.", ""),
    "tied-score": Rule("warning", "The list's order decides; make the scores fall with it.", ""),
    "no-answers": Rule("error", "Give at least one answer, or leave the pair out.", ""),
    "too-many-answers": Rule("warning", "Remove the rest.", ""),
    "empty-answer": _WASTED,
    "repeated-answer": _WASTED,
    "stop-words-only": _WASTED,
    "not-in-passage": Rule("warning", "Cut answers from the passage's own text.", "--snap"),
    "mostly-not-in-passage": Rule("error", "Cut answers from the passage's own text.", "--snap"),
    "split-word": Rule("warning", "Cut answers from the passage's own text.", "--snap"),
    "risky-mark": Rule("warning", "Remove the mark; here it counts as punctuation."),
    "bad-indices": Rule("refusal", _INDICES, ""),
    "token-count": Rule("error", _INDICES, ""),
    "text-differs": Rule("warning", "The indices decide the score; check them.", "--reindex"),
    "shifted-indices": Rule("warning", _INDICES, ""),
    "missing-pair": Rule("warning", "Answer every pair."),
    "unknown-id": Rule("warning", "Check the ids, and the split."),
    "unknown-split": Rule("warning", "Name the data with --split or --gold."),
    "other-edition": Rule("warning", "Add the indices, or confirm the rules with --edition.", ""),
    "wrong-split": Rule("refusal", "Name the right data with --split or --gold."),
}


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong, in one place."""

    code: str
    message: str
    """The cause. Repeats of one mistake share it."""
    pq_id: str | None = None
    position: int | None = None
    """The answer's place in its list, from 1."""
    detail: str = ""
    """What was found in this place."""
    mendable: bool = True
    """False where `fix` cannot help although it can for others of this code."""

    @property
    def severity(self) -> Literal["error", "warning"]:
        return "warning" if RULES[self.code].level == "warning" else "error"

    @property
    def blocks_scoring(self) -> bool:
        return RULES[self.code].level == "refusal"

    @property
    def remedy(self) -> str:
        rule = RULES[self.code]
        if rule.fix is None or not self.mendable:
            return rule.remedy
        return f"{rule.remedy} Or: qrcd-eval fix RUN -o OUT {rule.fix}".rstrip()

    @property
    def place(self) -> str:
        """The pair, the position and the detail."""
        position = f", answer {self.position}" if self.position else ""
        return ": ".join(filter(None, [f"{self.pq_id or ''}{position}", self.detail]))

    def __str__(self) -> str:
        return " ".join(filter(None, [self.place and f"{self.place}:", self.message, self.remedy]))

    def to_dict(self) -> dict[str, object]:
        keys = ("code", "severity", "pq_id", "position", "message", "detail", "remedy")
        return {key: getattr(self, key) for key in keys}


def group(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Repeats of one mistake together, errors first."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.code, finding.message), []).append(finding)
    return sorted(groups.values(), key=lambda same: (not same[0].blocks_scoring, same[0].severity))
