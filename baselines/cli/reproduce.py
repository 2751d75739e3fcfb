from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from baselines.cli import common
from baselines.reader.corpora import open_split
from baselines.reader.folder import HELD_OUT
from baselines.reader.recipe import BUILT_IN, Recipe, load_recipe
from baselines.reader.settings import Runtime
from qrcd_eval import score
from qrcd_eval.io import write_json
from qrcd_eval.report.tables import Format, Table
from qrcd_eval.terminal import show


def reproduce(
    recipe: Annotated[
        str | None,
        typer.Argument(metavar="[RECIPE]", help="A recipe's name or file. Without one, lists them."),
    ] = None,
    out: Annotated[
        Path, typer.Option("-o", "--out", metavar="DIR", help="Gets one folder an experiment.")
    ] = Path("experiments"),
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Run only this experiment. Repeatable.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="Use this model in place of the recipe's.")] = None,
    device: common.DeviceOption = common.Device.auto,
    compile: common.CompileOption = False,
    cpu_bf16: common.CpuBf16Option = False,
    micro_batch: common.MicroBatchOption = None,
    farasa_jar: common.JarOption = None,
) -> None:
    """Run a recipe's experiments, and print their scores beside the published ones."""
    if recipe is None:
        rows = [{"name": name, **vars(load_recipe(name))} for name in BUILT_IN]
        show(Table({"name": "Recipe", "title": "What it runs", "status": "Status"}, rows), Format.table)
        return
    loaded = load_recipe(recipe)
    if only:
        loaded = loaded.only(only)
    if model:
        trials = tuple(replace(t, settings=replace(t.settings, model=model)) for t in loaded.trials)
        loaded = replace(loaded, trials=trials, title=f"{loaded.title}, with {model} as every model")
    common.require_extra()
    _run(loaded, out, Runtime(device, compile, micro_batch, farasa_jar=farasa_jar, cpu_bf16=cpu_bf16))


def _run(recipe: Recipe, out: Path, runtime: Runtime) -> None:
    from baselines.reader.experiment import Experiment
    from baselines.reader.system import System
    from baselines.training.hardware import find_hardware

    hardware, monitor = find_hardware(runtime.device, runtime.cpu_bf16), common.monitor()
    test = open_split(recipe.test) if recipe.test else None
    # All are set up first, so that missing data or a missing jar shows before hours of training.
    experiments = [
        Experiment(t.settings, t.stride_from, out / t.name, runtime, hardware, monitor) for t in recipe.trials
    ]
    records = []
    for trial, experiment in zip(recipe.trials, experiments, strict=True):
        monitor.note(f"Experiment {trial.name}")
        records.append(experiment.run())
    hardware.close()
    if not hardware.is_main:
        return
    rows = []
    for trial, experiment, record in zip(recipe.trials, experiments, records, strict=True):
        run = experiment.out / (f"test-{test.sha256[:8]}.json" if test else "dev.json")
        if recipe.test and not run.exists():
            given = open_split(recipe.test, answers=False)
            write_json(run, System(experiment.out, runtime, monitor).predict(given))
        totals = score(run, test or experiment.dev).totals
        held = [seed["checks"][HELD_OUT]["by_pair"] for seed in record["members"] if trial.settings.holdout]
        rows.append(
            {
                "name": trial.name,
                **totals,
                "held": fmean(held) if held else None,
                "published": trial.published,
            }
        )
    split = test or experiments[0].dev
    headings = split.edition.headings()
    if any(trial.settings.holdout for trial in recipe.trials):
        headings["held"] = "Held-out, mean of seeds"
    if any(trial.published is not None for trial in recipe.trials):
        headings["published"] = f"Published {headings[split.edition.main_metric]}"
    show(
        Table({"name": split.name, **headings}, rows, [recipe.title, split.signature]),
        Format.table,
    )
