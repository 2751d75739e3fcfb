"""What a model is asked about, and the worked examples that it sees first: pairs, or bare questions."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from qrcd_eval import GoldAnswer, Pair, QrcdError, Split, load_gold, load_split, make_pairs
from qrcd_eval.quran.text import Reference
from qrcd_eval.registry import SPLITS
from qrcd_eval.tasks.reading.splits import ReadingSplit

_ABSTAINING_SHOT = 3
"""Where "no answer" is an answer, this example shows it. By chance, only one in twenty would."""
_NOTHING_FOUND = "(none were found)"


class Quoted(NamedTuple):
    text: str
    reference: str | None = None


class Item(NamedTuple):
    id: str
    question_id: str
    question: str
    passage: str
    """For a question, its retrieved passages, each after its reference."""
    answers: tuple[Quoted, ...] = ()
    """Only an example has them."""


def open_items(name_or_file: str, edition: str | None) -> Split:
    if name_or_file in SPLITS:
        return load_split(name_or_file, answers=False, edition=edition)
    if not Path(name_or_file).exists():
        raise QrcdError(f"{name_or_file} is neither a file nor one of the splits {', '.join(SPLITS)}.")
    return load_gold(name_or_file, edition=edition)


def items_of(split: Split, retrieval_run: Path | None, top: int) -> list[Item]:
    if isinstance(split, ReadingSplit):
        if retrieval_run:
            raise QrcdError(f"The pairs of {split.name} have their own passages. Leave out --passages.")
        return [Item(pair.pq_id, pair.question_id, pair.question, pair.passage) for pair in split]
    questions: Mapping[str, str] = getattr(split, "questions", {})
    if not questions:
        raise QrcdError(f"{split.name} holds no question's text. Name the file of questions.")
    found = _by_question(make_pairs(retrieval_run, split, top=top)) if retrieval_run else {}
    return [Item(key, key, question, _listed(found.get(key, ()))) for key, question in questions.items()]


def examples_for(split: Split, shots: int, seed: int, top: int | None) -> list[Item]:
    """From train. With `top`, a question is shown with so many of its gold passages."""
    if not shots:
        return []
    if isinstance(split, ReadingSplit):
        return [
            Item(p.pq_id, p.question_id, p.question, p.passage, tuple(Quoted(a.text) for a in p.answers))
            for p in example_pool(load_split(f"{split.edition.name}/train"), shots, seed)
        ]
    train = load_split("2023/train")
    pairs_of = _by_question(train)
    examples = []
    for key in (pair.question_id for pair in example_pool(train, shots, seed)):
        pairs = pairs_of[key][:top]
        answers = (
            Quoted(answer.text, _verses(pair) if top else _verses_holding(answer, pair))
            for pair in pairs
            for answer in pair.answers
        )
        examples.append(Item(key, key, pairs[0].question, _listed(pairs), tuple(answers)))
    return examples


def example_pool(train: Iterable[Pair], shots: int, seed: int) -> tuple[Pair, ...]:
    """One pair of each question, in a seeded order. A spare stands in for an item's own question."""
    shuffled = list(train)
    random.Random(seed).shuffle(shuffled)
    pool = list({pair.question_id: pair for pair in shuffled if pair.answers}.values())
    if abstaining := next((pair for pair in shuffled if not pair.answers), None):
        pool.insert(_ABSTAINING_SHOT - 1, abstaining)
    if shots >= len(pool):
        raise QrcdError(f"The train split has examples for at most {len(pool) - 1} shots. Lower --shots.")
    return tuple(pool)


def _by_question(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    grouped: dict[str, list[Pair]] = {}
    for pair in pairs:
        grouped.setdefault(pair.question_id, []).append(pair)
    return grouped


def _listed(pairs: Sequence[Pair]) -> str:
    return "\n".join(f"({_verses(pair)}) {pair.passage}" for pair in pairs) or _NOTHING_FOUND


def _verses(pair: Pair) -> str:
    return pair.pq_id.partition("_")[0]


def _verses_holding(answer: GoldAnswer, pair: Pair) -> str:
    passage, (start, end) = Reference.parse(_verses(pair)), answer.characters
    first, last = (passage.first + pair.passage.count(".", 0, at) for at in (start, end - 1))
    return str(Reference(passage.sura, first, last))
