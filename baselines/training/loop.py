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

from baselines.training.batches import shuffled_batches
from baselines.training.checkpoint import Checkpoint, Progress
from baselines.training.hardware import Hardware, require_compiler
from baselines.training.job import Machine, Monitor, Schedule
from qrcd_eval import QrcdError

MAX_GRADIENT_NORM = 1.0
STEPS_UNWATCHED = 50
"""Reading a loss makes the CPU wait for the GPU, so losses are read only this often, and before saving."""


class Learner(torch.nn.Module):  # type: ignore[misc]  # torch is not type-checked
    """A transformers model with a loss. Calling it on examples gives the sum of their losses."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def weight_groups(self) -> list[tuple[float | None, list[Any]]]:
        """The weights, with their peak learning rate where that is not the schedule's."""
        return [(None, list(self.parameters()))]


def freeze(model: Any, embeddings: bool, lower_layers: int | None = None) -> None:
    """No gradient has to flow through frozen lower layers, which saves two thirds of their cost."""
    model.get_input_embeddings().requires_grad_(not embeddings)
    if lower_layers is None:
        return
    depth = model.config.num_hidden_layers
    layers: Any = next(
        (m for m in model.modules() if isinstance(m, torch.nn.ModuleList) and len(m) == depth), []
    )
    if lower_layers >= len(layers):
        raise QrcdError(f"--freeze-layers must be below {len(layers)}, the number of the model's layers.")
    first_trained = next(layers[lower_layers].parameters())
    for weight in takewhile(lambda weight: weight is not first_trained, model.parameters()):
        weight.requires_grad_(False)


class Trainer:
    def __init__(self, learner: Learner, schedule: Schedule, machine: Machine, hardware: Hardware) -> None:
        """Moves the learner to the device. Weights that are frozen by now stay as they are."""
        self.learner = learner
        self.schedule = schedule
        self.machine = machine
        self.hardware = hardware
        self.accelerator = hardware.accelerator()
        device = self.accelerator.device
        learner.to(device)
        if machine.compile:
            require_compiler()
            learner.model.compile(dynamic=True)
        groups = [
            {"params": [w for w in weights if w.requires_grad], "scale": (peak or schedule.lr) / schedule.lr}
            for peak, weights in learner.weight_groups()
        ]
        optimizer = torch.optim.AdamW(groups, weight_decay=0.0, fused=device.type != "mps")
        self.loss, self.optimizer = self.accelerator.prepare(learner, optimizer)

    def fit(
        self,
        examples: Sequence[Any],
        saved_at: Path,
        label: str,
        monitor: Monitor,
        after_epoch: Callable[[int], dict[str, float]] = lambda epoch: {},
    ) -> Progress:
        """Resumes from the checkpoint `saved_at`, which the caller deletes once it has saved the model."""
        size, seed, rank = self.schedule.batch_size, self.schedule.seed, self.accelerator.process_index
        per_epoch = math.ceil(len(examples) / size)
        total = per_epoch * self.schedule.epochs
        modules = dict(self.learner.named_children())
        checkpoint = Checkpoint(saved_at, modules, self.optimizer, self.accelerator.scaler)
        progress = checkpoint.restore()
        resumed = f", resuming at step {progress.step} of {total}" if progress.step else ""
        monitor.note(f"{label}: on {self.hardware}{resumed}.")
        patience = 60 * self.machine.checkpoint_minutes
        patience_after_epoch = min(patience, checkpoint.worth_seconds())
        saved = time.monotonic()
        started, cpu_started = saved - progress.seconds, time.process_time() - (progress.cpu_seconds or 0)
        losses: list[torch.Tensor] = []
        with monitor.progress(label, total, progress.step) as advance:
            while progress.step < total:
                epoch, done = divmod(progress.step, per_epoch)
                for batch in shuffled_batches(examples, size, f"{seed}/{epoch}")[done:]:
                    torch.manual_seed(random.Random(f"{seed}/{progress.step}/{rank}").getrandbits(63))
                    losses.append(self.step(batch, self.schedule.rate(progress.step, total)))
                    progress.step += 1
                    advance()
                    ends_epoch = progress.step % per_epoch == 0
                    due = time.monotonic() - saved >= (patience_after_epoch if ends_epoch else patience)
                    if ends_epoch or due or len(losses) == STEPS_UNWATCHED:
                        progress.loss_this_epoch += _finite_sum(losses)
                        losses.clear()
                    if ends_epoch:
                        loss, progress.loss_this_epoch = progress.loss_this_epoch / per_epoch, 0.0
                        progress.epochs.append({"epoch": epoch + 1, "loss": loss, **after_epoch(epoch + 1)})
                    progress.seconds = time.monotonic() - started
                    if progress.cpu_seconds is not None:
                        progress.cpu_seconds = time.process_time() - cpu_started
                    if due and progress.step < total:
                        if self.hardware.is_main:
                            checkpoint.save(progress)
                        saved = time.monotonic()
        return progress

    def step(self, batch: Sequence[Any], rate: float) -> torch.Tensor:
        """One update, and its mean loss. Processes and micro-batches divide the batch between them."""
        accelerator = self.accelerator
        share = batch[accelerator.process_index :: accelerator.num_processes]
        # A process with no share of the last batch still has to join the exchange of gradients.
        weight = accelerator.num_processes / len(batch) if share else 0.0
        share = share or batch[:1]
        size = self.machine.micro_batch or len(share)
        total = torch.zeros((), device=accelerator.device)
        self.learner.train()
        for at in range(0, len(share), size):
            with accelerator.no_sync(self.loss) if at + size < len(share) else nullcontext():
                with self.hardware.attention():
                    loss = self.loss(share[at : at + size]) * weight
                accelerator.backward(loss)
            total += loss.detach()
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["scale"]
        accelerator.clip_grad_norm_(self.learner.parameters(), MAX_GRADIENT_NORM)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return accelerator.reduce(total, "sum") / accelerator.num_processes


def _finite_sum(losses: list[torch.Tensor]) -> float:
    total = float(torch.stack(losses).sum())
    if not math.isfinite(total):
        raise QrcdError("Training diverged: the loss is not finite. Try a lower --lr.")
    return total
