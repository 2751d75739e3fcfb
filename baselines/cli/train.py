"""Training readers: one experiment from options, or several from a recipe."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import typer

from baselines.cli import common
from baselines.cli.common import DATA, RECIPE, option
from baselines.reader.corpora import TRANSFER_SETS, open_split
from baselines.reader.settings import BUILT_IN, MODELS, SPAN_PARTS, Runtime, Settings, Trial, load_recipe
from qrcd_eval import score, terminal
from qrcd_eval.io import write_json
from qrcd_eval.report.tables import Format, Table
from qrcd_eval.tasks.reading.splits import reading_edition

EXPERIMENTS = Path("experiments")


def train(
    context: typer.Context,
    out: Annotated[
        Path | None, option(None, "The experiment's folder.", "-o", "--out", default="one in experiments/")
    ] = None,
    head: Annotated[
        str | None, option(None, "spans scores whole spans. edges is the paper's head.", default="spans")
    ] = None,
    model: Annotated[str | None, option(None, f"A hub id, a folder, or {', '.join(MODELS)}.")] = None,
    train: Annotated[str | None, option(DATA, "A split or a gold file.", default="2022/train")] = None,
    dev: Annotated[str | None, option(DATA, "A split or a gold file.", default="goes with --train")] = None,
    holdout: Annotated[
        int | None, option(DATA, "Don't train on every N-th question, and score those too.", metavar="N")
    ] = None,
    train_on_dev: Annotated[
        bool, option(DATA, "Train on dev too, for a final system.", "--train-on-dev")
    ] = False,
    max_train_pairs: Annotated[int | None, option(DATA, "Few-shot: train on this many random pairs.")] = None,
    transfer: Annotated[
        list[str] | None,
        option(DATA, f"Train first on {', '.join(TRANSFER_SETS)}, a SQuAD file, or none. Repeatable."),
    ] = None,
    allow_learnt: common.AllowLearntOption = False,
    epochs: common.EpochsOption = None,
    transfer_epochs: Annotated[int | None, option(RECIPE, "Epochs of the transfer stage.")] = None,
    lr: common.RateOption = None,
    batch_size: common.BatchOption = None,
    warmup: Annotated[
        float | None, option(RECIPE, "The share of steps in which the rate rises.", default="0.1")
    ] = None,
    max_length: common.LengthOption = None,
    stride: Annotated[
        int | None, option(RECIPE, "Tokens that windows overlap.", default="a third of --max-length")
    ] = None,
    freeze_embeddings: Annotated[
        bool | None,
        option(RECIPE, "Whether word embeddings stay as they are.", "--freeze-embeddings/--train-embeddings"),
    ] = None,
    freeze_layers: common.FreezeOption = None,
    dropout: Annotated[float | None, option(RECIPE, "Every dropout rate; 0 is faster on a CPU.")] = None,
    without: Annotated[
        list[str] | None,
        option(RECIPE, f"Leave out a part of spans: {', '.join(SPAN_PARTS)}, commentary. Repeatable."),
    ] = None,
    always_answer: common.AlwaysAnswerOption = False,
    seed: common.SeedOption = None,
    seeds: common.SeedsOption = None,
    fusion: Annotated[
        str | None, option(RECIPE, "For edges: mean, present, expected, or best on dev.", default="mean")
    ] = None,
    device: common.DeviceOption = common.Device.auto,
    compile: common.CompileOption = False,
    cpu_bf16: common.CpuBf16Option = None,
    micro_batch: common.MicroBatchOption = None,
    checkpoint_minutes: Annotated[
        float, option(common.MACHINE, "Save this often, and after a long epoch.", min=0)
    ] = Runtime.checkpoint_minutes,
    farasa_jar: common.JarOption = None,
) -> None:
    """Train a reader. Repeat the command to resume.

    The default is the span reader on mminilm, with frozen embeddings and no dropout, for one epoch on tydi-dev and arcd, and then for two on QRCD, at a rate of 1e-4.

    --head edges is the system of Premasiri et al. (2022): all of araelectra, for five epochs at 2e-5. Both take batches of 8 and windows of 384 tokens.
    """  # noqa: E501
    from baselines.reader.folder import ExperimentClaim

    options = context.params | {
        "abstain": "never" if always_answer else None,
        "train_on_dev": train_on_dev or None,
        "transfer": [source for source in transfer if source != "none"] if transfer else None,
        "without": without or None,
    }
    given = {name: options[name] for name in Settings.model_fields if options.get(name) is not None}
    if out and (begun := ExperimentClaim.find(out)) and begun.has_former_defaults:
        given = begun.settings.model_dump() | given
    settings = Settings.of(given, "The options")
    out = out or _own_folder(settings)
    runtime = Runtime(device, compile, micro_batch, checkpoint_minutes, cpu_bf16, farasa_jar, allow_learnt)
    for record in _run({out: settings}, runtime):
        terminal.show(_summary(record), Format.table)
        if settings.holdout:
            terminal.show(_checks(record), Format.table)
        terminal.note(f"{out} holds the model, dev.json and record.json.")


def _own_folder(settings: Settings) -> Path:
    """The same settings get the same folder, so that the command can be repeated."""
    for name, train in ("reader", "2022/train"), ("reader-2023", "2023/train"):
        if settings == Settings.of({"train": train}):
            return EXPERIMENTS / name
    digest = hashlib.sha256(settings.model_dump_json(exclude_defaults=True).encode()).hexdigest()
    return EXPERIMENTS / f"reader-{digest[:6]}"


def _run(wanted: Mapping[Path, Settings], runtime: Runtime, test: str | None = None) -> list[dict[str, Any]]:
    """The experiments' records. Of several processes, only the first gets them."""
    common.require_extra()
    from baselines.reader.experiment import Experiment
    from baselines.training.hardware import find_hardware

    hardware, monitor = find_hardware(runtime.device, runtime.cpu_bf16), common.monitor()
    # All are set up first, so that missing data or a leak shows before hours of training.
    experiments = [Experiment(settings, out, runtime, hardware, monitor) for out, settings in wanted.items()]
    if test:
        for experiment in experiments:
            experiment.claim.check_unseen(open_split(test), runtime.allow_learnt)
    records = []
    for experiment in experiments:
        monitor.note(f"The experiment's folder is {experiment.out}.")
        records.append(experiment.run())
    hardware.close()
    return records if hardware.is_main else []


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
    edition = reading_edition(record["members"][0]["edition"])
    return Table(
        {"model": record["settings"]["dev"], **edition.headings()},
        [{"model": name, **scores} for name, scores in rows.items()],
        [record["signature"]],
    )


