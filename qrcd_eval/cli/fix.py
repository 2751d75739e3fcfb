from __future__ import annotations

from enum import StrEnum
from typing import Annotated

import typer

import qrcd_eval
from qrcd_eval import terminal
from qrcd_eval.cli import options
from qrcd_eval.cli.choosing import data_files, selector
from qrcd_eval.core.display import counted, printable
from qrcd_eval.core.files import check_output

_SCORES = "These change scores"


class Order(StrEnum):
    list = "list"
    rank = "rank"
    score = "score"


def fix(
    run: options.Run,
    out: options.Out,
    order: Annotated[
        Order | None, typer.Option(help="What decides where ranks and list order disagree.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of a file that isn't Unicode, such as cp1256.")
    ] = None,
    snap: Annotated[
        bool, typer.Option("--snap", help="Respell answers as their passages do.", rich_help_panel=_SCORES)
    ] = False,
    drop_wasted: Annotated[
        bool,
        typer.Option(
            "--drop-wasted", help="Drop empty, repeated and stop-word answers.", rich_help_panel=_SCORES
        ),
    ] = False,
    drop_outside: Annotated[
        bool,
        typer.Option(
            "--drop-outside", help="Drop answers that aren't in their passages.", rich_help_panel=_SCORES
        ),
    ] = False,
    reindex: Annotated[
        bool,
        typer.Option(
            "--reindex",
            help="2023: recompute all indices that differ from the text.",
            rich_help_panel=_SCORES,
        ),
    ] = False,
    split: options.Split = None,
    gold: options.Gold = None,
    edition: options.Edition = None,
    segmenter: options.Segmenter = options.SegmenterName.table,
    jar: options.Jar = None,
) -> None:
    """Write a copy of a run that the organisers' checker accepts, and list each change."""
    choice = selector(split, gold, edition, segmenter, jar)
    check_output(out, [run, *data_files(choice)])
    repair = qrcd_eval.fix(
        run,
        choice,
        order=order,
        snap=snap,
        drop_wasted=drop_wasted,
        drop_outside=drop_outside,
        reindex=reindex,
        encoding=encoding,
    )
    repair.write(out)
    if repair.changes:
        print("\n".join(printable(str(change)) for change in repair.changes), flush=True)
    terminal.note(f"Wrote {out} with {counted(len(repair.changes), 'change')}.")
    report = qrcd_eval.validate(out, choice)
    terminal.show_findings(str(out), report.findings)
    if report.unchecked:
        terminal.note(report.unchecked)
