"""The SQuAD-format sets on which a reader can be trained before QRCD."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from baselines.reader.corpora import Corpus, corpus_of
from qrcd_eval import GoldAnswer, Pair, QrcdError
from qrcd_eval.data import fetch
from qrcd_eval.io import read_bytes, read_json
from qrcd_eval.registry import SOURCES

_TYDI_TRAIN = "tydiqa-goldp-v1.1-train.json"
TRANSFER_SETS = {
    "soqal": ("Arabic-SQuAD.json", "arcd.json"),
    "arcd": ("arcd.json",),
    "tydi": (_TYDI_TRAIN,),
    "tydi-dev": ("tydiqa-goldp-dev.ar.json",),
    "xquad": ("xquad.ar.json",),
}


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
