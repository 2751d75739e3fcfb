"""The span head: one distribution over all spans of a passage and "no answer"."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from baselines.reader.choice import Floats, choose_answers
from baselines.reader.clues import EDGE_CLUES, find_clues
from baselines.reader.features import Encoded
from baselines.reader.heads import PREDICTION_BATCH, Head
from baselines.reader.passages import Batch, Passage, Words, gold_shares, within_memory
from baselines.reader.predictions import Prediction
from baselines.training.batches import to_device
from baselines.training.job import Monitor
from qrcd_eval.tasks.reading.edition import ReadingEdition

LENGTHS = (1, 2, 3, 4, 5, 7, 9, 12, 16, 21, 28, 38, 54, 80)
"""The longest span of each bucket, in words. One more bucket holds the rest."""
MOST_VERSE_ENDS = 4
TERMS_FILE = "terms.safetensors"
VECTOR_RATE, TABLE_RATE = 1e-3, 2e-2
"""Peak learning rates. These weights start from nothing, so they must move faster than the encoder."""
_IMPOSSIBLE = -1e4


class Terms(torch.nn.Module):  # type: ignore[misc]  # torch is not type-checked
    """All weights start at 0. A part that is not named has none."""

    def __init__(self, width: int, embedding_width: int, parts: Collection[str]) -> None:
        super().__init__()
        buckets = len(LENGTHS) + 1

        def weights(**shapes: tuple[int, ...]) -> torch.nn.ParameterDict:
            kept = [name for name in shapes if name.split("_")[0] in ("none", *parts)]
            return torch.nn.ParameterDict({name: torch.zeros(shapes[name]) for name in kept})

        self.tables = weights(
            none=(1,),
            length=(buckets,),
            verses_crossed=(MOST_VERSE_ENDS + 1,),
            **{name: (count, 2) for name, count in EDGE_CLUES.items()},
        )
        """Weights of what can be counted or seen without the encoder."""
        self.vectors = weights(
            none=(width, 1), length_asked=(width, buckets), inside=(width,), marks=(3, embedding_width)
        )
        """Weights that meet the encoder's vectors."""
        self.clue_groups = [name for name in EDGE_CLUES if name in parts]
        self.register_buffer("lengths", torch.tensor(LENGTHS), persistent=False)

    def forget_tables(self) -> None:
        for name, weight in self.named_parameters():
            if name.startswith(("tables.", "vectors.length", "vectors.none")):
                torch.nn.init.zeros_(weight)

    def forward(
        self,
        words: Words,
        starts: torch.Tensor,
        ends: torch.Tensor,
        tokens: torch.Tensor,
        summary: torch.Tensor,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The scores by passage, first word and last word, and each passage's score of "no answer".

        `starts` and `ends` hold each token's logits and `tokens` its vector. `summary` is the vector of a
        passage's first token, which stands for the question and passage as a whole.
        """
        tables, vectors = self.tables, self.vectors
        starts, ends = starts[words.first_token], ends[words.last_token]
        if self.clue_groups:
            at_start, at_end = (words.clues @ torch.cat([tables[n] for n in self.clue_groups])).unbind(2)
            starts, ends = starts + at_start, ends + at_end
        scores = starts[:, :, None] + ends[:, None, :]
        if "length" in tables:
            bucket = torch.bucketize(_difference(words.words_before) + 1, self.lengths)
            scores = scores + _look_up(tables["length"] + summary @ vectors["length_asked"], bucket)
        if "verses_crossed" in tables:
            crossed = _difference(words.verse).clamp(0, MOST_VERSE_ENDS)
            scores = scores + _look_up(tables["verses_crossed"], crossed)
        if "inside" in vectors:
            size = _difference(torch.arange(scores.shape[1], device=scores.device)) + 1
            own = (tokens @ vectors["inside"])[words.first_token]
            up_to = own @ (size > 0).float()  # not cumsum, which has no deterministic kernel on older CUDA
            scores = scores + (_difference(up_to) + own[:, :, None]) / size.clamp(min=1).sqrt()
        return scores, tables["none"] + summary @ vectors["none"]


def _difference(values: torch.Tensor) -> torch.Tensor:
    """By first and last word: the value of the last, less that of the first."""
    return values.unsqueeze(-2) - values.unsqueeze(-1)


def _look_up(table: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
    """`table[index]`, from one table or one for each passage.

    It is a product because, on a GPU, the deterministic gradient of an index adds its repeats one by one.
    """
    chosen = index.flatten(1)[:, :, None] == torch.arange(table.shape[-1], device=index.device)
    return (chosen.float() @ table.unsqueeze(-1)).view(index.shape)


class SpanHead(Head):
    def __init__(self, model: Any, pad_id: int, parts: Collection[str]) -> None:
        super().__init__(model, pad_id)
        self.terms = Terms(model.config.hidden_size, model.get_input_embeddings().embedding_dim, parts)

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
        passage = self.prepare(encoded)
        return [passage] if passage.golds or not encoded.pair.answers else []

    def prepare(self, encoded: Encoded) -> Passage:
        groups, question = self.terms.clue_groups, normalize("NFC", encoded.pair.question)
        return Passage.of(encoded, find_clues(encoded.texts(), question, groups), groups)

    def forward(self, passages: Sequence[Passage]) -> torch.Tensor:
        device = self.model.device
        return -sum(
            (
                self.scores(Batch.of(group, self.pad_id, device)).log_softmax(1)
                * to_device(gold_shares(group), device)
            ).sum()
            for group in within_memory(passages)
        )

    def predict(
        self, pairs: Sequence[Encoded], edition: ReadingEdition, monitor: Monitor
    ) -> dict[str, Prediction]:
        return predict_together([Voice(self, pairs)], edition, monitor)

    def probabilities(self, pairs: Sequence[Encoded]) -> Iterator[Floats]:
        """A batch is given out only once the next is under way, so a GPU works while answers are chosen."""
        ready: list[Floats] = []
        for at in range(0, len(pairs), PREDICTION_BATCH):
            for group in within_memory([self.prepare(pair) for pair in pairs[at : at + PREDICTION_BATCH]]):
                batch = Batch.of(group, self.pad_id, self.model.device)
                rows = self.scores(batch).softmax(1)
                yield from ready
                ready = [
                    np.append(row[:-1].reshape(batch.possible.shape[1:])[:size, :size], row[-1])
                    for passage, row in zip(group, rows.cpu().numpy(), strict=True)
                    for size in [len(passage.words)]
                ]
        yield from ready

    def scores(self, batch: Batch) -> torch.Tensor:
        """For each passage, its padded table of spans by first and last word, flattened, then "no answer"."""
        inputs = dict(batch.inputs)
        marks = inputs.pop("marks")
        if "marks" in self.terms.vectors:  # the encoder is told which words resemble the question's
            added = torch.nn.functional.embedding(marks, self.terms.vectors["marks"], padding_idx=0)
            inputs["inputs_embeds"] = self.model.get_input_embeddings()(inputs.pop("input_ids")) + added
        output = self.model(**inputs, output_hidden_states=True)
        with torch.autocast(marks.device.type, enabled=False):
            starts, ends = output.start_logits.float().flatten(), output.end_logits.float().flatten()
            vectors = output.hidden_states[-1].float()
            summary = batch.window_shares @ vectors[:, 0]
            spans, none = self.terms(batch.words, starts, ends, vectors.flatten(0, 1), summary)
            return torch.cat([spans.where(batch.possible, _IMPOSSIBLE).flatten(1), none], dim=1)


class Voice(NamedTuple):
    """A member of an ensemble, with the pairs as its own tokenizer has them."""

    head: SpanHead
    pairs: Sequence[Encoded]
    weight: float = 1.0


def predict_together(
    voices: Sequence[Voice], edition: ReadingEdition, monitor: Monitor
) -> dict[str, Prediction]:
    """From the mean probability of each span. Spans are runs of words, so any encoders can be mixed."""
    pairs, found = voices[0].pairs, {}
    by_length = sorted(range(len(pairs)), key=lambda at: sum(map(len, pairs[at].windows)))
    streams = [voice.head.probabilities([voice.pairs[at] for at in by_length]) for voice in voices]
    weights = np.array([voice.weight for voice in voices], dtype=np.float32)
    with monitor.progress("predicting", len(pairs)) as advance:
        for at, *tables in zip(by_length, *streams, strict=True):
            found[at] = choose_answers(pairs[at], np.average(tables, axis=0, weights=weights), edition)
            advance()
    return {encoded.pair.pq_id: found[at] for at, encoded in enumerate(pairs)}
