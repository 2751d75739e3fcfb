"""What training and prediction need of a reader's head."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from baselines.reader.features import Encoded, Window
from baselines.reader.predictions import Prediction
from baselines.training.batches import collate
from baselines.training.job import Monitor
from baselines.training.loop import Learner
from qrcd_eval.kit.reading import ReadingEdition, ReadingSplit

PREDICTION_BATCH = 8


class Head(Learner):
    """An encoder with a way to score answers."""

    def __init__(self, model: Any, pad_id: int) -> None:
        super().__init__(model)
        self.pad_id = pad_id
        self.pad_to: int | None = None
        """Set only to measure what padding costs."""

    def examples(self, encoded: Encoded) -> Sequence[Any]:
        """The units of which batches are made. Each has a length, by which they are grouped."""
        raise NotImplementedError

    def predict(
        self, pairs: Sequence[Encoded], edition: ReadingEdition, monitor: Monitor
    ) -> dict[str, Prediction]:
        raise NotImplementedError

    def threshold(self, predictions: Mapping[str, Prediction], dev: ReadingSplit) -> float | None:
        """The doubt from which the reader says "no answer"; `None` for never."""
        raise NotImplementedError

    def leave_corpus(self) -> None:
        """Forget what holds only for the transfer sets, before training goes on with QRCD."""

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)

    def inputs(self, windows: Sequence[Window]) -> dict[str, torch.Tensor]:
        return collate([window.inputs for window in windows], self.pad_id, self.model.device, self.pad_to)
