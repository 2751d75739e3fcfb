"""What can be wrong with a run. The codes are stable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from qrcd_eval.core.advice import worded
from qrcd_eval.core.limits import MAX_FINDINGS


class Rule(NamedTuple):
    level: Literal["refusal", "error", "warning"]
    """`score` gives no number after a refusal; `validate` calls that an error."""
    remedy: str
    fix: str | None = None
    """The options with which `qrcd-eval fix` mends it, if it can."""
    in_python: str | None = None
    """The remedy for a caller of the library, where `remedy` names flags."""


_NAME_THE_DATA = "Pass the right split, from load_split or load_gold."

RULES = {
    "unreadable": Rule("refusal", "Name a run file that can be read."),
    "too-large": Rule("refusal", "Keep only each list's best answers, or score the run in parts."),
    "zip-contents": Rule("refusal", "Zip exactly one run."),
    "not-utf8": Rule("refusal", 'Save it as UTF-8; in Python, open(…, encoding="utf-8").', "--encoding NAME"),
    "not-plain-utf8": Rule("error", "Save it as UTF-8 without a BOM.", ""),
    "file-name": Rule("warning", "Before you submit, name it with 3-9, then 2-9 ASCII letters or digits."),
    "gold-as-run": Rule("refusal", "Are the run and the gold swapped?"),
    "missing-pair": Rule("warning", "Answer them all."),
    "unknown-id": Rule("warning", "Check the ids, and the split."),
    "unknown-split": Rule("warning", "Name the data with --split or --gold.", in_python=_NAME_THE_DATA),
    "wrong-split": Rule("refusal", "Name the right data with --split or --gold.", in_python=_NAME_THE_DATA),
    "too-many-findings": Rule("warning", "Mend those that are listed, and check the run again."),
}
"""By code. These belong to every task; each task declares its own besides."""


def declare(rules: Mapping[str, Rule]) -> None:
    if taken := RULES.keys() & rules.keys():
        raise ValueError(f"These codes already have a rule: {sorted(taken)}. Pass a Finding its own instead.")
    RULES.update(rules)


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong, in one place."""

    code: str
    message: str
    """The cause. Repeats of one mistake share it."""
    pq_id: str | None = None
    """The item's id."""
    position: int | None = None
    """The answer's place in its list, from 1."""
    detail: str = ""
    """What was found in this place."""
    mendable: bool = True
    """False where `fix` cannot help although it can for others of this code."""
    cause: str = field(default="", repr=False)
    """The reason alone, where the message gives one, for findings that sum up others."""
    rule: Rule | None = field(default=None, repr=False)
    """In place of the code's own, for a task in which that mistake weighs or is mended differently."""

    @property
    def _rule(self) -> Rule:
        return self.rule or RULES[self.code]

    @property
    def severity(self) -> Literal["error", "warning"]:
        return "warning" if self._rule.level == "warning" else "error"

    @property
    def blocks_scoring(self) -> bool:
        return self._rule.level == "refusal"

    @property
    def remedy(self) -> str:
        rule = self._rule
        remedy = worded(shell=rule.remedy, python=rule.in_python or rule.remedy)
        return remedy if rule.fix is None or not self.mendable else f"{remedy} Or: {_fix_call(rule.fix)}"

    @property
    def place(self) -> str:
        """The item, the position and the detail."""
        position = f", answer {self.position}" if self.position else ""
        return ": ".join(filter(None, [f"{self.pq_id or ''}{position}", self.detail]))

    def __str__(self) -> str:
        return " ".join(filter(None, [self.place and f"{self.place}:", self.message, self.remedy]))

    def to_dict(self) -> dict[str, object]:
        keys = ("code", "severity", "pq_id", "position", "message", "detail", "remedy")
        return {key: getattr(self, key) for key in keys}


def _fix_call(flag: str) -> str:
    name, _, value = flag.removeprefix("--").replace("-", "_").partition(" ")
    argument = name and f", {name}={value or True!r}"
    return worded(shell=f"qrcd-eval fix RUN -o OUT {flag}".rstrip(), python=f"qrcd_eval.fix(run{argument})")


def kept(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The findings up to the limit for each code, and a count of each code that went past it."""
    counts: Counter[str] = Counter()
    listed = []
    for finding in findings:
        counts[finding.code] += 1
        if counts[finding.code] <= MAX_FINDINGS:
            listed.append(finding)
    listed += [
        Finding("too-many-findings", f"Only {MAX_FINDINGS:,} of the {count:,} findings of {code} are listed.")
        for code, count in counts.items()
        if count > MAX_FINDINGS
    ]
    return tuple(listed)


def group(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Repeats of one mistake together, errors first."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.code, finding.message), []).append(finding)
    return sorted(groups.values(), key=lambda same: (not same[0].blocks_scoring, same[0].severity))
