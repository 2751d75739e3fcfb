"""The named splits, and where their files come from."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from qrcd_eval.core.errors import QrcdError

_RESOURCES = Path(__file__).parent / "resources"


@dataclass(frozen=True)
class Source:
    """A file of the data folder, or one that ships inside the package."""

    name: str
    sha256: str | None
    urls: tuple[str, ...]
    credit: str = ""
    shipped: Path | None = None


@dataclass(frozen=True)
class SplitFiles:
    edition: str
    gold: Source
    input: Source
    """What systems predict on. For a test split it has no answers, and some pairs that nobody judged."""


@dataclass(frozen=True)
class SplitIndex:
    """What is known of a split without its files."""

    questions: Mapping[str, int]
    """The number of judged pairs, by question number."""
    unjudged: frozenset[str]


SOURCES = {
    name: Source(name, entry["sha256"], tuple(entry["urls"]), entry["credit"])
    for name, entry in json.loads((_RESOURCES / "sources.json").read_bytes()).items()
}
_SAMPLE = Source(
    "sample.jsonl",
    None,
    (),
    "Verses: Tanzil, CC BY 3.0. Questions and answers: model-labelled, for trying the tools only",
    _RESOURCES / "sample.jsonl",
)


def _files(edition: str, pattern: str, gold: str, given: str | None = None) -> SplitFiles:
    return SplitFiles(edition, SOURCES[pattern.format(gold)], SOURCES[pattern.format(given or gold)])


_V11 = "qrcd_v1.1_{}.jsonl"
_V12 = "QQA23_TaskB_qrcd_v1.2_{}_preprocessed.jsonl"
SPLITS = {
    "2022/train": _files("2022", _V11, "train"),
    "2022/dev": _files("2022", _V11, "dev"),
    "2022/test": _files("2022", _V11, "test_gold", "test_noAnswers"),
    "2023/train": _files("2023", _V12, "train"),
    "2023/dev": _files("2023", _V12, "dev"),
    "2023/test": _files("2023", _V12, "test_gold", "test_noAnswers"),
    "sample": SplitFiles("2022", _SAMPLE, _SAMPLE),
}


def split_files(name: str) -> SplitFiles:
    if name not in SPLITS:
        raise QrcdError(f"There is no split {name!r}. Choose one of {', '.join(SPLITS)}.")
    return SPLITS[name]


def split_with_checksum(sha256: str) -> str | None:
    """The split that has a file with this checksum."""
    return next((name for name, f in SPLITS.items() if sha256 in (f.gold.sha256, f.input.sha256)), None)


@cache
def index() -> dict[str, SplitIndex]:
    entries = json.loads((_RESOURCES / "index.json").read_bytes())
    return {name: SplitIndex(e["questions"], frozenset(e["unjudged"])) for name, e in entries.items()}
