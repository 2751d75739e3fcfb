"""Training data: QRCD splits and gold files, with their answers placed in their passages."""

from __future__ import annotations

import random
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from qrcd_eval import GoldAnswer, Pair, QrcdError, load_gold, load_split
from qrcd_eval.registry import SPLITS
from qrcd_eval.tasks.reading.splits import ReadingSplit, as_reading
from qrcd_eval.tasks.reading.task import READING


@dataclass(frozen=True)
class Corpus:
    name: str
    sha256: str
    pairs: tuple[Pair, ...]
    skipped_answers: int = 0
    """Answers that don't occur in their passages."""

    def describe(self) -> dict[str, object]:
        keys = ("name", "sha256", "skipped_answers")
        return {key: getattr(self, key) for key in keys} | {"pairs": len(self.pairs)}


def open_split(name_or_file: str, *, answers: bool = True) -> ReadingSplit:
    if name_or_file in SPLITS:
        return as_reading(load_split(name_or_file, answers=answers))
    if not Path(name_or_file).exists():
        names = ", ".join(name for name, files in SPLITS.items() if files.edition in READING.editions)
        raise QrcdError(f"{name_or_file} is neither a file nor one of the splits {names}.")
    return as_reading(load_gold(name_or_file))


def dev_for(train: str) -> str:
    """The dev split of the training data's edition. The sample has only itself."""
    if train == "sample":
        return train
    return f"{SPLITS[train].edition if train in SPLITS else open_split(train).edition.name}/dev"


def hold_out(split: ReadingSplit, every: int) -> ReadingSplit:
    """The pairs of every n-th question, in the order of their ids. No seed changes them."""
    questions = sorted({pair.question_id for pair in split})
    if len(questions) < 2:
        raise QrcdError(f"{split.name} has only one question, so none can be held out. Leave out --holdout.")
    held = set(questions[::every])
    return split.only({pair.pq_id for pair in split if pair.question_id in held})


def training_corpus(
    split: ReadingSplit,
    cap: int | None = None,
    seed: int = 1,
    held: ReadingSplit | None = None,
    also: ReadingSplit | None = None,
) -> Corpus:
    """The pairs of `split` and `also`, each once, without the questions of `held`."""
    if not split.has_answers:
        raise QrcdError(f"{split.name} holds no answers, so there is nothing to learn. Name a gold file.")
    unseen = {pair.question_id for pair in held or ()}
    pairs = [*split, *(pair for pair in also or () if pair != split.pairs.get(pair.pq_id))]
    corpus = corpus_of(split.name, split.sha256, (pair for pair in pairs if pair.question_id not in unseen))
    if cap is None or cap >= len(corpus.pairs):
        return corpus
    return replace(corpus, pairs=tuple(random.Random(seed).sample(corpus.pairs, cap)))


def corpus_of(name: str, sha256: str, pairs: Iterable[Pair]) -> Corpus:
    """Move each answer to the nearest place where its text stands. A pair that loses all is left out."""
    kept, skipped = [], 0
    for pair in pairs:
        placed = [found for answer in pair.answers if (found := _nearest(answer, pair.passage))]
        skipped += len(pair.answers) - len(placed)
        if placed or not pair.answers:
            kept.append(replace(pair, answers=tuple(dict.fromkeys(placed))))
    if not kept:
        raise QrcdError(f"{name} holds no question whose answer occurs in its passage.")
    return Corpus(name, sha256, tuple(kept), skipped)


def _nearest(answer: GoldAnswer, passage: str) -> GoldAnswer | None:
    text = answer.text.strip()
    starts = [match.start() for match in re.finditer(f"(?={re.escape(text)})", passage)] if text else []
    return GoldAnswer(text, min(starts, key=lambda at: abs(at - answer.start_char))) if starts else None
