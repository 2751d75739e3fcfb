"""What the three command lines share: messages, tables, and the entry point's handling of errors."""

from qrcd_eval.analysis.tables import Figure, Format, Table
from qrcd_eval.terminal.output import console, note, say, show, show_error, show_findings, show_records, warn
from qrcd_eval.terminal.program import make_app, run_app

__all__ = [
    "Figure",
    "Format",
    "Table",
    "console",
    "make_app",
    "note",
    "run_app",
    "say",
    "show",
    "show_error",
    "show_findings",
    "show_records",
    "warn",
]
