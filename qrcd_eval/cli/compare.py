from __future__ import annotations

import glob
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from qrcd_eval import terminal
from qrcd_eval.cli import options
from qrcd_eval.cli.options import data_files, selector
from qrcd_eval.io import check_output, write_file
from qrcd_eval.report.tables import Format

_PAPER = "For a paper"


def compare(
    runs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="RUN...", help="Run files or zips. A pattern in quotes, 'seed*.json', is one system."
        ),
    ] = None,
    style: options.Style = Format.table,
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            "--metric",
            metavar="KEY",
            help="A metric to show; repeat it for more. The first is tested. Retrieval adds recall and nDCG.",
            show_default="all, and the ranking one is tested",
        ),
    ] = None,
    unit: options.UnitOption = options.Unit.question,
    resamples: options.Resamples = 10_000,
    seed: options.Seed = 0,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the intervals as SVG.")] = None,
    differing: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            help="List the pairs or questions on which two runs differ most.",
            show_default="5 in the table of two runs",
        ),
    ] = None,
    names: Annotated[
        list[str] | None,
        typer.Option(
            "--name",
            help="One for each RUN, then one for each --system if you like. Runs with one name share a row, "
            "and on one split they are its seeds.",
            rich_help_panel=_PAPER,
        ),
    ] = None,
    systems: Annotated[
        list[str] | None,
        typer.Option(
            "--system",
            metavar="TEAM/SYSTEM",
            help="Add a leaderboard's system or published result. May be repeated.",
            rich_help_panel=_PAPER,
        ),
    ] = None,
    board: Annotated[
        Path, typer.Option(metavar="DIR", help="That leaderboard's built site.", rich_help_panel=_PAPER)
    ] = Path("site"),
    only_answered: options.OnlyAnswered = False,
    split: options.Split = None,
    gold: options.Gold = None,
    edition: options.Edition = None,
    cutoff: options.Cutoff = None,
    segmenter: options.Segmenter = options.SegmenterName.table,
    jar: options.Jar = None,
) -> None:
    """Tell whether one run really beats another: intervals and paired tests."""
    from qrcd_eval.cli.entrants import Entrants, Site
    from qrcd_eval.report import reports

    runs, names, systems = runs or [], names or [], systems or []
    files = [[run] if Path(run).exists() else sorted(glob.glob(run)) or [run] for run in runs]  # noqa: PTH207
    if sum(map(len, files)) + len(systems) < 2:
        raise typer.BadParameter("name at least two runs or systems; `score --ci` gives one run's interval.")
    if len(names) not in (0, len(runs), len(runs) + len(systems)):
        raise typer.BadParameter(
            f"give one for each of the {len(runs)} runs, in their order. A system's seeds, and its dev and "
            "test runs, get the same name.",
            param_hint="--name",
        )
    site = Site(board, systems, split)
    choice = selector(None if site.named else split, gold, edition, segmenter, jar, cutoff)
    if plot:
        check_output(plot, [*chain(*files), *data_files(choice), *site.files()])
    entrants = Entrants(site, choice, only_answered)
    entrants.add_runs(runs, files, names[: len(runs)])
    entrants.add_systems(names[len(runs) :])
    lineup = entrants.compared(metrics or [], unit=unit.value, resamples=resamples, seed=seed)
    if (needed := 20 * max(len(panel.comparison.differences) for panel in lineup.panels)) > resamples:
        terminal.warn(f"With so many tests, no difference can be significant below --resamples {needed}.")
    if plot:
        write_file(plot, reports.interval_chart(lineup))
    if style in (Format.json, Format.tsv):
        for panel in lineup.panels:
            terminal.note(panel.method)
        terminal.show_records(list(reports.records(lineup, differing or 0)), style)
        return
    for at, table in enumerate(reports.tables(lineup, style, differing)):
        if at and style == Format.table:
            print()
        terminal.show(table, style)
