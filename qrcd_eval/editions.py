"""A former path, kept until its users import `qrcd_eval.kit` or `qrcd_eval.terminal`."""

from qrcd_eval.reading.edition import ReadingEdition as Edition
from qrcd_eval.reading.editions import EDITIONS
from qrcd_eval.reading.editions import reading_edition as edition_named

__all__ = ["EDITIONS", "Edition", "edition_named"]
