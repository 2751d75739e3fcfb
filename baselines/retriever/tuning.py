"""Fine-tuning the cross-encoder that reads passages, to prefer a relevant one to its likeliest rivals."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from baselines.retriever.models import FINISHED, Trained, TrainedClaim, Tuning, loading
from baselines.retriever.retriever import folds
from baselines.retriever.signals import Example, Signals
from baselines.retriever.wording import identity, plain
from baselines.training.batches import collate
from baselines.training.folder import CHECKPOINT, drop_checkpoint
from baselines.training.hardware import Hardware, explaining_memory_errors
from baselines.training.job import Machine, Monitor
from baselines.training.loop import Learner, Trainer, freeze
from qrcd_eval import QrcdError
from qrcd_eval.io import write_json

MOST_RELEVANT = 6
"""Of one question's passages, so that the questions with dozens don't drown the rest."""
HARD, RANDOM = 2, 1
"""The rivals of each: from the question's shortlist, and from anywhere."""


@dataclass(frozen=True)
class Choice:
    """A question with each of several passages, as a tokenizer gives them. The first is the relevant one."""

    rows: Sequence[Mapping[str, Sequence[int]]]

    def __len__(self) -> int:
        return max(len(row["input_ids"]) for row in self.rows)


class Chooser(Learner):
    def __init__(self, model: Any, pad_id: int) -> None:
        super().__init__(model)
        self.pad_id = pad_id

    def forward(self, choices: Sequence[Choice]) -> torch.Tensor:
        inputs = collate([row for choice in choices for row in choice.rows], self.pad_id, self.model.device)
        logits = self.model(**inputs).logits.float().view(len(choices), -1)
        return -logits.log_softmax(dim=1)[:, 0].sum()


def draw(signals: Signals, examples: Sequence[Example], seed: int) -> Iterator[tuple[Example, list[str]]]:
    """The ids of one relevant passage and its rivals, several times for each question."""
    ids = signals.collection.ids
    for example, evidence in zip(examples, signals.of([e.text for e in examples]), strict=True):
        generator = random.Random(f"{seed}/{example.question_id}")
        wrong = [key for key in ids if key not in example.relevant]
        near = [ids[at] for at in signals.shortlist(evidence) if ids[at] not in example.relevant]
        for key in generator.sample(sorted(example.relevant), min(MOST_RELEVANT, len(example.relevant))):
            hard = generator.sample(near if len(near) >= HARD else wrong, HARD)
            yield example, [key, *hard, *generator.sample(wrong, RANDOM)]


def divide(examples: Sequence[Example], tuning: Tuning) -> dict[str, list[Example]]:
    """What each part learns from. A question's twin with another id is held out with it."""
    chosen = [example for example in examples if example.relevant]
    if tuning.max_questions is not None and tuning.max_questions < len(chosen):
        chosen = random.Random(0).sample(chosen, tuning.max_questions)
    parts = {"all": chosen}
    for fold, (_, held) in enumerate(folds(examples, tuning.folds), 1):
        unseen = {identity(example.text) for example in held}
        parts[f"fold-{fold}"] = [example for example in chosen if identity(example.text) not in unseen]
    if not all(parts.values()):
        raise QrcdError("One fold holds all the questions, and leaves none to learn from. Use more of them.")
    return parts


@dataclass
class Tuner:
    tuning: Tuning
    signals: Signals
    machine: Machine
    hardware: Hardware
    monitor: Monitor

    def train(self, examples: Sequence[Example], out: Path) -> None:
        """Finished models are kept, and an unfinished one resumes."""
        parts = divide(examples, self.tuning)
        learned = {name: tuple(identity(example.text) for example in part) for name, part in parts.items()}
        trained = Trained(out, TrainedClaim(settings=self.tuning, parts=learned))
        trained.claim.check(out)
        self.hardware.wait_for_all()
        for name, part in parts.items():
            for seed, place in trained.members(name).items():
                if not (place / FINISHED).is_file():
                    self._train_one(trained, part, seed, place)

    def _train_one(self, trained: Trained, examples: Sequence[Example], seed: int, place: Path) -> None:
        tuning, passages = self.tuning, self.signals.collection.passages
        torch.manual_seed(seed)
        with loading(tuning.model):
            tokenizer = AutoTokenizer.from_pretrained(tuning.model)
            model = AutoModelForSequenceClassification.from_pretrained(
                tuning.model, num_labels=1, ignore_mismatched_sizes=True, dtype=torch.float32
            )
        freeze(model, embeddings=True, lower_layers=tuning.freeze_layers)
        limit = {"truncation": True, "max_length": tuning.max_length}
        choices = [
            Choice([tokenizer(plain(example.text), passages[key], **limit) for key in keys])
            for example, keys in draw(self.signals, examples, seed)
        ]
        self.hardware.on_main(lambda: trained.claim.stake(trained.place))
        schedule, label = tuning.schedule(seed), f"{place.parent.name}, seed {seed}"
        with explaining_memory_errors("Run the command again with --micro-batch 1."):
            trainer = Trainer(Chooser(model, tokenizer.pad_token_id), schedule, self.machine, self.hardware)
            progress = trainer.fit(choices, place / CHECKPOINT, label, self.monitor)

        def save() -> None:
            model.save_pretrained(place)
            tokenizer.save_pretrained(place)
            record = {"choices": len(choices), "hardware": self.hardware.describe(), **asdict(progress)}
            write_json(place / FINISHED, {"version": TrainedClaim.VERSION, **record})
            drop_checkpoint(place)

        self.hardware.on_main(save)
