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
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch

from baselines.reader.head import Head
from baselines.reader.settings import Runtime, Settings
from baselines.training import checkpoint
from baselines.training.batches import shuffled_batches
from baselines.training.checkpoint import Progress
from baselines.training.hardware import Hardware
from baselines.training.monitor import Monitor
from qrcd_eval import QrcdError

MAX_GRADIENT_NORM = 1.0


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
    def __init__(self, head: Head, settings: Settings, runtime: Runtime, hardware: Hardware) -> None:
        self.head = head
        self.settings = settings
        self.runtime = runtime
        self.accelerator = hardware.accelerator()
        device = self.accelerator.device
        freeze(head.to(device).model, settings)
        if runtime.compile:
            head.model.compile(dynamic=True)
        groups = [
            {"params": [w for w in weights if w.requires_grad], "scale": (peak or settings.lr) / settings.lr}
            for peak, weights in head.weight_groups()
        ]
        optimizer = torch.optim.AdamW(groups, weight_decay=0.0, fused=device.type != "mps")
        self.loss, self.optimizer = self.accelerator.prepare(head, optimizer)

    def fit(
        self,
        examples: Sequence[Any],
        epochs: int,
        seed: int,
        saved_at: Path,
        label: str,
        monitor: Monitor,
        after_epoch: Callable[[int], dict[str, float]],
    ) -> Progress:
        size, rank = self.settings.batch_size, self.accelerator.process_index
        per_epoch = math.ceil(len(examples) / size)
        total = per_epoch * epochs
        progress = checkpoint.restore(saved_at, self._parts()) if saved_at.exists() else Progress()
        if progress.step:
            monitor.note(f"{label}: resuming at step {progress.step} of {total}.")
        saved = time.monotonic()
        started, cpu_started = saved - progress.seconds, time.process_time() - (progress.cpu_seconds or 0)
        with monitor.progress(label, total, progress.step) as advance:
            while progress.step < total:
                epoch, done = divmod(progress.step, per_epoch)
                for batch in shuffled_batches(examples, size, f"{seed}/{epoch}")[done:]:
                    torch.manual_seed(random.Random(f"{seed}/{progress.step}/{rank}").getrandbits(63))
                    rate = learning_rate(progress.step, total, self.settings)
                    progress.loss_this_epoch += self.step(batch, rate)
                    progress.step += 1
                    advance()
                    if ends_epoch := progress.step % per_epoch == 0:
                        loss, progress.loss_this_epoch = progress.loss_this_epoch / per_epoch, 0.0
                        progress.epochs.append({"epoch": epoch + 1, "loss": loss, **after_epoch(epoch + 1)})
                    progress.seconds = time.monotonic() - started
                    if progress.cpu_seconds is not None:
                        progress.cpu_seconds = time.process_time() - cpu_started
                    due = ends_epoch or time.monotonic() - saved >= 60 * self.runtime.checkpoint_minutes
                    if due and progress.step < total and self.accelerator.is_main_process:
                        checkpoint.save(saved_at, progress, self._parts())
                        saved = time.monotonic()
        return progress

    def step(self, batch: Sequence[Any], rate: float) -> float:
        """One update. Processes and micro-batches divide the batch, so the recipe stays the same."""
        accelerator = self.accelerator
        share = batch[accelerator.process_index :: accelerator.num_processes]
        # A process with no share of the last batch still has to join the exchange of gradients.
        weight = accelerator.num_processes / len(batch) if share else 0.0
        share = share or batch[:1]
        size = self.runtime.micro_batch or len(share)
        total = torch.zeros((), device=accelerator.device)
        self.head.train()
        for at in range(0, len(share), size):
            with accelerator.no_sync(self.loss) if at + size < len(share) else nullcontext():
                loss = self.loss(share[at : at + size]) * weight
                accelerator.backward(loss)
            total += loss.detach()
        mean = float(accelerator.reduce(total, "sum")) / accelerator.num_processes
        if not math.isfinite(mean):
            raise QrcdError("Training diverged: the loss is not finite. Try a lower --lr.")
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["scale"]
        accelerator.clip_grad_norm_(self.head.parameters(), MAX_GRADIENT_NORM)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return float(mean)

    def _parts(self) -> dict[str, Any]:
        scaler = self.accelerator.scaler
        return self.head.parts() | {"optimizer": self.optimizer} | ({"scaler": scaler} if scaler else {})
