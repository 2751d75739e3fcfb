"""Describing a gold file, and checking one before it is published."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator

from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.core.display import quote
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.model.split import Settings
from qrcd_eval.model.task import AnyTask, GoldReport
from qrcd_eval.reading.editions import edition_of_gold
from qrcd_eval.reading.gold import GoldFile
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.reading.splits import make_split

_ID = re.compile(r"([0-9]{1,3}):([0-9]{1,3})-([0-9]{1,3})_[0-9]+")


def describe(pairs: Collection[Pair]) -> dict[str, int]:
    questions = Counter(pair.question_id for pair in pairs)
    return {
        "pairs": len(pairs),
        "questions": len(questions),
        "passages": len({pair.passage for pair in pairs}),
        "answers": sum(len(pair.answers) for pair in pairs),
        "pairs with several answers": sum(len(pair.answers) > 1 for pair in pairs),
        "pairs with no answer": sum(not pair.answers for pair in pairs),
        "pairs of the largest question": max(questions.values()),
    }


def inspect(task: AnyTask, gold: GoldFile, settings: Settings) -> GoldReport:
    pairs, edition = gold.pairs.values(), edition_of_gold(gold, settings.edition)
    answered = any(pair.answers for pair in pairs)
    faults = list(_faults(pairs, settings.segmenter, edition.abstains or not answered))
    try:
        make_split(task, str(gold.path), gold, settings).check_scorable()
    except QrcdError as error:
        faults.append(error.worded("shell"))
    return GoldReport(edition, len(pairs), faults)


def _faults(pairs: Collection[Pair], segmenter: Segmenter, may_lack_answers: bool) -> Iterator[str]:
    """What is wrong with the ids and the answers, each with its pair."""
    passages: dict[str, Pair] = {}
    for pair in pairs:
        parts = _ID.fullmatch(pair.pq_id)
        if not parts or not (1 <= int(parts[1]) <= 114 and 1 <= int(parts[2]) <= int(parts[3])):
            yield f"{pair.pq_id}: the id is not SURAH:FIRST-LAST_QUESTION, such as 9:60-61_316."
        elif (twin := passages.setdefault(pair.pq_id.partition("_")[0], pair)).passage != pair.passage:
            yield f"{pair.pq_id}: its passage differs from that of {twin.pq_id}, which has the same verses."
        if not pair.answers and not may_lack_answers:
            yield f"{pair.pq_id}: it has no answer, so every run scores 0 on it. Add one, or remove the pair."
        for answer in pair.misplaced_answers():
            found = pair.passage.find(answer.text) if answer.text.strip() else -1
            remedy = f"it stands at {found}" if found >= 0 else "copy it from the passage"
            yield f"{pair.pq_id}: {quote(answer.text)} is not at start_char {answer.start_char}; {remedy}."
        for answer in pair.answers:
            if answer.text.strip() and not segmenter.terms(answer.text):
                yield f"{pair.pq_id}: {quote(answer.text)} has only stop words, so nothing can match it."
