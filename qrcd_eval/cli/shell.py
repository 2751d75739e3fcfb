"""A former path, kept until its users import `qrcd_eval.kit` or `qrcd_eval.terminal`."""

from qrcd_eval.terminal import console, make_app, note, run_app, say, show_error, show_findings, warn

__all__ = ["console", "make_app", "note", "run_app", "say", "show_error", "show_findings", "warn"]
