"""The training loop.

Batch order, dropout and the learning rate are functions of the seed and the step. So a checkpoint
needs no random state, and a resumed job ends with the very weights of an unbroken one.
"""

from __future__ import annotations

import math
import random
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch

from baselines.monitor import Monitor
from baselines.neural.batches import collate, shuffled_batches, span_loss
from baselines.neural.features import Window
from baselines.neural.hardware import Hardware
from baselines.neural.reader import Reader
from baselines.settings import Runtime, Settings
from qrcd_eval import QrcdError
from qrcd_eval.files import replacing

MAX_GRADIENT_NORM = 1.0


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    loss_this_epoch: float = 0.0
    epochs: list[dict[str, float]] = field(default_factory=list)
    """The mean loss and the dev scores after each epoch."""


def learning_rate(step: int, total: int, settings: Settings) -> float:
    """A linear rise over the warm-up, then a linear fall."""
    warm = math.ceil(settings.warmup * total)
    return settings.lr * ((step + 1) / warm if step < warm else (total - step) / (total - warm))


def freeze(model: Any, settings: Settings) -> None:
    """No gradient has to flow through frozen lower layers, which saves two thirds of their cost."""
    model.get_input_embeddings().requires_grad_(not settings.freeze_embeddings)
    if settings.freeze_layers is None:
        return
    depth = model.config.num_hidden_layers
    layers: Any = next(
        (m for m in model.modules() if isinstance(m, torch.nn.ModuleList) and len(m) == depth), []
    )
    if settings.freeze_layers >= len(layers):
        raise QrcdError(f"--freeze-layers must be below {len(layers)}, the number of the model's layers.")
    first_trained = next(layers[settings.freeze_layers].parameters())
    for weight in takewhile(lambda weight: weight is not first_trained, model.parameters()):
        weight.requires_grad_(False)


class Trainer:
    def __init__(self, reader: Reader, settings: Settings, runtime: Runtime, hardware: Hardware) -> None:
        self.reader = reader
        self.settings = settings
        self.runtime = runtime
        self.hardware = hardware
        device = hardware.device
        self.model = reader.model.to(device)
        freeze(self.model, settings)
        self.weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        self.optimizer = torch.optim.AdamW(self.weights, weight_decay=0.0, fused=device.type != "mps")
        self.scaler = torch.amp.GradScaler("cuda", enabled=hardware.dtype == torch.float16)
        self.shared = None
        if hardware.processes > 1:
            devices = [device] if device.type == "cuda" else None
            self.shared = torch.nn.parallel.DistributedDataParallel(self.model, device_ids=devices)
        self.forward = self.model if self.shared is None else self.shared
        if runtime.compile:
            self.forward = torch.compile(self.forward, dynamic=True)

    def fit(
        self,
        windows: Sequence[Window],
        epochs: int,
        seed: int,
        checkpoint: Path,
        label: str,
        monitor: Monitor,
        after_epoch: Callable[[int], dict[str, float]],
    ) -> Progress:
        size = self.settings.batch_size
        per_epoch = math.ceil(len(windows) / size)
        total = per_epoch * epochs
        progress = self._restore(checkpoint) if checkpoint.exists() else Progress()
        if progress.step:
            monitor.note(f"{label}: resuming at step {progress.step} of {total}.")
        saved = time.monotonic()
        started = saved - progress.seconds
        with monitor.progress(label, total, progress.step) as advance:
            while progress.step < total:
                epoch, done = divmod(progress.step, per_epoch)
                for batch in shuffled_batches(windows, size, f"{seed}/{epoch}")[done:]:
                    torch.manual_seed(
                        random.Random(f"{seed}/{progress.step}/{self.hardware.rank}").getrandbits(63)
                    )
                    progress.loss_this_epoch += self.step(
                        batch, learning_rate(progress.step, total, self.settings)
                    )
                    progress.step += 1
                    advance()
                    if ends_epoch := progress.step % per_epoch == 0:
                        loss, progress.loss_this_epoch = progress.loss_this_epoch / per_epoch, 0.0
                        progress.epochs.append({"epoch": epoch + 1, "loss": loss, **after_epoch(epoch + 1)})
                    progress.seconds = time.monotonic() - started
                    due = ends_epoch or time.monotonic() - saved >= 60 * self.runtime.checkpoint_minutes
                    if due and progress.step < total:
                        self._save(checkpoint, progress)
                        saved = time.monotonic()
        return progress

    def step(self, batch: Sequence[Window], rate: float, pad_to: int | None = None) -> float:
        """One update. Processes and micro-batches divide the batch, so the recipe stays the same."""
        hardware = self.hardware
        share = batch[hardware.rank :: hardware.processes]
        # A process with no share of the last batch still has to join the exchange of gradients.
        weight = hardware.processes / len(batch) if share else 0.0
        share = share or batch[:1]
        size = self.runtime.micro_batch or len(share)
        total = 0.0
        self.model.train()
        for at in range(0, len(share), size):
            more_follow = at + size < len(share)
            with self.shared.no_sync() if self.shared is not None and more_follow else nullcontext():
                loss = self._loss(share[at : at + size], pad_to) * weight
                self.scaler.scale(loss).backward()
            total += loss.item()
        total = hardware.mean(total)
        if not math.isfinite(total):
            raise QrcdError("Training diverged: the loss is not finite. Try a lower --lr.")
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self.scaler.unscale_(self.optimizer)
        torch.nn.utils.clip_grad_norm_(self.weights, MAX_GRADIENT_NORM)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()
        return total

    def _loss(self, windows: Sequence[Window], pad_to: int | None) -> Any:
        device, dtype = self.hardware.device, self.hardware.dtype
        inputs = collate(windows, self.reader.pad_id, device, pad_to)
        with nullcontext() if dtype == torch.float32 else torch.autocast(device.type, dtype):
            output = self.forward(**inputs)
        starts = span_loss(output.start_logits, inputs["attention_mask"], [w.starts for w in windows])
        ends = span_loss(output.end_logits, inputs["attention_mask"], [w.ends for w in windows])
        return (starts + ends) / 2

    def _parts(self) -> dict[str, Any]:
        return {"model": self.model, "optimizer": self.optimizer, "scaler": self.scaler}

    def _save(self, checkpoint: Path, progress: Progress) -> None:
        if self.hardware.is_main:
            state = {name: part.state_dict() for name, part in self._parts().items()}
            with replacing(checkpoint) as stream:
                torch.save({"version": 1, "progress": asdict(progress), **state}, stream)

    def _restore(self, checkpoint: Path) -> Progress:
        try:
            state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        except Exception:  # pickle, zip and torch each have errors of their own
            raise QrcdError(
                f"{checkpoint} is damaged. Delete it to train this stage from its start."
            ) from None
        for name, part in self._parts().items():
            if state[name]:
                part.load_state_dict(state[name])
        return Progress(**state["progress"])
