"""What the subcommands share: options, the check for the extra, and the display of training."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from baselines.training.job import Monitor
from qrcd_eval import QrcdError, terminal

LOG_EVERY_SECONDS = 60


class Device(StrEnum):
    auto = "auto"
    cuda = "cuda"
    mps = "mps"
    cpu = "cpu"


MACHINE = "This machine"
DeviceOption = Annotated[
    Device, typer.Option(help="auto takes CUDA, then MPS, then the CPU.", rich_help_panel=MACHINE)
]
JarOption = Annotated[
    str | None, typer.Option(metavar="JAR", help="Farasa's jar, for AraBERTv2.", rich_help_panel=MACHINE)
]
CompileOption = Annotated[bool, typer.Option("--compile", help="Use torch.compile.", rich_help_panel=MACHINE)]
CpuBf16Option = Annotated[
    bool,
    typer.Option(
        "--cpu-bf16", help="On a CPU, work in bf16: fast with AVX-512 BF16 or AMX.", rich_help_panel=MACHINE
    ),
]
MicroBatchOption = Annotated[
    int | None,
    typer.Option(min=1, help="Examples in memory at once; the batch is unchanged.", rich_help_panel=MACHINE),
]
SplitOption = Annotated[str, typer.Option(help="A split, such as 2022/test, or a file of pairs.")]
RunOption = Annotated[Path, typer.Option("-o", "--out", metavar="RUN", help="The run file to write.")]
FolderArgument = Annotated[Path, typer.Argument(metavar="DIR", help="The --out of `baselines train`.")]


def require_extra(
    extra: str = "baselines", modules: Sequence[str] = ("torch", "transformers", "accelerate")
) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise QrcdError(
            f"This command needs {', '.join(missing)}: the extra `{extra}`. "
            f"In a clone of qrcd-eval, run: pip install '.[{extra}]'"
        )


def monitor() -> Monitor:
    """Of several processes, only the first speaks."""
    return TerminalMonitor() if os.environ.get("RANK", "0") == "0" else Monitor()


class TerminalMonitor(Monitor):
    def note(self, message: str) -> None:
        terminal.note(message)

    def warn(self, message: str) -> None:
        terminal.warn(message)

    def scores(self, label: str, scores: Mapping[str, float]) -> None:
        terminal.say(f"{label}: dev " + "  ".join(f"{name} {value:.3f}" for name, value in scores.items()))

    @contextmanager
    def progress(self, label: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
        from rich.progress import MofNCompleteColumn, Progress

        screen = terminal.console(stderr=True)
        if not screen.is_terminal:
            yield _log_lines(label, total, done)
            return
        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        with Progress(*columns, console=screen, transient=True, speed_estimate_period=600) as bar:
            task = bar.add_task(label, total=total, completed=done)
            yield lambda: bar.advance(task)


def _log_lines(label: str, total: int, first: int) -> Callable[[], None]:
    """In a log file, a line now and then stands in for the bar."""
    started = logged = time.monotonic()
    step = first

    def advance() -> None:
        nonlocal step, logged
        step += 1
        if (now := time.monotonic()) - logged >= LOG_EVERY_SECONDS:
            logged = now
            left = timedelta(seconds=round((now - started) / (step - first) * (total - step)))
            terminal.note(f"{label}: step {step} of {total}, {left} left")

    return advance
