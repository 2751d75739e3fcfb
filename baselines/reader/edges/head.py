"""A linear layer scores each token of a window as an answer's start and as its end."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch

from baselines.reader.edges.decoding import Logits, decode
from baselines.reader.features import Encoded, Window
from baselines.reader.head import PREDICTION_BATCH, Head
from baselines.reader.predictions import Prediction
from baselines.training.batches import collate, sorted_batches, to_device
from baselines.training.job import Monitor
from qrcd_eval.tasks.reading.edition import ReadingEdition


def edge_loss(logits: torch.Tensor, mask: torch.Tensor, targets: Sequence[Sequence[int]]) -> torch.Tensor:
    """The cross-entropy, summed over windows. A window's gold answers share its weight equally."""
    wanted = np.zeros(logits.shape, dtype=np.float32)
    for row, tokens in enumerate(targets):
        for token in tokens:
            wanted[row, token] += 1 / len(tokens)
    log_probabilities = logits.float().masked_fill(mask == 0, -1e4).log_softmax(dim=1)
    return -(to_device(wanted, logits.device) * log_probabilities).sum()


class EdgeHead(Head):
    pad_to: int | None = None
    """Set only to measure what padding costs."""

    def inputs(self, windows: Sequence[Window]) -> dict[str, torch.Tensor]:
        return collate([window.inputs for window in windows], self.pad_id, self.model.device, self.pad_to)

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
