"""Exact scoring and validation of Qur'an QA (QRCD) runs.

The names in `__all__` are the public API; docs/python.md describes them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from qrcd_eval.data.pairs import GoldAnswer, Pair
from qrcd_eval.errors import DataUnavailableError, QrcdError, RunError
from qrcd_eval.evaluation import Result, score
from qrcd_eval.runs.findings import Finding
from qrcd_eval.splits import Split, load_gold, load_split
from qrcd_eval.text.segmenters import load_segmenter
from qrcd_eval.validation import Report, validate

__version__ = "0.1.0"
__all__ = [
    "Comparison",
    "DataUnavailableError",
    "Explanation",
    "Finding",
    "Fusion",
    "GoldAnswer",
    "Pair",
    "PairExplanation",
    "QrcdError",
    "Repair",
    "Report",
    "Result",
    "RunError",
    "Split",
    "compare",
    "explain",
    "explain_pair",
    "fix",
    "fuse",
    "load_gold",
    "load_segmenter",
    "load_split",
    "score",
    "validate",
]

if TYPE_CHECKING:
    from qrcd_eval.comparison import Comparison, compare
    from qrcd_eval.explanation.breakdown import Explanation, explain
    from qrcd_eval.explanation.pairs import explain_pair
    from qrcd_eval.explanation.view import PairExplanation
    from qrcd_eval.fusion import Fusion, fuse
    from qrcd_eval.repair.mending import Repair, fix
else:
    # Imported on first use, so that they don't slow the start of `score`.
    _LAZY = {
        "comparison": ("Comparison", "compare"),
        "explanation.breakdown": ("Explanation", "explain"),
        "explanation.pairs": ("explain_pair",),
        "explanation.view": ("PairExplanation",),
        "fusion": ("Fusion", "fuse"),
        "repair.mending": ("Repair", "fix"),
    }

    def __getattr__(name: str) -> object:
        for module, names in _LAZY.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
