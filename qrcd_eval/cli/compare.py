from __future__ import annotations

from pathlib import Path
from string import ascii_lowercase
from typing import TYPE_CHECKING, Annotated

import typer

from qrcd_eval import terminal
from qrcd_eval.cli import options
from qrcd_eval.cli.choosing import data_files, selector
from qrcd_eval.cli.results import score_all, short_names
from qrcd_eval.core.files import check_output, write_file
from qrcd_eval.terminal import Figure, Format, Table, show, show_records

if TYPE_CHECKING:
    from qrcd_eval.analysis.comparison import Comparison

_WHY = {
    "question": "Pairs of one question aren't independent, so whole questions are resampled.",
    "pair": "This takes pairs of one question as independent; intervals are too narrow for new questions.",
}


def compare(
    runs: options.Runs,
    style: options.Style = Format.table,
    metric: Annotated[
        str | None, typer.Option(help="The JSON key of the metric to test.", show_default="pRR or pAP")
    ] = None,
    unit: options.UnitOption = options.Unit.question,
    resamples: options.Resamples = 10_000,
    seed: options.Seed = 0,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the intervals as SVG.")] = None,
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
    from qrcd_eval.api.comparing import compare as compare_runs

    if len(runs) < 2:
        raise typer.BadParameter(
            "name at least two runs; `score --ci` gives one run's interval.", param_hint="RUN"
        )
    choice = selector(split, gold, edition, segmenter, jar, cutoff)
    if plot:
        check_output(plot, [*runs, *data_files(choice)])
    results = score_all(runs, choice, brief=True, only_answered=only_answered)
    if len(results) < len(runs):
        raise typer.Exit(1)
    compared = compare_runs(
        results, metric=metric, unit=unit.value, resamples=resamples, seed=seed, only_answered=only_answered
    )
    if (tests := len(compared.differences)) / (resamples + 1) >= ALPHA:
        terminal.warn(f"With {tests} tests, no difference can be significant below --resamples {20 * tests}.")
    if plot:
        _plot(compared, plot)
    if style in (Format.json, Format.tsv):
        terminal.note(_method(compared))
        show_records(_records(compared), style)
    else:
        show(_runs_table(compared), style)
        if style == Format.table:
            print()
        show(_differences_table(compared), style)


def _heading(compared: Comparison) -> str:
    split = compared.results[0].split
    return split.edition.headings(split.cutoff)[compared.metric]


def _method(compared: Comparison) -> str:
    return (
        f"Unit: {compared.unit} ({compared.units} of them, {compared.resamples:,} resamples, "
        f"seed {compared.seed}). {_WHY[compared.unit]}"
    )


def _letter(at: int) -> str:
    return (_letter(at // 26 - 1) if at >= 26 else "") + ascii_lowercase[at % 26]


def _runs_table(compared: Comparison) -> Table:
    results, split = compared.results, compared.results[0].split
    names = short_names(results)
    rows = [
        {
            **results[at].to_dict(),
            "letter": _letter(at),
            "run": names[at],
            "ci": "{:.3f}–{:.3f}".format(*compared.intervals[at]),
            "by_question": results[at].question_mean(compared.metric),
            "beats": " ".join(map(_letter, compared.beaten_by(at))) or "–",
        }
        for at in sorted(range(len(results)), key=lambda at: -results[at][compared.metric])
    ]
    headings = {"letter": "", "run": "Run", compared.metric: "", "ci": "95% CI", "by_question": "By question"}
    headings |= split.edition.headings(split.cutoff)
    if any(result.missing for result in results):
        headings["missing"] = "Missing"
    return Table(headings | {"beats": "Beats"}, rows, ["Beats: the runs that it outscores with p < 0.05."])


def _differences_table(compared: Comparison) -> Table:
    rows = [
        {
            "runs": f"{_letter(d.a)} vs {_letter(d.b)}",
            "difference": Figure(d.difference, f"{d.difference:+.3f}"),
            "ci": "{:+.3f} to {:+.3f}".format(*d.interval),
            "record": f"{d.wins}/{d.ties}/{d.losses}",
            "p": Figure(d.p_value, f"{max(d.p_value, 0.0001):.4f}"),
            "better": _letter(d.a if d.difference > 0 else d.b) if d.significant else "can't tell",
        }
        for d in compared.differences
    ]
    headings = {"runs": "Runs", "difference": f"{_heading(compared)} gap", "ci": "95% CI"}
    headings |= {"record": "Win/tie/loss", "p": "p", "better": "Better"}
    test = f"p: paired randomisation test, two-sided, Holm-corrected. Win/tie/loss counts {compared.unit}s."
    return Table(headings, rows, [test, _method(compared), compared.results[0].signature])


def _records(compared: Comparison) -> list[dict[str, object]]:
    method = {key: getattr(compared, key) for key in ("metric", "unit", "resamples", "seed")}
    runs = [
        {"type": "run", **result.to_dict(), "by_question": result.question_mean(compared.metric)}
        | {"ci_low": low, "ci_high": high, **method}
        for result, (low, high) in zip(compared.results, compared.intervals, strict=True)
    ]
    keys = ("difference", "wins", "ties", "losses", "p_value", "p_uncorrected", "significant")
    return runs + [
        {"type": "comparison", "a": compared.results[d.a].run, "b": compared.results[d.b].run}
        | {key: getattr(d, key) for key in keys}
        | {"ci_low": d.interval[0], "ci_high": d.interval[1], **method}
        for d in compared.differences
    ]


def _plot(compared: Comparison, path: Path) -> None:
    from qrcd_eval.analysis.pages import Point, interval_chart

    rows = zip(short_names(compared.results), compared.results, compared.intervals, strict=True)
    points = sorted((Point(n, r[compared.metric], ci) for n, r, ci in rows), key=lambda point: -point.value)
    write_file(
        path, interval_chart(points, f"{_heading(compared)} with 95% interval, {compared.unit}s resampled")
    )
