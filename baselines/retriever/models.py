"""The cross-encoder, as published or fine-tuned. Its scores are kept on disk, since a CPU is slow over them.

A trained retriever's folder holds:

retriever.json         the settings, and the questions that each part learns from; written first
all/seed-N/            a cross-encoder that learned from all of them, as transformers saves one
fold-K/seed-N/         one that learned from all but fold K, and so may score that fold
…/training.json        how its training went; written last, it marks the model finished
"""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from baselines.retriever.collection import cache_folder
from baselines.retriever.matching import Matrix
from baselines.retriever.wording import identity
from baselines.training.folder import Claim, Count, Training
from baselines.training.job import Monitor
from qrcd_eval import QrcdError
from qrcd_eval.records import Many

RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
FINISHED = "training.json"
MAX_TOKENS = 384
BATCH = 6
_WORTH_A_NOTE = 50

Pair = tuple[str, str]


class Tuning(Training):
    epochs: Count
    max_length: Annotated[int, Field(ge=16, le=512)]
    max_questions: Annotated[int, Field(ge=2)] | None = None
    folds: Annotated[int, Field(ge=2, le=10)] = 2


class TrainedClaim(Claim):
    FILE, NOUN, COMMAND, DATA = "retriever.json", "retriever", "train-retriever", "parts"
    settings: Tuning
    parts: Annotated[dict[str, Many[str]], Field(min_length=1)]
    """The `identity` of each question that a part learns from. The part `all` comes first."""


class Trained(NamedTuple):
    place: Path
    claim: TrainedClaim

    @classmethod
    def load(cls, place: Path) -> Trained:
        if claim := TrainedClaim.find(place):
            trained = cls(place, claim)
            if all((m / FINISHED).is_file() for part in claim.parts for m in trained.members(part).values()):
                return trained
        raise TrainedClaim.unfinished(place)

    def members(self, part: str) -> dict[int, Path]:
        return {seed: self.place / part / f"seed-{seed}" for seed in self.claim.settings.all_seeds}

    def judges(self, identity: str) -> tuple[str, ...]:
        """The models of the first part that did not learn from this question."""
        for part, learned in self.claim.parts.items():
            if identity not in learned:
                return tuple(map(str, self.members(part).values()))
        raise QrcdError(f"Every model in {self.place} learned from the question “{identity}”.")


@dataclass
class Models:
    """A model is loaded only when the cache lacks one of its outputs."""

    monitor: Monitor
    cache: Path | None = None
    device: str = "auto"
    trained: Trained | None = None
    cpu_bf16: bool | None = None

    def __post_init__(self) -> None:
        self._load = lru_cache(1)(self._loaded)  # a trained retriever can have dozens of models
        self._fingerprint = lru_cache(_fingerprint)

    def rerank(self, pairs: Sequence[Pair], model: str | None = None) -> Matrix:
        """A cross-encoder's logit for each question and text."""
        name, cache = model or RERANKER, self.cache or cache_folder() / "retrieval.sqlite"
        made_by = self._fingerprint(name), self._in_bf16
        keys = {pair: _key(*made_by, pair) for pair in pairs}
        try:
            cache.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(cache)) as store:
                store.execute("CREATE TABLE IF NOT EXISTS outputs_v1 (key BLOB PRIMARY KEY, value BLOB)")

                def stored(pair: Pair) -> Any:
                    return store.execute(
                        "SELECT value FROM outputs_v1 WHERE key = ?", [keys[pair]]
                    ).fetchone()

                for batch, logits in self._computed(name, [pair for pair in keys if not stored(pair)]):
                    rows = zip(map(keys.get, batch), map(np.float32.tobytes, logits), strict=True)
                    with store:  # an interrupted command keeps its finished batches
                        store.executemany("INSERT OR REPLACE INTO outputs_v1 VALUES (?, ?)", rows)
                return np.frombuffer(b"".join(stored(pair)[0] for pair in pairs), np.float32)
        except (sqlite3.Error, OSError) as error:
            raise QrcdError(
                f"Cannot use the cache {cache}: {error}. Delete it, or name another with --cache."
            ) from None

    def rerank_tuned(self, pairs: Sequence[Pair]) -> Matrix:
        """With a trained retriever, the mean logit of its models that did not learn from the question."""
        if self.trained is None:
            return self.rerank(pairs)
        teams: dict[tuple[str, ...], list[int]] = {}
        for at, (question, _) in enumerate(pairs):
            teams.setdefault(self.trained.judges(identity(question)), []).append(at)
        logits = np.zeros(len(pairs))
        for team, places in teams.items():
            logits[places] = np.mean([self.rerank([pairs[at] for at in places], m) for m in team], axis=0)
        return logits

    @cached_property
    def _in_bf16(self) -> bool:
        from baselines.training.hardware import choose_device, uses_cpu_bf16

        return uses_cpu_bf16(choose_device(self.device), self.cpu_bf16)

    def _computed(self, name: str, pairs: list[Pair]) -> Iterator[tuple[list[Pair], Any]]:
        """A batch's shape can move the last digits, so each question has batches of its own."""
        pairs.sort(key=lambda pair: (pair[0], len(pair[1])))  # by length, so that little is padding
        asked = [list(own) for _, own in groupby(pairs, lambda pair: pair[0])]
        batches = [own[at : at + BATCH] for own in asked for at in range(0, len(own), BATCH)]
        if len(batches) > _WORTH_A_NOTE:
            self.monitor.note(f"{len(pairs):,} texts are new to {name}. The cache keeps its scores.")
        with self.monitor.progress(name, len(batches)) as advance:
            for batch in batches:
                logits = self._load(name).predict(batch, activation_fn=lambda x: x, show_progress_bar=False)
                yield batch, np.asarray(logits, np.float32).reshape(len(batch), -1)[:, 0]
                advance()

    def _loaded(self, name: str) -> Any:
        import torch
        from sentence_transformers import CrossEncoder

        from baselines.training.hardware import choose_device, device_name

        device = choose_device(self.device)
        self.monitor.note(f"Running {name} on {device_name(device)}.")
        with loading(name):
            model = CrossEncoder(name, device=device, max_length=MAX_TOKENS)
        return model.to(torch.bfloat16) if self._in_bf16 else model


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub, safetensors, tokenizers and torch each have errors of their own
        raise QrcdError(f"Cannot load the model {name}: {error}") from None


def _fingerprint(model: str) -> str:
    """What changes with the weights: a checksum of a folder's files, or the commit of a hub's model."""
    with loading(model):
        if Path(model).is_dir():
            return " ".join(_checksum(path) for path in sorted(Path(model).rglob("*")) if path.is_file())
        from huggingface_hub import hf_hub_download

        return f"{model}@{Path(hf_hub_download(model, 'config.json')).parent.name}"


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _key(*parts: object) -> bytes:
    return hashlib.sha256(json.dumps(parts).encode()).digest()
