"""What training and prediction need of a head, and the paper's head. The span head is in `spans`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from baselines.reader.choice import Logits, decode
from baselines.reader.features import Encoded, Window
from baselines.reader.predictions import Prediction
from baselines.training.batches import collate, sorted_batches, to_device
from baselines.training.job import Monitor
from baselines.training.loop import Learner
from qrcd_eval.tasks.reading.edition import ReadingEdition

PREDICTION_BATCH = 8


class Head(Learner):
    """An encoder with a way to score answers."""

    def __init__(self, model: Any, pad_id: int) -> None:
        super().__init__(model)
        self.pad_id = pad_id

    def examples(self, encoded: Encoded) -> Sequence[Any]:
        """The units of which batches are made. Each has a length, by which they are grouped."""
        raise NotImplementedError

    def predict(
        self, pairs: Sequence[Encoded], edition: ReadingEdition, monitor: Monitor
    ) -> dict[str, Prediction]:
        raise NotImplementedError

    def leave_corpus(self) -> None:
        """Forget what holds only for the transfer sets, before training goes on with QRCD."""

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)


def edge_loss(logits: torch.Tensor, mask: torch.Tensor, targets: Sequence[Sequence[int]]) -> torch.Tensor:
    """The cross-entropy, summed over windows. A window's gold answers share its weight equally."""
    wanted = np.zeros(logits.shape, dtype=np.float32)
    for row, tokens in enumerate(targets):
        for token in tokens:
            wanted[row, token] += 1 / len(tokens)
    log_probabilities = logits.float().masked_fill(mask == 0, -1e4).log_softmax(dim=1)
    return -(to_device(wanted, logits.device) * log_probabilities).sum()


class EdgeHead(Head):
    """The paper's: a linear layer scores each token of a window as an answer's start and as its end."""

    def inputs(self, windows: Sequence[Window]) -> dict[str, torch.Tensor]:
        return collate([window.inputs for window in windows], self.pad_id, self.model.device)

    def examples(self, encoded: Encoded) -> list[Window]:
        return encoded.windows

    def forward(self, windows: Sequence[Window]) -> torch.Tensor:
        inputs = self.inputs(windows)
        output = self.model(**inputs)
        starts = edge_loss(output.start_logits, inputs["attention_mask"], [w.starts for w in windows])
        ends = edge_loss(output.end_logits, inputs["attention_mask"], [w.ends for w in windows])
        return (starts + ends) / 2

    def predict(
        self, pairs: Sequence[Encoded], edition: ReadingEdition, monitor: Monitor
    ) -> dict[str, Prediction]:
        batches = sorted_batches([window for pair in pairs for window in pair.windows], PREDICTION_BATCH)
        logits: dict[int, Logits] = {}
        with monitor.progress("predicting", len(batches)) as advance:
            for batch in batches:
                output = self.model(**self.inputs(batch))
                rows = torch.stack([output.start_logits, output.end_logits], dim=1).cpu().double().numpy()
                logits.update(zip(map(id, batch), rows, strict=True))
                advance()
        return {
            encoded.pair.pq_id: decode(encoded, [logits[id(window)] for window in encoded.windows], edition)
            for encoded in pairs
        }
