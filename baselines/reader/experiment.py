"""One experiment from start to end: its data, the transfer stage, each seed, and their ensemble."""

from __future__ import annotations

import platform
import statistics
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

import qrcd_eval
from baselines.reader.corpora import hold_out, open_split, training_corpus, transfer_corpora
from baselines.reader.features import TextForm
from baselines.reader.folder import (
    DEV,
    HELD_OUT,
    Account,
    Design,
    ExperimentClaim,
    Member,
    member_folder,
    run_file,
)
from baselines.reader.model import Reader, read_together, start_farasa
from baselines.reader.predictions import Prediction, as_run, proven_threshold
from baselines.reader.settings import Runtime, Settings
from baselines.reader.system import load_trained
from baselines.training.folder import CHECKPOINT, drop_checkpoint
from baselines.training.hardware import Hardware, explaining_memory_errors
from baselines.training.job import Monitor
from baselines.training.loop import Trainer, freeze
from qrcd_eval import QrcdError, fuse, score
from qrcd_eval.io import read_json, write_json
from qrcd_eval.tasks.reading.runs import RunDict
from qrcd_eval.tasks.reading.task import READING
from qrcd_eval.wording import counted

_LIBRARIES = ("torch", "transformers", "tokenizers", "accelerate")
Runs = dict[str, RunDict]
"""A system's runs on dev and on the held-out questions."""


