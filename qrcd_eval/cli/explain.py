from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import qrcd_eval
from qrcd_eval import terminal
from qrcd_eval.api import on_answered
from qrcd_eval.cli import options
from qrcd_eval.cli.options import data_files, selector
from qrcd_eval.cli.results import score_all
from qrcd_eval.explaining import WORST_SHOWN, Explanation, Group
from qrcd_eval.io import check_output, write_file
from qrcd_eval.model import total
from qrcd_eval.report.tables import Format, Table
from qrcd_eval.terminal import show

_LOST = "Lost is the part of a perfect score, 1, that the run misses there."


def explain(
    run: options.Run,
    pq_id: Annotated[
        str | None, typer.Argument(metavar="[PQ_ID]", help="One pair or question to show in detail.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a page, which shows Arabic better.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="What the page calls the run.", show_default="its folder and file")
    ] = None,
    style: Annotated[options.TextOrJson, typer.Option("--format")] = options.TextOrJson.table,
    only_answered: options.OnlyAnswered = False,
    split: options.Split = None,
    gold: options.Gold = None,
    collection: options.Collection = None,
    edition: options.Edition = None,
    cutoff: options.Cutoff = None,
    segmenter: options.Segmenter = options.SegmenterName.table,
    jar: options.Jar = None,
) -> None:
    """Show where a run loses its points, or how the score of one pair or question comes about."""
    choice = selector(split, gold, edition, segmenter, jar, cutoff, collection)
    if html:
        check_output(html, [run, *data_files(choice)])
    results = score_all([run], choice, brief=True, only_answered=only_answered)
    if not results:
        raise typer.Exit(1)
    result = (on_answered(results) if only_answered else results)[0]
    content = qrcd_eval.explain(result) if pq_id is None else qrcd_eval.explain_pair(result, pq_id)
    if html:  # first, since a reader such as `head` may close the pipe
        from qrcd_eval.report.pages import explanation_page

        title = name or "/".join(Path(run).absolute().parts[1:][-2:])
        write_file(html, explanation_page(title, result.split, content))
        terminal.note(f"Wrote {html}.")
    as_json = style == options.TextOrJson.json
    if isinstance(content, Explanation):
        for note in content.notes:
            terminal.note(note)
        if as_json:
            print(json.dumps(_record(content)))
        else:
            _show_run(content)
    elif as_json:
        print(json.dumps(asdict(content)))
    else:
        from qrcd_eval.report.items import item_lines

        terminal.console().print(*item_lines(content, result.split), sep="\n", soft_wrap=True)


def _record(whole: Explanation) -> dict[str, object]:
    groups = {"question": whole.questions, **whole.groups}
    listed = {f"by_{name.replace(' ', '_')}": [g._asdict() for g in rows] for name, rows in groups.items()}
    return {**whole.result.to_dict(), "losses": whole.losses, **listed}


def _show_run(whole: Explanation) -> None:
    split = whole.result.split
    key, metric = next(iter(split.edition.headings(split.cutoff).items()))
    terminal.say(f"{whole.result.run} on {split.name}: {metric} {whole.result[key]:.3f}", "bold")
    losses = [{"why": whole.loss_labels[kind], "lost": lost} for kind, lost in whole.losses.items()]
    losses.append({"why": f"in all: 1 - {metric}", "lost": total(whole.losses.values())})

    def grouped(title: str, groups: Sequence[Group]) -> Table:  # Arabic goes last, or terminals swap columns
        return Table(
            {"pairs": f"{split.task.item.capitalize()}s", "score": metric, "lost": "Lost", "label": title},
            [g._asdict() for g in groups],
        )

    for table in (
        Table({"lost": "Lost", "why": "Where the points went"}, losses, [_LOST]),
        grouped("The worst questions", whole.questions[:WORST_SHOWN]),
        *(grouped(f"By {name}", groups) for name, groups in whole.groups.items()),
    ):
        print()
        show(table, Format.table)
