"""Describing a qrels file, and checking one before it is published."""

from __future__ import annotations

from qrcd_eval.retrieval.gold import as_texts
from qrcd_eval.retrieval.splits import Collection, RetrievalSplit


def describe(split: RetrievalSplit) -> dict[str, int]:
    if not split.has_answers:
        return {"questions": len(split)}
    return {
        "questions": len(split),
        "questions with no answer": sum(not question.answers for question in split),
        "relevant passages": sum(len(question.answers) for question in split),
        "most for one question": max(len(question.answers) for question in split),
    }


def faults(split: RetrievalSplit) -> list[str]:
    return [
        f"{question.question_id}: the organisers' collection has no passage {passage}. Check the id."
        for question in split
        for passage in filter((split.collection or Collection()).lacks, question.answers)
    ]


def input_of(split: RetrievalSplit) -> tuple[str, int]:
    """A file of questions, and their number. Where only qrels are known, it has the ids alone."""
    texts = split.questions or dict.fromkeys(split.items, "")
    return as_texts(texts), len(texts)
