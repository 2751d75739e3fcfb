"""Checking a run without scoring it."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain

from qrcd_eval.api.loading import RunSource, SplitChoice, as_selector, read_run
from qrcd_eval.findings import COMMON, Finding, RunError, kept
from qrcd_eval.model import check
from qrcd_eval.selection import NO_SPLIT


@dataclass(frozen=True)
class Report:
    run: str
    split: str | None
    findings: tuple[Finding, ...]
    unchecked: str | None = None
    """What could not be checked, and why."""

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    def passes(self, strict: bool = False) -> bool:
        """No error; with `strict`, no warning either, so that the organisers' checker accepts the run."""
        return not (self.findings if strict else self.errors)


def validate(run: RunSource, split: SplitChoice = None) -> Report:
    """Check a run, given as a path or a dict. It needs no gold; without data, it checks the format."""
    selector = as_selector(split, run)
    try:
        parsed = read_run(run, selector)
    except RunError as error:
        return Report(error.run, None, error.findings)
    name = selector.name_for(parsed)
    loaded, reason = selector.passages_for(parsed)
    if loaded:
        return Report(parsed.name, name, check(parsed, loaded))
    task, edition = parsed.task, selector.edition_for(parsed)
    of_format = task.check_format(parsed, edition, selector.settings(task))
    unknown = [COMMON.finding("unknown-split", NO_SPLIT)] if name is None else []
    unchecked = (
        f"Only the format was checked. Could not check the ids, missing {task.item}s, "
        f"or the answers against the passages. {reason}"
    )
    return Report(parsed.name, name, kept(chain(parsed.findings, of_format, unknown)), unchecked)
