"""A split of questions. Scoring needs only ids, so texts are read when they are first asked for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from qrcd_eval.data import fetch
from qrcd_eval.findings import QrcdError
from qrcd_eval.io import TextFile
from qrcd_eval.model import AnyTask, Settings, Split
from qrcd_eval.tasks.retrieval.catalog import CATALOG, COLLECTION, EDITION, passage_ids, published_checksum
from qrcd_eval.tasks.retrieval.gold import (
    NO_ANSWER,
    Question,
    content_checksum,
    holds_texts,
    read_qrels,
    read_texts,
)


@dataclass(frozen=True)
class Collection:
    """The documents that a split's questions are asked of. Without texts of its own, it is the Qur'an's."""

    own: Mapping[str, str] | None = None

    def lacks(self, passage: str) -> bool:
        return passage != NO_ANSWER and passage not in (passage_ids() if self.own is None else self.own)

    def texts(self) -> Mapping[str, str]:
        return load_passages() if self.own is None else self.own


@dataclass(frozen=True, eq=False, kw_only=True)
class RetrievalSplit(Split):
    items: Mapping[str, Question] = field(repr=False)
    given_questions: Mapping[str, str] | None = field(default=None, repr=False)
    """The texts, where the split was read from a file of questions, and so has no judgments."""
    collection: Collection | None = field(default=None, repr=False)
    """`None` where the judgments are of documents that the user has not supplied."""

    def __iter__(self) -> Iterator[Question]:
        return iter(self.items.values())

    @property
    def has_answers(self) -> bool:
        return self.given_questions is None

    @cached_property
    def questions(self) -> Mapping[str, str]:
        """The text of every question by its id, judged or not. A user's own qrels file has none."""
        if self.given_questions is not None:
            return self.given_questions
        known = CATALOG.split_with_checksum(self.sha256)
        return read_texts(TextFile.read(fetch(CATALOG.splits[known].input))) if known else {}

    @cached_property
    def passages(self) -> Mapping[str, str]:
        """The text of every passage by its id, in the collection's order."""
        if self.collection is None:
            raise QrcdError(
                f"{self.name} judges documents that are not the Qur'an's passages. Name their file with "
                "--collection."
            )
        return self.collection.texts()

    @property
    def qrels(self) -> dict[str, dict[str, int]]:
        """The judgments, as ir_measures and ranx hold them."""
        self.check_scorable()
        return {q.question_id: q.judgments for q in self}


def load_passages() -> dict[str, str]:
    return read_texts(TextFile.read(fetch(COLLECTION)))


def _collection(file: TextFile | None, judged: Mapping[str, Question]) -> Collection | None:
    if file is not None:
        if not any((texts := read_texts(file)).values()):
            raise QrcdError(f"{file.path} holds ids alone. A line is an id, a tab and a document's text.")
        return Collection(texts)
    return Collection() if all(passage_ids().issuperset(q.answers) for q in judged.values()) else None


def make_split(task: AnyTask, file: TextFile, settings: Settings) -> RetrievalSplit:
    """From a qrels file, or from a file of questions."""
    texts = read_texts(file) if holds_texts(file) else None
    judged = read_qrels(file) if texts is None else {key: Question(key) for key in texts}
    sha256 = published_checksum(content_checksum(texts or judged))
    return RetrievalSplit(
        name=str(file.path),
        items=judged,
        edition=EDITION,
        cutoff=settings.cutoff or EDITION.cutoff,
        path=Path(file.path),
        sha256=sha256,
        given_questions=texts,
        collection=_collection(settings.collection, judged),
        task=task,
    )


def as_retrieval(split: Split) -> RetrievalSplit:
    if not isinstance(split, RetrievalSplit):
        raise QrcdError(
            f"{split.name} is for {split.task.name}. Name a split of questions, such as {EDITION.name}/dev."
        )
    return split
