"""A former path, kept until its users import `qrcd_eval.kit` or `qrcd_eval.terminal`."""

from qrcd_eval.kit.pages import STATIC, environment

__all__ = ["STATIC", "environment"]