class Experiment:
    """Creating one reads and checks all data, so that mistakes show before any training."""

    def __init__(
        self, settings: Settings, out: Path, runtime: Runtime, hardware: Hardware, monitor: Monitor
    ) -> None:
        self.settings = settings
        self.out = out
        self.runtime = runtime
        self.hardware = hardware
        self.monitor = monitor
        self.transfer = transfer_corpora(settings.transfer)
        train, self.dev = open_split(settings.train), open_split(settings.dev)
        held = hold_out(train, settings.holdout) if settings.holdout else None
        also = self.dev if settings.train_on_dev else None
        self.train = training_corpus(train, settings.max_train_pairs, settings.seed, held, also)
        self.checks = {DEV: self.dev} | ({HELD_OUT: held} if held else {})
        """The splits on which each model is scored."""
        form = _text_form(settings.model_id, out)
        self.design = Design.of(settings, form)
        self.claim = self._claim(form)
        self.claim.check(out)
        for name, split in self.checks.items():
            split.check_scorable()
            asked_for = name == DEV and (settings.train_on_dev or settings.dev == settings.train)
            for warning in self.claim.check_unseen(split, runtime.allow_learnt or asked_for):
                monitor.warn(warning)
        self.segment = start_farasa(settings.model, runtime.farasa_jar) if form.segmented else None

    def _claim(self, form: TextForm) -> ExperimentClaim:
        used = [*self.transfer, *([self.train] if self.settings.epochs else [])]
        for corpus in used:
            if corpus.skipped_answers:
                skipped = counted(corpus.skipped_answers, "answer")
                self.monitor.note(f"{corpus.name}: skipped {skipped} whose text is not in the passage.")
        data = {
            "train": self.train.describe(),
            "dev": {"name": self.dev.name, "sha256": self.dev.sha256, "pairs": len(self.dev)},
            "transfer": [corpus.describe() for corpus in self.transfer],
        }
        pairs = (pair for corpus in used for pair in corpus.pairs)
        return ExperimentClaim.of(self.settings, pairs, data=data, text=form)

    def run(self) -> dict[str, Any]:
        """Do whatever is not done yet, and return the record."""
        if finished := Account.find(self.out):
            self.monitor.note(f"{self.out} is finished; nothing was trained.")
            return finished.model_dump()
        self.hardware.wait_for_all()  # everyone has looked at the folder before anyone writes
        settings = self.settings
        remedy = "Run the command again with --micro-batch 2, which keeps the recipe, or with --device cpu."
        with explaining_memory_errors(remedy):
            start, transfer = settings.model_id, None
            if self.transfer:
                transfer = self._stage("transfer", self.out / "transfer", start, settings.seed, True)
                start = str(self.out / "transfer")
            places = {s: member_folder(self.out, s, settings.seeds) for s in settings.all_seeds}
            members = [self._stage(f"seed {s}", place, start, s, False) for s, place in places.items()]
            runs, fusion = self._combine(list(places.values()), members)
        stages = [*members, *filter(None, [transfer])]
        cpu_seconds = [stage.get("cpu_seconds") for stage in stages]
        record = {
            "settings": settings.model_dump(mode="json"),
            "model_id": settings.model_id,
            "data": self.claim.data,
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
            **self._scores(runs),
        }
        self.hardware.on_main(lambda: Account.model_validate(record).write(self.out))
        return record

    def _stage(self, label: str, place: Path, start: str, seed: int, is_transfer: bool) -> dict[str, Any]:
        """Train one model, unless it is finished, and return what its `reader.json` holds."""
        if finished := Member.find(place):
            self.monitor.note(f"{label}: already trained.")
            return finished.model_dump()
        settings = self.settings
        corpora = self.transfer if is_transfer else [self.train]
        schedule = settings.schedule(seed, is_transfer)
        epochs = schedule.epochs
        torch.manual_seed(seed)
        reader = Reader.load(start, self.design, self.segment, settings.dropout)
        if self.transfer and epochs and not is_transfer:
            reader.head.leave_corpus()
        freeze(reader.head.model, settings.freeze_embeddings, settings.freeze_layers)
        trainer = Trainer(reader.head, schedule, self.runtime, self.hardware)
        encoded = (reader.encoder.encode(pair) for corpus in corpora for pair in corpus.pairs if epochs)
        examples = [example for pair in encoded for example in reader.head.examples(pair)]
        if epochs and not examples:
            raise QrcdError(f"{corpora[0].name} has no answer with a word that counts, so nothing to learn.")
        self.hardware.on_main(lambda: self.claim.stake(self.out))
        runs: Runs = {}
        threshold = None

        def evaluate(epoch: int) -> dict[str, float]:
            nonlocal runs, threshold
            runs, threshold = self._answer(reader.predict, dev_only=epoch < epochs)
            totals, headings = score(runs[DEV], self.dev).totals, self.dev.edition.headings()
            self.monitor.scores(
                f"{label}, epoch {epoch}/{epochs}", {headings[k]: v for k, v in totals.items()}
            )
            return totals

        progress = trainer.fit(examples, place / CHECKPOINT, label, self.monitor, evaluate)
        if not epochs:
            evaluate(0)
        self.hardware.on_main(lambda: reader.save(place))
        self._keep(place, runs)
        about = self.design.model_dump() | {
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
            **self._scores(runs),
        }
        self.hardware.on_main(lambda: Member.model_validate(about).write(place))
        drop_checkpoint(place)
        return about

    def _answer(
        self, read: Callable[..., Mapping[str, Prediction]], dev_only: bool = False
    ) -> tuple[Runs, float | None]:
        """With the threshold for "no answer". The held-out questions choose it, so their run ignores it."""
        checks = {DEV: self.dev} if dev_only else self.checks
        found = {name: read(list(split), split.edition, Monitor()) for name, split in checks.items()}
        threshold = None
        if HELD_OUT in found and self.settings.abstain != "never":
            threshold = proven_threshold(found[HELD_OUT], checks[HELD_OUT])
        runs = {n: as_run(found[n], s.edition, threshold if n == DEV else None) for n, s in checks.items()}
        return runs, threshold

    def _combine(self, places: list[Path], members: list[dict[str, Any]]) -> tuple[Runs, object]:
        """The runs of the whole system, and an account of its ensemble."""
        method: str = self.settings.fusion
        if len(places) == 1:
            return {name: read_json(run_file(self.out, name)) for name in self.checks}, None

        def fused(rule: str) -> Runs:
            files = {name: [run_file(place, name) for place in places] for name in self.checks}
            return {name: fuse(files[name], rule, split).run for name, split in self.checks.items()}

        together = {}
        if self.settings.head == "spans":
            team = [load_trained(place, self.segment, self.hardware.group.device) for place in places]
            runs, together["threshold"] = self._answer(partial(read_together, [team]))
            candidates = {method: runs}
        else:
            candidates = {rule: fused(rule) for rule in READING.fusion_methods}
        by_method = {rule: score(runs[DEV], self.dev).totals for rule, runs in candidates.items()}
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

    def _scores(self, runs: Runs) -> dict[str, Any]:
        results = {name: score(runs[name], split) for name, split in self.checks.items()}
        checks = {
            name: {
                "pairs": len(result.split),
                "by_pair": result[result.split.edition.main_metric],
                "by_question": result.question_mean(),
            }
            for name, result in results.items()
        }
        return {"scores": results[DEV].totals, "checks": checks}

    def _keep(self, place: Path, runs: Runs) -> None:
        for name, run in runs.items():
            self.hardware.on_main(partial(write_json, run_file(place, name), run))


def _text_form(model_id: str, out: Path) -> TextForm:
    """A resumed experiment, and one that starts from a trained model, go on with the text that they had."""
    if earlier := Member.find(Path(model_id)):
        return TextForm(**earlier.model_dump(include=set(TextForm.model_fields)))
    form = TextForm.of_model(model_id)
    if claim := ExperimentClaim.find(out):
        return claim.text or TextForm(segmented=form.segmented)
    return form
