"""How far every two annotators agree, on the pairs that both of them judged."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from qrcd_eval.gold.building import Annotated
from qrcd_eval.model import mean
from qrcd_eval.report.tables import Table
from qrcd_eval.tasks.reading.pairs import f1

_HEADINGS = {"names": "Annotators", "pairs": "Pairs", "same": "Same", "f1": "F1", "kappa": "Kappa"}
_NOTES = (
    "Pairs: those that both judged. Same: those in which they marked the very same words, or both none.",
    "F1: of their marked words, as a mean over pairs. Kappa: Cohen's, over all words of these passages.",
)


class _Counts(NamedTuple):
    """The words of one passage: all of them, and those that were marked."""

    words: int
    first: int
    second: int
    both: int


def agreement_table(entries: Iterable[Annotated]) -> Table:
    shared: dict[tuple[str, str], list[_Counts]] = {}
    for entry in entries:
        words = {at for at, token in enumerate(entry.blank.passage.split()) if token != "."}
        marked: dict[str, set[int]] = {}
        for annotation, answer in entry.marks:
            first, last = entry.blank.tokens.holding(*answer.characters) if answer else (0, -1)
            marked.setdefault(annotation.annotator, set()).update(words.intersection(range(first, last + 1)))
        for a, b in combinations(sorted(marked), 2):
            counts = _Counts(len(words), len(marked[a]), len(marked[b]), len(marked[a] & marked[b]))
            shared.setdefault((a, b), []).append(counts)
    return Table(
        _HEADINGS, [{"names": " and ".join(two), **_agreement(shared[two])} for two in sorted(shared)], _NOTES
    )


def _agreement(pairs: Sequence[_Counts]) -> dict[str, float | None]:
    same = sum(pair.first == pair.second == pair.both for pair in pairs)
    overlap = mean(
        f1(pair.both, pair.first, pair.second) if pair.first + pair.second else 1 for pair in pairs
    )
    words, a, b, both = map(sum, zip(*pairs, strict=True))
    by_chance = (a * (words - b) + b * (words - a)) / words  # the words on which they would differ
    kappa = 1 - (a + b - 2 * both) / by_chance if by_chance else None
    return {"pairs": len(pairs), "same": same, "f1": overlap, "kappa": kappa}
