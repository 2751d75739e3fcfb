"""A pair as the span head reads it, prepared once, and a batch of them as a few padded tensors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from baselines.reader.clues import Clues
from baselines.reader.features import Encoded
from baselines.training.batches import collate, to_device

MOST_SPANS = 2_000_000
"""In a batch's padded tables. Beyond this its passages go one by one, so that none is padded to a giant."""


@dataclass(frozen=True)
class Passage:
    """A pair with all its windows, since one softmax runs over them."""

    encoded: Encoded
    windows: list[dict[str, Any]]
    """The encoder's inputs, and as `marks` each token's likeness to the question."""
    words: NDArray[np.int64]
    """By word: the window and place of its first token, those of its last, the words before, its verse."""
    clues: NDArray[np.float32]
    possible: NDArray[np.bool_]
    golds: list[tuple[int, int]]
    """The first and last word of each gold answer that can be learnt."""

    def __len__(self) -> int:
        return sum(map(len, self.encoded.windows))

    @classmethod
    def of(cls, encoded: Encoded, clues: Clues, groups: Sequence[str]) -> Passage:
        size, possible, golds, windows = len(encoded.words), encoded.possible_spans(), [], []
        for first, last in encoded.golds:  # one that starts or ends with punctuation is learnt without it
            if len(inside := first + np.argwhere(possible[first : last + 1, first : last + 1])):
                golds.append((int(inside[:, 0].min()), int(inside[:, 1].max())))
        for window in encoded.windows:
            marks = np.zeros(len(window), dtype=np.int8)
            for word in window.first_token.keys() & window.last_token.keys():
                marks[window.first_token[word] : window.last_token[word] + 1] = clues.likeness[word]
            windows.append({name: np.array(row) for name, row in window.inputs.items()} | {"marks": marks})
        # A word with no token is in no possible span's edge, so any place will do for it.
        places = [
            np.reshape([view.get(w, (0, 0)) for w in range(size)], (size, 2)) for view in encoded.views()
        ]
        words = np.column_stack([*places, clues.words_before, clues.verse]).astype(np.int64)
        columns = np.hstack([np.zeros((size, 0), np.float32), *(clues.edges[name] for name in groups)])
        return cls(encoded, windows, words, columns, possible, golds)


class Words(NamedTuple):
    """Each tensor is indexed by passage and word. Tokens are counted through all windows of the batch."""

    first_token: torch.Tensor
    last_token: torch.Tensor
    words_before: torch.Tensor
    verse: torch.Tensor
    clues: torch.Tensor
    """The columns of the groups that `Terms.clue_groups` names."""


class Batch(NamedTuple):
    inputs: dict[str, torch.Tensor]
    words: Words
    possible: torch.Tensor
    window_shares: torch.Tensor
    """By passage and window: what the window counts in a mean over the passage's own windows."""

    @classmethod
    def of(cls, passages: Sequence[Passage], pad_id: int, device: torch.device) -> Batch:
        inputs = collate([window for passage in passages for window in passage.windows], pad_id, device)
        tokens = inputs["input_ids"].shape[1]
        own = np.repeat(np.eye(len(passages), dtype=np.float32), [len(p.windows) for p in passages], axis=1)
        first_window = own.argmax(axis=1)[:, None, None]
        words = _padded([passage.words for passage in passages])
        places = (first_window + words[:, :, [0, 2]]) * tokens + words[:, :, [1, 3]]
        numbers = to_device(
            np.ascontiguousarray(np.dstack([places, words[:, :, 4:]]).transpose(2, 0, 1)), device
        )
        return cls(
            inputs,
            Words._make([*numbers, to_device(_padded([passage.clues for passage in passages]), device)]),
            to_device(_padded([passage.possible for passage in passages]), device),
            to_device(own / own.sum(axis=1, keepdims=True), device),
        )


def gold_shares(passages: Sequence[Passage]) -> NDArray[np.float32]:
    """In the shape of the head's scores. A pair's gold answers share its weight equally."""
    size = max(len(passage.words) for passage in passages)
    shares = np.zeros((len(passages), size * size + 1), dtype=np.float32)
    for row, passage in zip(shares, passages, strict=True):
        targets = [first * size + last for first, last in passage.golds] or [-1]
        np.add.at(row, targets, 1 / len(targets))
    return shares


def within_memory(passages: Sequence[Passage]) -> list[Sequence[Passage]]:
    spans = len(passages) * max(passage.possible.size for passage in passages)
    return [passages] if spans <= MOST_SPANS else [[passage] for passage in passages]


def _padded(tables: Sequence[NDArray[Any]]) -> NDArray[Any]:
    block = np.zeros((len(tables), *np.max([table.shape for table in tables], axis=0)), tables[0].dtype)
    for room, table in zip(block, tables, strict=True):
        room[: table.shape[0], : table.shape[1]] = table
    return block
