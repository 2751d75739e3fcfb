"""The neural models. What they compute is kept on disk, since a CPU takes minutes over it."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import platformdirs

from baselines.retriever.matching import Matrix
from baselines.retriever.trained import RERANKER, Trained
from baselines.retriever.wording import identity
from baselines.training.job import Monitor
from qrcd_eval import QrcdError

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MAX_TOKENS = 384
BATCH = 16
_WORTH_A_NOTE = 10

Pair = tuple[str, str]
Input = TypeVar("Input", str, Pair)


@dataclass
class Models:
    """A model is loaded only when the cache lacks one of its outputs."""

    cache: Path | None
    monitor: Monitor
    device: str = "auto"
    trained: Trained | None = None
    cpu_bf16: bool = False

    def __post_init__(self) -> None:
        self._loaded: dict[tuple[str, str], Any] = {}
        self._fingerprint = lru_cache(_fingerprint)

    def embed(self, texts: Sequence[str]) -> Matrix:
        """One vector of length 1 for each text."""

        def compute(batch: list[str]) -> Any:
            encoder = self._load(ENCODER, "SentenceTransformer")
            return encoder.encode(batch, normalize_embeddings=True, show_progress_bar=False)

        return self._outputs(ENCODER, texts, compute)

    def rerank(self, pairs: Sequence[Pair], model: str | None = None) -> Matrix:
        """A cross-encoder's logit for each question and text."""
        name = model or RERANKER

        def compute(batch: list[Pair]) -> Any:
            reranker = self._load(name, "CrossEncoder", max_length=MAX_TOKENS)
            return reranker.predict(batch, activation_fn=lambda x: x, show_progress_bar=False)

        return self._outputs(name, pairs, compute)[:, 0]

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

    def _load(self, name: str, kind: str, **options: object) -> Any:
        """Only the latest model stays in memory, since a trained retriever can have dozens."""
        if (name, kind) not in self._loaded:
            import sentence_transformers
            import torch

            from baselines.training.hardware import choose_device, device_name

            self._loaded.clear()
            device = choose_device(self.device)
            self.monitor.note(f"Running {name} on {device_name(device)}.")
            with loading(name):
                model = getattr(sentence_transformers, kind)(name, device=device, **options)
            self._loaded[name, kind] = model.to(torch.bfloat16) if self.cpu_bf16 else model
        return self._loaded[name, kind]

    def _outputs(self, model: str, inputs: Sequence[Input], compute: Callable[[list[Input]], Any]) -> Matrix:
        keys = {given: _key(self._fingerprint(model), self.cpu_bf16, given) for given in inputs}
        cache = self.cache or platformdirs.user_cache_path("qrcd-eval") / "retrieval.sqlite"
        try:
            cache.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(cache)) as store:
                store.execute("CREATE TABLE IF NOT EXISTS outputs_v1 (key BLOB PRIMARY KEY, value BLOB)")

                def stored(given: Input) -> Any:
                    query = "SELECT value FROM outputs_v1 WHERE key = ?"
                    return store.execute(query, [keys[given]]).fetchone()

                # Inputs of like length share a batch, so that little of it is padding.
                lacking = sorted((given for given in keys if not stored(given)), key=lambda x: len(str(x)))
                batches = [lacking[at : at + BATCH] for at in range(0, len(lacking), BATCH)]
                if len(batches) > _WORTH_A_NOTE:
                    self.monitor.note(f"{len(lacking):,} inputs are new; {cache} keeps the results.")
                with self.monitor.progress(model, len(batches)) as advance:
                    for batch in batches:
                        values = [row.tobytes() for row in np.asarray(compute(batch), "<f4")]
                        with store:  # an interrupted command keeps its finished batches
                            store.executemany(
                                "INSERT OR REPLACE INTO outputs_v1 VALUES (?, ?)",
                                zip(map(keys.get, batch), values, strict=True),
                            )
                        advance()
                return np.array([np.frombuffer(stored(given)[0], "<f4") for given in inputs])
        except (sqlite3.Error, OSError) as error:
            raise QrcdError(
                f"Cannot use the cache {cache}: {error}. Delete it, or name another with --cache."
            ) from None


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
