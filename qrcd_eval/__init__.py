"""Exact scoring and validation of Qur'an QA (QRCD) runs.

The names in `__all__` are the public API; docs/python.md describes them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from qrcd_eval.reading.pairs import GoldAnswer, Pair
from qrcd_eval.core.errors import DataUnavailableError, QrcdError, RunError
from qrcd_eval.model.results import Result, score
from qrcd_eval.core.findings import Finding
from qrcd_eval.reading.splits import Split, load_gold, load_split
from qrcd_eval.arabic.segmenters import load_segmenter
from qrcd_eval.reading.checks import Report, validate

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
    from qrcd_eval.analysis.comparison import Comparison, compare
    from qrcd_eval.reading.explanation.breakdown import Explanation, explain
    from qrcd_eval.reading.explanation.pairs import explain_pair
    from qrcd_eval.reading.explanation.view import PairExplanation
    from qrcd_eval.reading.fusion import Fusion, fuse
    from qrcd_eval.reading.repair.mending import Repair, fix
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
