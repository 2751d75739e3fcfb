"""One pair's explanation, as lines for a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from qrcd_eval.core.display import printable
from qrcd_eval.model.split import Split
from qrcd_eval.reading.explanation.view import Line, PairExplanation


def pair_lines(view: PairExplanation, split: Split) -> Iterator[Text]:
    headings = split.edition.headings(split.cutoff)
    scores = (f"{headings[key]} {value:.3f}" for key, value in view.scores.items())
    yield _text("  ".join([view.pair.pq_id, *scores]), "bold")
    yield _text(view.pair.question)
    yield Text()
    yield _text("Passage, with [gold] and {the first answer, and any that earns points}:", "dim")
    yield _marked_passage(view)
    for title, lines in ("", view.golds), ("answer ", view.answers), ("piece ", view.pieces):
        if lines:
            yield Text()
        for line in lines:
            yield from _answer_lines(title, line)
    yield Text()
    yield from map(_text, view.arithmetic)


def _text(line: str, style: str = "") -> Text:
    return Text(printable(line), style)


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


def _answer_lines(title: str, line: Line) -> Iterator[Text]:
    facts = [title + line.label, "" if line.f1 is None else f"F1 {line.f1:.3f}", line.remark]
    yield _text("  ".join(filter(None, facts)), "bold green" if line.earns else "bold")
    yield _text(f"    {line.text}")
    if line.terms:
        yield _text(f"    terms: {' '.join(line.terms)}", "dim")
