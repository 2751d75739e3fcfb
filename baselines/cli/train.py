from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from baselines.cli import common
from baselines.reader.corpora import dev_for
from baselines.reader.settings import (
    ABSTAINING,
    EXTRA_PARTS,
    HEAD_DEFAULTS,
    MODELS,
    SPAN_PARTS,
    Runtime,
    Settings,
)
from baselines.reader.transfer import TRANSFER_SETS
from qrcd_eval import terminal
from qrcd_eval.report.tables import Format, Table
from qrcd_eval.tasks.reading.splits import reading_edition
from qrcd_eval.terminal import show

DATA, RECIPE, ENSEMBLE = "Data", "Recipe", "Ensemble"


def _option(panel: str | None, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **more)


def _by_head(name: str, papers: str | None = None) -> dict[str, str]:
    return {"show_default": f"{papers or getattr(Settings, name)}; spans: {HEAD_DEFAULTS['spans'][name]}"}


def train(
    out: Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="The experiment's folder.")],
    head: Annotated[
        str, typer.Option(help="spans scores whole spans, and is the stronger. edges is the paper's head.")
    ] = Settings.head,
    model: Annotated[
        str | None, _option(None, f"A hub id, a folder, or {', '.join(MODELS)}.", **_by_head("model"))
    ] = None,
    train: Annotated[str, _option(DATA, "A split or a gold file.")] = Settings.train,
    dev: Annotated[
        str | None, _option(DATA, "A split or a gold file.", show_default="goes with --train")
    ] = None,
    holdout: Annotated[
        int | None, _option(DATA, "Don't train on every N-th question, and score those too.", metavar="N")
    ] = None,
    train_on_dev: Annotated[
        bool,
        _option(DATA, "Train on dev too, for a final system. Its dev score means nothing.", "--train-on-dev"),
    ] = False,
    max_train_pairs: Annotated[
        int | None, _option(DATA, "Few-shot: train on this many random pairs.")
    ] = None,
    transfer: Annotated[
        list[str] | None,
        _option(
            DATA, f"Train first on {', '.join(TRANSFER_SETS)} or a SQuAD file. Repeatable.", metavar="SOURCE"
        ),
    ] = None,
    epochs: Annotated[int | None, _option(RECIPE, "0 is zero-shot.", **_by_head("epochs"))] = None,
    transfer_epochs: Annotated[
        int | None, _option(RECIPE, "Epochs of the transfer stage.", **_by_head("transfer_epochs"))
    ] = None,
    lr: Annotated[
        float | None, _option(RECIPE, "The encoder's peak learning rate.", **_by_head("lr"))
    ] = None,
    batch_size: Annotated[
        int, _option(RECIPE, "Windows an update (spans: pairs), over all processes.")
    ] = Settings.batch_size,
    warmup: Annotated[
        float, _option(RECIPE, "The share of steps in which the rate rises.")
    ] = Settings.warmup,
    max_length: Annotated[int, _option(RECIPE, "Tokens in a window.")] = Settings.max_length,
    stride: Annotated[
        int | None, _option(RECIPE, "Tokens that windows overlap.", show_default="a third of --max-length")
    ] = None,
    freeze_embeddings: Annotated[
        bool | None,
        _option(
            RECIPE,
            "Whether word embeddings stay as they are.",
            "--freeze-embeddings/--train-embeddings",
            show_default="trained; spans: frozen",
        ),
    ] = None,
    freeze_layers: Annotated[
        int | None, _option(RECIPE, "Don't train the embeddings and this many lower layers.")
    ] = None,
    dropout: Annotated[
        float | None,
        _option(RECIPE, "Every dropout rate; 0 is faster on a CPU.", **_by_head("dropout", "the model's")),
    ] = None,
    without: Annotated[
        list[str] | None,
        _option(RECIPE, f"Leave out a part of spans: {', '.join(SPAN_PARTS)}. Repeatable.", metavar="PART"),
    ] = None,
    add: Annotated[
        list[str] | None,
        _option(RECIPE, f"Add a part to spans: {', '.join(EXTRA_PARTS)}. Repeatable.", metavar="PART"),
    ] = None,
    abstain: Annotated[
        str,
        _option(
            RECIPE,
            "2023: by the head's own rule, only where held-out questions show a gain, or never.",
            metavar="|".join(ABSTAINING),
        ),
    ] = Settings.abstain,
    seed: Annotated[int, _option(ENSEMBLE, "The first seed.")] = Settings.seed,
    seeds: Annotated[int, _option(ENSEMBLE, "Train this many models, and fuse them.")] = Settings.seeds,
    fusion: Annotated[str, _option(ENSEMBLE, "mean, present, expected, or best on dev.")] = Settings.fusion,
    device: common.DeviceOption = common.Device.auto,
    compile: common.CompileOption = False,
    cpu_bf16: common.CpuBf16Option = False,
    micro_batch: common.MicroBatchOption = None,
    checkpoint_minutes: Annotated[
        float, _option(common.MACHINE, "Save this often, and after a long epoch.", min=0)
    ] = Runtime.checkpoint_minutes,
    farasa_jar: common.JarOption = None,
) -> None:
    """Train a reader, by default as Premasiri et al. (2022) did. Repeat the command to resume."""
    settings = Settings.of(
        head=head,
        without=tuple(sorted(set(without or ()))),
        add=tuple(sorted(set(add or ()))),
        abstain=abstain,
        holdout=holdout,
        train_on_dev=train_on_dev,
        model=model,
        train=train,
        dev=dev or dev_for(train),
        epochs=epochs,
        lr=lr,
        batch_size=batch_size,
        warmup=warmup,
        max_length=max_length,
        stride=max_length // 3 if stride is None else stride,
        freeze_embeddings=freeze_embeddings,
        freeze_layers=freeze_layers,
        dropout=dropout,
        max_train_pairs=max_train_pairs,
        transfer=tuple(transfer or ()),
        transfer_epochs=transfer_epochs,
        seed=seed,
        seeds=seeds,
        fusion=fusion,
    )
    common.require_extra()
    from baselines.reader.experiment import Experiment
    from baselines.training.hardware import find_hardware

    hardware = find_hardware(device, cpu_bf16)
    runtime = Runtime(device, compile, micro_batch, checkpoint_minutes, cpu_bf16, farasa_jar)
    stride_from = "a third of --max-length" if stride is None else "--stride"
    record = Experiment(settings, stride_from, out, runtime, hardware, common.monitor()).run()
    hardware.close()
    if hardware.is_main:
        show(_summary(record), Format.table)
        if holdout:
            show(_checks(record), Format.table)
        terminal.note(f"{out} holds the model, dev.json and record.json.")


def _checks(record: Mapping[str, Any]) -> Table:
    edition = reading_edition(record["members"][0]["edition"])
    metric = edition.headings()[edition.main_metric]
    return Table(
        {"check": "", "pairs": "Pairs", "by_pair": f"{metric} by pair", "by_question": "by question"},
        [{"check": name, **figures} for name, figures in record["checks"].items()],
    )


def _summary(record: Mapping[str, Any]) -> Table:
    rows = {f"seed {member['seed']}": member["scores"] for member in record["members"]}
    if fusion := record["fusion"]:
        rows["mean of seeds"] = fusion["mean_of_seeds"]
        rows["standard deviation"] = fusion["sd_of_seeds"]
        rows[f"ensemble ({fusion['method']})"] = record["scores"]
    headings = {
        "model": record["settings"]["dev"],
        **reading_edition(record["members"][0]["edition"]).headings(),
    }
    return Table(
        headings, [{"model": name, **scores} for name, scores in rows.items()], [record["signature"]]
    )
