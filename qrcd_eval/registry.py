"""The tasks. To add one, write its folder and name it in `TASKS`; everything else here follows from that."""

from __future__ import annotations

from qrcd_eval.data import Source
from qrcd_eval.findings import QrcdError
from qrcd_eval.model import AnyTask, Edition
from qrcd_eval.tasks.reading.task import READING
from qrcd_eval.tasks.retrieval.task import RETRIEVAL
from qrcd_eval.tasks.whole.task import WHOLE

TASKS: tuple[AnyTask, ...] = (READING, RETRIEVAL, WHOLE)
"""Their order is only that of lists and messages."""

EDITIONS = {name: edition for task in TASKS for name, edition in task.editions.items()}
SPLITS = {name: files for task in TASKS for name, files in task.catalog.splits.items()}
SOURCES = {name: source for task in TASKS for name, source in task.catalog.sources.items()}


def edition_named(name: str) -> Edition:
    if str(name) not in EDITIONS:
        raise QrcdError(f"There is no edition {name!r}. Choose {' or '.join(EDITIONS)}.")
    return EDITIONS[str(name)]


def run_source(url: str, sha256: str, suffix: str) -> Source:
    """A run that is kept at an address. One that a catalog knows lies in the data folder under its name."""
    name = next((s.name for s in SOURCES.values() if s.sha256 == sha256), f"runs/{sha256}{suffix}")
    return Source(name, sha256, (url,))


def task_of(edition: Edition) -> AnyTask:
    return next(task for task in TASKS if edition.name in task.editions)


def task_of_split(name: str) -> AnyTask:
    if name not in SPLITS:
        raise QrcdError(f"There is no split {name!r}. Choose one of {', '.join(SPLITS)}.")
    return task_of(EDITIONS[SPLITS[name].edition])
