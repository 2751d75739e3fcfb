"""The device, its precision, and the group of processes."""

from __future__ import annotations

import os
import platform
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from accelerate import Accelerator, PartialState
from accelerate.state import AcceleratorState
from torch.nn.attention import SDPBackend, sdpa_kernel

from qrcd_eval import QrcdError

_MIXED_PRECISION = {torch.float32: "no", torch.bfloat16: "bf16", torch.float16: "fp16"}


@dataclass(frozen=True)
class Hardware:
    group: Any
    """accelerate's view of this process among the others."""
    dtype: torch.dtype
    """For training. Prediction is always in float32."""

    def __str__(self) -> str:
        processes = f", with {count} processes" if (count := self.group.num_processes) > 1 else ""
        return f"{device_name(self.group.device)}, in {str(self.dtype).removeprefix('torch.')}{processes}"

    @property
    def is_main(self) -> bool:
        return bool(self.group.is_main_process)

    def accelerator(self) -> Any:
        """One for each model, so that no loss scale is carried from one seed to the next."""
        return Accelerator(cpu=self.group.device.type == "cpu", mixed_precision=_MIXED_PRECISION[self.dtype])

    def attention(self) -> AbstractContextManager[object]:
        """For a training step. In bf16 a CPU's fused attention is several times as slow as plain products."""
        if (self.group.device.type, self.dtype) != ("cpu", torch.bfloat16):
            return nullcontext()
        torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)  # despite its name, for CPUs too
        return sdpa_kernel(SDPBackend.MATH)  # type: ignore[no-any-return]

    def wait_for_all(self) -> None:
        self.group.wait_for_everyone()

    def on_main(self, write: Callable[[], None]) -> None:
        """One process writes, and the others wait for it."""
        if self.is_main:
            write()
        self.wait_for_all()

    def close(self) -> None:
        self.group.destroy_process_group()

    def describe(self) -> dict[str, object]:
        device = self.group.device
        return {
            "device": device.type,
            "name": torch.cuda.get_device_name(device) if device.type == "cuda" else platform.machine(),
            "precision": str(self.dtype).removeprefix("torch."),
            "processes": self.group.num_processes,
            "threads": torch.get_num_threads(),
            "system": platform.system(),
        }


def choose_device(wanted: str) -> str:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    kind = next(name for name, present in available.items() if present) if wanted == "auto" else wanted
    if not available.get(kind):
        raise QrcdError(f"PyTorch finds no {kind} device on this machine. Use --device auto or cpu.")
    if kind == "cuda":
        _require_kernels()
    return kind


def _require_kernels() -> None:
    """Machine code (`sm`) serves the later GPUs of its own generation, and PTX (`compute`) all later ones."""
    major, minor = torch.cuda.get_device_capability()
    built = " ".join(torch.cuda.get_arch_list())
    serving = [
        int(number) <= 10 * major + minor and (form == "compute" or int(number) // 10 == major)
        for form, number in re.findall(r"(sm|compute)_(\d+)", built)
    ]
    if serving and not any(serving):  # a build for AMD's GPUs lists neither form
        raise QrcdError(
            f"PyTorch {torch.__version__} has no kernels for {device_name('cuda')} (sm_{major}{minor}), only "
            f"for {built}. Install a build that has them from pytorch.org (for a P100 or V100, the one for "
            "CUDA 12.6), or use --device cpu."
        )


def device_name(device: str | torch.device) -> str:
    """For the user, who should never have to guess that a GPU went unused."""
    kind = torch.device(device).type
    if kind == "cuda":
        return f"the GPU {torch.cuda.get_device_name(device)}"
    if kind == "mps":
        return "the Apple GPU"
    missed = torch.version.cuda and not torch.cuda.is_available()
    return f"the CPU (PyTorch for CUDA {torch.version.cuda} finds no GPU)" if missed else "the CPU"


def require_compiler() -> None:
    if not any(map(shutil.which, (os.environ.get("CXX", "c++"), "g++", "clang++", "cl"))):
        raise QrcdError("--compile needs a C++ compiler, and none was found. Install g++, or leave it out.")


def uses_cpu_bf16(device: str, wanted: bool | None = None) -> bool:
    """Never on another device. Unless the user has said, only where the CPU has bf16 instructions."""
    return device == "cpu" and bool(torch.cpu._is_avx512_bf16_supported() if wanted is None else wanted)


def training_dtype(device: str, cpu_bf16: bool | None = None) -> torch.dtype:
    if device != "cuda":
        return torch.bfloat16 if uses_cpu_bf16(device, cpu_bf16) else torch.float32
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16


def find_hardware(wanted: str = "auto", cpu_bf16: bool | None = None) -> Hardware:
    kind, launched = choose_device(wanted), int(os.environ.get("WORLD_SIZE", "1"))
    if kind == "cuda":  # one seed, one result
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
    elif launched > 1:  # processes can't share an Apple GPU
        kind = "cpu"
    # accelerate keeps the first device and precision that a process asks for.
    AcceleratorState._reset_state(reset_partial_state=True)
    group = PartialState(cpu=kind == "cpu")
    if group.num_processes != launched:  # each would train alone, and all would write the same files
        raise QrcdError(f"{launched} processes were launched, but they did not form a group.")
    return Hardware(group, training_dtype(kind, cpu_bf16))


@contextmanager
def explaining_memory_errors(remedy: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # only CUDA has a class for it
        if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
            raise
        raise QrcdError(f"The GPU ran out of memory. {remedy}") from None
