"""What an experiment is, and how it is run."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from baselines.training.job import Machine, Schedule
from qrcd_eval import QrcdError
from qrcd_eval.tasks.reading.task import READING

METHODS = READING.fusion_methods
MODELS = {
    "araelectra": "aubmindlab/araelectra-base-discriminator",
    "araelectra-generator": "aubmindlab/araelectra-base-generator",
    "arabert": "aubmindlab/bert-base-arabertv2",
    "camelbert-mix": "CAMeL-Lab/bert-base-arabic-camelbert-mix",
    "camelbert-ca": "CAMeL-Lab/bert-base-arabic-camelbert-ca",
    "mbert-cased": "google-bert/bert-base-multilingual-cased",
    "mbert-uncased": "google-bert/bert-base-multilingual-uncased",
    "araelectra-soqal": "Damith/AraELECTRA-discriminator-SOQAL",
    "araelectra-qrcd": "Damith/AraELECTRA-discriminator-QuranQA",
    "mminilm": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "xlm-roberta-large": "FacebookAI/xlm-roberta-large",
}
HEAD_DEFAULTS: dict[str, dict[str, Any]] = {
    "edges": {},
    "spans": {
        "model": "mminilm",
        "epochs": 3,
        "lr": 1e-4,
        "freeze_embeddings": True,
        "dropout": 0.0,
        "transfer_epochs": 1,
    },
}
"""Where a head's recipe differs from the paper's."""
SPAN_PARTS = ("length", "verses", "overlap", "roots", "clauses", "inside", "marks")
"""The parts of the span head that can be left out, to measure what they give."""
EXTRA_PARTS = ("commentary", "retrieval")
"""The parts that it has only on request, since they need the whole Qur'an and the extra `search`."""
ABSTAINING = ("own", "held-out", "never")


@dataclass(frozen=True)
class Settings:
    """Two experiments are the same when these and the data are. The defaults are the paper's recipe."""

    model: str = "araelectra"
    train: str = "2022/train"
    dev: str = "2022/dev"
    epochs: int = 5
    lr: float = 2e-5
    batch_size: int = 8
    warmup: float = 0.1
    max_length: int = 384
    stride: int = 128
    freeze_embeddings: bool = False
    freeze_layers: int | None = None
    dropout: float | None = None
    max_train_pairs: int | None = None
    transfer: tuple[str, ...] = ()
    transfer_epochs: int = 2
    seed: int = 1
    seeds: int = 1
    fusion: str = "mean"
    head: str = "edges"
    without: tuple[str, ...] = ()
    holdout: int | None = None
    add: tuple[str, ...] = ()
    abstain: str = "own"
    train_on_dev: bool = False

    @classmethod
    def of(cls, **given: Any) -> Settings:
        """What is `None` or not given takes the default of the chosen head."""
        chosen = {name: value for name, value in given.items() if value is not None}
        return cls(**HEAD_DEFAULTS.get(chosen.get("head", cls.head), {}) | chosen)

    def __post_init__(self) -> None:
        rules = {
            "epochs must be 0 or more": self.epochs >= 0,
            "lr must be above 0": 0 < self.lr < math.inf,
            "warmup must lie between 0 and 1": 0 <= self.warmup <= 1,
            "batch-size, seeds and transfer-epochs must be at least 1": (
                min(self.batch_size, self.seeds, self.transfer_epochs) >= 1
            ),
            "seed must lie between 0 and 2**31": 0 <= self.seed < 2**31,
            "max-train-pairs must be at least 1": self.max_train_pairs is None or self.max_train_pairs >= 1,
            "freeze-layers must be 0 or more": (self.freeze_layers or 0) >= 0,
            "dropout must be at least 0 and below 1": 0 <= (self.dropout or 0) < 1,
            "max-length must be at least 32": self.max_length >= 32,
            "stride, the overlap of windows, must lie between 0 and half of max-length": (
                0 <= self.stride <= self.max_length // 2
            ),
            f"fusion must be {', '.join(METHODS)} or best": self.fusion in (*METHODS, "best"),
            f"head must be {' or '.join(HEAD_DEFAULTS)}": self.head in HEAD_DEFAULTS,
            "the spans head always averages its probabilities, so fusion must stay mean": (
                self.head != "spans" or self.fusion == "mean"
            ),
            f"without takes {', '.join(SPAN_PARTS)}": set(self.without) <= set(SPAN_PARTS),
            f"add takes {', '.join(EXTRA_PARTS)}": set(self.add) <= set(EXTRA_PARTS),
            "without or add names parts of the spans head, so it needs that head": (
                self.head == "spans" or not (self.without or self.add)
            ),
            f"abstain must be one of {', '.join(ABSTAINING)}": self.abstain in ABSTAINING,
            "abstain held-out needs holdout": self.abstain != "held-out" or self.holdout is not None,
            "holdout must be at least 2": self.holdout is None or self.holdout >= 2,
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise QrcdError(f"Bad settings: {'; '.join(broken)}.")

    @property
    def model_id(self) -> str:
        return MODELS.get(self.model, self.model)

    @property
    def all_seeds(self) -> range:
        return range(self.seed, self.seed + self.seeds)

    def schedule(self, seed: int, is_transfer: bool = False) -> Schedule:
        epochs = self.transfer_epochs if is_transfer else self.epochs
        return Schedule(epochs, self.lr, self.batch_size, self.warmup, seed)


@dataclass(frozen=True)
class Runtime(Machine):
    farasa_jar: str | None = None
