from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from qrcd_eval.cli import options
from qrcd_eval.analysis.tables import Format, Table, as_tsv, show, show_records
from qrcd_eval.model.results import Result
from qrcd_eval.core.files import check_output, write_file


def score(
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="RUN...", help="Run files, or zips that hold one.")
    ] = None,
    style: options.Style = Format.table,
    per_pair: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each pair's scores as TSV.")
    ] = None,
    ci: Annotated[bool, typer.Option("--ci", help="Add the 95% bootstrap interval.")] = False,
    unit: options.UnitOption = options.Unit.question,
    run_file: Annotated[
        str | None,
        typer.Option("--run_file", metavar="RUN", help="The organisers' call: ends with their line."),
    ] = None,
    split: options.Split = None,
    gold: options.Gold = None,
    edition: options.Edition = None,
    cutoff: options.Cutoff = None,
    segmenter: options.Segmenter = options.SegmenterName.table,
    jar: options.Jar = None,
) -> None:
    """Score runs as the organisers do: pRR, EM and F1@1 for 2022, pAP@10 for 2023."""
    if bool(runs) == (run_file is not None):
        raise typer.BadParameter("name one or more runs, or one with --run_file.", param_hint="RUN")
    paths = runs or [str(run_file)]
    choice = options.selector(split, gold, edition, segmenter, jar, cutoff)
    if per_pair:
        check_output(per_pair, [*paths, *choice.inputs()])
    results = options.score_all(paths, choice)
    if not results:
        raise typer.Exit(1)
    if per_pair:
        rows = [
            {"run": r.run, "pq_id": pq_id, **scores} for r in results for pq_id, scores in r.per_pair.items()
        ]
        write_file(per_pair, as_tsv(rows))
    records = [result.to_dict() | (_interval(result, unit) if ci else {}) for result in results]
    if style in (Format.json, Format.tsv):
        show_records(records, style)
    else:
        show(_table(results, records, unit if ci else None), style)
    if run_file is not None:
        print(results[0].split.edition.organisers_line(results[0].totals, results[0].split.cutoff))
    if len(results) < len(paths):
        raise typer.Exit(1)


def _interval(result: Result, unit: str) -> dict[str, object]:
    from qrcd_eval.analysis.comparison import compare

    low, high = compare([result], unit=unit).intervals[0]
    return {"ci_low": low, "ci_high": high, "ci_unit": unit}


def _table(results: Sequence[Result], records: Sequence[dict[str, object]], unit: str | None) -> Table:
    headings = {"run": "Run", "split": "Split", "pairs": "Pairs"}
    if any(result.missing for result in results):
        headings["missing"] = "Missing"
    for split in (result.split for result in results):
        headings |= split.edition.headings(split.cutoff)
        headings |= {key: heading for key, (heading, _) in split.edition.subsets.items()}
    rows = [
        record | {"run": name} for record, name in zip(records, options.short_names(results), strict=True)
    ]
    notes = list(dict.fromkeys(result.signature for result in results))
    if unit:
        headings["ci"] = "95% CI"
        rows = [row | {"ci": f"{row['ci_low']:.3f}–{row['ci_high']:.3f}"} for row in rows]
        metrics = " and ".join(dict.fromkeys(result.split.edition.main_metric for result in results))
        notes.insert(0, f"The interval is that of {metrics}, when {unit}s are resampled.")
    return Table(headings, rows, notes)
