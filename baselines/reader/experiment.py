"""One experiment from start to end: the transfer stage, each seed, and their ensemble."""

from __future__ import annotations

import platform
import statistics
from collections.abc import Callable, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

import qrcd_eval
from baselines.reader import folder
from baselines.reader.model import Reader, start_farasa
from baselines.reader.plan import Plan
from baselines.reader.predictions import Prediction, as_run, best_threshold, proven_threshold
from baselines.reader.settings import Runtime, Settings
from baselines.reader.system import load_together
from baselines.training.hardware import Hardware, explaining_memory_errors
from baselines.training.job import Monitor
from baselines.training.loop import Trainer, freeze
from qrcd_eval import QrcdError, fuse, score
from qrcd_eval.io import read_json, write_json
from qrcd_eval.tasks.reading.runs import RunDict
from qrcd_eval.tasks.reading.task import READING

_LIBRARIES = ("torch", "transformers", "tokenizers", "accelerate")
Runs = dict[str, RunDict]
"""A system's runs on dev and on the held-out questions."""


class Experiment:
    """Creating one reads and checks all data, so that mistakes show before any training."""

    def __init__(
        self,
        settings: Settings,
        stride_from: str,
        out: Path,
        runtime: Runtime,
        hardware: Hardware,
        monitor: Monitor,
    ) -> None:
        self.settings = settings
        self.stride_from = stride_from
        self.out = out
        self.runtime = runtime
        self.hardware = hardware
        self.monitor = monitor
        self.plan = Plan(settings, out, monitor)
        self.dev = self.plan.checks[folder.DEV]
        segmented = self.plan.design.form.segmented
        self.segment = start_farasa(settings.model, runtime.farasa_jar) if segmented else None

    def run(self) -> dict[str, Any]:
        """Do whatever is not done yet, and return the record."""
        if (self.out / folder.RECORD).exists():
            self.monitor.note(f"{self.out} is finished; nothing was trained.")
            return folder.read_versioned(self.out / folder.RECORD)
        self.hardware.wait_for_all()  # everyone has looked at the folder before anyone writes
        settings = self.settings
        remedy = "Run the command again with --micro-batch 2, which keeps the recipe, or with --device cpu."
        with explaining_memory_errors(remedy):
            start, transfer = settings.model_id, None
            if self.plan.transfer:
                transfer = self._stage("transfer", self.out / "transfer", start, settings.seed, True)
                start = str(self.out / "transfer")
            places = {s: folder.member_folder(self.out, s, settings.seeds) for s in settings.all_seeds}
            members = [self._stage(f"seed {s}", place, start, s, False) for s, place in places.items()]
            runs, fusion = self._combine(list(places.values()), members)
        stages = [*members, *filter(None, [transfer])]
        cpu_seconds = [stage.get("cpu_seconds") for stage in stages]
        record = {
            "settings": asdict(settings),
            "stride_from": self.stride_from,
            "model_id": settings.model_id,
            "data": self.plan.data,
            "libraries": {"python": platform.python_version(), "qrcd-eval": qrcd_eval.__version__}
            | {name: version(name) for name in _LIBRARIES},
            "hardware": self.hardware.describe(),
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(sum(stage["seconds"] for stage in stages), 1),
            "cpu_seconds": None if None in cpu_seconds else round(sum(filter(None, cpu_seconds)), 1),
            "transfer": transfer,
            "members": members,
            "fusion": fusion,
            "signature": self.dev.signature,
        }
        return self._write(self.out / folder.RECORD, record | self._scores(runs))

    def _stage(self, label: str, place: Path, start: str, seed: int, is_transfer: bool) -> dict[str, Any]:
        """Train one model, unless it is finished, and return its `reader.json`."""
        settings, plan = self.settings, self.plan
        if (place / folder.READER).exists():
            self.monitor.note(f"{label}: already trained.")
            return folder.read_versioned(place / folder.READER)
        corpora = plan.transfer if is_transfer else [plan.train]
        schedule = settings.schedule(seed, is_transfer)
        epochs = schedule.epochs
        torch.manual_seed(seed)
        reader = Reader.load(start, plan.design, self.segment, settings.dropout)
        if plan.transfer and epochs and not is_transfer:
            reader.head.leave_corpus()
        freeze(reader.head.model, settings.freeze_embeddings, settings.freeze_layers)
        trainer = Trainer(reader.head, schedule, self.runtime, self.hardware)
        encoded = (reader.encoder.encode(pair) for corpus in corpora for pair in corpus.pairs if epochs)
        examples = [example for pair in encoded for example in reader.head.examples(pair)]
        if epochs and not examples:
            raise QrcdError(f"{corpora[0].name} has no answer with a word that counts, so nothing to learn.")
        # Only now, so that a model that can't be had leaves no folder behind.
        self._write(self.out / folder.CLAIM, plan.claim())
        runs: Runs = {}
        threshold = None

        def evaluate(epoch: int) -> dict[str, float]:
            nonlocal runs, threshold
            runs, threshold = self._answer(reader, dev_only=epoch < epochs)
            totals, headings = score(runs[folder.DEV], self.dev).totals, self.dev.edition.headings()
            self.monitor.scores(
                f"{label}, epoch {epoch}/{epochs}", {headings[k]: v for k, v in totals.items()}
            )
            return totals

        checkpoint = place / folder.CHECKPOINT
        progress = trainer.fit(examples, checkpoint, label, self.monitor, evaluate)
        if not epochs:
            evaluate(0)
        self._on_main(lambda: reader.save(place))
        self._keep(place, runs)
        about = plan.design.store() | {
            "edition": self.dev.edition.name,
            "threshold": threshold,
            "seed": seed,
            "steps": progress.step,
            "seconds": round(progress.seconds, 1),
            "cpu_seconds": progress.cpu_seconds and round(progress.cpu_seconds, 1),
            "hardware": self.hardware.describe(),
            "micro_batch": self.runtime.micro_batch,
            "compiled": self.runtime.compile,
            "epochs": progress.epochs,
        }
        stored = self._write(place / folder.READER, about | self._scores(runs))
        for leftover in place.glob(f"*{folder.CHECKPOINT}*"):  # with what a kill left half written
            leftover.unlink(missing_ok=True)
        return stored

    def _answer(self, reader: Reader, dev_only: bool = False) -> tuple[Runs, float | None]:
        """With the threshold for "no answer"."""
        checks = {folder.DEV: self.dev} if dev_only else self.plan.checks
        found = {name: reader.predict(split, split.edition, Monitor()) for name, split in checks.items()}
        threshold = self._threshold(found)
        return {
            name: as_run(found[name], split.edition, threshold) for name, split in checks.items()
        }, threshold

    def _threshold(self, found: Mapping[str, Mapping[str, Prediction]]) -> float | None:
        if self.settings.abstain == "own":  # the span head's doubt is the gain expected from abstaining
            return 0.0 if self.settings.head == "spans" else best_threshold(found[folder.DEV], self.dev)
        if self.settings.abstain == "held-out" and folder.HELD_OUT in found:
            return proven_threshold(found[folder.HELD_OUT], self.plan.checks[folder.HELD_OUT])
        return None

    def _combine(self, places: list[Path], members: list[dict[str, Any]]) -> tuple[Runs, object]:
        """The runs of the whole system, and an account of its ensemble."""
        checks, method = self.plan.checks, self.settings.fusion
        if len(places) == 1:
            return {name: read_json(folder.run_file(self.out, name)) for name in checks}, None

        def fused(rule: str) -> Runs:
            files = {name: [folder.run_file(place, name) for place in places] for name in checks}
            return {name: fuse(files[name], rule, split).run for name, split in checks.items()}

        together = {}
        if self.settings.head == "spans":
            reader = load_together(places, self.segment, self.hardware.group.device)
            runs, together["threshold"] = self._answer(reader)
            candidates = {method: runs}
        else:
            candidates = {rule: fused(rule) for rule in READING.fusion_methods}
        by_method = {rule: score(runs[folder.DEV], self.dev).totals for rule, runs in candidates.items()}
        if method == "best":
            method = max(by_method, key=lambda rule: by_method[rule][self.dev.edition.main_metric])
        self._keep(self.out, candidates[method])
        by_seed = {key: [member["scores"][key] for member in members] for key in by_method[method]}
        return candidates[method], {
            "method": method,
            **together,
            "dev_by_method": by_method,
            "mean_of_seeds": {key: statistics.fmean(values) for key, values in by_seed.items()},
            "sd_of_seeds": {key: statistics.stdev(values) for key, values in by_seed.items()},
        }

    def _scores(self, runs: Runs) -> dict[str, object]:
        results = {name: score(runs[name], split) for name, split in self.plan.checks.items()}
        checks = {
            name: {
                "pairs": len(result.split),
                "by_pair": result[result.split.edition.main_metric],
                "by_question": result.question_mean(),
            }
            for name, result in results.items()
        }
        return {"scores": results[folder.DEV].totals, "checks": checks}

    def _keep(self, place: Path, runs: Runs) -> None:
        for name, run in runs.items():
            self._on_main(partial(write_json, folder.run_file(place, name), run))

    def _write(self, path: Path, content: Mapping[str, object]) -> dict[str, Any]:
        self._on_main(lambda: folder.write_versioned(path, self.plan.version, content))
        return folder.read_versioned(path)

    def _on_main(self, write: Callable[[], None]) -> None:
        if self.hardware.is_main:
            write()
        self.hardware.wait_for_all()
