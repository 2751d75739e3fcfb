"""A comparison as tables for readers, and as records for programs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from qrcd_eval.report.lineup import Lineup, Panel, letter
from qrcd_eval.report.tables import Figure, Table
from qrcd_eval.stats import ALPHA

_WHY = {
    "question": " {}s of one question aren't independent, so whole questions are resampled.",
    "pair": " {}s of one question are taken as independent; intervals are too narrow for new questions.",
}
_SEEDS = " Intervals and tests also allow for the luck of a row's seeds, unless it has only one run."
_UNTESTED = "a published figure without a run, which has no interval and no test."


def method(panel: Panel) -> str:
    compared, item = panel.comparison, panel.split.task.item
    return (
        f"Unit: {panel.unit} ({compared.units} of them, {compared.resamples:,} resamples, "
        f"seed {compared.seed}).{_WHY[compared.unit].format(item.capitalize()) * (item != 'question')}"
        f"{_SEEDS * panel.has_seeds}"
    )


def _cells(panel: Panel) -> dict[int, dict[str, object]]:
    """What is known of each row."""
    compared = panel.comparison
    cells: dict[int, dict[str, object]] = {
        row: {
            **result.to_dict(),
            "ci": "{:.3f}–{:.3f}".format(*compared.intervals[at]),
            "by_question": result.question_mean(compared.metric),
            "beats": " ".join(map(panel.letter, compared.beaten_by(at))),
            "seeds": len(compared.seeds(at)),
            **{f"sd {key}": compared.spread(at, key) for key in result},
        }
        for at, (row, result) in enumerate(zip(panel.rows, compared.results, strict=True))
    }
    for row, (figures, _) in panel.published.items():
        cells[row] = {key: Figure(value, f"{value:.4f}".removesuffix("0")) for key, value in figures.items()}
    return cells


def _headings(panel: Panel, *, by_question: bool, sd: bool) -> dict[str, str]:
    metric = panel.comparison.metric
    headings = {"seeds": "Seeds"} if panel.has_seeds else {}
    headings |= {metric: "", **({f"sd {metric}": "SD"} if sd and panel.has_seeds else {}), "ci": "95% CI"}
    if by_question and panel.split.task.item != "question":
        headings["by_question"] = "By question"
    missing = any(result.missing for result in panel.comparison.results)
    return headings | panel.headings | ({"missing": "Missing"} if missing else {})


def runs_table(panel: Panel, names: Sequence[str]) -> Table:
    """For a terminal, best first."""
    rows = [
        cells
        | {"letter": letter(row), "run": names[row]}
        | {"beats": "not tested" if row in panel.published else cells["beats"] or "–"}
        for row, cells in _cells(panel).items()
    ]
    rows.sort(key=lambda row: -value if isinstance(value := row.get(panel.leading(row) or ""), float) else 1)
    notes = [f"Beats: the runs that it outscores with p < {ALPHA}."]
    notes += ["A row of several seeds has their mean, and SD is their standard deviation."] * panel.has_seeds
    notes += [f"Not tested: {_UNTESTED}"] * bool(panel.published)
    notes += [] if panel.comparison.differences else [method(panel), panel.split.signature]
    headings = {"letter": "", "run": "Run", **_headings(panel, by_question=True, sd=True), "beats": "Beats"}
    return Table(headings, rows, notes)


def paper_table(lineup: Lineup) -> Table:
    """The panels side by side, with the rows in the order given."""
    headings, groups, alone = {"letter": "", "run": "Run"}, {}, len(lineup.panels) == 1
    rows: list[dict[str, object]] = [{"letter": letter(at), "run": n} for at, n in enumerate(lineup.names)]
    for number, panel in enumerate(lineup.panels):
        cells = _cells(panel)
        for key, heading in _headings(panel, by_question=alone, sd=False).items():
            column = f"{number} {key}"
            headings[column] = heading
            groups[column] = panel.split.name
            for row, cell in zip(rows, _marked(panel, cells, key, len(rows)), strict=True):
                row[column] = cell
    tested = " or ".join(dict.fromkeys(panel.heading for panel in lineup.panels))
    published = any(panel.published for panel in lineup.panels)
    footnotes = [
        f"Bold is the best of a {'full ' * published}column. Letters name the rows that it beats on {tested}",
        f"(paired randomisation test over {lineup.panels[0].unit}s, Holm-corrected, p < {ALPHA}).",
        *["Mean ± standard deviation over seeds; intervals and tests allow for both seeds and questions."]
        * any(panel.has_seeds for panel in lineup.panels),
        *[f"† marks {_UNTESTED}"] * published,
        *(f"{panel.split.name}: {panel.split.signature}" for panel in lineup.panels),
    ]
    return Table(headings, rows, groups={} if alone else groups, footnotes=footnotes)


def _marked(panel: Panel, cells: dict[int, dict[str, object]], key: str, rows: int) -> Iterator[object]:
    """One column. Figures that are equal to three decimals are all bold.

    Where a row of this split lacks the figure, that row may be the best, so none is bold.
    """
    values = [cells.get(row, {}).get(key, "–") for row in range(rows)]
    figures = [round(value, 3) for value in values if isinstance(value, float)]
    best = max(figures) if len(figures) == len(cells) else None
    for row, value in enumerate(values):
        if not isinstance(value, float):
            yield value
            continue
        mark = str(cells[row].get("beats", "†")).replace(" ", ",") * (key == panel.leading(cells[row]))
        text = value.text if isinstance(value, Figure) else f"{value:.3f}"
        if (spread := cells[row].get(f"sd {key}")) is not None:
            text += f" ± {spread:.3f}"
        yield Figure(value, text, bold=round(value, 3) == best, mark=mark)


def differences_table(panel: Panel) -> Table:
    rows = [
        {
            "runs": f"{panel.letter(d.a)} vs {panel.letter(d.b)}",
            "difference": Figure(d.difference, f"{d.difference:+.3f}"),
            "ci": "{:+.3f} to {:+.3f}".format(*d.interval),
            "record": f"{d.wins}/{d.ties}/{d.losses}",
            "p": Figure(d.p_value, f"{max(d.p_value, 0.0001):.4f}"),
            "better": panel.letter(d.a if d.difference > 0 else d.b) if d.significant else "can't tell",
        }
        for d in panel.comparison.differences
    ]
    headings = {"runs": "Runs", "difference": f"{panel.heading} gap", "ci": "95% CI"}
    headings |= {"record": "Win/tie/loss", "p": "p", "better": "Better"}
    test = f"p: paired randomisation test, two-sided, Holm-corrected. Win/tie/loss counts {panel.unit}s."
    return Table(headings, rows, [test, method(panel), panel.split.signature])


def differing_table(panel: Panel, count: int) -> Table:
    compared, task = panel.comparison, panel.split.task
    rows = [
        {"runs": f"{panel.letter(d.a)} vs {panel.letter(d.b)}", "id": item, "a": first, "b": second}
        | {"difference": Figure(first - second, f"{first - second:+.3f}")}
        for d in compared.differences
        for item, first, second in compared.differing(d.a, d.b)[:count]
    ]
    headings = {"runs": "Runs", "id": f"The {task.item}s that differ most", "a": "First", "b": "Second"}
    note = f"`qrcd-eval explain RUN {task.id_key.upper()}` shows a run's answers to one of them."
    return Table(headings | {"difference": f"{panel.heading} gap"}, rows, [note])


def records(panel: Panel, names: Sequence[str], differing: int) -> Iterator[dict[str, object]]:
    compared, split = panel.comparison, panel.split
    settings = {key: getattr(compared, key) for key in ("metric", "unit", "resamples", "seed")}
    for at, (row, result) in enumerate(zip(panel.rows, compared.results, strict=True)):
        (low, high), seeds = compared.intervals[at], compared.seeds(at)
        yield (
            {"type": "run", **result.to_dict(), "by_question": result.question_mean(compared.metric)}
            | {"ci_low": low, "ci_high": high, **settings, "name": names[row]}
            | ({"seeds": len(seeds), "sd": compared.spread(at)} if panel.has_seeds else {})
        )
        if len(seeds) > 1:
            yield from ({"type": "seed", **run.to_dict(), "name": names[row]} for run in seeds)
    for row, (figures, source) in panel.published.items():
        yield {"type": "published", "name": names[row], "split": split.name, **figures, "source": source}
    keys = ("difference", "wins", "ties", "losses", "p_value", "p_uncorrected", "significant")
    for d in compared.differences:
        runs = {"a": compared.results[d.a].run, "b": compared.results[d.b].run}
        yield (
            {"type": "comparison", **runs, **{key: getattr(d, key) for key in keys}}
            | {"ci_low": d.interval[0], "ci_high": d.interval[1], **settings, "split": split.name}
        )
        for item, first, second in compared.differing(d.a, d.b)[:differing] if differing else ():
            scores = {"score_a": first, "score_b": second, "difference": first - second}
            yield {"type": "item", **runs, "split": split.name, split.task.id_key: item, **scores}
