"""Options that several commands take."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from qrcd_eval.registry import EDITIONS, SPLITS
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


_DATA = "Data and rules"
# Paths are taken as strings: the library, not the option parser, says what is wrong with a file.
Runs = Annotated[list[str], typer.Argument(metavar="RUN...", help="Run files, or zips that hold one.")]
Run = Annotated[str, typer.Argument(metavar="RUN", help="A run file, or a zip that holds one.")]
Out = Annotated[Path, typer.Option("-o", "--out", metavar="OUT", help="The file to write.")]
Split = Annotated[
    str | None,
    typer.Option(
        help=f"{', '.join(SPLITS)}.", show_default="found from the run's ids", rich_help_panel=_DATA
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
