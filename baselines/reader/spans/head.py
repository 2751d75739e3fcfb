"""One distribution over all spans of a passage and "no answer": learning it, and answering from it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from baselines.reader.features import Encoded
from baselines.reader.head import PREDICTION_BATCH, Head
from baselines.reader.predictions import Prediction
from baselines.reader.spans.answers import choose_answers
from baselines.reader.spans.clues import Clues, find_clues
from baselines.reader.spans.terms import Terms
from baselines.training.batches import sorted_batches
from baselines.training.job import Monitor
from qrcd_eval.kit.reading import ReadingEdition, ReadingSplit

TERMS_FILE = "terms.safetensors"
VECTOR_RATE, TABLE_RATE = 1e-3, 2e-2
"""Peak learning rates. These weights start from nothing, so they must move faster than the encoder."""
_IMPOSSIBLE = -1e4


@dataclass(frozen=True)
class Passage:
    """A pair with all its windows, since one softmax runs over them."""

    encoded: Encoded
    clues: Clues
    targets: list[int]
    """The places of the gold answers among the scores."""

    def __len__(self) -> int:
        return sum(map(len, self.encoded.windows))


class SpanHead(Head):
    def __init__(self, model: Any, pad_id: int, without: Collection[str] = ()) -> None:
        super().__init__(model, pad_id)
        self.terms = Terms(model.config.hidden_size, model.get_input_embeddings().embedding_dim, without)
        self.peers: list[SpanHead] = []
        """The other members of its ensemble, with whom it averages the probability of each span."""

    def load_terms(self, path: str | Path) -> None:
        """Weights of parts that the stored model lacks stay at 0."""
        self.terms.load_state_dict(load_file(path), strict=False)

    def save(self, folder: Path) -> None:
        super().save(folder)
        save_file(self.terms.state_dict(), folder / TERMS_FILE)

    def leave_corpus(self) -> None:
        """The lengths and sentences of Wikipedia's answers say nothing of the Qur'an's."""
        self.terms.forget_tables()

    def weight_groups(self) -> list[tuple[float | None, list[Any]]]:
        named = dict(self.model.named_parameters())
        edges = [named.pop(name) for name in list(named) if "qa_outputs" in name]
        return [
            (None, list(named.values())),
            (VECTOR_RATE, [*edges, *self.terms.vectors.values()]),
            (TABLE_RATE, list(self.terms.tables.values())),
        ]

    def examples(self, encoded: Encoded) -> list[Passage]:
        """Nothing for a pair whose answers are all stop words: it is no example of "no answer"."""
        passage = _passage(encoded)
        return [passage] if passage.targets else []

    def forward(self, passages: Sequence[Passage]) -> torch.Tensor:
        scored = zip(passages, self.scores(passages), strict=True)
        return -torch.stack([scores.log_softmax(0)[p.targets].mean() for p, scores in scored]).sum()

    def predict(
        self, pairs: Sequence[Encoded], edition: ReadingEdition, monitor: Monitor
    ) -> dict[str, Prediction]:
        predictions = {}
        batches = sorted_batches([_passage(encoded) for encoded in pairs], PREDICTION_BATCH)
        with monitor.progress("predicting", len(batches)) as advance:
            for batch in batches:
                by_head = [head.scores(batch) for head in (self, *self.peers)]
                for passage, *scores in zip(batch, *by_head, strict=True):
                    mean = torch.stack(scores).softmax(dim=1).mean(dim=0).cpu().numpy()
                    predictions[passage.encoded.pair.pq_id] = choose_answers(passage.encoded, mean, edition)
                advance()
        return {encoded.pair.pq_id: predictions[encoded.pair.pq_id] for encoded in pairs}

    def threshold(self, predictions: Mapping[str, Prediction], dev: ReadingSplit) -> float | None:
        """Its doubt is the gain expected from abstaining, so there is nothing to tune."""
        return 0.0

    def scores(self, passages: Sequence[Passage]) -> list[torch.Tensor]:
        """For each passage, its table of spans by first and last word, flattened, and then "no answer"."""
        output = self.model(**self._marked_inputs(passages), output_hidden_states=True)
        sizes = [len(passage.encoded.windows) for passage in passages]
        with torch.autocast(self.model.device.type, enabled=False):
            logits = torch.stack([output.start_logits, output.end_logits]).float().split(sizes, dim=1)
            vectors = output.hidden_states[-1].float().split(sizes)
            return [self._score(*parts) for parts in zip(passages, logits, vectors, strict=True)]

    def _marked_inputs(self, passages: Sequence[Passage]) -> dict[str, torch.Tensor]:
        """The encoder is told which words resemble the question's, by a vector added to their tokens."""
        rows = [(passage.clues, window) for passage in passages for window in passage.encoded.windows]
        inputs = self.inputs([window for _, window in rows])
        if "marks" not in self.terms.vectors:
            return inputs
        ids = inputs.pop("input_ids")
        marks = np.zeros(ids.shape, dtype=np.int64)
        for row, (clues, window) in enumerate(rows):
            for word in window.first_token.keys() & window.last_token.keys():
                marks[row, window.first_token[word] : window.last_token[word] + 1] = clues.likeness[word]
        added = torch.nn.functional.embedding(
            torch.as_tensor(marks, device=ids.device), self.terms.vectors["marks"], padding_idx=0
        )
        return inputs | {"inputs_embeds": self.model.get_input_embeddings()(ids) + added}

    def _score(self, passage: Passage, logits: torch.Tensor, vectors: torch.Tensor) -> torch.Tensor:
        encoded, device = passage.encoded, logits.device
        # A word with no token is in no possible span's edge, so any place will do for it.
        first, last = (
            torch.tensor([view.get(word, (0, 0)) for word in range(len(encoded.words))], device=device)
            .long()
            .reshape(-1, 2)
            .unbind(1)
            for view in encoded.views()
        )
        edges = torch.stack([logits[0][first], logits[1][last]], dim=1)
        spans, none = self.terms(passage.clues, edges, vectors[first], vectors[:, 0].mean(dim=0))
        possible = torch.as_tensor(encoded.possible_spans(), device=device)
        return torch.cat([spans.masked_fill(~possible, _IMPOSSIBLE).flatten(), none])


def _passage(encoded: Encoded) -> Passage:
    """A gold answer that starts or ends with punctuation is learnt without it."""
    size, possible, targets = len(encoded.words), encoded.possible_spans(), []
    for first, last in encoded.golds:
        if len(inside := first + np.argwhere(possible[first : last + 1, first : last + 1])):
            targets.append(int(inside[:, 0].min() * size + inside[:, 1].max()))
    clues = find_clues(encoded.texts(), encoded.pair.question)
    return Passage(encoded, clues, targets if encoded.pair.answers else [size * size])
