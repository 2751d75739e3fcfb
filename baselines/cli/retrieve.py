from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from baselines.cli import common
from baselines.training.job import Machine
from qrcd_eval import QrcdError, load_gold, load_split, terminal
from qrcd_eval.io import check_output, write_file
from qrcd_eval.registry import SPLITS, known_files
from qrcd_eval.tasks.retrieval.catalog import EDITION
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER
from qrcd_eval.tasks.retrieval.runs import as_text
from qrcd_eval.tasks.retrieval.splits import as_retrieval
from qrcd_eval.wording import counted

if TYPE_CHECKING:
    from baselines.retriever.retriever import Retriever

ABSTAIN = "abstain"
SYSTEMS = "bm25", "fast", "thorough"
CacheOption = Annotated[
    Path | None,
    common.option(
        common.MACHINE, "Keeps the cross-encoder's scores.", default="in your cache", metavar="FILE"
    ),
]


def retrieve(
    system: Annotated[
        str,
        typer.Argument(
            help="bm25 matches stems. fast also searches four commentaries. thorough adds a cross-encoder, "
            "and the folder of `baselines train-retriever` a fine-tuned one. abstain says “no answer” to all."
        ),
    ],
    split: Annotated[str, typer.Option(help=f"A split, such as {EDITION.name}/dev, or a file of questions.")],
    out: common.RunOption,
    always_answer: common.AlwaysAnswerOption = False,
    collection: Annotated[
        Path | None,
        common.option(None, "Documents, each an id, a tab and a text.", default="the Qur'an", metavar="FILE"),
    ] = None,
    device: common.DeviceOption = common.Device.auto,
    cpu_bf16: common.CpuBf16Option = None,
    cache: CacheOption = None,
) -> None:
    """Write a run that ranks the passages for each question. It never learns from what it predicts."""
    if system == ABSTAIN and always_answer:
        raise typer.BadParameter("the system abstain never answers.", param_hint="--always-answer")
    if split not in SPLITS and not Path(split).exists():
        names = ", ".join(name for name, files in SPLITS.items() if files.edition == EDITION.name)
        raise QrcdError(f"{split} is neither a file nor one of the splits {names}.")
    given = as_retrieval(load_split(split, answers=False) if split in SPLITS else load_gold(split))
    if collection is not None:
        given = as_retrieval(load_gold(given.path, collection=collection))
    check_output(out, [given.path, collection, cache, *known_files()])
    if system == ABSTAIN:
        run = {question: {NO_ANSWER: 1.0} for question in given.questions or given.items}
    elif not given.questions or not all(given.questions.values()):
        raise QrcdError(f"{split} lacks the text of a question. Each line needs an id, a tab and a question.")
    else:
        retriever = open_retriever(system, device, cache, cpu_bf16, given.passages if collection else None)
        from baselines.retriever.retriever import as_run
        from baselines.retriever.wording import is_arabic

        if not collection and (foreign := [k for k, text in given.questions.items() if not is_arabic(text)]):
            terminal.warn(
                f"{split} has {counted(len(foreign), 'question')} not in Arabic, such as {foreign[0]}."
            )
        run = as_run(retriever.retrieve(given.questions), abstain=not always_answer)
    write_file(out, as_text(run, system if system in (ABSTAIN, *SYSTEMS) else "tuned"))
    abstained = sum(NO_ANSWER in passages for passages in run.values())
    terminal.note(f"Wrote {counted(len(run), 'question')} to {out}, {abstained} of them with no answer.")


def train_retriever(
    context: typer.Context,
    out: Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="The retriever's folder.")],
    model: Annotated[
        str | None, common.option(common.RECIPE, "Any encoder: a hub id or a folder.", default="thorough's")
    ] = None,
    epochs: common.EpochsOption = 1,
    lr: common.RateOption = 3e-5,
    batch_size: common.BatchOption = 4,
    max_length: common.LengthOption = 256,
    freeze_layers: common.FreezeOption = None,
    max_questions: Annotated[
        int | None, common.option(common.RECIPE, "Learn from only this many random questions.")
    ] = None,
    folds: Annotated[
        int, common.option(common.RECIPE, "One more model is trained without each fold, to score it.")
    ] = 2,
    seed: common.SeedOption = 1,
    seeds: common.SeedsOption = 1,
    device: common.DeviceOption = common.Device.auto,
    compile: common.CompileOption = False,
    cpu_bf16: common.CpuBf16Option = None,
    micro_batch: common.MicroBatchOption = None,
) -> None:
    """Fine-tune the cross-encoder of `retrieve thorough` on train. Repeat the command to resume."""
    common.require_extra("retrieve")
    from baselines.retriever.models import RERANKER, Tuning
    from baselines.retriever.retriever import load_examples
    from baselines.retriever.tuning import Tuner
    from baselines.training.hardware import find_hardware

    options = {name: value for name, value in context.params.items() if name in Tuning.model_fields}
    tuning = Tuning.checked(options | {"model": model or RERANKER}, "The options")
    machine = Machine(device, compile, micro_batch, cpu_bf16=cpu_bf16)
    signals, hardware = open_retriever("fast", device, None).signals, find_hardware(device, cpu_bf16)
    Tuner(tuning, signals, machine, hardware, common.monitor()).train(load_examples("train"), out)
    hardware.close()
    if hardware.is_main:
        terminal.note(f"Trained. Use it with: baselines retrieve {out} --split {EDITION.name}/dev -o run.tsv")


def open_retriever(
    name: str,
    device: common.Device,
    cache: Path | None,
    cpu_bf16: bool | None = None,
    passages: Mapping[str, str] | None = None,
) -> Retriever:
    """A system by its name, or a trained one by its folder."""
    if name not in SYSTEMS and not Path(name).is_dir():
        raise typer.BadParameter(f"{name} is neither a folder nor one of {', '.join(SYSTEMS)}.")
    common.require_extra("search" if name in ("bm25", "fast") else "retrieve")
    from baselines.retriever.models import Models, Trained
    from baselines.retriever.retriever import Retriever

    trained = None if name in SYSTEMS else Trained.load(Path(name))
    models = Models(common.monitor(), cache, device.value, trained, cpu_bf16)
    return Retriever("thorough" if trained else name, models, passages)
