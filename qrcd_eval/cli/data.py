from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from qrcd_eval import terminal
from qrcd_eval.cli import options
from qrcd_eval.cli.options import selector
from qrcd_eval.data import Source, at_hand, data_folder
from qrcd_eval.data import fetch as fetch_source
from qrcd_eval.detect import open_split
from qrcd_eval.findings import QrcdError
from qrcd_eval.gold import check_gold, input_of
from qrcd_eval.io import check_output, write_file
from qrcd_eval.registry import SOURCES, SPLITS, TASKS, known_files, task_of
from qrcd_eval.report.tables import Format, Table
from qrcd_eval.terminal import show
from qrcd_eval.wording import counted

app = typer.Typer(help="List, fetch and describe the splits; build and check gold of your own.")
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
            "here": "yes" if at_hand(files.gold) else "input only" if at_hand(files.input) else "no",
        }
        for task in TASKS
        for name, files in task.catalog.splits.items()
    ]
    headings = {"split": "Split"} | {f"{task.item}s": f"{task.item.capitalize()}s" for task in TASKS}
    headings |= {"questions": "Questions", "here": "At hand"}
    show(
        Table(headings, rows, [f"Data folder: {data_folder()} (set QRCD_DATA_DIR to change it)"]),
        Format.table,
    )


@app.command()
def fetch(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Splits or file names.", show_default="every split"),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also the public runs, small transfer sets and commentaries.")
    ] = False,
) -> None:
    """Download and verify files now, and print where they are."""
    sources: list[Source] = [source for source in SOURCES.values() if everything and source.sha256]
    for name in names or SPLITS:
        if name not in SPLITS and name not in SOURCES:
            raise typer.BadParameter(f"choose from {', '.join([*SPLITS, *SOURCES])}.", param_hint="NAME")
        sources += SPLITS[name].all if name in SPLITS else [SOURCES[name]]
    for source in dict.fromkeys(sources):
        terminal.say(str(fetch_source(source)))


@app.command()
def describe(name: Annotated[str, typer.Argument(metavar="SPLIT", help="A split, or a gold file.")]) -> None:
    """A split's size, checksum and credit."""
    split = open_split(name)
    facts = {"edition": split.edition.name, **split.task.job("inspection").describe(split)}
    facts |= {
        f"unjudged input {split.task.item}s": len(split.unjudged),
        "file": split.path,
        "SHA-256": split.sha256,
    }
    for key, value in (facts | ({"credit": SPLITS[name].gold.credit} if name in SPLITS else {})).items():
        terminal.say(f"{key + ':':<31}{value}")


@app.command()
def build(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="An .xlsx or CSV file with the columns question, sura, verses (or from and to) and answer; "
            "also id, annotator and occurrence if you like.",
        ),
    ],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="GOLD", help="The reading gold to write.")],
    edition: Annotated[str, typer.Option(help='2023, or 2022, which has no "no answer".')] = "2023",
    qrels: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write gold for retrieval.")] = None,
    questions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the questions, as input for retrieval.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="One of a workbook's sheets.")] = None,
) -> None:
    """For organisers: turn a sheet of annotations into gold, with the Qur'an's exact text."""
    from qrcd_eval.gold.building import Draft
    from qrcd_eval.gold.sheet import read_sheet
    from qrcd_eval.tasks.reading.splits import reading_edition

    wanted = [(out, Draft.as_gold), (qrels, Draft.as_qrels), (questions, Draft.as_questions)]
    outputs = [(path, content) for path, content in wanted if path]
    if len({path.resolve() for path, _ in outputs}) < len(outputs):
        raise typer.BadParameter("give -o, --qrels and --questions a file each.")
    for path, _ in outputs:
        check_output(path, [file, *known_files()])
    annotations, faults, warnings = read_sheet(file, sheet)
    draft = Draft(annotations, reading_edition(edition))
    faults += draft.faults
    for severity, remarks in ("warning", warnings + draft.warnings), ("error", faults):
        for row, text in sorted(remarks):
            terminal.warn(f"{file}, row {row}: {text}", severity)
    if faults:
        raise QrcdError(f"{counted(len(faults), 'row')} of {file} must be mended. Nothing was written.")
    answers = [len(passage.pair.answers) for passage in draft.kept]
    if not any(answers):
        raise QrcdError(f"No row of {file} has an answer, so it makes no gold. Nothing was written.")
    for path, content in outputs:
        write_file(path, content(draft))
    terminal.note(
        f"Wrote {', '.join(str(path) for path, _ in outputs)}: {counted(len(draft.questions), 'question')}, "
        f"{counted(len(answers), 'pair')} ({answers.count(0):,} with no answer) "
        f"and {counted(sum(answers), 'answer')}, for the {edition} rules."
    )
    if (agreement := draft.agreement()).rows:
        show(agreement, Format.table)
    elif annotations[0].annotator:
        terminal.note("No pair has two annotators, so their agreement cannot be measured.")


@app.command()
def check(
    gold: GoldFile,
    collection: options.Collection = None,
    edition: options.Edition = None,
    segmenter: options.Segmenter = options.SegmenterName.table,
    jar: options.Jar = None,
) -> None:
    """For organisers: check a gold file's ids, questions, answers and passages."""
    choice = selector(None, gold, edition, segmenter, jar, collection=collection)
    rules, items, faults, warnings = check_gold(gold, edition, choice.segmenter, choice.collection)
    for line in (*faults, *(f"warning: {warning}" for warning in warnings)):
        terminal.say(line)
    counts = f"{counted(items, task_of(rules).item)}, {counted(len(faults), 'fault')}"
    counts += f" and {counted(len(warnings), 'warning')}" if warnings else ""
    terminal.say(f"{gold}: {counts} under the {rules.name} rules.", "bold red" if faults else "bold green")
    raise typer.Exit(1 if faults else 0)


@app.command("input")
def write_input(
    gold: GoldFile,
    out: options.Out,
    edition: Annotated[
        str | None, typer.Option(help="2023-whole gives the bare questions.", show_default="the data's")
    ] = None,
) -> None:
    """For organisers: write a gold file without its answers, for systems to predict on."""
    text, items = input_of(gold, edition)
    write_file(out, text, inputs=[gold])
    terminal.note(f"Wrote {counted(items, 'line')} without answers to {out}.")
