"""A former path, kept until its users import `qrcd_eval.kit` or `qrcd_eval.terminal`."""

from qrcd_eval.kit import Selector

__all__ = ["Selector"]
