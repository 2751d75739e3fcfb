"""An organiser's own gold, of any task: checking it, and taking its answers out. `building` makes it."""

from __future__ import annotations

from qrcd_eval.api.loading import load_segmenter, task_of_gold
from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.io import PathLike, TextFile
from qrcd_eval.model import GoldReport
from qrcd_eval.selection import Selector


def check_gold(
    path: PathLike,
    edition: str | None = None,
    segmenter: str | Segmenter = "table",
    collection: TextFile | None = None,
) -> GoldReport:
    """Everything to mend before the file is used. Without `edition`, the file decides its task and rules."""
    file = TextFile.read(path)
    task = task_of_gold(file, edition)
    chosen = load_segmenter(segmenter) if isinstance(segmenter, str) else segmenter
    return task.inspect_gold(file, Selector(None, path, edition, chosen, None, collection).settings(task))


def input_of(path: PathLike, edition: str | None = None) -> tuple[str, int]:
    """The text of the file that systems predict on, and the number of its items."""
    file = TextFile.read(path)
    return task_of_gold(file, edition).input_of(file)
