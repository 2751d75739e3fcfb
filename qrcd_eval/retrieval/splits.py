"""A split of questions. Scoring needs only ids, so texts are read when they are first asked for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from qrcd_eval.core.errors import QrcdError
from qrcd_eval.core.files import TextFile
from qrcd_eval.data.store import fetch
from qrcd_eval.model.split import Settings, Split
from qrcd_eval.model.task import AnyTask
from qrcd_eval.retrieval.catalog import CATALOG, PASSAGES, passage_ids, published_checksum
from qrcd_eval.retrieval.edition import EDITION
from qrcd_eval.retrieval.gold import NO_ANSWER, content_checksum, holds_texts, read_qrels, read_texts


@dataclass(frozen=True)
class Question:
    question_id: str
    answers: tuple[str, ...] = ()
    """The ids of its relevant passages."""


@dataclass(frozen=True, eq=False)
class RetrievalSplit(Split):
    pairs: Mapping[str, Question] = field(repr=False)
    given_questions: Mapping[str, str] | None = field(default=None, repr=False)
    """The texts, where the split was read from a file of questions, and so has no judgments."""

    def __iter__(self) -> Iterator[Question]:
        return iter(self.pairs.values())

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
        """The text of every passage by its id, in the order of the Qur'an."""
        return load_passages()

    @property
    def qrels(self) -> dict[str, dict[str, int]]:
        """The judgments, as ir_measures and ranx hold them."""
        self.check_scorable()
        return {q.question_id: dict.fromkeys(q.answers or [NO_ANSWER], 1) for q in self}

    @property
    def uses_known_passages(self) -> bool:
        """False for judgments of another collection, whose ids cannot be checked."""
        return all(passage_ids().issuperset(question.answers) for question in self.whole or self)


def load_passages() -> dict[str, str]:
    return read_texts(TextFile.read(fetch(PASSAGES)))


def make_split(task: AnyTask, name: str, file: TextFile, settings: Settings) -> RetrievalSplit:
    """From a qrels file, or from a file of questions."""
    texts = read_texts(file) if holds_texts(file.text) else None
    judged = read_qrels(file) if texts is None else dict.fromkeys(texts, ())
    sha256 = published_checksum(content_checksum(texts or judged))
    return RetrievalSplit(
        name=name,
        pairs={key: Question(key, relevant) for key, relevant in judged.items()},
        edition=EDITION,
        segmenter=settings.segmenter,
        cutoff=settings.cutoff or EDITION.cutoff,
        path=Path(file.path),
        sha256=sha256,
        unjudged=CATALOG.unjudged(sha256),
        given_questions=texts,
        task=task,
    )


def as_retrieval(split: Split) -> RetrievalSplit:
    if not isinstance(split, RetrievalSplit):
        raise QrcdError(
            f"{split.name} is for {split.task.name}. Name a split of questions, such as {EDITION.name}/dev."
        )
    return split
