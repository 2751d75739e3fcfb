"""A former path, kept until its users import `qrcd_eval.kit` or `qrcd_eval.terminal`."""

from qrcd_eval.kit.reading import METHODS

__all__ = ["METHODS"]
