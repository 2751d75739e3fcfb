"""Options that several commands take, and the choice of data and rules that they make up."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from qrcd_eval.api import load_segmenter
from qrcd_eval.detect import Selector, choose
from qrcd_eval.findings import QrcdError
from qrcd_eval.io import PathLike, TextFile
from qrcd_eval.registry import EDITIONS, SPLITS, known_files
from qrcd_eval.report.tables import Format


class SegmenterName(StrEnum):
    table = "table"
    farasa = "farasa"
    none = "none"


class Unit(StrEnum):
    question = "question"
    pair = "pair"


class TextOrJson(StrEnum):
    table = "table"
    json = "json"


_DATA, REPLIES = "Data and rules", "A model's replies"
# Paths are taken as strings: the library, not the option parser, says what is wrong with a file.
Runs = Annotated[list[str], typer.Argument(metavar="RUN...", help="Run files, or zips that hold one.")]
Run = Annotated[str, typer.Argument(metavar="RUN", help="A run file, or a zip that holds one.")]
Out = Annotated[Path, typer.Option("-o", "--out", metavar="OUT", help="The file to write.")]
Split = Annotated[
    str | None,
    typer.Option(
        help=f"{', '.join(SPLITS)}, or a file.",
        show_default="found from the run's ids",
        rich_help_panel=_DATA,
    ),
]
Gold = Annotated[
    str | None,
    typer.Option(
        "--gold",
        "--gold_answers_file",
        "--qrels",
        metavar="FILE",
        help="A gold file of your own.",
        rich_help_panel=_DATA,
    ),
]
Edition = Annotated[
    str | None,
    typer.Option(
        help=f"The rules of {' or '.join(EDITIONS)}.", show_default="the data's", rich_help_panel=_DATA
    ),
]
Segmenter = Annotated[
    SegmenterName,
    typer.Option(help="What strips prefixes; none gives lower, unofficial scores.", rich_help_panel=_DATA),
]
Jar = Annotated[
    str | None,
    typer.Option(
        "--farasa-jar", metavar="JAR", help="Farasa's jar.", show_default="$FARASA_JAR", rich_help_panel=_DATA
    ),
]
Cutoff = Annotated[
    int | None,
    typer.Option(
        "--cutoff",
        "--cutoff_rank",
        min=1,
        help="How many answers count.",
        show_default="5, or 10 in 2023",
        rich_help_panel=_DATA,
    ),
]
OnlyAnswered = Annotated[
    bool, typer.Option("--only-answered", help="Leave out what a run lacks, where it would score 0.")
]
Style = Annotated[Format, typer.Option("--format", help="json and tsv have full precision.")]
UnitOption = Annotated[
    Unit, typer.Option(help="What is resampled. Pairs of one question aren't independent.")
]
Resamples = Annotated[int, typer.Option(min=100, max=1_000_000, help="For intervals and tests.")]
Seed = Annotated[int, typer.Option(min=0, help="Of the resampling.")]
Collection = Annotated[
    str | None,
    typer.Option(
        metavar="FILE",
        help="Retrieval: your own documents, each an id, a tab and a text.",
        show_default="the Qur'an's passages",
        rich_help_panel=_DATA,
    ),
]
IdField = Annotated[
    str | None, typer.Option(metavar="PATH", help="Of a reply's id, such as doc.id.", rich_help_panel=REPLIES)
]
ReplyField = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="Of its text, such as outputs.0.text.", rich_help_panel=REPLIES),
]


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
    if split is not None:
        try:
            split, gold = choose(split)
        except QrcdError as error:
            raise typer.BadParameter(str(error), param_hint="--split") from None
    if edition is not None and edition not in EDITIONS:
        raise typer.BadParameter(f"choose {' or '.join(EDITIONS)}.", param_hint="--edition")
    if jar and segmenter != SegmenterName.farasa:
        raise typer.BadParameter("it goes with --segmenter farasa.", param_hint="--farasa-jar")
    documents = None if collection is None else TextFile.read(collection)
    return Selector(split, gold, edition, load_segmenter(segmenter, jar), cutoff, documents)


def data_files(choice: Selector) -> list[PathLike]:
    """The data files that a command must not write over."""
    return [*known_files(), *filter(None, [choice.gold, choice.collection and choice.collection.path])]
