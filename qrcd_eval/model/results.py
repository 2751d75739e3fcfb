"""A run's scores. Every total, interval and table derives from the per-item scores."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from typing import Any

from qrcd_eval.core.findings import Finding
from qrcd_eval.model.checks import MISSING
from qrcd_eval.model.split import Split


def total(values: Iterable[float]) -> float:
    """Added one by one, as the organisers do: `sum` rounds differently from Python 3.12 on."""
    return reduce(add, values, 0.0)


def mean(values: Iterable[float]) -> float:
    listed = list(values)
    return total(listed) / len(listed)


@dataclass(frozen=True)
class Result(dict[str, float]):
    """A run's scores. It is a dict of the totals, so `result["pRR"]` is one of them."""

    run: str
    split: Split
    per_pair: Mapping[str, Mapping[str, float]] = field(repr=False)
    """The scores of every item by its id, under the name that they have in the reading task."""
    answers: Mapping[str, Sequence[Any]] = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    """What was noticed on the way. None of it left the ranking in doubt."""

    def __new__(cls, *values: Any, **named: Any) -> Any:
        """Libraries copy a dict of metrics as `type(metrics)({…})`, and get a plain dict for that."""
        return dict(values[0]) if len(values) == 1 and not named else super().__new__(cls)

    def __post_init__(self) -> None:
        self.update(self.totals)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.run, self.split, self.per_pair, self.answers, self.findings)

    def __repr__(self) -> str:
        scores = ", ".join(f"{key}={value:.4f}" for key, value in self.items())
        return f"Result({scores}, run={self.run!r}, split={self.split.name!r}, signature={self.signature!r})"

    def __ne__(self, other: object) -> bool:
        return not self == other

    @property
    def per_item(self) -> Mapping[str, Mapping[str, float]]:
        return self.per_pair

    @property
    def item_metrics(self) -> list[str]:
        """The metrics that are plain means over the items, and so have intervals and tests."""
        return list(next(iter(self.per_item.values())))

    @property
    def totals(self) -> dict[str, float]:
        totals = {key: mean(scores[key] for scores in self.per_item.values()) for key in self.item_metrics}
        totals |= self.split.task.other_totals(self)
        return {key: totals[key] for key in self.split.edition.metrics}

    @property
    def signature(self) -> str:
        return self.split.signature

    @property
    def missing(self) -> int:
        """How many of the split's items the run lacks."""
        return sum(item_id not in self.answers for item_id in self.per_item)

    def only(self, ids: Container[str]) -> Result:
        """The result on some of the items that the run answers."""
        split = self.split.only(ids)
        per_item = {item_id: self.per_item[item_id] for item_id in split.items}
        findings = tuple(f for f in self.findings if f.code != MISSING or f.pq_id in per_item)
        return replace(self, split=split, per_pair=per_item, findings=findings)

    def by_question(self, metric: str | None = None) -> dict[str, list[float]]:
        """The scores of each question's items, on the ranking metric unless another is named."""
        metric = metric or self.split.edition.main_metric
        grouped: dict[str, list[float]] = {}
        for item_id, item in self.split.items.items():
            grouped.setdefault(item.question_id, []).append(self.per_item[item_id][metric])
        return grouped

    def question_mean(self, metric: str | None = None) -> float:
        """The mean that weighs every question the same, however many items it has."""
        return mean(map(mean, self.by_question(metric).values()))

    def subsets(self) -> dict[str, float | None]:
        """The ranking metric on the kinds of item that the edition tells apart; `None` if there are none."""
        edition, items = self.split.edition, self.split.items.items()
        scores = {
            key: [self.per_item[item_id][edition.main_metric] for item_id, item in items if belongs(item)]
            for key, (_, belongs) in edition.subsets.items()
        }
        return {key: mean(values) if values else None for key, values in scores.items()}

    def to_dict(self) -> dict[str, object]:
        """What `qrcd-eval score --format json` prints."""
        counts = {
            "run": self.run,
            "split": self.split.name,
            f"{self.split.task.item}s": len(self.split),
            "missing": self.missing,
        }
        return {**counts, **self.totals, **self.subsets(), "signature": self.signature}
