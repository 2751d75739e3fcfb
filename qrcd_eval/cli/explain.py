from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

import qrcd_eval
from qrcd_eval.cli import options, shell
from qrcd_eval.analysis.tables import Format, Table, show
from qrcd_eval.core.files import check_output, write_file
from qrcd_eval.core.display import printable

if TYPE_CHECKING:
    from qrcd_eval import Explanation, PairExplanation
    from qrcd_eval.reading.explanation.breakdown import Group
    from qrcd_eval.reading.explanation.view import Line

WORST_SHOWN = 5


def explain(
    run: options.Run,
    pq_id: Annotated[
        str | None, typer.Argument(metavar="[PQ_ID]", help="One pair to show in detail.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a right-to-left page.")
    ] = None,
    style: Annotated[options.TextOrJson, typer.Option("--format")] = options.TextOrJson.table,
    split: options.Split = None,
    gold: options.Gold = None,
    edition: options.Edition = None,
    cutoff: options.Cutoff = None,
    segmenter: options.Segmenter = options.SegmenterName.table,
    jar: options.Jar = None,
) -> None:
    """Show where a run loses its points, or how one pair's score comes about."""
    choice = options.selector(split, gold, edition, segmenter, jar, cutoff)
    if html:
        check_output(html, [run, *choice.inputs()])
    results = options.score_all([run], choice, brief=True)
    if not results:
        raise typer.Exit(1)
    result = results[0]
    content = qrcd_eval.explain(result) if pq_id is None else qrcd_eval.explain_pair(result, pq_id)
    as_json = style == options.TextOrJson.json
    if isinstance(content, qrcd_eval.Explanation):
        for note in content.notes:
            shell.note(note)
        if as_json:
            print(json.dumps(_record(content)))
        else:
            _show_run(content)
    elif as_json:
        print(json.dumps(asdict(content)))
    else:
        _show_pair(content, result.split)
    if html:
        from qrcd_eval.analysis.pages import explanation_page

        write_file(html, explanation_page(Path(run).name, result.split, content))
        shell.note(f"Wrote {html}.")


def _record(whole: Explanation) -> dict[str, object]:
    groups = {"question": whole.questions, **whole.groups}
    listed = {f"by_{name.replace(' ', '_')}": [g._asdict() for g in rows] for name, rows in groups.items()}
    return {**whole.result.to_dict(), "losses": whole.losses, **listed}


def _show_run(whole: Explanation) -> None:
    split = whole.result.split
    key, metric = next(iter(split.edition.headings(split.cutoff).items()))
    shell.say(f"{whole.result.run} on {split.name}: {metric} {whole.result[key]:.3f}", "bold")
    losses = [{"why": whole.loss_labels[kind], "lost": lost} for kind, lost in whole.losses.items()]
    losses.append({"why": f"in all: 1 - {metric}", "lost": sum(whole.losses.values())})

    def grouped(title: str, groups: Sequence[Group]) -> Table:  # Arabic goes last, or terminals swap columns
        return Table(
            {"pairs": "Pairs", "score": metric, "lost": "Lost", "label": title}, [g._asdict() for g in groups]
        )

    for table in (
        Table({"lost": "Lost", "why": "Where the points went"}, losses),
        grouped("The worst questions", whole.questions[:WORST_SHOWN]),
        *(grouped(f"By {name}", groups) for name, groups in whole.groups.items()),
    ):
        print()
        show(table, Format.table)


def _show_pair(view: PairExplanation, split: qrcd_eval.Split) -> None:
    headings = split.edition.headings(split.cutoff)
    shell.say(
        f"{view.pair.pq_id}  " + "  ".join(f"{headings[k]} {v:.3f}" for k, v in view.scores.items()), "bold"
    )
    shell.say(view.pair.question)
    print()
    shell.say("Passage, with [gold] and {the first answer, and any that earns points}:", "dim")
    shell.console().print(_marked_passage(view), soft_wrap=True)
    for title, lines in ("", view.golds), ("answer ", view.answers), ("piece ", view.pieces):
        if lines:
            print()
        for line in lines:
            _show_line(title, line)
    print()
    for step in view.arithmetic:
        shell.say(step)


def _marked_passage(view: PairExplanation) -> Text:
    """Brackets as well as colour, so that the marks survive a pipe."""
    marked = Text()
    in_gold = in_answer = False
    for text, gold, predicted in [*view.stretches(), ("", False, False)]:
        closing = "}" * (in_answer > predicted) + "]" * (in_gold > gold)
        marked.append(closing + "[" * (gold > in_gold) + "{" * (predicted > in_answer), "bold cyan")
        marked.append(printable(text), "yellow " * gold + "underline" * predicted)
        in_gold, in_answer = gold, predicted
    return marked


def _show_line(title: str, line: Line) -> None:
    facts = [title + line.label, "" if line.f1 is None else f"F1 {line.f1:.3f}", line.remark]
    shell.say("  ".join(filter(None, facts)), "bold green" if line.earns else "bold")
    shell.say(f"    {line.text}")
    if line.terms:
        shell.say(f"    terms: {' '.join(line.terms)}", "dim")
