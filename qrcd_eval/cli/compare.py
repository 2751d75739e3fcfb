from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qrcd_eval import terminal
from qrcd_eval.cli import options
from qrcd_eval.cli.choosing import data_files, selector
from qrcd_eval.cli.results import score_all
from qrcd_eval.core.files import check_output, write_file
from qrcd_eval.terminal import Format, show, show_records

if TYPE_CHECKING:
    from qrcd_eval.analysis.lineup import Lineup

DIFFERING_SHOWN = 5
_PAPER = "For a paper"


def compare(
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="RUN...", help="Run files, or zips that hold one.")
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
            help="One for each RUN, then one for each --system if you like. Runs with one name share a row.",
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
    from qrcd_eval.analysis.comparison import ALPHA
    from qrcd_eval.analysis.lineup import Lineup, Panel
    from qrcd_eval.api import comparing, standings
    from qrcd_eval.cli.entrants import Entrants

    runs, names, systems = runs or [], names or [], systems or []
    _check_counts(len(runs), len(names), len(systems))
    choice = selector(split, gold, edition, segmenter, jar, cutoff)
    listings = standings.read_standings(board) if systems else []
    chosen = [standings.named(system, listings) for system in systems]
    if plot:
        served = [listing.run for listing in listings if isinstance(listing.run, Path)]
        check_output(plot, [*runs, *data_files(choice), standings.standings_file(board), *served])
    results = score_all(runs, choice, brief=True, only_answered=only_answered)
    if len(results) < len(runs):
        raise typer.Exit(1)
    entrants = Entrants(results, names[: len(runs)])
    entrants.add(chosen, names[len(runs) :], choice)

    panels = []
    for field in entrants.fields.values():
        compared = comparing.compare(
            list(field.results.values()),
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
        from qrcd_eval.analysis.pages import interval_chart

        write_file(plot, interval_chart(lineup))
    _show(lineup, style, differing)


def _check_counts(runs: int, names: int, systems: int) -> None:
    if runs + systems < 2:
        raise typer.BadParameter(
            "name at least two runs or systems; `score --ci` gives one run's interval.", param_hint="RUN"
        )
    if names not in (0, runs, runs + systems):
        raise typer.BadParameter(
            f"give one for each of the {runs} runs, in their order. A system's dev and test runs get the "
            "same name.",
            param_hint="--name",
        )


def _show(lineup: Lineup, style: Format, differing: int | None) -> None:
    from qrcd_eval.analysis import reports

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
