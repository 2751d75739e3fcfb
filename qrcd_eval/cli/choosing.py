"""The choice of data and rules that a command's options make up."""

from __future__ import annotations

import typer

from qrcd_eval.api.loading import load_segmenter
from qrcd_eval.cli.options import SegmenterName
from qrcd_eval.data import location
from qrcd_eval.io import PathLike, TextFile
from qrcd_eval.registry import EDITIONS, SPLITS
from qrcd_eval.selection import Selector


def selector(
    split: str | None,
    gold: str | None,
    edition: str | None,
    segmenter: SegmenterName = SegmenterName.table,
    jar: str | None = None,
    cutoff: int | None = None,
    collection: str | None = None,
) -> Selector:
    if split is not None and gold is not None:
        raise typer.BadParameter("give --split or --gold, not both.")
    if split is not None and split not in SPLITS:
        raise typer.BadParameter(
            f"choose one of {', '.join(SPLITS)}; a file goes with --gold.", param_hint="--split"
        )
    if edition is not None and edition not in EDITIONS:
        raise typer.BadParameter(f"choose {' or '.join(EDITIONS)}.", param_hint="--edition")
    if jar and segmenter != SegmenterName.farasa:
        raise typer.BadParameter("it goes with --segmenter farasa.", param_hint="--farasa-jar")
    documents = None if collection is None else TextFile.read(collection)
    return Selector(split, gold, edition, load_segmenter(segmenter, jar), cutoff, documents)


def data_files(choice: Selector) -> list[PathLike]:
    """The data files that a command must not write over."""
    named = [location(source) for files in SPLITS.values() for source in files.all]
    return [*named, *filter(None, [choice.gold, choice.collection and choice.collection.path])]
