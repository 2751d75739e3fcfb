"""A comparison as tables and a chart for readers, and as records for programs.

Each system is a row, and each split on which they were scored is a panel.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase
from typing import Any, NamedTuple

from qrcd_eval.model import Split
from qrcd_eval.report.tables import LATEX_ROOM, Figure, Format, Table, latex_widths, width_of
from qrcd_eval.stats import ALPHA, Comparison

_WHY = {
    "question": " {}s of one question aren't independent, so whole questions are resampled.",
    "pair": " {}s of one question are taken as independent; intervals are too narrow for new questions.",
}
_SEEDS = " Intervals and tests also allow for the luck of a row's seeds, unless it has only one run."
_UNTESTED = "a published figure without a run, which has no interval and no test."
OF_REPLIES = {
    "misquote_rate": ("Misquotes", "{:.1%}", "the share of distinct quotes that differ from the Qur'an"),
    "inside_shown": ("Inside", "{:.1%}", "the share of answers that lie inside the passages shown"),
    "dropped": ("Dropped", "{:g}", "wrong answers that the run's format cannot hold, which cost nothing"),
}
"""What is counted in a language model's replies: heading, format and meaning."""


class Published(NamedTuple):
    """Figures without a run, against which nothing can be tested."""

    figures: Mapping[str, float]
    source: str | None


@dataclass(frozen=True)
class Panel:
    comparison: Comparison
    rows: Sequence[int]
    """The row of each of the comparison's results."""
    published: Mapping[int, Published]
    """By row."""
    metrics: Sequence[str]
    """Those to show, if not all."""
    counts: Mapping[int, Mapping[str, float]]
    """By row, where it comes from replies."""

    @property
    def split(self) -> Split:
        return self.comparison.results[0].split

    @property
    def headings(self) -> dict[str, str]:
        """Of the metrics. The tested one comes first."""
        known = self.split.edition.headings(self.split.cutoff)
        return {key: known[key] for key in (self.comparison.metric, *(self.metrics or known))}

    @property
    def heading(self) -> str:
        return self.headings[self.comparison.metric]

    @property
    def unit(self) -> str:
        """What was resampled, in the task's own word."""
        return "question" if self.comparison.unit == "question" else self.split.task.item

    @property
    def has_seeds(self) -> bool:
        return any(len(self.comparison.seeds(at)) > 1 for at in range(len(self.rows)))

    @property
    def method(self) -> str:
        compared, item = self.comparison, self.split.task.item
        return (
            f"Unit: {self.unit} ({compared.units} of them, {compared.resamples:,} resamples, "
            f"seed {compared.seed}).{_WHY[compared.unit].format(item.capitalize()) * (item != 'question')}"
            f"{_SEEDS * self.has_seeds}"
        )

    @property
    def counted(self) -> list[str]:
        """Those of `OF_REPLIES` that have a column."""
        known = {key for own in self.counts.values() for key, n in own.items() if n or key != "dropped"}
        return [key for key in OF_REPLIES if key in known]

    def leading(self, figures: Container[str]) -> str | None:
        """The metric that stands for a row: the tested one, or else the first that its source gives."""
        return next((key for key in self.headings if key in figures), None)

    def letter(self, result: int) -> str:
        return letter(self.rows[result])

    @cached_property
    def cells(self) -> dict[int, dict[str, Any]]:
        """What is known of each row."""
        compared = self.comparison
        cells: dict[int, dict[str, Any]] = {
            row: {
                **result.to_dict(),
                **{key: Figure(n, OF_REPLIES[key][1].format(n)) for key, n in self.counts[row].items()},
                "ci": "{:.3f}–{:.3f}".format(*compared.intervals[at]),
                "by_question": result.question_mean(compared.metric),
                "beats": " ".join(map(self.letter, compared.beaten_by(at))),
                "seeds": len(compared.seeds(at)),
                **{f"sd {key}": compared.spread(at, key) for key in result},
            }
            for at, (row, result) in enumerate(zip(self.rows, compared.results, strict=True))
        }
        for row, (figures, _) in self.published.items():
            cells[row] = {key: Figure(own, f"{own:.4f}".removesuffix("0")) for key, own in figures.items()}
        return cells

    def columns(self, *, by_question: bool, sd: bool) -> dict[str, str]:
        metric, headings = self.comparison.metric, {"seeds": "Seeds"} if self.has_seeds else {}
        headings |= {metric: "", **({f"sd {metric}": "SD"} if sd and self.has_seeds else {}), "ci": "95% CI"}
        if by_question and self.split.task.item != "question" and not self.metrics:
            headings["by_question"] = "By question"
        headings |= self.headings | {key: OF_REPLIES[key][0] for key in self.counted}
        return headings | ({"missing": "Missing"} if any(r.missing for r in self.comparison.results) else {})


