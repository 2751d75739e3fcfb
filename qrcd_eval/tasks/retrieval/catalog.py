"""The retrieval task's edition and splits, and what is known of their files without having them."""

from __future__ import annotations

import json
import re
from functools import cache
from pathlib import Path

from qrcd_eval.data import Catalog, Source, SplitFiles, read_sources
from qrcd_eval.model import Edition, Result, total
from qrcd_eval.quran.text import NoSuchVersesError, Reference

PASSAGE_ID = re.compile("[0-9]{1,3}:[0-9]{1,3}-[0-9]{1,3}|-1")
_NAME = "2023-retrieval"
RESOURCES = Path(__file__).parent / "resources"
COLLECTION = Source(
    "QQA23_TaskA_QPC_v1.1.tsv",
    "0a86c33c465ab6cf9321924d2c03b23ed72f8360134ae92ba4bd4a90c93be08c",
    (
        "https://gitlab.com/bigirqu/quran-qa-2023/-/raw/main/Task-A/data/Thematic_QPC/QQA23_TaskA_QPC_v1.1.tsv",
        "https://raw.githubusercontent.com/ghazaleh-mahmoodi/Quran-QA_2023_Shared-Task/cec3406ff4031d93554ac38fd6c0585840c96767/Task%20A/data/Thematic_QPC/QQA23_TaskA_QPC_v1.1.tsv",
    ),
    "AyaTEC v1.2 and the thematic passages, Malhas, Mansour and Elsayed; CC BY-NC-ND 4.0",
)
_SOURCES = read_sources(RESOURCES / "sources.json") | {COLLECTION.name: COLLECTION}
_SPLITS = {
    f"{_NAME}/{part}": SplitFiles(
        _NAME,
        gold=_SOURCES[f"QQA23_TaskA_ayatec_v1.2_qrels_{part}.gold"],
        input=_SOURCES[f"QQA23_TaskA_ayatec_v1.2_{part}.tsv"],
        others=(COLLECTION,),
    )
    for part in ("train", "dev", "test")
}
CATALOG = Catalog(_SOURCES, _SPLITS, RESOURCES / "index.json")


@cache
def passage_ids() -> frozenset[str]:
    """They ship with the package, so that checking a run needs no download of the passages."""
    return frozenset((RESOURCES / "passage-ids.txt").read_text("ascii").split())


@cache
def _passages_by_sura() -> dict[int, list[Reference]]:
    by_sura: dict[int, list[Reference]] = {}
    for passage in sorted(map(Reference.parse, passage_ids())):
        by_sura.setdefault(passage.sura, []).append(passage)
    return by_sura


def passages_holding(verses: Reference) -> list[str]:
    """The ids of the passages that hold any of the verses, in the Qur'an's order."""
    if verses.passage_id in passage_ids():  # four verses stand in a second passage too
        return [verses.passage_id]
    return [passage.passage_id for passage in _passages_by_sura()[verses.sura] if passage.overlaps(verses)]


def passages_meant(given: str) -> list[str]:
    """Those that hold the verses of an id such as 2:255; none if it names no verses."""
    try:
        return passages_holding(Reference.parse(given))
    except NoSuchVersesError:
        return []


def published_checksum(content_checksum: str) -> str:
    """That of the organisers' file with this content, however it was saved since; or else the same."""
    published: dict[str, str] = json.loads((RESOURCES / "contents.json").read_bytes())
    return published.get(content_checksum, content_checksum)


MAP, MRR = "MAP_all_questions", "MRR_all_questions"


def _organisers_totals(result: Result) -> dict[str, float]:
    """Their script leaves out a missing question that has answers, and counts one without answers twice."""
    count = sum(1 if q.question_id in result.answers else 2 if q.unanswerable else 0 for q in result.split)
    return {
        key: total(scores[metric] for scores in result.per_item.values()) / max(count, 1)
        for key, metric in (("MAP", MAP), ("MRR", MRR))
    }


EDITION = Edition(
    name=_NAME,
    rules=1,
    cutoff=10,
    metrics={MAP: "MAP@{} (all)", MRR: "MRR@{} (all)", "MAP": "MAP@{}", "MRR": "MRR@{}"},
    other_totals=_organisers_totals,
    no_answer="To say that a question has no answer, give the passage -1.",
    when_missing=(
        "That holds for the mean over all questions. The organisers' MAP and MRR differ from it: they leave "
        "out a missing question that has answers, and count one without answers as two zeros."
    ),
    organisers_line=lambda totals, k: f"MAP@{k} = {totals['MAP']:.6f}  MRR@{k} = {totals['MRR']:.6f}",
    subsets={
        "MAP_answerable": ("with answers", lambda question: not question.unanswerable),
        "MAP_none": ("none", lambda question: question.unanswerable),
    },
)
