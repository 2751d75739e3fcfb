"""Scoring a run. Every total, interval and table derives from the per-pair scores."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import add

from qrcd_eval.core.errors import RunError
from qrcd_eval.core.findings import Finding
from qrcd_eval.reading.runs.model import Answer, Run
from qrcd_eval.reading.runs.parsing import RunSource, read_run
from qrcd_eval.model.selection import SplitChoice, as_selector
from qrcd_eval.reading.splits import Split
from qrcd_eval.reading.checks import check


def mean(values: Iterable[float]) -> float:
    """Added one by one, as the organisers do: `sum` rounds differently from Python 3.12 on."""
    listed = list(values)
    return reduce(add, listed, 0.0) / len(listed)


@dataclass(frozen=True)
class Result:
    """A run's scores. `result["pRR"]` is a total."""

    run: str
    split: Split
    per_pair: Mapping[str, Mapping[str, float]] = field(repr=False)
    """The metrics of every gold pair, by `pq_id`."""
    answers: Mapping[str, Sequence[Answer]] = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    """What was noticed on the way. None of it left the ranking in doubt."""

    def __getitem__(self, metric: str) -> float:
        return mean(scores[metric] for scores in self.per_pair.values())

    @property
    def totals(self) -> dict[str, float]:
        return {metric: self[metric] for metric in self.split.edition.metrics}

    @property
    def signature(self) -> str:
        return self.split.signature

    @property
    def missing(self) -> int:
        """How many gold pairs the run lacks."""
        return sum(pq_id not in self.answers for pq_id in self.per_pair)

    def by_question(self, metric: str | None = None) -> dict[str, list[float]]:
        """The scores of each question's pairs, on the ranking metric unless another is named."""
        metric = metric or self.split.edition.main_metric
        grouped: dict[str, list[float]] = {}
        for pair in self.split:
            grouped.setdefault(pair.question_id, []).append(self.per_pair[pair.pq_id][metric])
        return grouped

    def question_mean(self, metric: str | None = None) -> float:
        """The mean that weighs every question the same, however many pairs it has."""
        return mean(map(mean, self.by_question(metric).values()))

    def subsets(self) -> dict[str, float | None]:
        """The ranking metric on the kinds of pair that the edition tells apart; `None` if there are none."""
        edition = self.split.edition
        scores = {
            key: [self.per_pair[pair.pq_id][edition.main_metric] for pair in self.split if belongs(pair)]
            for key, (_, belongs) in edition.subsets.items()
        }
        return {key: mean(values) if values else None for key, values in scores.items()}

    def to_dict(self) -> dict[str, object]:
        """What `qrcd-eval score --format json` prints."""
        counts = {
            "run": self.run,
            "split": self.split.name,
            "pairs": len(self.split),
            "missing": self.missing,
        }
        return {**counts, **self.totals, **self.subsets(), "signature": self.signature}


def score(run: RunSource, split: SplitChoice = None) -> Result:
    """Score a run, given as a path or a dict. Raises `RunError` where a number would be a guess."""
    parsed = read_run(run)
    return evaluate(parsed, as_selector(split).split_for(parsed))


def evaluate(run: Run, split: Split) -> Result:
    judges = split.judges
    findings = check(run, split)
    if refusals := [finding for finding in findings if finding.blocks_scoring]:
        raise RunError(run.name, refusals)
    metrics = split.edition.metrics
    per_pair = {
        pq_id: dict(zip(metrics, judge(run.answers[pq_id]), strict=True))
        if pq_id in run.answers
        else dict.fromkeys(metrics, 0.0)
        for pq_id, judge in judges.items()
    }
    noticed = tuple(finding for finding in findings if finding.code != "file-name")
    return Result(run.name, split, per_pair, run.answers, noticed)
