from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.text import Text

import qrcd_eval
from qrcd_eval import terminal
from qrcd_eval.api import on_answered
from qrcd_eval.cli import options
from qrcd_eval.cli.options import data_files, selector
from qrcd_eval.cli.results import score_all
from qrcd_eval.explaining import WORST_SHOWN, Explanation, Group, ItemView, Line, Stretch, guide_of
from qrcd_eval.io import check_output, write_file
from qrcd_eval.model import Split, total
from qrcd_eval.report.tables import Format, Table
from qrcd_eval.terminal import show
from qrcd_eval.wording import printable

_LOST = "Lost is the part of a perfect score, 1, that the run misses there."


def explain(
    run: options.Run,
    item_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="One pair or question to show in detail.")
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
    content = qrcd_eval.explain(result) if item_id is None else qrcd_eval.explain_pair(result, item_id)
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
        lines = list(_item_lines(content, result.split))
        terminal.console().print(*lines, *_definitions(lines, result.split), sep="\n", soft_wrap=True)


def _rows(groups: Sequence[Group], whole: Explanation) -> list[dict[str, Any]]:
    size = f"{whole.result.split.task.item}s"
    return [{"label": g.label, size: g.size, "score": g.score, "lost": g.lost} for g in groups]


def _record(whole: Explanation) -> dict[str, object]:
    groups = {"question": whole.questions, **whole.groups}
    listed = {f"by_{name.replace(' ', '_')}": _rows(rows, whole) for name, rows in groups.items()}
    return {**whole.result.to_dict(), "losses": whole.losses, **listed}


def _show_run(whole: Explanation) -> None:
    split = whole.result.split
    key, metric = next(iter(split.edition.headings(split.cutoff).items()))
    terminal.say(f"{whole.result.run} on {split.name}: {metric} {whole.result[key]:.3f}", "bold")
    losses = [{"why": whole.causes[kind], "lost": lost} for kind, lost in whole.losses.items()]
    losses.append({"why": f"in all: 1 - {metric}", "lost": total(whole.losses.values())})

    size = f"{split.task.item}s"

    def grouped(title: str, groups: Sequence[Group]) -> Table:  # Arabic goes last, or terminals swap columns
        return Table(
            {size: size.capitalize(), "score": metric, "lost": "Lost", "label": title},
            _rows(groups, whole),
        )

    for table in (
        Table({"lost": "Lost", "why": "Where the points went"}, losses, [_LOST]),
        grouped("The worst questions", whole.questions[:WORST_SHOWN]),
        *(grouped(f"By {name}", groups) for name, groups in whole.groups.items()),
    ):
        print()
        show(table, Format.table)


def _item_lines(view: ItemView, split: Split) -> Iterator[Text]:
    headings = split.edition.headings(split.cutoff)
    scores = (f"{headings[key]} {value:.3f}" for key, value in view.scores.items())
    yield _text("  ".join([view.id, *scores]), "bold")
    yield _text(view.question)
    if view.passage:
        yield Text()
        yield _text(
            "Passage, with [gold] and, by rank, {1 the first answer 1} and any that earns points:", "dim"
        )
        yield _marked_passage(view)
        parts = [("", view.golds), ("answer ", view.answers), ("piece ", view.pieces)]
    else:
        parts = [("rank ", view.answers), ("", view.golds)]
    for title, lines in parts:
        if lines:
            yield Text()
        for line in lines:
            yield from _answer_lines(title, line)
    yield Text()
    yield from map(_text, view.arithmetic)


def _text(line: str, style: str = "") -> Text:
    return Text(printable(line), style)


def _marked_passage(view: ItemView) -> Text:
    """Brackets as well as colour, so that the marks survive a pipe."""
    marked, edge = Text(), Stretch("", False, (), ())
    for before, now in pairwise([edge, *view.stretches(), edge]):
        ended = [f" {line.label}}}" for line in reversed(before.answers) if line not in now.answers]
        begun = [f"{{{line.label} " for line in now.answers if line not in before.answers]
        gold = "]" * (before.gold > now.gold) + "[" * (now.gold > before.gold)
        marked.append("".join([*ended, gold, *begun]), "bold cyan")
        marked.append(printable(now.text), "yellow " * now.gold + "underline" * bool(now.answers))
    return marked


def _answer_lines(title: str, line: Line) -> Iterator[Text]:
    facts = [title + line.label, line.place, "" if line.f1 is None else f"F1 {line.f1:.3f}", line.remark]
    yield _text("  ".join(filter(None, facts)), "bold green" if line.earns else "bold")
    if line.text:
        yield _text(f"    {line.text}")
    if line.terms:
        yield _text(f"    terms: {' '.join(line.terms)}", "dim")
    if line.reason:
        yield _text(f"    {line.reason}", "red")


def _definitions(lines: Sequence[Text], split: Split) -> Iterator[Text]:
    """Of the guide's words that the lines use."""
    guide, shown = guide_of(split.task, split.edition), " ".join(line.plain for line in lines)
    yield Text()
    for word, meaning in guide.glossary.items() if guide else ():
        if re.search(rf"\b{re.sub('^An? ', '', word)}s?\b", shown, re.IGNORECASE):
            yield _text(f"{word} {meaning}", "dim")
