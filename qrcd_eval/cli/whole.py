from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from qrcd_eval import terminal
from qrcd_eval.cli import options
from qrcd_eval.cli.options import data_files, selector
from qrcd_eval.detect import Selector
from qrcd_eval.findings import QrcdError
from qrcd_eval.io import check_output, write_file
from qrcd_eval.mending import Fusion
from qrcd_eval.tasks.reading.gold import as_gold
from qrcd_eval.tasks.whole import halves
from qrcd_eval.tasks.whole.halves import MERGING
from qrcd_eval.wording import counted

app = typer.Typer(
    help="Go from a retrieval run to pairs, to a run of the whole task, and back.", no_args_is_help=True
)
Retrieved = Annotated[str, typer.Argument(metavar="RETRIEVAL_RUN", help="A retrieval run.")]


@app.command()
def pairs(
    retrieved: Retrieved,
    out: options.Out,
    top: Annotated[int, typer.Option(min=1, metavar="K", help="How many passages of each question.")] = 10,
    split: options.Split = None,
    questions: Annotated[
        str | None,
        typer.Option(
            "--questions",
            "--gold",
            metavar="FILE",
            help="Questions of your own, each an id, a tab and a text.",
        ),
    ] = None,
) -> None:
    """Write each question with its best passages as a file of pairs, for any reader."""
    choice = selector(split, questions, None)
    check_output(out, [retrieved, *data_files(choice)])
    if not (made := halves.make_pairs(retrieved, choice, top=top)):
        raise QrcdError(f"{retrieved} says “no answer” to every question, so there is nothing to read.")
    write_file(out, as_gold(made))
    asked = counted(len({pair.question_id for pair in made}), "question")
    terminal.note(f"Wrote {counted(len(made), 'pair')} for {asked} to {out}.")


@app.command()
def join(
    retrieved: Retrieved,
    read: Annotated[str, typer.Argument(metavar="READING_RUN", help="A reader's answers to its pairs.")],
    out: options.Out,
    rule: Annotated[str, typer.Option(help=f"How the scores are merged: {', '.join(MERGING)}.")] = "scores",
    top: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="K", help="Use only so many passages.", show_default="all that were read"
        ),
    ] = None,
) -> None:
    """Join a retrieval run and the reader's run into a run of the whole task."""
    if rule not in MERGING:
        raise typer.BadParameter(f"choose one of {', '.join(MERGING)}.", param_hint="--rule")
    _write(halves.join(retrieved, read, rule=rule, top=top), out, [retrieved, read])


@app.command()
def passages(run: options.Run, out: options.Out) -> None:
    """Turn a run of the whole task into a retrieval run."""
    _write(halves.to_retrieval(run), out, [run])


def _write(made: Fusion, out: Path, inputs: Sequence[str]) -> None:
    check_output(out, [*inputs, *data_files(Selector())])
    made.write(out)
    for note in made.notes:
        terminal.note(note)
    terminal.note(f"Wrote {counted(len(made.run), 'question')} to {out}.")
