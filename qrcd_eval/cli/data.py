from __future__ import annotations

from typing import Annotated

import typer

from qrcd_eval import terminal
from qrcd_eval.api.loading import load_gold, load_split, task_of_gold
from qrcd_eval.cli import options
from qrcd_eval.cli.choosing import selector
from qrcd_eval.core.display import counted
from qrcd_eval.core.files import TextFile, write_file
from qrcd_eval.data import store
from qrcd_eval.data.catalog import Source
from qrcd_eval.tasks import SOURCES, SPLITS, TASKS
from qrcd_eval.terminal import Format, Table, show

app = typer.Typer(help="List, fetch and describe the splits; check a gold file of your own.")
GoldFile = Annotated[str, typer.Argument(metavar="GOLD", help="A gold file.")]


@app.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_splits()


@app.command("list")
def list_splits() -> None:
    """The splits, and whether their files are at hand."""
    rows = [
        {
            "split": name,
            f"{task.item}s": sum(task.catalog.index[name].questions.values()),
            "questions": len(task.catalog.index[name].questions),
            "here": "yes"
            if store.at_hand(files.gold)
            else "input only"
            if store.at_hand(files.input)
            else "no",
        }
        for task in TASKS
        for name, files in task.catalog.splits.items()
    ]
    headings = {"split": "Split"} | {f"{task.item}s": f"{task.item.capitalize()}s" for task in TASKS}
    headings |= {"questions": "Questions", "here": "At hand"}
    show(
        Table(headings, rows, [f"Data folder: {store.data_folder()} (set QRCD_DATA_DIR to change it)"]),
        Format.table,
    )


@app.command()
def fetch(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Splits or file names.", show_default="every split"),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also the public runs and the small transfer sets.")
    ] = False,
) -> None:
    """Download and verify files now, and print where they are."""
    sources: list[Source] = [source for source in SOURCES.values() if everything and source.sha256]
    for name in names or SPLITS:
        if name not in SPLITS and name not in SOURCES:
            raise typer.BadParameter(f"choose from {', '.join([*SPLITS, *SOURCES])}.", param_hint="NAME")
        sources += SPLITS[name].all if name in SPLITS else [SOURCES[name]]
    for source in dict.fromkeys(sources):
        terminal.say(str(store.fetch(source)))


@app.command()
def describe(name: Annotated[str, typer.Argument(metavar="SPLIT", help="A split, or a gold file.")]) -> None:
    """A split's size, checksum and credit."""
    split = load_split(name) if name in SPLITS else load_gold(name)
    facts = {"edition": split.edition.name, **split.task.describe(split)}
    facts |= {
        f"unjudged input {split.task.item}s": len(split.unjudged),
        "file": split.path,
        "SHA-256": split.sha256,
    }
    for key, value in (facts | ({"credit": SPLITS[name].gold.credit} if name in SPLITS else {})).items():
        terminal.say(f"{key + ':':<31}{value}")


@app.command()
def check(
    gold: GoldFile,
    collection: options.Collection = None,
    edition: options.Edition = None,
    segmenter: options.Segmenter = options.SegmenterName.table,
    jar: options.Jar = None,
) -> None:
    """For organisers: check a gold file's ids, offsets and words."""
    choice = selector(None, gold, edition, segmenter, jar, collection=collection)
    file = TextFile.read(gold)
    task = task_of_gold(file, edition)
    rules, items, faults, _ = task.inspect_gold(file, choice.settings(task))
    for fault in faults:
        terminal.say(fault)
    counts = f"{counted(items, task.item)}, {counted(len(faults), 'fault')}"
    terminal.say(f"{gold}: {counts} under the {rules.name} rules.", "bold red" if faults else "bold green")
    raise typer.Exit(1 if faults else 0)


@app.command("input")
def write_input(gold: GoldFile, out: options.Out) -> None:
    """For organisers: write a gold file without its answers, for systems to predict on."""
    file = TextFile.read(gold)
    task = task_of_gold(file)
    text, items = task.input_of(file)
    write_file(out, text, inputs=[gold])
    terminal.note(f"Wrote {counted(items, task.item)} without answers to {out}.")
