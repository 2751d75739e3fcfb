from __future__ import annotations

import json
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import qrcd_eval
from qrcd_eval import terminal
from qrcd_eval.cli import options
from qrcd_eval.cli.options import REPLIES, data_files, selector
from qrcd_eval.io import check_output, write_file
from qrcd_eval.mending import Change
from qrcd_eval.terminal import EXAMPLES_SHOWN
from qrcd_eval.wording import counted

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
    nearest: Annotated[
        bool,
        typer.Option(
            "--nearest", help="Snap, and also move misquotes onto the nearest span.", rich_help_panel=_SCORES
        ),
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
    keep_ranks: Annotated[
        bool,
        typer.Option(
            "--keep-ranks",
            help="2023: an answer that isn't in its passage keeps its rank.",
            rich_help_panel=_SCORES,
        ),
    ] = False,
    replies: Annotated[
        bool,
        typer.Option("--replies", help="Read any texts by id as a model's replies.", rich_help_panel=REPLIES),
    ] = False,
    id_field: options.IdField = None,
    reply_field: options.ReplyField = None,
    retrieved: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="The retrieval run that the model saw.", rich_help_panel=REPLIES),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(min=1, help="How many of its passages.", show_default="5", rich_help_panel=REPLIES),
    ] = None,
    readings: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write what was taken from each, and why.", rich_help_panel=REPLIES
        ),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if errors remain.")] = False,
    style: Annotated[
        options.TextOrJson, typer.Option("--format", help="json has every change, and the counts of quotes.")
    ] = options.TextOrJson.table,
    split: options.Split = None,
    gold: options.Gold = None,
    collection: options.Collection = None,
    edition: options.Edition = None,
    segmenter: options.Segmenter = options.SegmenterName.table,
    jar: options.Jar = None,
) -> None:
    """Turn a run, or a language model's replies, into a run that the organisers' checker accepts."""
    choice = selector(split, gold, edition, segmenter, jar, collection=collection)
    inputs = [run, retrieved, *data_files(choice)]
    check_output(out, inputs)
    if readings:
        check_output(readings, inputs)
        if readings.resolve() == out.resolve():
            raise typer.BadParameter("name another file than -o.", param_hint="--readings")
    repair = qrcd_eval.fix(
        run,
        choice,
        order=order,
        snap=snap,
        nearest=nearest,
        drop_wasted=drop_wasted,
        drop_outside=drop_outside,
        reindex=reindex,
        encoding=encoding,
        keep_ranks=keep_ranks,
        replies=replies,
        id_field=id_field,
        reply_field=reply_field,
        retrieved=retrieved,
        top=top,
    )
    if readings and not repair.readings:
        raise typer.BadParameter(f"{run} is a run, and holds no replies.", param_hint="--readings")
    repair.write(out)
    if readings:
        lines = "".join(f"{json.dumps(read, ensure_ascii=False)}\n" for read in repair.readings)
        write_file(readings, lines.encode("utf-8", "backslashreplace"))
    # A run that lost many pairs might look like another split's, so the split is not detected twice.
    report = qrcd_eval.validate(out, repair.split or choice)
    remaining = repair.unmended(report.findings)
    if style == options.TextOrJson.json:
        print(json.dumps(_record(repair, report, remaining)))
    else:
        _show_changes(repair.changes)
        data = f" for {repair.split.name}" if repair.split else ""
        terminal.note(f"Wrote {out}{data} with {counted(len(repair.changes), 'change')}.")
        terminal.show_findings(str(out), report.findings)
        for line in filter(None, [report.unchecked, repair.quotes]):
            terminal.note(str(line))
    if remaining:
        terminal.note(f"Errors remain in {out}: {'; '.join(remaining)}.")
    raise typer.Exit(1 if strict and remaining else 0)


def _show_changes(changes: Iterable[Change]) -> None:
    """Identical changes are grouped, with a few examples, as findings are."""
    groups: dict[str, list[Change]] = {}
    for change in changes:
        groups.setdefault(change.what, []).append(change)
    for what, same in groups.items():
        if len(same) == 1:
            terminal.say(str(same[0]))
            continue
        terminal.say(f"{what} ({len(same):,} times)")
        for change in same[:EXAMPLES_SHOWN]:
            terminal.say(f"    {change.place}")
        if len(same) > EXAMPLES_SHOWN:
            terminal.say(f"    and {len(same) - EXAMPLES_SHOWN:,} more", "dim")


def _record(repair: qrcd_eval.Repair, report: qrcd_eval.Report, remaining: list[str]) -> dict[str, object]:
    return {
        "run": report.run,
        "split": report.split,
        "errors_remain": bool(remaining),
        "quotes": repair.quotes and repair.quotes.to_dict(),
        "changes": [{"what": what, report.id_key: item, "position": at} for what, item, at in repair.changes],
        "findings": [finding.to_dict(report.id_key) for finding in report.findings],
    }
