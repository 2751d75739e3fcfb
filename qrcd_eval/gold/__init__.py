"""An organiser's own gold, of any task: checking it, and taking its answers out. `building` makes it."""

from __future__ import annotations

from qrcd_eval.api import as_segmenter
from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.detect import Selector
from qrcd_eval.io import PathLike, TextFile
from qrcd_eval.model import GoldReport


def check_gold(
    path: PathLike,
    edition: str | None = None,
    segmenter: str | Segmenter = "table",
    collection: TextFile | None = None,
) -> GoldReport:
    """Everything to mend before the file is used. Without `edition`, the file decides its task and rules."""
    choice = Selector(None, path, edition, as_segmenter(segmenter), None, collection)
    task = choice.task()
    report: GoldReport = task.job("inspection").inspect(task, choice.gold_file, choice.settings(task))
    return report


def input_of(path: PathLike, edition: str | None = None) -> tuple[str, int]:
    """The text of the file that systems predict on, and the number of its items."""
    choice = Selector(None, path, edition)
    task = choice.task()
    made: tuple[str, int] = task.job("inspection").input_of(task, choice.gold_file)
    return made
