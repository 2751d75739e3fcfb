"""What training and prediction need of a reader's head."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from baselines.reader.features import Encoded
from baselines.reader.predictions import Prediction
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
