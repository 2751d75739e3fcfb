from qrcd_eval.quran.alignment import Alignment, Place, align

__all__ = ["Alignment", "Place", "align"]
