"""What marks a gold file as 2023's, and what such a file must be like."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace

from qrcd_eval.core.advice import Advice, advice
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


def prepare_gold(gold: GoldFile, edition_named: bool) -> GoldFile:
    """Pairs without answers have no offsets to keep, so on request their full stops are spaced."""
    if edition_named and not any(pair.answers for pair in gold.pairs.values()):
        pairs = {
            key: replace(p, passage=_ATTACHED_STOP.sub(" .", p.passage)) for key, p in gold.pairs.items()
        }
        return replace(gold, pairs=pairs)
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
            how = Advice(
                "`qrcd-eval data check` lists all such answers.",
                "Set start_char to where the text stands in the passage.",
            )
            fault = f"an answer of {pair.pq_id} does not stand at its start_char, and 2023 scores by position"
            raise QrcdError(advice(f"{gold.path}: {fault}. ", how))
    return gold
