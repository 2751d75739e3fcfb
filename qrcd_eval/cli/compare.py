from __future__ import annotations

from itertools import chain, groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qrcd_eval import terminal
from qrcd_eval.cli import options
from qrcd_eval.cli.options import data_files, selector
from qrcd_eval.cli.results import score_all
from qrcd_eval.io import check_output, write_file
from qrcd_eval.report.tables import Format
from qrcd_eval.terminal import show, show_records

if TYPE_CHECKING:
    from qrcd_eval.report.lineup import Lineup

DIFFERING_SHOWN = 5
_PAPER = "For a paper"


def compare(
    runs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="RUN...", help="Run files or zips. A pattern in quotes, 'seed*.json', is one system."
        ),
    ] = None,
    style: options.Style = Format.table,
    metric: Annotated[
        str | None, typer.Option(help="The JSON key of the metric to test.", show_default="the ranking one")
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
            show_default=f"{DIFFERING_SHOWN} in the table of two runs",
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
    from qrcd_eval import comparing
    from qrcd_eval.cli.entrants import Data, Entrants, files_of
    from qrcd_eval.report import standings
    from qrcd_eval.report.lineup import Lineup, Panel, letter
    from qrcd_eval.stats import ALPHA

    runs, names, systems = runs or [], names or [], systems or []
    files = [files_of(run) for run in runs]
    _check_counts(sum(map(len, files)), len(runs), len(names), len(systems))
    listings = standings.read_standings(board) if systems else []
    chosen = [standings.named(system, listings) for system in systems]
    listed = {listing.split for own in chosen for listing in own}
    boards = standings.own_gold(board) if systems and gold is None else {}
    boards = {name: own for name, own in boards.items() if name in listed or name == split}
    named = split if split in boards else None
    data = Data(selector(None if named else split, gold, edition, segmenter, jar, cutoff), boards, named)
    if plot:
        inputs = [*chain(*files), *data_files(data.choice), *(own.path for own in boards.values())]
        served = [listing.run for listing in listings if isinstance(listing.run, Path)]
        check_output(plot, [*inputs, standings.standings_file(board), *served])
    results = [
        result
        for choice, alike in groupby(chain(*files), data.of_run)
        for result in score_all(list(alike), choice, brief=True, only_answered=only_answered)
    ]
    if len(results) < sum(map(len, files)):
        raise typer.Exit(1)
    scored = iter(results)
    entrants = Entrants(runs, [list(islice(scored, len(own))) for own in files], names[: len(runs)])
    entrants.add(chosen, names[len(runs) :], data)

    # Rows may have equal names, and must still not be taken for one system's seeds.
    labels = [
        f"{name} ({letter(row)})" if name in entrants.names[:row] else name
        for row, name in enumerate(entrants.names)
    ]
    panels = []
    for field in entrants.fields.values():
        compared = comparing.compare(
            [result for seeds in field.results.values() for result in seeds],
            names=[labels[row] for row, seeds in field.results.items() for _ in seeds],
            metric=metric,
            unit=unit.value,
            resamples=resamples,
            seed=seed,
            only_answered=only_answered,
        )
        if field.published and compared.results[0].split.whole is not None:
            raise typer.BadParameter(
                "a published figure is of the whole split.", param_hint="--only-answered"
            )
        if (tests := len(compared.differences)) / (resamples + 1) >= ALPHA:
            terminal.warn(
                f"With {tests} tests, no difference can be significant below --resamples {20 * tests}."
            )
        panels.append(Panel(compared, list(field.results), field.published))
    lineup = Lineup(entrants.names, panels)
    if plot:
        from qrcd_eval.report.pages import interval_chart

        write_file(plot, interval_chart(lineup))
    _show(lineup, style, differing)


def _check_counts(files: int, runs: int, names: int, systems: int) -> None:
    if files + systems < 2:
        raise typer.BadParameter(
            "name at least two runs or systems; `score --ci` gives one run's interval.", param_hint="RUN"
        )
    if names not in (0, runs, runs + systems):
        raise typer.BadParameter(
            f"give one for each of the {runs} runs, in their order. A system's seeds, and its dev and "
            "test runs, get the same name.",
            param_hint="--name",
        )


def _show(lineup: Lineup, style: Format, differing: int | None) -> None:
    from qrcd_eval.report import reports

    names, panels = lineup
    if style in (Format.json, Format.tsv):
        for panel in panels:
            terminal.note(reports.method(panel))
        show_records([r for panel in panels for r in reports.records(panel, names, differing or 0)], style)
        return
    in_terminal = style == Format.table
    tables = [] if in_terminal else [reports.paper_table(lineup)]
    for panel in panels:
        count = DIFFERING_SHOWN * (in_terminal and len(panel.rows) == 2) if differing is None else differing
        own = [reports.runs_table(panel, names)] if in_terminal else []
        own += [reports.differences_table(panel), *([reports.differing_table(panel, count)] if count else [])]
        tables += [table.under(panel.split.name) if len(panels) > 1 else table for table in own if table.rows]
    for at, table in enumerate(tables):
        if at and in_terminal:
            print()
        show(table, style)
