"""What can be wrong with a run. The codes are stable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

MAX_FINDINGS = 20_000
"""Of one code, in one run. Further ones are only counted."""


class Rule(NamedTuple):
    level: Literal["refusal", "error", "warning"]
    """`score` gives no number after a refusal; `validate` calls that an error."""
    remedy: str
    fix: str | None = None
    """The options with which `qrcd-eval fix` mends it, if it can."""


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong, in one place."""

    code: str
    message: str
    """The cause. Repeats of one mistake share it."""
    item: str | None = None
    """The id of the pair or question."""
    position: int | None = None
    """The answer's place in its list, from 1."""
    detail: str = ""
    """What was found in this place."""
    mendable: bool = True
    """False where `fix` cannot help although it can for others of this code."""
    cause: str = field(default="", repr=False)
    """The reason alone, where the message gives one, for findings that sum up others."""
    rule: Rule = field(default=Rule("error", ""), repr=False)

    @property
    def pq_id(self) -> str | None:
        return self.item

    @property
    def severity(self) -> Literal["error", "warning"]:
        return "warning" if self.rule.level == "warning" else "error"

    @property
    def blocks_scoring(self) -> bool:
        return self.rule.level == "refusal"

    @property
    def remedy(self) -> str:
        remedy, options = self.rule.remedy, self.rule.fix
        if options is None or not self.mendable:
            return remedy
        return f"{remedy} Or: qrcd-eval fix RUN -o OUT {options}".rstrip()

    @property
    def place(self) -> str:
        """The item, the position and the detail."""
        position = f", answer {self.position}" if self.position else ""
        return ": ".join(filter(None, [f"{self.item or ''}{position}", self.detail]))

    def __str__(self) -> str:
        return f"{self.place and f'{self.place}: '}{self.message} {self.remedy}"

    def to_dict(self, id_key: str = "item") -> dict[str, object]:
        where = {"code": self.code, "severity": self.severity, id_key: self.item, "position": self.position}
        return where | {"message": self.message, "detail": self.detail, "remedy": self.remedy}


class Rules(dict[str, Rule]):
    """One task's rules by code. Tasks may weigh one code differently, so each finding carries its rule."""

    def finding(
        self,
        code: str,
        message: str,
        item: str | None = None,
        position: int | None = None,
        detail: str = "",
        **more: Any,
    ) -> Finding:
        return Finding(code, message, item, position, detail, **{"rule": self[code], **more})


COMMON = Rules(
    {
        "unreadable": Rule("refusal", "Name a run file that can be read."),
        "too-large": Rule("refusal", "Keep only each list's best answers, or score the run in parts."),
        "zip-contents": Rule("refusal", "Zip exactly one run."),
        "not-utf8": Rule(
            "refusal", 'Save it as UTF-8; in Python, open(…, encoding="utf-8").', "--encoding NAME"
        ),
        "not-plain-utf8": Rule("error", "Save it as UTF-8 without a BOM.", ""),
        "invalid-json": Rule("refusal", "Write the run with json.dump."),
        "too-deep": Rule("refusal", "A run has three levels: the ids, their lists, and the answers."),
        "not-a-run": Rule(
            "refusal",
            "If it is one with ids of your own, name its data with --gold.",
        ),
        "file-name": Rule(
            "warning", "Before you submit, name it with 3-9, then 2-9 ASCII letters or digits."
        ),
        "gold-as-run": Rule("refusal", "Are the run and the gold swapped?"),
        "missing-pair": Rule("warning", "Answer them all."),
        "unknown-id": Rule("warning", "Check the ids, and the split."),
        "unknown-split": Rule("warning", "Name the data with --split or --gold."),
        "wrong-split": Rule("refusal", "Name the right data with --split or --gold."),
        "too-many-findings": Rule("warning", "Mend those that are listed, and check the run again."),
    }
)
"""What can be wrong with a run of any task."""


def kept(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The findings up to the limit for each code, and a count of each code that went past it."""
    counts: Counter[str] = Counter()
    listed = []
    for finding in findings:
        counts[finding.code] += 1
        if counts[finding.code] <= MAX_FINDINGS:
            listed.append(finding)
    listed += [
        COMMON.finding(
            "too-many-findings", f"Only {MAX_FINDINGS:,} of the {count:,} findings of {code} are listed."
        )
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


class QrcdError(Exception):
    """Something that the user can mend. The message says what, where and how."""


class DataUnavailableError(QrcdError):
    """A data file is not at hand and could not be downloaded."""


class NotSupportedError(QrcdError):
    """A job that a task does not offer."""


class RunError(QrcdError):
    """A run that cannot be scored without guessing; `findings` holds every reason."""

    def __init__(self, run: str, findings: Sequence[Finding]) -> None:
        super().__init__(run, findings)
        self.run = run
        self.findings = tuple(findings)

    def __str__(self) -> str:
        more = f" (and {len(self.findings) - 1} more)" if len(self.findings) > 1 else ""
        return f"{self.run}: {self.findings[0]}{more}"


def refuse(run: str, findings: Iterable[Finding | None], mendable: Container[str] = ()) -> None:
    """Raise a `RunError` if any of the findings leaves the run's ranking in doubt."""
    if refusals := [f for f in findings if f and f.blocks_scoring and f.code not in mendable]:
        raise RunError(run, refusals)
