"""Everything that is wrong with a run, in one pass."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from qrcd_eval.reading.detection import best_fit
from qrcd_eval.reading.editions import Edition, edition_of_run
from qrcd_eval.core.errors import RunError
from qrcd_eval.reading.runs.content import CAUSE_PREFIX
from qrcd_eval.core.findings import Finding
from qrcd_eval.reading.runs.model import Run
from qrcd_eval.reading.runs.parsing import RunSource, read_run
from qrcd_eval.model.selection import NO_SPLIT, SplitChoice, as_selector
from qrcd_eval.reading.splits import Split
from qrcd_eval.core.display import counted
from qrcd_eval.arabic.segmenters import Segmenter

_FORMAT_ONLY = (
    "Only the format was checked. Could not check the ids, missing pairs, "
    "or whether answers are in their passages."
)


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
    try:
        parsed = read_run(run)
    except RunError as error:
        return Report(error.run, None, error.findings)
    selector = as_selector(split)
    name = selector.name_for(parsed)
    loaded, reason = selector.passages_for(parsed)
    if loaded:
        loaded.check_vocabulary()
        return Report(parsed.name, name, check(parsed, loaded))
    edition = selector.edition_for(parsed)
    findings = check_format(parsed, edition, selector.segmenter, selector.cutoff or edition.cutoff)
    if name is None:
        findings.append(Finding("unknown-split", NO_SPLIT))
    return Report(parsed.name, name, tuple(findings), f"{_FORMAT_ONLY} {reason}")


def check_format(
    run: Run, edition: Edition, segmenter: Segmenter, cutoff: int, split: Split | None = None
) -> list[Finding]:
    """The findings of the file and of each pair; those that need the passage only with `split`."""
    findings = list(run.findings)
    for pq_id, answers in run.answers.items():
        if pq_id not in run.damaged:
            pair = split.pairs.get(pq_id) if split else None
            findings += edition.check_answers(pq_id, answers, pair, segmenter, cutoff)
    return findings


def check(run: Run, split: Split) -> tuple[Finding, ...]:
    """All findings of a run against its split."""
    if mismatch := check_split(run, split):
        return (*run.findings, mismatch)
    findings = check_format(run, split.edition, split.segmenter, split.cutoff, split)
    if split.looks_like:
        message = f"The data looks like {split.looks_like}'s, but the run has no token indices"
        findings.append(Finding("other-edition", f"{message}, so the {split.edition.name} rules apply."))
    return (*findings, *_check_outside_share(run, split, findings), *_check_ids(run, split))


def check_split(run: Run, split: Split) -> Finding | None:
    """The refusal for a run that was made for other data."""
    shared = sum(pq_id in split.pairs or pq_id in split.unjudged for pq_id in run.answers)
    if 2 * shared >= len(split):
        return None
    fit = best_fit(run.answers, edition_of_run(run).name)
    if fit and fit.split != split.name and (fit.close or fit.shared > shared):
        message = f"It has {shared} of the {len(split)} pairs of {split.name}; its ids fit {fit.split}."
        return Finding("wrong-split", message)
    return None if shared else Finding("wrong-split", f"None of its ids belongs to {split.name}.")


def _check_outside_share(run: Run, split: Split, findings: list[Finding]) -> Iterator[Finding]:
    outside = [f for f in findings if f.code == "not-in-passage" and (f.position or 0) <= split.cutoff]
    total = sum(min(len(given), split.cutoff) for pq_id, given in run.answers.items() if pq_id in split.pairs)
    if 2 * len(outside) > total:
        commonest = Counter(finding.message for finding in outside).most_common(1)[0][0]
        yield Finding(
            "mostly-not-in-passage",
            f"Over half of the answers ({len(outside)} of {total}) are not in their passages. "
            f"Commonest cause: {commonest.partition(CAUSE_PREFIX)[2]}",
            mendable=any(finding.mendable for finding in outside),
        )


def _check_ids(run: Run, split: Split) -> Iterator[Finding]:
    judged = [pq_id for pq_id in split.pairs if pq_id not in split.unjudged]
    missing = [pq_id for pq_id in judged if pq_id not in run.answers]
    message = f"The run lacks {len(missing)} of the {len(judged)} judged pairs; a missing pair scores 0."
    yield from (Finding("missing-pair", message, pq_id) for pq_id in missing)
    unknown = [pq_id for pq_id in run.answers if pq_id not in split.pairs and pq_id not in split.unjudged]
    message = f"The run has {counted(len(unknown), 'id')} that {split.name} lacks; such an id is ignored."
    yield from (Finding("unknown-id", message, pq_id) for pq_id in unknown)
