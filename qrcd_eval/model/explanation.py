"""What `explain` gives for a whole run, whatever the task."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from qrcd_eval.model.results import Result, mean, total

WORST_SHOWN = 5


class Group(NamedTuple):
    label: str
    pairs: int
    """How many items it has."""
    score: float
    lost: float
    """The part of the run's total that these items lose."""


@dataclass(frozen=True)
class Explanation:
    result: Result
    losses: Mapping[str, float]
    """Parts that add up to 1 minus the ranking metric."""
    questions: tuple[Group, ...] = field(repr=False)
    """Those that lose most come first."""
    groups: Mapping[str, tuple[Group, ...]] = field(repr=False)
    pairs: tuple[Any, ...] = field(repr=False)
    """What the task's `explain_item` gives for each item."""
    notes: tuple[str, ...]
    loss_labels: Mapping[str, str] = field(default_factory=dict, repr=False)
    """How each kind of loss is worded."""


def groups_of(result: Result, label: Callable[[Any], str]) -> list[Group]:
    """The ranking metric on the items that share a label."""
    split = result.split
    scores: dict[str, list[float]] = {}
    for item_id, item in split.items.items():
        scores.setdefault(label(item), []).append(result.per_item[item_id][split.edition.main_metric])
    return [Group(k, len(v), mean(v), (len(v) - total(v)) / len(split)) for k, v in scores.items()]
