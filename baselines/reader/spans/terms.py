"""The score of every span of a passage, from the encoder's output and the learned terms."""

from __future__ import annotations

from collections.abc import Collection

import torch

from baselines.reader.spans.clues import EDGE_CLUES, Clues

LENGTHS = (1, 2, 3, 4, 5, 7, 9, 12, 16, 21, 28, 38, 54, 80)
"""The longest span of each bucket, in words. One more bucket holds the rest."""
MOST_VERSE_ENDS = 4


class Terms(torch.nn.Module):  # type: ignore[misc]  # torch is not type-checked
    """All weights start at 0. A part that is left out has none."""

    def __init__(self, width: int, embedding_width: int, without: Collection[str] = ()) -> None:
        super().__init__()
        buckets = len(LENGTHS) + 1

        def weights(**shapes: tuple[int, ...]) -> torch.nn.ParameterDict:
            kept = [name for name in shapes if name.split("_")[0] not in without]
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

    def forget_tables(self) -> None:
        for name, weight in self.named_parameters():
            if name.startswith(("tables.", "vectors.length", "vectors.none")):
                torch.nn.init.zeros_(weight)

    def forward(
        self, clues: Clues, edges: torch.Tensor, words: torch.Tensor, summary: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The scores by first and last word, and the score of "no answer".

        `edges` holds each word's start and end logit, `words` its vector, and `summary` is the vector of
        the first token, which stands for the question and passage as a whole.
        """
        tables, vectors = self.tables, self.vectors

        def here(values: object) -> torch.Tensor:
            return torch.as_tensor(values, device=edges.device)

        def difference(values: torch.Tensor) -> torch.Tensor:
            return values[None, :] - values[:, None]

        for name in EDGE_CLUES:
            if name in tables:
                edges = edges + here(clues.edges[name]) @ tables[name]
        scores = edges[:, 0, None] + edges[None, :, 1]
        if "length" in tables:
            bucket = torch.bucketize(difference(here(clues.words_before)) + 1, here(LENGTHS))
            scores = scores + (tables["length"] + summary @ vectors["length_asked"])[bucket]
        if "verses_crossed" in tables:
            crossed = difference(here(clues.verse)).clamp(0, MOST_VERSE_ENDS)
            scores = scores + tables["verses_crossed"][crossed]
        if "inside" in vectors:
            size = difference(here(range(len(words)))) + 1
            own = words @ vectors["inside"]
            up_to = own @ (size > 0).float()  # not cumsum, which has no deterministic kernel on older CUDA
            scores = scores + (difference(up_to) + own[:, None]) / size.clamp(min=1).sqrt()
        return scores, tables["none"] + summary @ vectors["none"]
