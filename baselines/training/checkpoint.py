"""The state of an unfinished training stage, from which it resumes."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from qrcd_eval import QrcdError
from qrcd_eval.io import check_version, replacing

FORMAT_VERSION = 3
"""Version 1 lacks the CPU time. Versions 1 and 2 hold frozen weights, and version 3 only their checksum."""
BYTES_A_SECOND = 10**7
"""Of training. A disk writes at least ten times as fast, so saving takes at most a tenth of the time."""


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
        state = {"version": FORMAT_VERSION, "progress": asdict(progress), "frozen": self._frozen_checksum}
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
        check_version(self.path, version, FORMAT_VERSION)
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
