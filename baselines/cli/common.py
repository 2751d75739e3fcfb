"""What the subcommands share: options, the check for the extra, and the display of training."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from baselines.training.job import Monitor
from qrcd_eval import QrcdError, terminal

LOG_EVERY_SECONDS = 60
_SEARCH = ("scipy", "Stemmer")
_TRAINING = (*_SEARCH, "accelerate", "safetensors", "tokenizers", "torch", "transformers")
EXTRAS = {
    "prompt": ("openai",),
    "search": _SEARCH,
    "baselines": _TRAINING,
    "retrieve": (*_TRAINING, "sentence_transformers"),
}
"""The modules that each extra of pyproject.toml brings."""


class Device(StrEnum):
    auto = "auto"
    cuda = "cuda"
    mps = "mps"
    cpu = "cpu"


def option(panel: str | None, text: str, *names: str, default: str | bool = True, **more: Any) -> Any:
    """`default` describes a default that depends on other things."""
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=default, **more)


DATA, RECIPE, MACHINE = "Data", "Recipe", "This machine"
EpochsOption = Annotated[int | None, option(RECIPE, "Passes over the training data.")]
RateOption = Annotated[float | None, option(RECIPE, "The encoder's peak learning rate.")]
BatchOption = Annotated[int | None, option(RECIPE, "Examples an update, over all processes.")]
LengthOption = Annotated[int | None, option(RECIPE, "Tokens that the encoder reads at once.")]
FreezeOption = Annotated[int | None, option(RECIPE, "Don't train the embeddings and this many lower layers.")]
SeedOption = Annotated[int | None, option(RECIPE, "The first seed.")]
SeedsOption = Annotated[int | None, option(RECIPE, "Train this many models, and combine them.")]

DeviceOption = Annotated[Device, option(MACHINE, "auto takes CUDA, then MPS, then the CPU.")]
JarOption = Annotated[str | None, option(MACHINE, "Farasa's jar, for AraBERTv2.", metavar="JAR")]
CompileOption = Annotated[bool, option(MACHINE, "Use torch.compile.", "--compile")]
CpuBf16Option = Annotated[
    bool | None, option(MACHINE, "Whether a CPU works in bf16.", default="if it has AVX-512 BF16")
]
MicroBatchOption = Annotated[
    int | None, option(MACHINE, "Examples in memory at once; the batch is unchanged.", min=1)
]

AlwaysAnswerOption = Annotated[bool, option(None, 'Never say "no answer".', "--always-answer")]
AllowLearntOption = Annotated[
    bool, option(None, "Go on although the model has learnt pairs of the split.", "--allow-learnt")
]
SplitOption = Annotated[str, typer.Option(help="A split, such as 2022/test, or a file of pairs.")]
RunOption = Annotated[Path, typer.Option("-o", "--out", metavar="RUN", help="The run file to write.")]
FOLDERS = "The --out of `baselines train`. Several span readers read together."


def require_extra(extra: str = "baselines") -> None:
    if missing := [name for name in EXTRAS[extra] if find_spec(name) is None]:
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
