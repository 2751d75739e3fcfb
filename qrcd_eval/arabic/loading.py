"""Choosing a segmenter by its name."""

from __future__ import annotations

from qrcd_eval.arabic.segmenters import Segmenter, table
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.core.files import PathLike


def load_segmenter(name: str = "table", jar: PathLike | None = None) -> Segmenter:
    """The segmenter `table`, `farasa` or `none`. `jar` names Farasa's jar."""
    if name == "table":
        return table()
    if name == "none":
        return Segmenter()
    if name == "farasa":
        from qrcd_eval.arabic.farasa import Farasa

        return Farasa(jar)
    raise QrcdError(f"There is no segmenter {name!r}. Choose table, farasa or none.")
