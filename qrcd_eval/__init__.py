"""Exact scoring and validation of Qur'an QA (QRCD) runs.

The names in `__all__` are the public API; docs/python.md describes them.
"""

from qrcd_eval.data.pairs import GoldAnswer, Pair
from qrcd_eval.errors import DataUnavailableError, QrcdError, RunError
from qrcd_eval.evaluation import Result, score
from qrcd_eval.fusion import Fusion, fuse
from qrcd_eval.runs.findings import Finding
from qrcd_eval.splits import Split, load_gold, load_split
from qrcd_eval.text.segmenters import load_segmenter
from qrcd_eval.validation import Report, validate

__version__ = "0.1.0"
__all__ = [
    "DataUnavailableError",
    "Finding",
    "Fusion",
    "GoldAnswer",
    "Pair",
    "QrcdError",
    "Report",
    "Result",
    "RunError",
    "Split",
    "fuse",
    "load_gold",
    "load_segmenter",
    "load_split",
    "score",
    "validate",
]
