"""The tasks, found in `qrcd_eval/tasks/`, with their editions, splits and data files by name."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from qrcd_eval.data import Source, files_of
from qrcd_eval.findings import QrcdError
from qrcd_eval.model import AnyTask, Edition, Task


def _found() -> Iterator[AnyTask]:
    """A task is a value in a file there, or in the `task.py` of a folder."""
    for _, name, is_folder in iter_modules(import_module("qrcd_eval.tasks").__path__):
        module = import_module(f"qrcd_eval.tasks.{name}{'.task' if is_folder else ''}")
        yield from (value for value in vars(module).values() if isinstance(value, Task))


TASKS = tuple(dict.fromkeys(_found()))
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
    if known := next((source for source in SOURCES.values() if source.sha256 == sha256), None):
        return Source(known.name, sha256, tuple(dict.fromkeys((url, *known.urls))))
    return Source(f"runs/{sha256}{suffix}", sha256, (url,))


def task_of(edition: Edition) -> AnyTask:
    return next(task for task in TASKS if edition.name in task.editions)


def task_of_split(name: str) -> AnyTask:
    if name not in SPLITS:
        raise QrcdError(f"There is no split {name!r}. Choose one of {', '.join(SPLITS)}.")
    return task_of(EDITIONS[SPLITS[name].edition])


def known_files() -> list[Path]:
    """Every file of the data, none of which a command may write over."""
    sources = {*SOURCES.values(), *(source for files in SPLITS.values() for source in files.all)}
    return [file for source in sources for file in files_of(source)]
