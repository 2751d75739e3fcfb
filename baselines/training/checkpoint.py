"""The state of an unfinished training stage, from which it resumes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from baselines.reader.folder import refuse_later_version
from qrcd_eval import QrcdError
from qrcd_eval.kit import replacing

FORMAT_VERSION = 2
"""Version 2 added the CPU time, and the span head's terms."""


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    cpu_seconds: float | None = 0.0
    """Of the first process, over all its threads. `None` where a version 1 checkpoint was resumed."""
    loss_this_epoch: float = 0.0
    epochs: list[dict[str, float]] = field(default_factory=list)
    """The mean loss and the dev scores after each epoch."""


def save(path: Path, progress: Progress, parts: Mapping[str, Any]) -> None:
    state = {name: part.state_dict() for name, part in parts.items()}
    with replacing(path) as stream:
        torch.save({"version": FORMAT_VERSION, "progress": asdict(progress), **state}, stream)


def restore(path: Path, parts: Mapping[str, Any]) -> Progress:
    damaged = QrcdError(f"{path} is damaged. Delete it to train this stage from its start.")
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        version = state["version"]
    except Exception:  # pickle, zip and torch each have errors of their own
        raise damaged from None
    refuse_later_version(path, version, FORMAT_VERSION)
    if version not in range(1, FORMAT_VERSION + 1):
        raise damaged
    try:
        # Only the moments are taken over. Options such as `fused` belong to the device that runs now.
        state["optimizer"]["param_groups"] = parts["optimizer"].state_dict()["param_groups"]
        for name, part in parts.items():
            if name != "scaler" or state.get(name):  # only fp16 has a loss scale
                part.load_state_dict(state[name])
        return Progress(**{"cpu_seconds": None} | state["progress"])
    except (KeyError, TypeError, ValueError, RuntimeError):
        raise damaged from None
