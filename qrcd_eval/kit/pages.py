"""The templates and styles of `explain --html`, so that the leaderboard shows an item alike."""

from qrcd_eval.analysis.pages import STATIC, environment, guide_of
from qrcd_eval.model.view import ItemView

__all__ = ["STATIC", "ItemView", "environment", "guide_of"]
