"""A former path, kept until its users import `qrcd_eval.kit` or `qrcd_eval.terminal`."""

from qrcd_eval.kit.statistics import RESAMPLES, holm, intervals, p_values

__all__ = ["RESAMPLES", "holm", "intervals", "p_values"]
