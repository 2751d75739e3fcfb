from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from baselines.cli import common
from baselines.corpora import TRANSFER_SETS, dev_for
from baselines.settings import MODELS, Runtime, Settings
from qrcd_eval.cli import shell
from qrcd_eval.cli.tables import Format, Table, show
from qrcd_eval.editions import edition_named

DATA, RECIPE, ENSEMBLE = "Data", "Recipe", "Ensemble"


def _option(panel: str, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **more)


def train(
    out: Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="The experiment's folder.")],
    model: Annotated[str, typer.Option(help=f"A hub id, a folder, or {', '.join(MODELS)}.")] = Settings.model,
    train: Annotated[str, _option(DATA, "A split or a gold file.")] = Settings.train,
    dev: Annotated[
        str | None, _option(DATA, "A split or a gold file.", show_default="goes with --train")
    ] = None,
    max_train_pairs: Annotated[
        int | None, _option(DATA, "Few-shot: train on this many random pairs.")
    ] = None,
    transfer: Annotated[
        list[str] | None,
        _option(
            DATA, f"Train first on {', '.join(TRANSFER_SETS)} or a SQuAD file. Repeatable.", metavar="SOURCE"
        ),
    ] = None,
    epochs: Annotated[int, _option(RECIPE, "0 is zero-shot.")] = Settings.epochs,
    transfer_epochs: Annotated[
        int, _option(RECIPE, "Epochs of the transfer stage.")
    ] = Settings.transfer_epochs,
    lr: Annotated[float, _option(RECIPE, "The peak learning rate.")] = Settings.lr,
    batch_size: Annotated[
        int, _option(RECIPE, "Windows an update, over all processes.")
    ] = Settings.batch_size,
    warmup: Annotated[
        float, _option(RECIPE, "The share of steps in which the rate rises.")
    ] = Settings.warmup,
    max_length: Annotated[int, _option(RECIPE, "Tokens in a window.")] = Settings.max_length,
    stride: Annotated[
        int | None, _option(RECIPE, "Tokens that windows overlap.", show_default="a third of --max-length")
    ] = None,
    freeze_embeddings: Annotated[
        bool, _option(RECIPE, "Don't train word embeddings.", "--freeze-embeddings")
    ] = False,
    freeze_layers: Annotated[
        int | None, _option(RECIPE, "Don't train the embeddings and this many lower layers.")
    ] = None,
    dropout: Annotated[
        float | None, _option(RECIPE, "Every dropout rate; 0 is faster on a CPU.", show_default="the model's")
    ] = None,
    seed: Annotated[int, _option(ENSEMBLE, "The first seed.")] = Settings.seed,
    seeds: Annotated[int, _option(ENSEMBLE, "Train this many models, and fuse them.")] = Settings.seeds,
    fusion: Annotated[str, _option(ENSEMBLE, "mean, present, expected, or best on dev.")] = Settings.fusion,
    device: common.DeviceOption = common.Device.auto,
    compile: common.CompileOption = False,
    cpu_bf16: common.CpuBf16Option = False,
    micro_batch: common.MicroBatchOption = None,
    checkpoint_minutes: Annotated[
        float, _option(common.MACHINE, "Save this often, and after each epoch.", min=0)
    ] = Runtime.checkpoint_minutes,
    farasa_jar: common.JarOption = None,
) -> None:
    """Train a reader, by default as Premasiri et al. (2022) did. Repeat the command to resume."""
    settings = Settings(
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
    from baselines.neural.experiment import Experiment
    from baselines.neural.hardware import find_hardware

    hardware = find_hardware(device, cpu_bf16)
    runtime = Runtime(device, compile, micro_batch, checkpoint_minutes, farasa_jar, cpu_bf16)
    record = Experiment(settings, out, runtime, hardware, common.monitor()).run()
    hardware.close()
    if hardware.is_main:
        show(_summary(record), Format.table)
        shell.note(f"{out} holds the model, dev.json and record.json.")


def _summary(record: Mapping[str, Any]) -> Table:
    rows = {f"seed {member['seed']}": member["scores"] for member in record["members"]}
    if fusion := record["fusion"]:
        rows["mean of seeds"] = fusion["mean_of_seeds"]
        rows["standard deviation"] = fusion["sd_of_seeds"]
        rows[f"ensemble ({fusion['method']})"] = record["scores"]
    headings = {
        "model": record["settings"]["dev"],
        **edition_named(record["members"][0]["edition"]).headings(),
    }
    return Table(
        headings, [{"model": name, **scores} for name, scores in rows.items()], [record["signature"]]
    )
