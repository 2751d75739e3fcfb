"""A former path, kept until its users import `qrcd_eval.kit` or `qrcd_eval.terminal`."""

from qrcd_eval.kit import check_output, read_bytes, read_json, read_text, replacing, write_file, write_json

__all__ = ["check_output", "read_bytes", "read_json", "read_text", "replacing", "write_file", "write_json"]
