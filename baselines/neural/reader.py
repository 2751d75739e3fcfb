"""A model with its tokenizer: loading, saving and predicting."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

from baselines.monitor import Monitor
from baselines.neural.batches import collate
from baselines.neural.decoding import Logits, Prediction, decode
from baselines.neural.features import Encoder, Segment
from qrcd_eval import Pair, QrcdError
from qrcd_eval.editions import Edition
from qrcd_eval.text.farasa import Farasa

PREDICTION_BATCH = 8


def start_farasa(model: str, jar: str | None) -> Segment:
    try:
        return Farasa(jar).segment
    except QrcdError as error:
        raise QrcdError(
            f"{model} was pre-trained on text segmented by Farasa, and needs it. {error}"
        ) from None


@dataclass
class Reader:
    model: Any
    encoder: Encoder

    @classmethod
    def load(
        cls,
        name: str,
        max_length: int,
        stride: int,
        segment: Segment | None = None,
        dropout: float | None = None,
    ) -> Reader:
        """`name` is a hub id or a folder. A model without a span head gets a random one."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            if dropout is not None:
                rates = [k for k, v in config.to_dict().items() if "dropout" in k and isinstance(v, float)]
                config.update(dict.fromkeys(rates, float(dropout)))
            model = transformers.AutoModelForQuestionAnswering.from_pretrained(
                name, config=config, dtype=torch.float32, trust_remote_code=False
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except Exception as error:  # the hub, the weights and the tokenizer each have errors of their own
            reason = str(error).strip().split("\n")[0][:200]
            raise QrcdError(
                f"Cannot load the model {name} ({reason}). Check the name and the network, "
                "or name a folder that holds the model and its tokenizer."
            ) from None
        if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
            raise QrcdError(f"{name} has no tokenizer that gives offsets. Save one beside the model.")
        limit = min(getattr(model.config, "max_position_embeddings", max_length), tokenizer.model_max_length)
        if max_length > limit:
            raise QrcdError(f"{name} reads at most {limit} tokens. Lower --max-length from {max_length}.")
        return cls(model, Encoder(tokenizer, max_length, stride, segment))

    @property
    def pad_id(self) -> int:
        return int(self.encoder.tokenizer.pad_token_id or 0)

    def save(self, folder: Path) -> None:
        try:
            self.model.save_pretrained(folder)
            self.encoder.tokenizer.save_pretrained(folder)
        except Exception as error:  # safetensors wraps a full disk in an error of its own
            raise QrcdError(f"Cannot save the model in {folder}: {error}") from None

    def predict(self, pairs: Iterable[Pair], edition: Edition, monitor: Monitor) -> dict[str, Prediction]:
        encoded = [self.encoder.encode(pair) for pair in pairs]
        windows = sorted((window for item in encoded for window in item.windows), key=len)
        batches = [windows[at : at + PREDICTION_BATCH] for at in range(0, len(windows), PREDICTION_BATCH)]
        logits: dict[int, Logits] = {}
        self.model.eval()
        with torch.no_grad(), monitor.progress("predicting", len(batches)) as advance:
            for batch in batches:
                output = self.model(**collate(batch, self.pad_id, self.model.device))
                rows = torch.stack([output.start_logits, output.end_logits], dim=1).cpu().double().numpy()
                logits.update(zip(map(id, batch), rows, strict=True))
                advance()
        return {
            item.pair.pq_id: decode(item, [logits[id(window)] for window in item.windows], edition)
            for item in encoded
        }
