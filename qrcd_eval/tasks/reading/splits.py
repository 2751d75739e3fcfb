"""A split of pairs, and what its gold must be like to be scored against."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from qrcd_eval.arabic.segmenters import words
from qrcd_eval.findings import QrcdError
from qrcd_eval.model import AnyTask, Edition, Settings, Split
from qrcd_eval.tasks.reading.edition import Judge, ReadingEdition
from qrcd_eval.tasks.reading.gold import GoldFile
from qrcd_eval.tasks.reading.pairs import Pair
from qrcd_eval.tasks.reading.qa2022 import QA2022
from qrcd_eval.tasks.reading.qa2023 import QA2023, is_of_2023
from qrcd_eval.wording import counted

EDITIONS = {edition.name: edition for edition in (QA2022, QA2023)}


def reading_edition(name: str) -> ReadingEdition:
    if str(name) not in EDITIONS:
        raise QrcdError(f"The reading task has no edition {name!r}. Choose {' or '.join(EDITIONS)}.")
    return EDITIONS[str(name)]


def edition_of_gold(gold: GoldFile, named: Edition | None = None) -> ReadingEdition:
    """The edition that the user named, or else the file's own."""
    return EDITIONS[named.name] if named else QA2023 if is_of_2023(gold) else QA2022


@dataclass(frozen=True, eq=False, kw_only=True)
class ReadingSplit(Split):
    items: Mapping[str, Pair] = field(repr=False)
    edition: ReadingEdition = field(repr=False)
    edition_named: bool = field(default=True, repr=False)
    """False where the edition was told from the look of the gold file."""

    def __iter__(self) -> Iterator[Pair]:
        return iter(self.items.values())

    @cached_property
    def judges(self) -> Mapping[str, Judge]:
        return {pair.pq_id: self.edition.judge(pair, self.segmenter, self.cutoff) for pair in self}

    def check_scorable(self) -> None:
        """An empty gold answer would be an exact match for a run's stop word, or never be found."""
        super().check_scorable()
        if blank := next((pair for pair in self for answer in pair.answers if not answer.text.strip()), None):
            raise QrcdError(
                f"{self.path}: an answer of {blank.pq_id} has no text. Give it one, or remove it; "
                'a pair without an answer has "answers": [].'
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
            remedy = (
                "Use --segmenter farasa, or --segmenter none to strip no prefixes. "
                'A leaderboard takes that in the settings of its board, as segmenter = "none".'
            )
            if not self.segmenter.unknown(unicodedata.normalize("NFC", word) for word in unknown):
                remedy = "Its letters are in Unicode's decomposed form; save it as NFC."
            fault = (
                f"{self.path} has {counted(len(unknown), 'word')} outside the Qur'an's simple-clean text, "
                f"which the built-in table cannot segment: {', '.join(w[:30] for w in unknown[:8])}. "
            )
            raise QrcdError(f"{fault}{remedy}")


def make_split(task: AnyTask, gold: GoldFile, settings: Settings) -> ReadingSplit:
    edition = edition_of_gold(gold, settings.edition)
    gold = edition.prepare_gold(gold, settings.edition is not None)
    return ReadingSplit(
        name=str(gold.path),
        items=gold.pairs,
        edition=edition,
        segmenter=settings.segmenter,
        cutoff=settings.cutoff or edition.cutoff,
        path=gold.path,
        sha256=gold.sha256,
        edition_named=settings.edition is not None,
        task=task,
    )


def as_reading(split: Split) -> ReadingSplit:
    if not isinstance(split, ReadingSplit):
        raise QrcdError(f"{split.name} is for {split.task.name}. Name a split of pairs, such as 2022/dev.")
    return split
