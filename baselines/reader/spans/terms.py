"""The score of every span of a batch of passages, from the encoder's output and the learned terms."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import torch

from baselines.reader.spans.clues import EDGE_CLUES

LENGTHS = (1, 2, 3, 4, 5, 7, 9, 12, 16, 21, 28, 38, 54, 80)
"""The longest span of each bucket, in words. One more bucket holds the rest."""
MOST_VERSE_ENDS = 4


class Words(NamedTuple):
    """Each tensor is indexed by passage and word. Tokens are counted through all windows of the batch."""

    first_token: torch.Tensor
    last_token: torch.Tensor
    words_before: torch.Tensor
    verse: torch.Tensor
    clues: torch.Tensor
    """The columns of the groups that `Terms.clue_groups` names."""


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
