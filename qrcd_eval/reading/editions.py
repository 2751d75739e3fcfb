"""The editions of the reading task, and how to tell which one a file belongs to."""

from __future__ import annotations

from qrcd_eval.core.errors import QrcdError
from qrcd_eval.model.edition import Edition
from qrcd_eval.reading.edition import ReadingEdition
from qrcd_eval.reading.gold import GoldFile
from qrcd_eval.reading.qa2022.edition import QA2022
from qrcd_eval.reading.qa2023.edition import QA2023
from qrcd_eval.reading.qa2023.gold import is_of_2023
from qrcd_eval.reading.runs.model import ReadingRun

EDITIONS = {edition.name: edition for edition in (QA2022, QA2023)}


def reading_edition(name: str) -> ReadingEdition:
    if str(name) not in EDITIONS:
        raise QrcdError(f"The reading task has no edition {name!r}. Choose {' or '.join(EDITIONS)}.")
    return EDITIONS[str(name)]


def edition_of_run(run: ReadingRun) -> ReadingEdition:
    """Token indices point to 2023, and so does a run that abstains throughout."""
    return QA2023 if run.has_indices or not (run.damaged or any(run.answers.values())) else QA2022


def edition_of_gold(gold: GoldFile, named: Edition | None = None) -> ReadingEdition:
    """The edition that the user named, or else the file's own."""
    return EDITIONS[named.name] if named else QA2023 if is_of_2023(gold) else QA2022
