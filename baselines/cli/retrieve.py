from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from baselines.cli import common
from baselines.retriever.trained import Trained, Tuning
from baselines.training.job import Machine
from qrcd_eval import QrcdError, load_gold, load_split, terminal
from qrcd_eval.data import location
from qrcd_eval.io import check_output, write_file
from qrcd_eval.registry import SOURCES, SPLITS
from qrcd_eval.tasks.retrieval.catalog import EDITION
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER
from qrcd_eval.tasks.retrieval.runs import as_text
from qrcd_eval.tasks.retrieval.splits import as_retrieval, load_passages
from qrcd_eval.wording import counted

if TYPE_CHECKING:
    from baselines.retriever.retriever import System
    from baselines.retriever.signals import Signals

ABSTAIN = "abstain"
_LEXICAL, _NEURAL = ("fast", "bm25", "lexical"), ("thorough", "reranked")
CacheOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Where the neural models' outputs are kept.",
        show_default="in the user's cache folder",
        rich_help_panel=common.MACHINE,
    ),
]


def retrieve(
    system: Annotated[
        str,
        typer.Argument(
            help="fast searches the verses and two commentaries. thorough adds a cross-encoder, and the "
            "folder of `baselines train-retriever` a fine-tuned one. Without a commentary: bm25 matches "
            "stems, lexical adds letter n-grams and similar training questions, and reranked adds two "
            "neural models. abstain says “no answer” to everything."
        ),
    ],
    split: Annotated[str, typer.Option(help=f"A split, such as {EDITION.name}/dev, or a file of questions.")],
    out: common.RunOption,
    always_answer: Annotated[
        bool, typer.Option("--always-answer", help="Retrieve passages even where the system would abstain.")
    ] = False,
    abstain: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="Abstain on this share of the questions: those whose best passages stand out least.",
            show_default="0.15; bm25, lexical and reranked learn when to abstain",
        ),
    ] = None,
    collection: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Your own documents, each an id, a tab and a text.",
            show_default="the Qur'an's passages",
        ),
    ] = None,
    device: common.DeviceOption = common.Device.auto,
    cpu_bf16: common.CpuBf16Option = False,
    cache: CacheOption = None,
) -> None:
    """Write a run that ranks the passages for each question. It never learns from what it predicts."""
    if system == ABSTAIN and (always_answer or abstain is not None):
        raise typer.BadParameter("the system abstain never answers.", param_hint="--always-answer, --abstain")
    if abstain is not None and (always_answer or not 0 <= abstain <= 1):
        raise typer.BadParameter("give a share from 0 to 1, and no --always-answer.", param_hint="--abstain")
    if split not in SPLITS and not Path(split).exists():
        names = ", ".join(name for name, files in SPLITS.items() if files.edition == EDITION.name)
        raise QrcdError(f"{split} is neither a file nor one of the splits {names}.")
    given = as_retrieval(load_split(split, answers=False) if split in SPLITS else load_gold(split))
    if collection is not None:
        given = as_retrieval(load_gold(given.path, collection=collection))
    check_output(out, [given.path, collection, cache, *map(location, SOURCES.values())])
    if system == ABSTAIN:
        run = {question: {NO_ANSWER: 1.0} for question in given.questions or given.items}
    elif not given.questions or not all(given.questions.values()):
        raise QrcdError(f"{split} lacks the text of a question. Each line needs an id, a tab and a question.")
    else:
        chosen, signals = open_retriever(system, device, cache, cpu_bf16)
        from baselines.retriever.retriever import as_run, predict

        chosen = chosen if abstain is None else chosen._replace(share=abstain)
        searched = replace(signals, passages=given.passages) if collection else None
        run = as_run(predict(chosen, signals, given.questions, searched), abstain=not always_answer)
    write_file(out, as_text(run, system if system in (ABSTAIN, *_LEXICAL, *_NEURAL) else "tuned"))
    abstained = sum(NO_ANSWER in passages for passages in run.values())
    terminal.note(f"Wrote {counted(len(run), 'question')} to {out}, {abstained} of them with no answer.")


def train_retriever(
    out: Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="The retriever's folder.")],
    model: Annotated[str, typer.Option(help="Any encoder: a hub id or a folder.")] = Tuning.model,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the questions.")] = Tuning.epochs,
    lr: Annotated[float, typer.Option(min=1e-9, max=1, help="The peak learning rate.")] = Tuning.lr,
    batch_size: Annotated[
        int, typer.Option(min=1, help="Relevant passages an update, each with three rivals.")
    ] = Tuning.batch_size,
    max_length: Annotated[
        int, typer.Option(min=16, max=512, help="Tokens of a question and a passage, in training.")
    ] = Tuning.max_length,
    freeze_layers: Annotated[
        int | None, typer.Option(min=0, help="Don't train this many lower layers.")
    ] = None,
    max_questions: Annotated[
        int | None, typer.Option(min=2, help="Learn from only this many random questions.")
    ] = None,
    folds: Annotated[
        int, typer.Option(min=2, max=10, help="One more model is trained without each fold, to score it.")
    ] = Tuning.folds,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="The first seed.")] = Tuning.seed,
    seeds: Annotated[int, typer.Option(min=1, help="Average the scores of this many.")] = Tuning.seeds,
    device: common.DeviceOption = common.Device.auto,
    compile: common.CompileOption = False,
    cpu_bf16: common.CpuBf16Option = False,
    micro_batch: common.MicroBatchOption = None,
) -> None:
    """Fine-tune the cross-encoder of `retrieve thorough` on train. Repeat the command to resume."""
    common.require_extra()
    _, signals = open_retriever("thorough", device, None)
    from baselines.retriever.retriever import load_examples
    from baselines.retriever.tuning import Tuner
    from baselines.training.hardware import find_hardware

    tuning = Tuning(
        model, epochs, lr, batch_size, max_length, freeze_layers, max_questions, folds, seed, seeds
    )
    machine, hardware = (
        Machine(device, compile, micro_batch, cpu_bf16=cpu_bf16),
        find_hardware(device, cpu_bf16),
    )
    Tuner(tuning, signals, machine, hardware, common.monitor()).train(load_examples("train"), out)
    hardware.close()
    if hardware.is_main:
        terminal.note(f"Trained. Use it with: baselines retrieve {out} --split {EDITION.name}/dev -o run.tsv")


def open_retriever(
    name: str, device: common.Device, cache: Path | None, cpu_bf16: bool = False
) -> tuple[System, Signals]:
    """A system by its name, or a trained one by its folder."""
    named = _LEXICAL + _NEURAL
    if name not in named and not Path(name).is_dir():
        raise typer.BadParameter(f"{name} is neither a folder nor one of the retrievers {', '.join(named)}.")
    trained = None if name in named else Trained.load(Path(name))
    if name not in _LEXICAL:
        common.require_extra("retrieve", ["sentence_transformers", "Stemmer"])
    common.require_extra("search", ["scipy", "sklearn", "Stemmer"])
    from baselines.retriever.models import Models
    from baselines.retriever.retriever import SYSTEMS
    from baselines.retriever.signals import Signals

    models = Models(cache, common.monitor(), device.value, trained, cpu_bf16)
    return SYSTEMS["thorough" if trained else name], Signals(load_passages(), models)
