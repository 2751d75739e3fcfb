"""Loading gold and runs. The task is chosen first, and then it parses the file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from qrcd_eval.arabic.segmenters import Segmenter, table
from qrcd_eval.documents import RunFile, open_run, opens_as_json, read_document
from qrcd_eval.findings import QrcdError
from qrcd_eval.io import PathLike, TextFile
from qrcd_eval.mending import MadeRun
from qrcd_eval.model import AnyTask, Likeness, Run, Split
from qrcd_eval.registry import SPLITS, TASKS, edition_named, task_of, task_of_split
from qrcd_eval.selection import Selector

RunSource = PathLike | Mapping[str, Any] | Sequence[Mapping[str, Any]] | MadeRun
"""A run's path, the run as a dict, a list of records for `fix`, or what `fix` or `fuse` gave."""
SplitChoice = Split | str | Iterable[Any] | Selector | None
"""A loaded split, its name, a list of some of its items, or `None` to find the split from the run's ids."""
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
    collection: PathLike | None = None,
) -> Split:
    """A gold file of your own. Without `edition`, the file decides the task and its rules.

    For retrieval, `collection` names the file of the documents, if they are not the Qur'an's passages.
    """
    file = TextFile.read(path)
    task = task_of_gold(file, edition)
    documents = None if collection is None else TextFile.read(collection)
    settings = Selector(None, path, edition, _segmenter(segmenter), cutoff, documents).settings(task)
    split: Split = task.load_gold(file, settings)
    return split


def _segmenter(choice: str | Segmenter) -> Segmenter:
    return load_segmenter(choice) if isinstance(choice, str) else choice


def task_of_gold(file: TextFile, edition: str | None = None) -> AnyTask:
    if edition:
        return task_of(edition_named(edition))
    if len(likeliest := _best({task: (task.gold_likeness(file.text),) for task in TASKS})) == 1:
        return likeliest[0]
    fault = "does not look like the gold of one task" if file.text.strip() else "is empty"
    raise QrcdError(f"{file.path} {fault}. Gold is JSON Lines with one pair a line, or a qrels file.")


def _best(likeness: Mapping[AnyTask, tuple[Likeness, ...]]) -> list[AnyTask]:
    most = max(likeness.values())
    return [task for task, own in likeness.items() if own == most and any(own)]


def as_selector(choice: SplitChoice, run: object = None) -> Selector:
    """Where nothing is chosen, a run that the program made keeps the data that it was made for."""
    if choice is None and isinstance(run, MadeRun) and (made_for := run.split):
        return Selector(made_for.name if made_for.name in SPLITS and not made_for.has_answers else made_for)
    if isinstance(choice, Selector):
        return choice
    if choice is None or isinstance(choice, Split | str):
        return Selector(choice)
    items = list(choice) if isinstance(choice, Iterable) else []
    for task in TASKS if items else ():
        if text := task.gold_of(items):
            return Selector(task.load_gold(TextFile(f"<{task.item}s>", text), Selector().settings(task)))
    raise QrcdError(
        f"{choice!r:.60} is no split. Give a split's name, what load_split or load_gold returns, "
        "or a list of one or more of its items."
    )


def _allowed(selector: Selector) -> dict[AnyTask, Likeness]:
    """The tasks that the chosen data can serve. Gold that none knows is left to the run's task to fault."""
    if isinstance(selector.split, Split):
        return {selector.split.task: Likeness.CLEAR}
    if selector.split is not None:
        return {task_of_split(selector.split): Likeness.CLEAR}
    if selector.edition:
        return {task_of(edition_named(selector.edition)): Likeness.CLEAR}
    gold = selector.gold_file
    return {task: own for task in TASKS if gold and (own := task.gold_likeness(gold.text))}


def open_for_task(
    source: RunSource, selector: Selector, encoding: str | None = None
) -> tuple[AnyTask, RunFile]:
    """The run, not yet parsed, and its task: that of the chosen data, or else the one that it looks like."""
    allowed = _allowed(selector)
    given = source.run if isinstance(source, MadeRun) else source
    file = open_run(given, [task.suffix for task in (*allowed, *TASKS)], encoding)
    looks = {task: task.run_likeness(file) for task in {*allowed, *TASKS}}
    likeliest = _best({task: (looks[task], allowed.get(task, Likeness.NONE)) for task in allowed or TASKS})
    if len(likeliest) != 1:
        raise _no_task(file, likeliest)
    [task] = likeliest
    if not looks[task] and (other := next((t for t in TASKS if looks[t] == Likeness.CLEAR), None)):
        raise file.refusal(
            "wrong-split", f"It looks like a {other.name} run, but the data is for {task.name}."
        )
    return task, file


def _no_task(file: RunFile, candidates: Sequence[AnyTask]) -> QrcdError:
    if candidates:
        return file.refusal("wrong-split", f"It could be a {' or a '.join(t.name for t in candidates)} run.")
    if opens_as_json(file.head) or file.file_name.lower().endswith(".json"):
        read_document(file)  # broken JSON is the first thing to mend, whatever the task
    fault = (
        "It is empty, with no pair or question"
        if file.head.strip() in ("", "{}")
        else "It is not a run of any task"
    )
    formats = " ".join(f"A {task.name} run is {task.run_format}." for task in TASKS)
    return file.refusal("not-a-run", f"{fault}. {formats}")


def read_run(source: RunSource, choice: SplitChoice = None) -> Run:
    """Raises `RunError` where there is no run to look into; other findings are in the result."""
    task, file = open_for_task(source, as_selector(choice, source))
    run: Run = task.read_run(file)
    return run


def several(runs: Sequence[_Run]) -> Sequence[_Run]:
    """A path or a dict is iterable too, and must not pass for a list of runs."""
    if isinstance(runs, str | os.PathLike | Mapping) or not runs:
        raise QrcdError("Give a list of one or more runs.")
    return runs


def load_segmenter(name: str = "table", jar: PathLike | None = None) -> Segmenter:
    """The segmenter `table`, `farasa` or `none`. `jar` names Farasa's jar."""
    if name == "table":
        return table()
    if name == "none":
        return Segmenter()
    if name == "farasa":
        from qrcd_eval.arabic.farasa import Farasa

        return Farasa(jar)
    raise QrcdError(f"There is no segmenter {name!r}. Choose table, farasa or none.")
