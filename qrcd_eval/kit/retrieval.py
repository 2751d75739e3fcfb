"""For systems that retrieve passages."""

from qrcd_eval.arabic.letters import INVISIBLE, WORD, letters_of, without_marks
from qrcd_eval.quran.text import Reference
from qrcd_eval.retrieval.catalog import EDITION
from qrcd_eval.retrieval.gold import NO_ANSWER
from qrcd_eval.retrieval.metrics import judge
from qrcd_eval.retrieval.runs import Hit, RunDict, as_text, falling
from qrcd_eval.retrieval.splits import RetrievalSplit, as_retrieval, load_passages

__all__ = [
    "EDITION",
    "INVISIBLE",
    "NO_ANSWER",
    "WORD",
    "Hit",
    "Reference",
    "RetrievalSplit",
    "RunDict",
    "as_retrieval",
    "as_text",
    "falling",
    "judge",
    "letters_of",
    "load_passages",
    "without_marks",
]
