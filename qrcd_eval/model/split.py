"""A split: the items that are scored, together with everything else that decides a score."""

from __future__ import annotations

import hashlib
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from qrcd_eval.arabic.segmenters import Segmenter, table
from qrcd_eval.core.files import TextFile
from qrcd_eval.core.findings import Finding
from qrcd_eval.model.edition import Edition

if TYPE_CHECKING:
    from qrcd_eval.model.task import AnyTask


class Settings(NamedTuple):
    """How the user wants a split scored. What is `None` is left to the data."""

    edition: Edition | None = None
    segmenter: Segmenter = table()
    cutoff: int | None = None
    collection: TextFile | None = None
    """The documents that the gold's ids refer to, for a task that searches some."""


@dataclass(frozen=True, eq=False)
class Split:
    """Load one, and score many runs against it: its gold is prepared once. Iterating gives its items.

    An item is what gets a score of its own. All that is shared needs only its `question_id` and `answers`.
    """

    name: str
    pairs: Mapping[str, Any] = field(repr=False)
    """The items by id, under the name that they have in the reading task."""
    edition: Edition = field(repr=False)
    cutoff: int
    path: Path
    sha256: str
    unjudged: frozenset[str] = field(repr=False)
    """The ids of the test input that the gold leaves out."""
    task: AnyTask = field(kw_only=True, repr=False)
    whole: Self | None = field(default=None, kw_only=True, repr=False)
    """The split of which this one is a part."""

    @property
    def items(self) -> Mapping[str, Any]:
        return self.pairs

    def __iter__(self) -> Iterator[Any]:
        return iter(self.pairs.values())

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def segmenter_name(self) -> str:
        return "none"

    @property
    def signature(self) -> str:
        signature = self.edition.signature(self.sha256, self.segmenter_name, self.cutoff)
        if self.whole is None:
            return signature
        ids = hashlib.sha256(ascii(list(self.items)).encode()).hexdigest()
        return f"{signature}|only-answered:{len(self)}-{ids[:8]}"

    @property
    def has_answers(self) -> bool:
        return any(item.answers for item in self)

    def check_scorable(self) -> None:
        self.task.check_scorable(self.whole or self)

    def only(self, ids: Container[str]) -> Self:
        """The part with these ids. Its signature tells it from the whole and from other parts."""
        kept = {item_id: item for item_id, item in self.items.items() if item_id in ids}
        return self if len(kept) == len(self) else replace(self, pairs=kept, whole=self.whole or self)

    def __getstate__(self) -> dict[str, Any]:
        """The edition travels by name, and what was prepared for scoring is prepared again."""
        return {f.name: getattr(self, f.name) for f in fields(self)} | {"edition": self.edition.name}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, edition=state["task"].editions[state["edition"]])


@dataclass(frozen=True)
class Run:
    """A run once its task has read it."""

    name: str
    answers: Mapping[str, Sequence[Any]]
    """For each item's id, its answers, best first. Only the task looks into an answer."""
    findings: tuple[Finding, ...]
    """Those that depend on no edition and no dataset."""
    task: AnyTask = field(kw_only=True, repr=False)
