from __future__ import annotations

from typing import Annotated

import typer

from qrcd_eval.cli import options, shell
from qrcd_eval.analysis.tables import Format, Table, show
from qrcd_eval.data import inspection, store
from qrcd_eval.data.catalog import SOURCES, SPLITS, Source, index
from qrcd_eval.reading.gold import read_gold, without_answers
from qrcd_eval.reading.editions import edition_named, edition_of_gold
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.core.files import write_file
from qrcd_eval.reading.splits import load_gold, load_split, make_split
from qrcd_eval.core.display import counted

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
            "pairs": sum(index()[name].questions.values()),
            "questions": len(index()[name].questions),
            "here": "yes"
            if store.at_hand(files.gold)
            else "input only"
            if store.at_hand(files.input)
            else "no",
        }
        for name, files in SPLITS.items()
    ]
    headings = {"split": "Split", "pairs": "Pairs", "questions": "Questions", "here": "At hand"}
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
        sources += [SPLITS[name].gold, SPLITS[name].input] if name in SPLITS else [SOURCES[name]]
    for source in dict.fromkeys(sources):
        shell.say(str(store.fetch(source)))


@app.command()
def describe(name: Annotated[str, typer.Argument(metavar="SPLIT", help="A split, or a gold file.")]) -> None:
    """A split's size, checksum and credit."""
    split = load_split(name) if name in SPLITS else load_gold(name)
    facts = {"edition": split.edition.name, **inspection.describe(split.pairs.values())}
    facts |= {"unjudged input pairs": len(split.unjudged), "file": split.path, "SHA-256": split.sha256}
    for key, value in (facts | ({"credit": SPLITS[name].gold.credit} if name in SPLITS else {})).items():
        shell.say(f"{key + ':':<31}{value}")


@app.command()
def check(
    gold: GoldFile,
    edition: options.Edition = None,
    segmenter: options.Segmenter = options.SegmenterName.table,
    jar: options.Jar = None,
) -> None:
    """For organisers: check a gold file's ids, offsets and words."""
    choice = options.selector(None, gold, edition, segmenter, jar)
    file = read_gold(gold)
    rules = edition_named(edition) if edition else edition_of_gold(file)
    answered = any(pair.answers for pair in file.pairs.values())
    faults = list(inspection.faults(file.pairs.values(), choice.segmenter, rules.abstains or not answered))
    try:
        make_split(gold, file, rules, choice.segmenter, None).check_scorable()
    except QrcdError as error:
        faults.append(str(error))
    for fault in faults:
        shell.say(fault)
    counts = f"{counted(len(file.pairs), 'pair')}, {counted(len(faults), 'fault')}"
    shell.say(f"{gold}: {counts} under the {rules.name} rules.", "bold red" if faults else "bold green")
    raise typer.Exit(1 if faults else 0)


@app.command("input")
def write_input(gold: GoldFile, out: options.Out) -> None:
    """For organisers: write a gold file without its answers, for systems to predict on."""
    file = read_gold(gold)
    write_file(out, without_answers(file), inputs=[gold])
    shell.note(f"Wrote {counted(len(file.pairs), 'pair')} without answers to {out}.")
