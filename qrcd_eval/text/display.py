"""A former path, kept until its users import `qrcd_eval.kit` or `qrcd_eval.terminal`."""

from qrcd_eval.kit import counted, printable, spreadsheet_text

__all__ = ["counted", "printable", "spreadsheet_text"]
