"""Describing and checking the whole task's gold, which is a 2023 reading gold."""

from __future__ import annotations

from qrcd_eval.io import TextFile
from qrcd_eval.model import AnyTask, GoldReport, Settings
from qrcd_eval.tasks.reading import inspection
from qrcd_eval.tasks.reading.gold import read_gold
from qrcd_eval.tasks.reading.qa2023 import QA2023
from qrcd_eval.tasks.reading.task import READING
from qrcd_eval.tasks.retrieval.gold import as_texts
from qrcd_eval.tasks.whole.splits import EDITION, WholeSplit


def describe(split: WholeSplit) -> dict[str, int]:
    return {
        "questions": len(split),
        "questions with no answer": sum(not question.answers for question in split),
        "answers": sum(len(question.answers) for question in split),
        "most for one question": max(len(question.answers) for question in split),
    }


def inspect(task: AnyTask, file: TextFile, settings: Settings) -> GoldReport:
    report = inspection.inspect(READING, file, settings._replace(edition=QA2023))
    return report._replace(edition=EDITION, items=input_of(task, file)[1])


def input_of(task: AnyTask, file: TextFile) -> tuple[str, int]:
    questions = {pair.question_id: pair.question for pair in read_gold(file).pairs.values()}
    return as_texts(questions), len(questions)
