"""The templates and styles of `explain --html`, so that the leaderboard shows an item alike."""

from qrcd_eval.analysis.pages import STATIC
from qrcd_eval.reading.explanation.page import environment

__all__ = ["STATIC", "environment"]
