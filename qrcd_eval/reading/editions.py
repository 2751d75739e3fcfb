"""The editions of the shared task, and how to tell which one a file belongs to."""

from __future__ import annotations

from qrcd_eval.reading.gold import GoldFile
from qrcd_eval.reading.edition import Edition
from qrcd_eval.reading.qa2022.edition import QA2022
from qrcd_eval.reading.qa2023.edition import QA2023, has_spaced_stops, split_with_same_questions
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.reading.runs.model import Run

__all__ = ["EDITIONS", "Edition", "edition_named", "edition_of_gold", "edition_of_run"]

EDITIONS = {edition.name: edition for edition in (QA2022, QA2023)}


def edition_named(name: str) -> Edition:
    if str(name) not in EDITIONS:
        raise QrcdError(f"There is no edition {name!r}. Choose {' or '.join(EDITIONS)}.")
    return EDITIONS[str(name)]


def edition_of_run(run: Run) -> Edition:
    """Token indices point to 2023, and so does a run that abstains throughout."""
    return QA2023 if run.has_indices or not (run.damaged or any(run.answers.values())) else QA2022


def edition_of_gold(gold: GoldFile, run: Run | None = None) -> Edition:
    """Spaced full stops mean 2023, unless the run has no token indices.

    So do the pairs of a 2023 split without them: that is a mistake to be named, not a 2022 file.
    """
    if has_spaced_stops(gold):
        return edition_of_run(run) if run else QA2023
    if split_with_same_questions(gold):
        return QA2023
    unanswered = {not pair.answers for pair in gold.pairs.values()}
    return edition_of_run(run) if run and run.has_indices and len(unanswered) == 2 else QA2022
