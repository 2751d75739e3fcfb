"""The two pretrained models. What they compute is kept on disk, since a CPU takes minutes over it."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import platformdirs

from baselines.retriever.learning import Matrix
from baselines.training.monitor import Monitor
from qrcd_eval import QrcdError

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
MAX_TOKENS = 384
BATCH = 16
_WORTH_A_NOTE = 10

Input = TypeVar("Input", str, tuple[str, str])


@dataclass
class Models:
    """Each model is loaded only when the cache lacks one of its outputs."""

    cache: Path | None
    monitor: Monitor
    device: str | None = None

    def embed(self, texts: Sequence[str]) -> Matrix:
        """One vector of length 1 for each text."""
        return self._outputs(
            ENCODER,
            texts,
            lambda batch: self._encoder.encode(batch, normalize_embeddings=True, show_progress_bar=False),
        )

    def rerank(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        """The cross-encoder's logit for each question and passage."""
        return self._outputs(
            RERANKER,
            pairs,
            lambda batch: self._reranker.predict(batch, activation_fn=lambda x: x, show_progress_bar=False),
        )[:, 0]

    @cached_property
    def _encoder(self) -> Any:
        from sentence_transformers import SentenceTransformer

        return self._load(SentenceTransformer, ENCODER)

    @cached_property
    def _reranker(self) -> Any:
        from sentence_transformers import CrossEncoder

        return self._load(CrossEncoder, RERANKER, max_length=MAX_TOKENS)

    def _load(self, kind: Any, name: str, **options: object) -> Any:
        try:
            return kind(name, device=self.device, **options)
        except (OSError, ValueError, RuntimeError, AssertionError) as error:
            raise QrcdError(f"Cannot load the model {name}: {error}") from None

    def _outputs(self, model: str, inputs: Sequence[Input], compute: Callable[[list[Input]], Any]) -> Matrix:
        keys = {given: _key(model, given) for given in inputs}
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
                    self.monitor.note(
                        f"Running {model} on {len(lacking):,} inputs; {cache} keeps the results."
                    )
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


def _key(model: str, given: object) -> bytes:
    return hashlib.sha256(json.dumps([model, given]).encode()).digest()
