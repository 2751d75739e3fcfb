from __future__ import annotations

import typer

from qrcd_eval import terminal
from qrcd_eval.api import load_segmenter
from qrcd_eval.arabic.segmenters import table
from qrcd_eval.cli import options
from qrcd_eval.report.tables import as_tsv


def check_table(jar: options.Jar = None) -> None:
    """Check the built-in table against your Farasa jar, and list the pieces whose stems differ."""
    farasa = load_segmenter("farasa", jar)
    pieces = table().pieces()
    differences = [
        {"piece": piece, "table": ours, "farasa": theirs, "whole_word": piece in table().vocabulary}
        for piece, ours, theirs in zip(pieces, table().stems(pieces), farasa.stems(pieces), strict=True)
        if ours != theirs
    ]
    if differences:
        print(as_tsv(differences), end="")
    terminal.note(f"{len(differences):,} of {len(pieces):,} pieces differ from {farasa.name}.")
    raise typer.Exit(1 if differences else 0)
