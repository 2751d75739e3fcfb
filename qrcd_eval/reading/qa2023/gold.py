"""What marks a gold file as 2023's, and what such a file must be like."""

from __future__ import annotations

import re
from collections import Counter

from qrcd_eval.core.advice import worded
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.reading.catalog import CATALOG
from qrcd_eval.reading.gold import GoldFile

_ATTACHED_STOP = re.compile(r"\.(?<=\S\.)")


def is_of_2023(gold: GoldFile) -> bool:
    """The 2023 files put a space before each full stop.

    A copy of a 2023 split without those spaces counts too: that is a mistake to be named, not a 2022 file.
    """
    passages = "\n".join(pair.passage for pair in gold.pairs.values())
    spaced = " ." in passages and not _ATTACHED_STOP.search(passages)
    return spaced or _split_with_same_questions(gold) is not None


def _split_with_same_questions(gold: GoldFile) -> str | None:
    """The 2023 split of which this is a copy, preprocessed or not."""
    ids = Counter(pair.question_id for pair in gold.pairs.values())
    of_2023 = (name for name, files in CATALOG.splits.items() if files.edition == "2023")
    return next((name for name in of_2023 if ids == CATALOG.index[name].questions), None)


def check_gold(gold: GoldFile) -> None:
    for pair in gold.pairs.values():
        if _ATTACHED_STOP.search(pair.passage):
            twin = _split_with_same_questions(gold)
            remedy = (
                f"Use {CATALOG.splits[twin].gold.name}, where each is a token."
                if twin
                else "Put a space before each full stop, and move each start_char along with its answer."
            )
            raise QrcdError(
                f"{gold.path} has full stops attached to words (first in {pair.pq_id}), so its token "
                f"positions are not those of the 2023 edition. {remedy}"
            )
        if any(answer.text.strip() for answer in pair.misplaced_answers()):
            remedy = worded(
                shell="`qrcd-eval data check` lists all such answers.",
                python="Set start_char to where the text stands in the passage.",
            )
            raise QrcdError(
                f"{gold.path}: an answer of {pair.pq_id} does not stand at its start_char, and 2023 "
                f"scores by position. {remedy}"
            )
