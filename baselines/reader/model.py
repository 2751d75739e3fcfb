"""A model with its head and tokenizer: loading, saving and predicting."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils import cached_file

from baselines.reader.features import Encoder, Segment
from baselines.reader.folder import Design
from baselines.reader.heads import EdgeHead, Head
from baselines.reader.predictions import Prediction
from baselines.reader.spans import TERMS_FILE, SpanHead, Voice, predict_together
from baselines.training.job import Monitor
from qrcd_eval import Pair, QrcdError
from qrcd_eval.arabic.farasa import Farasa
from qrcd_eval.tasks.reading.edition import ReadingEdition


def start_farasa(model: str, jar: str | None) -> Segment:
    try:
        return Farasa(jar).segment
    except QrcdError as error:
        raise QrcdError(
            f"{model} was pre-trained on text segmented by Farasa, and needs it. {error}"
        ) from None


@dataclass
class Reader:
    head: Head
    encoder: Encoder

    @classmethod
    def load(
        cls, name: str, design: Design, segment: Segment | None = None, dropout: float | None = None
    ) -> Reader:
        """`name` is a hub id or a folder. A model with another head, or none, gets a random one."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        # Else a model with only .bin weights starts a thread that asks the hub to convert it.
        os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            head = _load_head(name, design, int(tokenizer.pad_token_id or 0), dropout)
        except Exception as error:  # the hub, the weights and the tokenizer each have errors of their own
            reason = str(error).strip().split("\n")[0][:200]
            raise QrcdError(
                f"Cannot load the model {name} ({reason}). Check the name and the network, "
                "or name a folder that holds the model and its tokenizer."
            ) from None
        if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
            raise QrcdError(f"{name} has no tokenizer that gives offsets. Save one beside the model.")
        length = design.max_length
        limit = min(getattr(head.model.config, "max_position_embeddings", length), tokenizer.model_max_length)
        if length > limit:
            raise QrcdError(f"{name} reads at most {limit} tokens. Lower --max-length from {length}.")
        if design.never_split:
            _keep_whole(tokenizer)
        return cls(head, Encoder(tokenizer, length, design.stride, segment, design.strip_marks))

    def save(self, folder: Path) -> None:
        try:
            self.head.save(folder)
            self.encoder.tokenizer.save_pretrained(folder)
        except Exception as error:  # safetensors wraps a full disk in an error of its own
            raise QrcdError(f"Cannot save the model in {folder}: {error}") from None

    def predict(
        self, pairs: Iterable[Pair], edition: ReadingEdition, monitor: Monitor
    ) -> dict[str, Prediction]:
        encoded = [self.encoder.encode(pair) for pair in pairs]
        self.head.eval()
        with torch.no_grad(), torch.compiler.set_stance("force_eager"):
            return self.head.predict(encoded, edition, monitor)


def read_together(
    teams: Sequence[Sequence[Reader]], pairs: Sequence[Pair], edition: ReadingEdition, monitor: Monitor
) -> dict[str, Prediction]:
    """With span readers. Each team counts alike, however many seeds it has."""
    voices = [
        Voice(reader.head.eval(), [reader.encoder.encode(pair) for pair in pairs], 1 / len(team))
        for team in teams
        for reader in team
    ]
    with torch.no_grad():
        return predict_together(voices, edition, monitor)


def _load_head(name: str, design: Design, pad_id: int, dropout: float | None) -> Head:
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    config.num_labels = 2  # start and end, whatever the checkpoint's own head had
    if dropout is not None:
        rates = [k for k, v in config.to_dict().items() if "dropout" in k and isinstance(v, float)]
        config.update(dict.fromkeys(rates, float(dropout)))
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(
        name, config=config, dtype=torch.float32, trust_remote_code=False
    )
    if design.head == "edges":
        return EdgeHead(model, pad_id)
    head = SpanHead(model, pad_id, design.parts)
    if getattr(config, "has_span_terms", False):
        head.load_terms(str(cached_file(name, TERMS_FILE)))
    model.config.has_span_terms = True
    return head


def _keep_whole(tokenizer: Any) -> None:
    """transformers 5 ignores `never_split`, and would cut AraBERTv2's `و+` and `+ها` in two."""
    known = tokenizer.get_vocab()
    listed = [token for token in tokenizer.init_kwargs.get("never_split") or () if token in known]
    tokenizer.add_tokens([transformers.AddedToken(t, single_word=True, normalized=False) for t in listed])
