"""A run once its task has read it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from qrcd_eval.core.findings import Finding

if TYPE_CHECKING:
    from qrcd_eval.model.task import AnyTask


@dataclass(frozen=True)
class Run:
    name: str
    answers: Mapping[str, Sequence[Any]]
    """For each item's id, its answers, best first. Only the task looks into an answer."""
    findings: tuple[Finding, ...]
    """Those that depend on no edition and no dataset."""
    task: AnyTask = field(kw_only=True, repr=False)
