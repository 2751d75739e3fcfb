"""Training data: QRCD and the SQuAD-format sets for transfer, with their answers placed in their passages."""

from __future__ import annotations

import hashlib
import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from qrcd_eval import GoldAnswer, Pair, QrcdError, detect
from qrcd_eval.data import fetch
from qrcd_eval.io import read_bytes, read_json
from qrcd_eval.registry import SOURCES, SPLITS
from qrcd_eval.tasks.reading.splits import ReadingSplit, as_reading

_TYDI_TRAIN = "tydiqa-goldp-v1.1-train.json"
TRANSFER_SETS = {
    "soqal": ("Arabic-SQuAD.json", "arcd.json"),
    "arcd": ("arcd.json",),
    "tydi": (_TYDI_TRAIN,),
    "tydi-dev": ("tydiqa-goldp-dev.ar.json",),
    "xquad": ("xquad.ar.json",),
}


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
    return as_reading(detect.open_split(name_or_file, answers=answers))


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
    pairs = [*split, *(pair for pair in also or () if pair != split.items.get(pair.pq_id))]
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


def transfer_corpora(sources: Iterable[str]) -> list[Corpus]:
    """Every file of every source, once. If one can't be had, no training starts with less data."""
    paths: list[Path] = []
    for source in sources:
        if source in TRANSFER_SETS:
            paths += [fetch(SOURCES[name]) for name in TRANSFER_SETS[source]]
        elif Path(source).exists():
            paths.append(Path(source))
        else:
            raise QrcdError(f"{source} is neither a file nor one of the sets {', '.join(TRANSFER_SETS)}.")
    arabic_only = [fetch(SOURCES[_TYDI_TRAIN])] if "tydi" in sources else []
    return [read_squad(path, "arabic-" if path in arabic_only else "") for path in dict.fromkeys(paths)]


def read_squad(path: Path, id_prefix: str = "") -> Corpus:
    try:
        pairs = [pair for pair in _squad_pairs(path) if pair.pq_id.startswith(id_prefix)]
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        problem = (
            f"the field {error} is missing" if isinstance(error, KeyError) else "a field has the wrong type"
        )
        raise QrcdError(
            f"{path} is not in SQuAD's format: {problem}. It needs data, paragraphs, context, qas, "
            "question, and answers with text and answer_start."
        ) from None
    return corpus_of(path.name, hashlib.sha256(read_bytes(path)).hexdigest(), pairs)


def _squad_pairs(path: Path) -> Iterator[Pair]:
    for article in read_json(path)["data"]:
        for paragraph in article["paragraphs"]:
            for qa in paragraph["qas"]:
                answers = tuple(GoldAnswer(_text(a["text"]), int(a["answer_start"])) for a in qa["answers"])
                yield Pair(str(qa.get("id", "")), _text(paragraph["context"]), _text(qa["question"]), answers)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value
