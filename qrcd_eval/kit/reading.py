"""For systems that answer the reading task."""

from qrcd_eval.arabic.farasa import Farasa
from qrcd_eval.arabic.letters import skeleton, without_marks
from qrcd_eval.quran.text import load_quran
from qrcd_eval.reading.edition import ReadingEdition
from qrcd_eval.reading.runs.model import Answer, RunDict, to_dict
from qrcd_eval.reading.splits import ReadingSplit, as_reading, reading_edition
from qrcd_eval.reading.task import READING

METHODS = READING.fusion_methods

__all__ = [
    "METHODS",
    "READING",
    "Answer",
    "Farasa",
    "ReadingEdition",
    "ReadingSplit",
    "RunDict",
    "as_reading",
    "load_quran",
    "reading_edition",
    "skeleton",
    "to_dict",
    "without_marks",
]
