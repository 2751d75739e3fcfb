"""Intervals and tests over per-question sums."""

from qrcd_eval.analysis.comparison import ALPHA
from qrcd_eval.analysis.significance import RESAMPLES, holm, intervals, p_values

__all__ = ["ALPHA", "RESAMPLES", "holm", "intervals", "p_values"]
