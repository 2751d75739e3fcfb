"""Batches of windows of similar length, padded to their longest member."""

from __future__ import annotations

import random
from collections.abc import Sequence

import torch

from baselines.neural.features import Window

BATCHES_A_GROUP = 25


def shuffled_batches(windows: Sequence[Window], size: int, seed: str) -> list[list[Window]]:
    """One epoch. Windows are sorted by length within random groups, so batches differ between epochs."""
    generator = random.Random(seed)
    order = generator.sample(list(windows), len(windows))
    step = size * BATCHES_A_GROUP
    grouped = [
        window for at in range(0, len(order), step) for window in sorted(order[at : at + step], key=len)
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


def span_loss(logits: torch.Tensor, mask: torch.Tensor, targets: Sequence[Sequence[int]]) -> torch.Tensor:
    """The cross-entropy, summed over windows. A window's gold answers share its weight equally."""
    wanted = torch.zeros(logits.shape)
    for row, tokens in enumerate(targets):
        for token in tokens:
            wanted[row, token] += 1 / len(tokens)
    log_probabilities = logits.float().masked_fill(mask == 0, -1e4).log_softmax(dim=1)
    return -(wanted.to(logits.device) * log_probabilities).sum()
