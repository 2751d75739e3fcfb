"""Options that several commands take, and the choice of data that they make up."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from qrcd_eval.cli import shell
from qrcd_eval.analysis.tables import Format
from qrcd_eval.data.catalog import SPLITS
from qrcd_eval.reading.editions import EDITIONS
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.model.results import Result, score
from qrcd_eval.model.selection import Selector
from qrcd_eval.arabic.segmenters import load_segmenter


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
Style = Annotated[Format, typer.Option("--format", help="json and tsv have full precision.")]
UnitOption = Annotated[
    Unit, typer.Option(help="What is resampled. Pairs of one question aren't independent.")
]
Resamples = Annotated[int, typer.Option(min=100, max=1_000_000, help="For intervals and tests.")]
Seed = Annotated[int, typer.Option(min=0, help="Of the resampling.")]


def selector(
    split: str | None,
    gold: str | None,
    edition: str | None,
    segmenter: SegmenterName = SegmenterName.table,
    jar: str | None = None,
    cutoff: int | None = None,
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
    return Selector(split, gold, edition, load_segmenter(segmenter, jar), cutoff)


def score_all(runs: Sequence[str], choice: Selector, *, brief: bool = False) -> list[Result]:
    """The results of the runs that can be scored. Warnings and refusals go to standard error."""
    results: list[Result] = []
    reported = set()
    for run in runs:
        try:
            result = score(run, choice)
        except QrcdError as error:
            if str(error) not in reported:  # a fault of the gold is the same for every run
                shell.show_error(error)
            reported.add(str(error))
            continue
        if choice.detects and not any(result.split is earlier.split for earlier in results):
            shell.note(f"Split {result.split.name}, found from the run's ids.")
        if brief and result.findings:
            codes = ", ".join(dict.fromkeys(finding.code for finding in result.findings))
            shell.warn(f"{run}: {codes}. `qrcd-eval validate` has the details.")
        else:
            shell.show_findings(run, result.findings, severity="warning")
        results.append(result)
    return results


def short_names(results: Sequence[Result]) -> list[str]:
    """File names, each with as many of its folders as tell it from the other runs."""
    paths = [Path(result.run) for result in results]
    endings = {
        path: [str(Path(*path.parts[-n:])).removesuffix(".json") for n in range(1, len(path.parts) + 1)]
        for path in paths
    }
    uses = Counter(chain.from_iterable(endings.values()))
    return [next((name for name in endings[path] if uses[name] == 1), str(path)) for path in paths]
