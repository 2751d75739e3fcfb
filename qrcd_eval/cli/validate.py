from __future__ import annotations

import json
from typing import Annotated

import typer

from qrcd_eval import api, terminal
from qrcd_eval.cli import options
from qrcd_eval.cli.options import selector
from qrcd_eval.wording import counted


def validate(
    runs: options.Runs,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    style: Annotated[
        options.TextOrJson, typer.Option("--format", help="json has every finding, one object a run.")
    ] = options.TextOrJson.table,
    split: options.Split = None,
    gold: options.Gold = None,
    collection: options.Collection = None,
    edition: options.Edition = None,
    cutoff: options.Cutoff = None,
    segmenter: options.Segmenter = options.SegmenterName.table,
    jar: options.Jar = None,
) -> None:
    """Say everything that is wrong with runs, and how to mend it. It needs no gold answers."""
    choice = selector(split, gold, edition, segmenter, jar, cutoff, collection)
    passed = True
    for run in runs:
        report = api.validate(run, choice)
        passed &= report.passes(strict)
        if style == options.TextOrJson.json:
            print(json.dumps(_record(report, strict)))
        else:
            _show(report, strict)
    raise typer.Exit(0 if passed else 1)


def _record(report: api.Report, strict: bool) -> dict[str, object]:
    return {
        "run": report.run,
        "split": report.split,
        "valid": report.passes(strict),
        "errors": len(report.errors),
        "warnings": len(report.warnings),
        "unchecked": report.unchecked,
        "findings": [finding.to_dict(report.id_key) for finding in report.findings],
    }


def _show(report: api.Report, strict: bool) -> None:
    terminal.show_findings(report.run, report.findings, stderr=False)
    if report.unchecked:
        terminal.say(f"{report.run}: {report.unchecked}")
    elif report.split is None:
        return  # the one finding says it all
    verdict, style = ("valid", "bold green") if report.passes(strict) else ("not valid", "bold red")
    scope = "in format" if report.unchecked else f"for {report.split}"
    counts = f"{counted(len(report.errors), 'error')}, {counted(len(report.warnings), 'warning')}"
    terminal.say(f"{report.run}: {verdict} {scope} ({counts}).", style)
