"""One experiment from start to end: the transfer stage, each seed, and their fusion."""

from __future__ import annotations

import platform
import statistics
from collections.abc import Callable, Iterable
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

import qrcd_eval
from baselines import folder
from baselines.corpora import fingerprints, leak_warning, open_split, training_corpus, transfer_corpora
from baselines.monitor import Monitor
from baselines.neural.abstention import as_run, choose_threshold
from baselines.neural.hardware import Hardware, explaining_memory_errors
from baselines.neural.reader import Reader, start_farasa
from baselines.neural.training import Progress, Trainer
from baselines.settings import Runtime, Settings, expects_segmented_text
from qrcd_eval import Pair, fuse, score
from qrcd_eval.files import write_json
from qrcd_eval.fusion import METHODS
from qrcd_eval.runs.writing import RunDict
from qrcd_eval.text.display import counted

_LIBRARIES = ("torch", "transformers", "tokenizers", "accelerate")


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
        self.segment = start_farasa(settings.model, runtime.farasa_jar) if self._segmented() else None
        self.transfer = transfer_corpora(settings.transfer)
        self.train = training_corpus(settings.train, settings.max_train_pairs, settings.seed)
        self.dev = open_split(settings.dev)
        self.dev.check_scorable()
        self.data = {
            "train": self.train.describe(),
            "dev": {"name": self.dev.name, "sha256": self.dev.sha256, "pairs": len(self.dev)},
            "transfer": [corpus.describe() for corpus in self.transfer],
        }
        used = [*self.transfer, *([self.train] if settings.epochs else [])]
        self.trained_on = {key for corpus in used for pair in corpus.pairs for key in fingerprints(pair)}
        folder.check_claim(out, self._claim())
        for corpus in used:
            if corpus.skipped_answers:
                skipped = counted(corpus.skipped_answers, "answer")
                monitor.warn(f"{corpus.name}: skipped {skipped} whose text is not in the passage.")
        if leak := leak_warning(self.trained_on, self.dev):
            monitor.warn(leak)

    def run(self) -> dict[str, Any]:
        """Do whatever is not done yet, and return the record."""
        if (self.out / folder.RECORD).exists():
            self.monitor.note(f"{self.out} is finished; nothing was trained.")
            return folder.read_versioned(self.out / folder.RECORD)
        self.hardware.wait_for_all()  # everyone has looked at the folder before anyone writes
        remedy = "Run the command again with --micro-batch 2, which keeps the recipe, or with --device cpu."
        with explaining_memory_errors(remedy):
            start, transfer = self.settings.model_id, None
            if self.transfer:
                transfer = self._stage("transfer", self.out / "transfer", start, self.settings.seed, True)
                start = str(self.out / "transfer")
            members = [
                self._stage(f"seed {seed}", self._member(seed), start, seed, False)
                for seed in self.settings.all_seeds
            ]
        return self._conclude(members, transfer)

    def _segmented(self) -> bool:
        earlier = Path(self.settings.model_id) / folder.READER
        if earlier.is_file():
            return bool(folder.read_versioned(earlier)["segmented"])
        return expects_segmented_text(self.settings.model_id)

    def _claim(self) -> dict[str, object]:
        trained_on = " ".join(sorted(self.trained_on))
        return {"settings": asdict(self.settings), "data": self.data, "trained_on": trained_on}

    def _member(self, seed: int) -> Path:
        return folder.member_folder(self.out, seed, self.settings.seeds)

    def _on_main(self, write: Callable[[], None]) -> None:
        if self.hardware.is_main:
            write()
        self.hardware.wait_for_all()

    def _stage(self, label: str, place: Path, start: str, seed: int, is_transfer: bool) -> dict[str, Any]:
        """Train one model, unless it is finished, and return its `reader.json`."""
        settings = self.settings
        if (place / folder.READER).exists():
            self.monitor.note(f"{label}: already trained.")
            return folder.read_versioned(place / folder.READER)
        torch.manual_seed(seed)
        reader = Reader.load(start, settings.max_length, settings.stride, self.segment, settings.dropout)
        trainer = Trainer(reader, settings, self.runtime, self.hardware)
        # Only now, so that a model that can't be had leaves no folder behind.
        self._on_main(lambda: folder.write_versioned(self.out / folder.CLAIM, self._claim()))
        pairs: Iterable[Pair] = self.train.pairs
        epochs = settings.epochs
        if is_transfer:
            pairs, epochs = (p for corpus in self.transfer for p in corpus.pairs), settings.transfer_epochs
        windows = [window for pair in pairs for window in reader.encoder.encode(pair).windows]
        run: RunDict = {}
        threshold = None

        def evaluate(epoch: int) -> dict[str, float]:
            nonlocal run, threshold
            predictions = reader.predict(self.dev, self.dev.edition, Monitor())
            threshold = choose_threshold(predictions, self.dev)
            run = as_run(predictions, self.dev.edition, threshold)
            totals = score(run, self.dev).totals
            headings = self.dev.edition.headings()
            self.monitor.scores(
                f"{label}, epoch {epoch}/{epochs}", {headings[k]: v for k, v in totals.items()}
            )
            return totals

        progress = trainer.fit(
            windows, epochs, seed, place / folder.CHECKPOINT, label, self.monitor, evaluate
        )
        if not epochs:
            evaluate(0)
        self._on_main(lambda: self._finish(place, reader, seed, progress, run, threshold))
        return folder.read_versioned(place / folder.READER)

    def _finish(
        self,
        place: Path,
        reader: Reader,
        seed: int,
        progress: Progress,
        run: RunDict,
        threshold: float | None,
    ) -> None:
        reader.save(place)
        write_json(place / folder.DEV_RUN, run)
        about = {
            "max_length": self.settings.max_length,
            "stride": self.settings.stride,
            "segmented": self.segment is not None,
            "edition": self.dev.edition.name,
            "threshold": threshold,
            "seed": seed,
            "steps": progress.step,
            "seconds": round(progress.seconds, 1),
            "hardware": self.hardware.describe(),
            "micro_batch": self.runtime.micro_batch,
            "compiled": self.runtime.compile,
            "epochs": progress.epochs,
            "scores": score(run, self.dev).totals,
        }
        folder.write_versioned(place / folder.READER, about)
        for leftover in place.glob(f"*{folder.CHECKPOINT}*"):  # with what a kill left half written
            leftover.unlink()

    def _conclude(self, members: list[dict[str, Any]], transfer: dict[str, Any] | None) -> dict[str, Any]:
        settings, scores = self.settings, members[0]["scores"]
        fusion = None
        if len(members) > 1:
            runs = [self._member(seed) / folder.DEV_RUN for seed in settings.all_seeds]
            fused = {method: fuse(runs, method, self.dev).run for method in METHODS}
            by_method = {method: score(run, self.dev).totals for method, run in fused.items()}
            best = max(METHODS, key=lambda method: by_method[method][self.dev.edition.main_metric])
            method = best if settings.fusion == "best" else settings.fusion
            self._on_main(lambda: write_json(self.out / folder.DEV_RUN, fused[method]))
            scores = by_method[method]
            by_seed = {key: [member["scores"][key] for member in members] for key in scores}
            fusion = {
                "method": method,
                "dev_by_method": by_method,
                "mean_of_seeds": {key: statistics.fmean(values) for key, values in by_seed.items()},
                "sd_of_seeds": {key: statistics.stdev(values) for key, values in by_seed.items()},
            }
        record = {
            "settings": asdict(settings),
            "model_id": settings.model_id,
            "data": self.data,
            "libraries": {"python": platform.python_version(), "qrcd-eval": qrcd_eval.__version__}
            | {name: version(name) for name in _LIBRARIES},
            "hardware": self.hardware.describe(),
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(sum(stage["seconds"] for stage in [*members, *filter(None, [transfer])]), 1),
            "transfer": transfer,
            "members": members,
            "fusion": fusion,
            "signature": self.dev.signature,
            "scores": scores,
        }
        self._on_main(lambda: folder.write_versioned(self.out / folder.RECORD, record))
        return folder.read_versioned(self.out / folder.RECORD)
