"""Loading gold and runs. The task is chosen first, and then it parses the file."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from qrcd_eval.arabic.loading import load_segmenter
from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.core.files import PathLike, TextFile
from qrcd_eval.core.run_file import RunFile, RunSource, open_run
from qrcd_eval.model.run import Run
from qrcd_eval.model.selection import Selector, SplitChoice, as_selector
from qrcd_eval.model.split import Split
from qrcd_eval.model.task import AnyTask
from qrcd_eval.tasks import TASKS, edition_named, task_of, task_of_split

_Run = TypeVar("_Run")


def load_split(
    name: str,
    *,
    answers: bool = True,
    edition: str | None = None,
    segmenter: str | Segmenter = "table",
    cutoff: int | None = None,
) -> Split:
    """A named split, such as `2022/dev`, downloaded on first need.

    With `answers=False`, a test split is the input that systems predict on, and its gold is not read.
    """
    task = task_of_split(name)
    settings = Selector(name, None, edition, _segmenter(segmenter), cutoff).settings(task)
    split: Split = task.load_split(name, settings, answers=answers)
    return split


def load_gold(
    path: PathLike,
    *,
    edition: str | None = None,
    segmenter: str | Segmenter = "table",
    cutoff: int | None = None,
) -> Split:
    """A gold file of your own. Without `edition`, the file decides the task and its rules."""
    file = TextFile.read(path)
    task = task_of_gold(file, edition)
    settings = Selector(None, path, edition, _segmenter(segmenter), cutoff).settings(task)
    split: Split = task.load_gold(file, settings)
    return split


def _segmenter(choice: str | Segmenter) -> Segmenter:
    return load_segmenter(choice) if isinstance(choice, str) else choice


def task_of_gold(file: TextFile, edition: str | None = None) -> AnyTask:
    return task_of(edition_named(edition)) if edition else _recognising_gold(file) or TASKS[0]


def _recognising_gold(file: TextFile) -> AnyTask | None:
    return _recognising(lambda task: task.recognises_gold(file.text))


def _recognising(test: Callable[[AnyTask], bool]) -> AnyTask | None:
    return next(filter(test, reversed(TASKS)), None)


def _named_task(selector: Selector) -> AnyTask | None:
    if isinstance(selector.split, Split):
        return selector.split.task
    if selector.split is not None:
        return task_of_split(selector.split)
    if selector.edition:
        return task_of(edition_named(selector.edition))
    # Gold that no task recognises is left to the run's task, which can best say what is wrong with it.
    return _recognising_gold(selector.gold_file) if selector.gold_file else None


def open_for_task(
    source: RunSource, selector: Selector, encoding: str | None = None
) -> tuple[AnyTask, RunFile]:
    """The run, not yet parsed, and its task: that of the chosen data, or else the one that it looks like."""
    named = _named_task(selector)
    file = open_run(source, [task.suffix for task in ([named, *TASKS] if named else TASKS)], encoding)
    if named and named.recognises_run(file):
        return named, file
    likely = _recognising(lambda task: task.recognises_run(file))
    if named and likely:
        raise file.refusal(
            "wrong-split", f"It looks like a {likely.name} run, but the data is for {named.name}."
        )
    return named or likely or TASKS[0], file


def read_run(source: RunSource, choice: SplitChoice = None) -> Run:
    """Raises `RunError` where there is no run to look into; other findings are in the result."""
    task, file = open_for_task(source, as_selector(choice))
    run: Run = task.read_run(file)
    return run


def several(runs: Sequence[_Run]) -> Sequence[_Run]:
    """A path or a dict is iterable too, and must not pass for a list of runs."""
    if isinstance(runs, str | os.PathLike | Mapping) or not runs:
        raise QrcdError("Give a list of one or more runs.")
    return runs
