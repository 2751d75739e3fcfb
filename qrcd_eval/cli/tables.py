"""A former path, kept until its users import `qrcd_eval.kit` or `qrcd_eval.terminal`."""

from qrcd_eval.terminal import Figure, Format, Table, show

__all__ = ["Figure", "Format", "Table", "show"]
