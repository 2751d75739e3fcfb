from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from qrcd_eval.api import on_answered
from qrcd_eval.cli import options
from qrcd_eval.cli.options import data_files, selector
from qrcd_eval.cli.results import score_all, short_names
from qrcd_eval.io import check_output, write_file
from qrcd_eval.model import Result
from qrcd_eval.report.tables import Format, Table, as_tsv
from qrcd_eval.terminal import show, show_records


def score(
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="RUN...", help="Run files, or zips that hold one.")
    ] = None,
    style: options.Style = Format.table,
    per_pair: Annotated[
        Path | None,
        typer.Option(
            "--per-item", "--per-pair", metavar="FILE", help="Write each pair's or question's scores as TSV."
        ),
    ] = None,
    ci: Annotated[bool, typer.Option("--ci", help="Add the 95% bootstrap interval.")] = False,
    unit: options.UnitOption = options.Unit.question,
    run_file: Annotated[
        str | None,
        typer.Option(
            "--run_file", "--run", metavar="RUN", help="The organisers' call: ends with their line."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--out", "--output", metavar="FILE", help="Also write the totals as TSV."),
    ] = None,
    only_answered: options.OnlyAnswered = False,
    split: options.Split = None,
    gold: options.Gold = None,
    collection: options.Collection = None,
    edition: options.Edition = None,
    cutoff: options.Cutoff = None,
    segmenter: options.Segmenter = options.SegmenterName.table,
    jar: options.Jar = None,
) -> None:
    """Score runs as the organisers do: pRR for 2022, pAP@10 for 2023, and MAP@10 for retrieval.

    A run of the whole task is ranked by pF, this project's own measure.
    """
    if bool(runs) == (run_file is not None):
        raise typer.BadParameter("name one or more runs, or one with --run_file.", param_hint="RUN")
    paths = runs or [str(run_file)]
    choice = selector(split, gold, edition, segmenter, jar, cutoff, collection)
    for target in filter(None, (per_pair, output)):
        check_output(target, [*paths, *data_files(choice)])
    results = score_all(paths, choice, only_answered=only_answered)
    if only_answered:
        results = [on_answered([result])[0] for result in results]
    if not results:
        raise typer.Exit(1)
    if per_pair:
        rows = [
            {"run": r.run, r.split.task.id_key: key, **scores}
            for r in results
            for key, scores in r.per_item.items()
        ]
        write_file(per_pair, as_tsv(rows))
    records = [result.to_dict() | (_interval(result, unit) if ci else {}) for result in results]
    if output:
        write_file(output, as_tsv(records))
    if style in (Format.json, Format.tsv):
        show_records(records, style)
    else:
        show(_table(results, records, unit if ci else None), style)
    if run_file is not None and (organisers_line := results[0].split.edition.organisers_line):
        print(organisers_line(results[0].totals, results[0].split.cutoff))
    if len(results) < len(paths):
        raise typer.Exit(1)


def _interval(result: Result, unit: str) -> dict[str, object]:
    from qrcd_eval.stats import compare

    low, high = compare([result], unit=unit).intervals[0]
    return {"ci_low": low, "ci_high": high, "ci_unit": unit}


def _table(results: Sequence[Result], records: Sequence[dict[str, object]], unit: str | None) -> Table:
    headings = {"run": "Run", "split": "Split"}
    headings |= {
        f"{item}s": f"{item.capitalize()}s" for item in (result.split.task.item for result in results)
    }
    if any(result.missing for result in results):
        headings["missing"] = "Missing"
    for split in (result.split for result in results):
        headings |= split.edition.headings(split.cutoff)
        headings |= {key: heading for key, (heading, _) in split.edition.subsets.items()}
    rows = [record | {"run": name} for record, name in zip(records, short_names(results), strict=True)]
    notes = list(dict.fromkeys(result.signature for result in results))
    if unit:
        headings["ci"] = "95% CI"
        rows = [row | {"ci": f"{row['ci_low']:.3f}–{row['ci_high']:.3f}"} for row in rows]
        metrics = " and ".join(dict.fromkeys(result.split.edition.main_metric for result in results))
        notes.insert(0, f"The interval is that of {metrics}, when {unit}s are resampled.")
    return Table(headings, rows, notes)
