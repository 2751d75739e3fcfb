"""Going between retrieval, reading and the whole task."""

from __future__ import annotations

from typing import Any

from qrcd_eval.api.loading import RunSource, SplitChoice, as_selector, load_split, open_for_task
from qrcd_eval.findings import QrcdError, RunError
from qrcd_eval.mending import Fusion
from qrcd_eval.model import AnyTask
from qrcd_eval.selection import Selector
from qrcd_eval.tasks.reading.pairs import Pair
from qrcd_eval.tasks.reading.task import READING
from qrcd_eval.tasks.retrieval.splits import RetrievalSplit
from qrcd_eval.tasks.retrieval.task import RETRIEVAL
from qrcd_eval.tasks.whole import halves
from qrcd_eval.tasks.whole.splits import WholeSplit
from qrcd_eval.tasks.whole.task import WHOLE


def make_pairs(retrieval_run: RunSource, split: SplitChoice = None, *, top: int = 10) -> list[Pair]:
    """Each question with its `top` passages, for any reader. A question with "no answer" gets no pair."""
    run, selector = _read(retrieval_run, RETRIEVAL), as_selector(split)
    if isinstance(selector.split, str):
        selector = Selector(load_split(selector.split, answers=False))
    loaded = selector.split_for(run, answers=False)
    if not isinstance(loaded, RetrievalSplit | WholeSplit):
        raise QrcdError(f"{loaded.name} is for {loaded.task.name}. Name a split of questions.")
    return halves.pairs_of(run, loaded, _at_least_one(top))


def join(
    retrieval_run: RunSource, reading_run: RunSource, *, rule: str = "scores", top: int | None = None
) -> Fusion:
    """A run of the whole task, from a retrieval run and a reader's answers to its pairs."""
    retrieved, read = _read(retrieval_run, RETRIEVAL), _read(reading_run, READING)
    return halves.join(retrieved, read, rule, None if top is None else _at_least_one(top))


def to_retrieval(whole_run: RunSource) -> Fusion:
    """A retrieval run of the passages in which the answers stand."""
    return halves.as_retrieval_run(_read(whole_run, WHOLE))


def _at_least_one(top: int) -> int:
    if top < 1:
        raise QrcdError(f"The number of passages is {top}, but must be at least 1.")
    return top


def _read(source: RunSource, task: AnyTask) -> Any:
    found, file = open_for_task(source, Selector())
    if found != task:
        raise QrcdError(f"{file.name} is a {found.name} run, but a {task.name} run belongs here.")
    run = task.read_run(file)
    if refusals := [finding for finding in run.findings if finding.blocks_scoring]:
        raise RunError(run.name, refusals)
    return run
