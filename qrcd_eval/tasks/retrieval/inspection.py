"""Describing a qrels file, and checking one before it is published."""

from __future__ import annotations

from qrcd_eval.io import TextFile
from qrcd_eval.model import AnyTask, GoldReport, Settings
from qrcd_eval.quran.text import NoSuchVersesError, Reference
from qrcd_eval.tasks.retrieval.catalog import passage_ids
from qrcd_eval.tasks.retrieval.gold import as_texts
from qrcd_eval.tasks.retrieval.splits import Collection, RetrievalSplit


def describe(split: RetrievalSplit) -> dict[str, int]:
    if not split.has_answers:
        return {"questions": len(split)}
    return {
        "questions": len(split),
        "questions with no answer": sum(not question.answers for question in split),
        "relevant passages": sum(len(question.answers) for question in split),
        "most for one question": max(len(question.answers) for question in split),
    }


def inspect(task: AnyTask, file: TextFile, settings: Settings) -> GoldReport:
    split = task.load_gold(file, settings)
    return GoldReport(split.edition, len(split), faults(split))


def faults(split: RetrievalSplit) -> list[str]:
    collection = split.collection or Collection()
    whose, remedy = ("your", lambda _: "Check the id.") if collection.own else ("the organisers'", _remedy)
    return [
        f"{question.question_id}: {whose} collection has no passage {passage}. {remedy(passage)}"
        for question in split
        for passage in filter(collection.lacks, question.answers)
    ]


def _remedy(passage: str) -> str:
    try:
        verses = Reference.parse(passage)
    except NoSuchVersesError as error:
        return f"{error} For other documents, give --collection."
    of_the_sura = (Reference.parse(known) for known in passage_ids() if known.startswith(f"{verses.sura}:"))
    holders = [known.passage_id for known in sorted(of_the_sura) if known.overlaps(verses)]
    return f"It has these verses in {', '.join(holders)}."


def input_of(task: AnyTask, file: TextFile) -> tuple[str, int]:
    """A file of questions, and their number. Where only qrels are known, it has the ids alone."""
    split = task.load_gold(file, Settings())
    texts = split.questions or dict.fromkeys(split.items, "")
    return as_texts(texts), len(texts)
