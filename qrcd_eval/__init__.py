"""Exact scoring and validation of Qur'an QA (QRCD) runs.

The names in `__all__` are the public API; docs/scoring/python.md describes them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from qrcd_eval.api import (
    Report,
    explain,
    explain_pair,
    fix,
    fuse,
    load_gold,
    load_segmenter,
    load_split,
    score,
    validate,
)
from qrcd_eval.findings import DataUnavailableError, Finding, QrcdError, RunError
from qrcd_eval.mending import Fusion, Repair
from qrcd_eval.model import Result, Split
from qrcd_eval.tasks.reading.pairs import GoldAnswer, Pair

__version__ = "0.1.0"
__all__ = [
    "Alignment",
    "Comparison",
    "DataUnavailableError",
    "Explanation",
    "Finding",
    "Fusion",
    "GoldAnswer",
    "Location",
    "Pair",
    "PairExplanation",
    "QrcdError",
    "Quote",
    "Repair",
    "Report",
    "Result",
    "RunError",
    "Split",
    "align",
    "compare",
    "explain",
    "explain_pair",
    "find_quotes",
    "fix",
    "fuse",
    "join",
    "load_gold",
    "load_segmenter",
    "load_split",
    "locate",
    "make_pairs",
    "score",
    "to_retrieval",
    "validate",
]

if TYPE_CHECKING:
    from qrcd_eval.explaining import Explanation
    from qrcd_eval.quotes.finding import Quote, find_quotes
    from qrcd_eval.quran.alignment import Alignment, align
    from qrcd_eval.quran.search import Location, locate
    from qrcd_eval.stats import Comparison, compare
    from qrcd_eval.tasks.reading.explaining import PairExplanation
    from qrcd_eval.tasks.whole.halves import join, make_pairs, to_retrieval
else:
    # Imported on first use, so that they don't slow the start of `score`.
    _LAZY = {
        "explaining": ("Explanation",),
        "quran.alignment": ("Alignment", "align"),
        "quotes.finding": ("Quote", "find_quotes"),
        "quran.search": ("Location", "locate"),
        "stats": ("Comparison", "compare"),
        "tasks.reading.explaining": ("PairExplanation",),
        "tasks.whole.halves": ("join", "make_pairs", "to_retrieval"),
    }

    def __getattr__(name: str) -> object:
        for module, names in _LAZY.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
