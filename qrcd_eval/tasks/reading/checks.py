"""Checking a run's answers against an edition's rules and a split's passages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.findings import Finding
from qrcd_eval.model import check_ids
from qrcd_eval.tasks.reading.edition import ReadingEdition
from qrcd_eval.tasks.reading.rules import RULES
from qrcd_eval.tasks.reading.runs import ReadingRun
from qrcd_eval.tasks.reading.splits import ReadingSplit
from qrcd_eval.wording import Advice, advice, command, option


def check_answers(
    run: ReadingRun,
    edition: ReadingEdition,
    segmenter: Segmenter,
    cutoff: int,
    split: ReadingSplit | None = None,
) -> Iterator[Finding]:
    """The findings of each pair; those that need the passage only with `split`."""
    for pq_id, answers in run.answers.items():
        if pq_id not in run.damaged:
            pair = split.pairs.get(pq_id) if split else None
            yield from edition.check_answers(pq_id, answers, pair, segmenter, cutoff)


def check(run: ReadingRun, split: ReadingSplit) -> Iterator[Finding]:
    if other_edition := _check_edition(run, split):
        yield other_edition
        return
    total = sum(min(len(given), split.cutoff) for pq_id, given in run.answers.items() if pq_id in split.pairs)
    findings = check_answers(run, split.edition, split.segmenter, split.cutoff, split)
    yield from with_commonest_cause(findings, total, split.cutoff)
    yield from check_ids(run, split)


def with_commonest_cause(findings: Iterable[Finding], answers: int, cutoff: int) -> Iterator[Finding]:
    """The findings, and one more if most of the answers that count are not in their passages."""
    causes: Counter[str] = Counter()
    mendable = False
    for finding in findings:
        if finding.code == "not-in-passage" and (finding.position or 0) <= cutoff:
            causes[finding.cause] += 1
            mendable |= finding.mendable
        yield finding
    if 2 * causes.total() > answers:
        yield RULES.finding(
            "mostly-not-in-passage",
            f"Over half of the answers ({causes.total()} of {answers}) are not in their passages. "
            f"Commonest cause: {causes.most_common(1)[0][0]}.",
            mendable=mendable,
        )


def _check_edition(run: ReadingRun, split: ReadingSplit) -> Finding | None:
    """The refusal for a run that was made for other rules than those that the gold file points to."""
    if split.edition_named or not any(run.answers.values()):
        return None
    if split.edition.positional and not run.has_indices:
        message = "The gold is of 2023, which scores by token indices, and the run has none."
        remedy = advice(command("fix"), " adds them. To get pRR instead, ", _naming("2022"), ".")
    elif (
        not split.edition.positional
        and run.has_indices
        and 0 < sum(not p.answers for p in split) < len(split)
    ):
        message = (
            "The run has token indices and the gold has pairs without an answer, as in 2023, but the gold's "
            "full stops are not spaced as they are then."
        )
        remedy = advice("For pAP, ", _naming("2023"), "; for pRR, 2022.")
    else:
        return None
    rule = RULES["other-edition"]
    return RULES.finding(
        "other-edition", message, rule=rule._replace(remedy=advice(remedy, " ", rule.remedy))
    )


def _naming(edition: str) -> Advice:
    return advice(Advice("give ", "load the gold with "), option("edition", edition))
