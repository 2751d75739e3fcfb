"""Batches of examples of similar length, padded to their longest member."""

from __future__ import annotations

import random
from collections.abc import Sequence, Sized
from typing import TypeVar

import torch

from baselines.reader.features import Window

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


def collate(
    windows: Sequence[Window], pad_id: int, device: torch.device, length: int | None = None
) -> dict[str, torch.Tensor]:
    width = length or max(map(len, windows))
    return {
        name: torch.tensor(
            [w.inputs[name] + [pad_id if name == "input_ids" else 0] * (width - len(w)) for w in windows],
            device=device,
        )
        for name in windows[0].inputs
    }


def sorted_batches(examples: Sequence[Example], size: int) -> list[list[Example]]:
    """For prediction, where the order is free."""
    order = sorted(examples, key=len)
    return [order[at : at + size] for at in range(0, len(order), size)]
