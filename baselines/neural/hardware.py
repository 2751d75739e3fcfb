"""The device, its precision, and the group of processes."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from accelerate import PartialState

from qrcd_eval import QrcdError


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    """For training. Prediction is always in float32."""
    rank: int = 0
    processes: int = 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def wait_for_all(self) -> None:
        if self.processes > 1:
            torch.distributed.barrier()

    def mean(self, value: float) -> float:
        """Over all processes."""
        if self.processes == 1:
            return value
        shared = torch.tensor(value / self.processes, device=self.device)
        torch.distributed.all_reduce(shared)
        return float(shared)

    def close(self) -> None:
        if self.processes > 1:
            torch.distributed.destroy_process_group()

    def describe(self) -> dict[str, object]:
        on_cuda = self.device.type == "cuda"
        return {
            "device": self.device.type,
            "name": torch.cuda.get_device_name(self.device) if on_cuda else platform.machine(),
            "precision": str(self.dtype).removeprefix("torch."),
            "processes": self.processes,
            "threads": torch.get_num_threads(),
            "system": platform.system(),
        }


def choose_device(wanted: str) -> str:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return next(name for name, present in available.items() if present)
    if not available.get(wanted):
        raise QrcdError(f"PyTorch finds no {wanted} device on this machine. Use --device auto or cpu.")
    return wanted


def training_dtype(device: str, cpu_bf16: bool = False) -> torch.dtype:
    if device != "cuda":
        return torch.bfloat16 if device == "cpu" and cpu_bf16 else torch.float32
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16


def find_hardware(wanted: str = "auto", cpu_bf16: bool = False) -> Hardware:
    kind = choose_device(wanted)
    if kind == "cuda":  # one seed, one result
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
    launched = int(os.environ.get("WORLD_SIZE", "1"))
    if launched == 1:
        return Hardware(torch.device(kind), training_dtype(kind, cpu_bf16))
    state = PartialState(cpu=kind != "cuda")
    if state.num_processes != launched:  # each would train alone, and all would write the same files
        raise QrcdError(f"{launched} processes were launched, but they did not form a group.")
    device = state.device if kind == "cuda" else torch.device("cpu")
    return Hardware(device, training_dtype(device.type, cpu_bf16), state.process_index, launched)


@contextmanager
def explaining_memory_errors(remedy: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # only CUDA has a class for it
        if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
            raise
        raise QrcdError(f"The GPU ran out of memory. {remedy}") from None
