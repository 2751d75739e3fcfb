"""One item's explanation, as lines for a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from rich.text import Text

from qrcd_eval.explaining import ItemView, Line, Stretch
from qrcd_eval.model import Split
from qrcd_eval.wording import printable


def item_lines(view: ItemView, split: Split) -> Iterator[Text]:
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
        parts = [("", view.golds), ("answer ", view.answers), ("piece ", view.cut)]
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
        marked.append(printable(now.text), "yellow " * now.gold + "underline" * now.predicted)
    return marked


def _answer_lines(title: str, line: Line) -> Iterator[Text]:
    facts = [title + line.label, "" if line.f1 is None else f"F1 {line.f1:.3f}", line.remark]
    yield _text("  ".join(filter(None, facts)), "bold green" if line.earns else "bold")
    if line.text:
        yield _text(f"    {line.text}")
    if line.terms:
        yield _text(f"    terms: {' '.join(line.terms)}", "dim")
    if line.reason:
        yield _text(f"    {line.reason}", "red")
