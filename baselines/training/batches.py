"""Batches of examples of similar length, padded to their longest member."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence, Sized
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

BATCHES_A_GROUP = 25
Example = TypeVar("Example", bound=Sized)


def shuffled_batches(examples: Sequence[Example], size: int, seed: str) -> list[list[Example]]:
    """One epoch. Examples are sorted by length within random groups, so batches differ between epochs."""
    generator = random.Random(seed)
    order = generator.sample(list(examples), len(examples))
    step = size * BATCHES_A_GROUP
    grouped = [
        example for at in range(0, len(order), step) for example in sorted(order[at : at + step], key=len)
    ]
    batches = [grouped[at : at + size] for at in range(0, len(grouped), size)]
    generator.shuffle(batches)
    return batches


def collate(rows: Sequence[Mapping[str, Any]], pad_id: int, device: torch.device) -> dict[str, torch.Tensor]:
    """A tokenizer's outputs, one for each sequence, as a model's inputs."""
    names = list(rows[0])
    width = max(len(row["input_ids"]) for row in rows)
    block = np.zeros((len(names), len(rows), width), dtype=np.int64)
    block[names.index("input_ids")] = pad_id
    for table, name in zip(block, names, strict=True):
        for line, row in zip(table, rows, strict=True):
            line[: len(row[name])] = row[name]
    return dict(zip(names, to_device(block, device), strict=True))


def to_device(array: NDArray[Any], device: torch.device) -> torch.Tensor:
    """A copy from memory that is not pinned would first wait for all the work that a GPU has been given."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def sorted_batches(examples: Sequence[Example], size: int) -> list[list[Example]]:
    """For prediction, where the order is free."""
    order = sorted(examples, key=len)
    return [order[at : at + size] for at in range(0, len(order), size)]