class Lineup(NamedTuple):
    names: Sequence[str]
    """By row."""
    panels: Sequence[Panel]

    @property
    def tested(self) -> str:
        return " or ".join(dict.fromkeys(panel.heading for panel in self.panels))


def letter(row: int) -> str:
    return (letter(row // 26 - 1) if row >= 26 else "") + ascii_lowercase[row % 26]


def tables(lineup: Lineup, style: Format, differing: int | None) -> Iterator[Table]:
    """Splits that a page could hold side by side only in tiny type get a table each."""
    names, panels = lineup
    if style != Format.table:
        paper = _paper_table(lineup)
        apart = style == Format.latex and width_of(latex_widths(paper)) > 1.25 * LATEX_ROOM
        yield from (_paper_table(Lineup(names, [panel])) for panel in panels) if apart else [paper]
    for panel in panels:
        count = 5 * (style == Format.table and len(panel.rows) == 2) if differing is None else differing
        own = [_runs_table(panel, names)] if style == Format.table else []
        own += [_differences_table(panel), _differing_table(panel, count)]
        yield from (table.under(panel.split.name) if panels[1:] else table for table in own if table.rows)


def _legend(panels: Sequence[Panel]) -> list[str]:
    shown = (OF_REPLIES[key] for key in dict.fromkeys(key for panel in panels for key in panel.counted))
    return [f"{heading}: {meaning}." for heading, _, meaning in shown]


def _runs_table(panel: Panel, names: Sequence[str]) -> Table:
    """For a terminal, best first."""
    rows: list[dict[str, Any]] = [
        cells | {"letter": letter(row), "run": names[row], "beats": cells.get("beats", "not tested") or "–"}
        for row, cells in panel.cells.items()
    ]
    rows.sort(key=lambda row: -row.get(panel.leading(row) or "", -1))
    notes = [f"Beats: the runs that it outscores with p < {ALPHA}.", *_legend([panel])]
    notes += ["A row of several seeds has their mean, and SD is their standard deviation."] * panel.has_seeds
    notes += [f"Not tested: {_UNTESTED}"] * bool(panel.published)
    notes += [] if panel.comparison.differences else [panel.method, panel.split.signature]
    headings = {"letter": "", "run": "Run", **panel.columns(by_question=True, sd=True), "beats": "Beats"}
    return Table(headings, rows, notes)


def _paper_table(lineup: Lineup) -> Table:
    """The panels side by side, with the rows in the order given."""
    (names, panels), headings, groups = lineup, {"letter": "", "run": "Run"}, {}
    rows: list[dict[str, object]] = [{"letter": letter(at), "run": name} for at, name in enumerate(names)]
    for number, panel in enumerate(panels):
        for key, heading in panel.columns(by_question=not panels[1:], sd=False).items():
            column = f"{number} {key}"
            headings[column], groups[column] = heading, panel.split.name
            for row, cell in zip(rows, _marked(panel, key, len(rows)), strict=True):
                row[column] = cell
    published = any(panel.published for panel in panels)
    footnotes = [
        f"Bold is the best of a {'full ' * published}column. Letters name the rows that it beats on "
        f"{lineup.tested} (paired randomisation test over {panels[0].unit}s, Holm-corrected, p < {ALPHA}).",
        *["Mean ± standard deviation over seeds; intervals and tests allow for both seeds and questions."]
        * any(panel.has_seeds for panel in panels),
        *[f"† marks {_UNTESTED}"] * published,
        *_legend(panels),
        *(f"{panel.split.name}: {panel.split.signature}" for panel in panels),
    ]
    return Table(headings, rows, groups=groups if panels[1:] else {}, footnotes=footnotes)


def _marked(panel: Panel, key: str, rows: int) -> Iterator[object]:
    """One column. Figures that are equal to three decimals are all bold.

    Where a row of this split lacks the figure, that row may be the best, so none is bold.
    """
    cells = panel.cells
    values = [cells.get(row, {}).get(key, "–") for row in range(rows)]
    figures = [round(value, 3) for value in values if isinstance(value, float)]
    best = max(figures) if len(figures) == len(cells) and key not in OF_REPLIES else None
    for row, value in enumerate(values):
        if not isinstance(value, float):
            yield value
            continue
        mark = cells[row].get("beats", "†").replace(" ", ",") * (key == panel.leading(cells[row]))
        text = value.text if isinstance(value, Figure) else f"{value:.3f}"
        if (spread := cells[row].get(f"sd {key}")) is not None:
            text += f" ± {spread:.3f}"
        yield Figure(value, text, bold=round(value, 3) == best, mark=mark)


def _differences_table(panel: Panel) -> Table:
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
    tally = f"Win/tie/loss counts {panel.unit}s, by {_item_heading(panel)}."
    test = f"p: paired randomisation test, two-sided, Holm-corrected. {tally}"
    return Table(headings, rows, [test, panel.method, panel.split.signature])


def _differing_table(panel: Panel, count: int) -> Table:
    compared, task = panel.comparison, panel.split.task
    rows = [
        {"runs": f"{panel.letter(d.a)} vs {panel.letter(d.b)}", "id": item, "a": first, "b": second}
        | {"difference": Figure(first - second, f"{first - second:+.3f}")}
        for d in (compared.differences if count else ())
        for item, first, second in compared.differing(d.a, d.b)[:count]
    ]
    headings = {"runs": "Runs", "id": f"The {task.item}s that differ most", "a": "First", "b": "Second"}
    note = f"`qrcd-eval explain RUN {task.id_key.upper()}` shows a run's answers to one of them."
    return Table(headings | {"difference": f"{_item_heading(panel)} gap"}, rows, [note])


def _item_heading(panel: Panel) -> str:
    return panel.split.edition.headings(panel.split.cutoff)[panel.comparison.item_metric]


def interval_chart(lineup: Lineup) -> str:
    from qrcd_eval.report.pages import Point, chart

    points = []
    for panel in lineup.panels:
        names = [f"{name}, {panel.split.name}" if lineup.panels[1:] else name for name in lineup.names]
        own, intervals = [], dict(zip(panel.rows, panel.comparison.intervals, strict=True))
        for row, cells in panel.cells.items():
            if key := panel.leading(cells):
                label = names[row] + f" (published {panel.headings[key]})" * (row in panel.published)
                own.append(Point(label, cells[key], intervals.get(row)))
        points += sorted(own, key=lambda point: -point.value)
    return chart(points, f"{lineup.tested} with 95% interval, {lineup.panels[0].unit}s resampled")


def records(lineup: Lineup, differing: int) -> Iterator[dict[str, object]]:
    for panel in lineup.panels:
        compared, split, names = panel.comparison, panel.split, lineup.names
        settings = {key: getattr(compared, key) for key in ("metric", "unit", "resamples", "seed")}
        for at, (row, result) in enumerate(zip(panel.rows, compared.results, strict=True)):
            (low, high), seeds = compared.intervals[at], compared.seeds(at)
            yield (
                {"type": "run", **result.to_dict(), "by_question": panel.cells[row]["by_question"]}
                | {"ci_low": low, "ci_high": high, **settings, "name": names[row], **panel.counts[row]}
                | ({"seeds": len(seeds), "sd": compared.spread(at)} if panel.has_seeds else {})
            )
            yield from ({"type": "seed", **run.to_dict(), "name": names[row]} for run in seeds if seeds[1:])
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
