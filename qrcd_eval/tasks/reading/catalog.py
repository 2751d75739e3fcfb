"""QRCD's splits, and the other files of the reading task."""

from __future__ import annotations

from pathlib import Path

from qrcd_eval.data import Catalog, Source, SplitFiles, read_sources

_RESOURCES = Path(__file__).parent / "resources"
_SOURCES = read_sources(_RESOURCES / "sources.json")
_SAMPLE = Source(
    "sample.jsonl",
    None,
    (),
    "Verses: Tanzil, CC BY 3.0. Questions and answers: model-labelled, for trying the tools only",
    _RESOURCES / "sample.jsonl",
)


def _files(edition: str, pattern: str, gold: str, given: str | None = None) -> SplitFiles:
    return SplitFiles(edition, _SOURCES[pattern.format(gold)], _SOURCES[pattern.format(given or gold)])


_V11 = "qrcd_v1.1_{}.jsonl"
_V12 = "QQA23_TaskB_qrcd_v1.2_{}_preprocessed.jsonl"
_SPLITS = {
    "2022/train": _files("2022", _V11, "train"),
    "2022/dev": _files("2022", _V11, "dev"),
    "2022/test": _files("2022", _V11, "test_gold", "test_noAnswers"),
    "2023/train": _files("2023", _V12, "train"),
    "2023/dev": _files("2023", _V12, "dev"),
    "2023/test": _files("2023", _V12, "test_gold", "test_noAnswers"),
    "sample": SplitFiles("2022", _SAMPLE, _SAMPLE),
}
CATALOG = Catalog(_SOURCES, _SPLITS, _RESOURCES / "index.json")
