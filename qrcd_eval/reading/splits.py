"""A split: pairs, together with everything else that decides a score."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from qrcd_eval.data.catalog import index, split_files, split_with_checksum
from qrcd_eval.reading.gold import GoldFile, read_gold
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.data.store import at_hand, fetch
from qrcd_eval.reading.editions import Edition, edition_named, edition_of_gold
from qrcd_eval.reading.edition import Judge
from qrcd_eval.core.errors import QrcdError
from qrcd_eval.core.files import PathLike
from qrcd_eval.core.display import counted
from qrcd_eval.arabic.normalise import words
from qrcd_eval.arabic.segmenters import Segmenter, load_segmenter


@dataclass(frozen=True, eq=False)
class Split:
    """Load one, and score many runs against it: its gold is prepared once. Iterating gives its pairs."""

    name: str
    pairs: Mapping[str, Pair] = field(repr=False)
    edition: Edition = field(repr=False)
    segmenter: Segmenter = field(repr=False)
    cutoff: int
    path: Path
    sha256: str
    unjudged: frozenset[str] = field(repr=False)
    """The ids of the test input that the gold leaves out."""
    looks_like: str | None = field(default=None, repr=False)
    """The file's own edition, where a run without token indices made the choice fall on another."""

    def __iter__(self) -> Iterator[Pair]:
        return iter(self.pairs.values())

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def signature(self) -> str:
        return self.edition.signature(self.sha256, self.segmenter.name, self.cutoff)

    @property
    def has_answers(self) -> bool:
        return any(pair.answers for pair in self)

    @cached_property
    def judges(self) -> Mapping[str, Judge]:
        self.check_scorable()
        return {pair.pq_id: self.edition.judge(pair, self.segmenter, self.cutoff) for pair in self}

    def check_scorable(self) -> None:
        if not self.has_answers:
            raise QrcdError(
                f"{self.path} holds no answers: it is the input that systems predict on (a noAnswers "
                "file). `validate` works from it; to score, name the gold file."
            )
        self.check_vocabulary()

    @cached_property
    def _unknown_words(self) -> list[str]:
        texts = {pair.passage for pair in self}
        texts |= {a.text for pair in self for a in pair.answers if a.text not in pair.passage}
        return self.segmenter.unknown(words(" ".join(texts)))

    def check_vocabulary(self) -> None:
        """Refuse text for which the segmenter would only approximate Farasa."""
        if unknown := self._unknown_words:
            remedy = "Use --segmenter farasa, or --segmenter none to strip no prefixes."
            if not self.segmenter.unknown(unicodedata.normalize("NFC", word) for word in unknown):
                remedy = "Its letters are in Unicode's decomposed form; save it as NFC."
            raise QrcdError(
                f"{self.path} has {counted(len(unknown), 'word')} outside the Qur'an's simple-clean text, "
                f"which the built-in table cannot segment: {', '.join(w[:30] for w in unknown[:8])}. {remedy}"
            )


def load_split(
    name: str,
    *,
    answers: bool = True,
    edition: str | None = None,
    segmenter: str | Segmenter = "table",
    cutoff: int | None = None,
) -> Split:
    """A named split, such as `2022/dev`, downloaded on first need.

    With `answers=False`, a test split is the input that systems predict on, and its gold is not read.
    """
    files = split_files(name)
    gold = read_gold(fetch(files.gold if answers else files.input))
    return make_split(name, gold, edition_named(edition or files.edition), segmenter, cutoff)


def load_gold(
    path: PathLike,
    *,
    edition: str | None = None,
    segmenter: str | Segmenter = "table",
    cutoff: int | None = None,
) -> Split:
    """A gold file of your own. Without `edition`, spaced full stops mean 2023."""
    gold = read_gold(path)
    rules = edition_named(edition) if edition else edition_of_gold(gold)
    return make_split(str(path), gold, rules, segmenter, cutoff)


def only_gold_at_hand(name: str) -> bool:
    """Whether a task that needs just the passages can spare a download by reading the gold."""
    files = split_files(name)
    return at_hand(files.gold) and not at_hand(files.input)


def make_split(
    name: str, gold: GoldFile, edition: Edition, segmenter: str | Segmenter, cutoff: int | None
) -> Split:
    if cutoff is not None and cutoff < 1:
        raise QrcdError(f"The cut-off is {cutoff}, but must be at least 1.")
    edition.check_gold(gold)
    known = split_with_checksum(gold.sha256)
    return Split(
        name=name,
        pairs=gold.pairs,
        edition=edition,
        segmenter=load_segmenter(segmenter) if isinstance(segmenter, str) else segmenter,
        cutoff=cutoff or edition.cutoff,
        path=gold.path,
        sha256=gold.sha256,
        unjudged=index()[known].unjudged if known else frozenset(),
    )