def reproduce(
    recipe: Annotated[
        str | None,
        typer.Argument(metavar="[RECIPE]", help="A recipe's name or file. Without one, lists them."),
    ] = None,
    out: Annotated[
        Path, option(None, "Gets one folder an experiment.", "-o", "--out", metavar="DIR")
    ] = EXPERIMENTS,
    only: Annotated[
        list[str] | None, option(None, "Run only this experiment. Repeatable.", metavar="NAME")
    ] = None,
    model: Annotated[str | None, option(None, "Use this model in place of the recipe's.")] = None,
    allow_learnt: common.AllowLearntOption = False,
    device: common.DeviceOption = common.Device.auto,
    compile: common.CompileOption = False,
    cpu_bf16: common.CpuBf16Option = None,
    micro_batch: common.MicroBatchOption = None,
    farasa_jar: common.JarOption = None,
) -> None:
    """Run a recipe's experiments, and print their scores beside the published ones."""
    if recipe is None:
        rows = [{"name": name, **dict(load_recipe(name)[0])} for name in BUILT_IN]
        headings = {"name": "Recipe", "title": "What it runs", "status": "Status"}
        terminal.show(Table(headings, rows), Format.table)
        return
    loaded, trials = load_recipe(recipe, only or ())
    changed = {"model": model} if model else {}
    wanted = {out / trial.name: trial.settings.model_copy(update=changed) for trial in trials}
    runtime = Runtime(
        device, compile, micro_batch, cpu_bf16=cpu_bf16, farasa_jar=farasa_jar, allow_learnt=allow_learnt
    )
    if records := _run(wanted, runtime, loaded.test):
        title = f"{loaded.title}, with {model} as every model" if model else loaded.title
        runs = [_reported_run(place, loaded.test, runtime) for place in wanted]
        terminal.show(_results(title, loaded.test, trials, records, runs), Format.table)


def _reported_run(place: Path, test: str | None, runtime: Runtime) -> Path:
    """Test is predicted once, however often the command is repeated."""
    from baselines.reader.system import System

    run = place / (f"test-{open_split(test).sha256[:8]}.json" if test else "dev.json")
    if test and not run.exists():
        write_json(run, System([place], runtime, common.monitor()).predict(open_split(test, answers=False)))
    return run


def _results(
    title: str, test: str | None, trials: Sequence[Trial], records: Sequence[Any], runs: Sequence[Path]
) -> Table:
    rows = []
    for trial, record, run in zip(trials, records, runs, strict=True):
        held = [seed["checks"]["held-out"] for seed in record["members"] if trial.settings.holdout]
        means = {key: fmean(own[key] for own in held) if held else None for key in ("by_pair", "by_question")}
        totals = score(run, open_split(test or trial.settings.dev)).totals
        rows.append({"name": trial.name, **totals, **means, "published": trial.published})
    split = open_split(test or trials[0].settings.dev)
    headings, notes = {"name": split.name, **split.edition.headings()}, [title, split.signature]
    if any(trial.settings.holdout for trial in trials):
        headings |= {"by_pair": "Held-out, by pair", "by_question": "by question"}
        notes.insert(1, "The held-out figures are means over the seeds.")
    if any(trial.published is not None for trial in trials):
        headings["published"] = f"Published {headings[split.edition.main_metric]}"
    return Table(headings, rows, notes)
