"""The training loop, and the checkpoints from which it resumes.

Batch order, dropout and the learning rate are functions of the seed and the step. So a checkpoint
needs no random state, and a resumed job ends with the very weights of an unbroken one.
"""

from __future__ import annotations

import math
import random
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch

from baselines.training.batches import shuffled_batches
from baselines.training.hardware import Hardware, require_compiler
from baselines.training.job import Machine, Monitor, Schedule
from qrcd_eval import QrcdError
from qrcd_eval.io import check_version, replacing

CHECKPOINT_VERSION = 3
"""Version 1 lacks the CPU time. Versions 1 and 2 hold frozen weights, and version 3 only their checksum."""
BYTES_A_SECOND = 10**7
"""Of training. A disk writes at least ten times as fast, so saving takes at most a tenth of the time."""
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
    """A frozen layer costs a third as much, or two thirds where a weight below it is trained (`marks`)."""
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


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    cpu_seconds: float | None = 0.0
    """Of the first process, over all its threads. `None` where a version 1 checkpoint was resumed."""
    loss_this_epoch: float = 0.0
    epochs: list[dict[str, float]] = field(default_factory=list)
    """The mean loss and the dev scores after each epoch."""


@dataclass
class Checkpoint:
    path: Path
    modules: Mapping[str, Any]
    optimizer: Any
    scaler: Any
    """Only fp16 has a loss scale."""

    def worth_seconds(self) -> int:
        """How much training it takes to be worth a file with each trained weight and its two moments."""
        trained = (weight for group in self.optimizer.param_groups for weight in group["params"])
        return int(sum(3 * weight.nbytes for weight in trained)) // BYTES_A_SECOND

    def save(self, progress: Progress) -> None:
        state = {"version": CHECKPOINT_VERSION, "progress": asdict(progress), "frozen": self._frozen_checksum}
        for name, module in self.modules.items():
            frozen = _frozen(module)
            state[name] = {key: value for key, value in module.state_dict().items() if key not in frozen}
        state |= {
            "optimizer": self.optimizer.state_dict(),
            "scaler": self.scaler and self.scaler.state_dict(),
        }
        with replacing(self.path) as stream:
            torch.save(state, stream)

    def restore(self) -> Progress:
        """Where there is no file, training starts from step 0."""
        if not self.path.exists():
            return Progress()
        advice = "Delete it to train this stage from its start."
        damaged = QrcdError(f"{self.path} is damaged. {advice}")
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
            version = state["version"] + 0
        except Exception:  # pickle, zip and torch each have errors of their own
            raise damaged from None
        check_version(self.path, version, CHECKPOINT_VERSION)
        if "frozen" in state and state["frozen"] != self._frozen_checksum:
            raise QrcdError(f"The starting model has changed since {self.path} was written. {advice}")
        try:
            for name, module in self.modules.items():
                module.load_state_dict(_frozen(module) | state[name])
            # Only the moments are taken over. Options such as `fused` belong to the device that runs now.
            groups = self.optimizer.state_dict()["param_groups"]
            self.optimizer.load_state_dict(state["optimizer"] | {"param_groups": groups})
            if self.scaler and state.get("scaler"):
                self.scaler.load_state_dict(state["scaler"])
            return Progress(**{"cpu_seconds": None} | state["progress"])
        except (KeyError, TypeError, ValueError, RuntimeError):
            raise damaged from None

    @cached_property
    def _frozen_checksum(self) -> int:
        """A resumed job takes the frozen weights from its starting model, so they must be the same."""
        checksum = 0
        for module in self.modules.values():
            for weight in _frozen(module).values():
                checksum = zlib.crc32(weight.cpu().contiguous().numpy(), checksum)
        return checksum


def _frozen(module: Any) -> dict[str, torch.Tensor]:
    return {name: weight for name, weight in module.named_parameters() if not weight.requires_grad}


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
