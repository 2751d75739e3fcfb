"""The whole task: a question in, answers from anywhere in the Qur'an out."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from qrcd_eval.data import Catalog, SplitFiles
from qrcd_eval.documents import Document, opens_as_json
from qrcd_eval.findings import Finding
from qrcd_eval.io import TextFile, numbered_lines
from qrcd_eval.model import Likeness, Settings, Task
from qrcd_eval.tasks.reading.pairs import PAIR_ID
from qrcd_eval.tasks.reading.task import READING, with_commonest_cause
from qrcd_eval.tasks.retrieval.catalog import COLLECTION
from qrcd_eval.tasks.retrieval.gold import holds_texts
from qrcd_eval.tasks.retrieval.task import RETRIEVAL
from qrcd_eval.tasks.whole.metrics import judge
from qrcd_eval.tasks.whole.runs import WholeRun, check_answers, is_no_quote, parse
from qrcd_eval.tasks.whole.splits import EDITION, Question, WholeSplit, make_split


def _files(part: str) -> SplitFiles:
    """Reading's test input would give away the passages, so systems predict on retrieval's questions."""
    gold = READING.catalog.splits[f"2023/{part}"].gold
    given = RETRIEVAL.catalog.splits["2023-retrieval/test"].input if part == "test" else gold
    return SplitFiles(EDITION.name, gold, given, (COLLECTION,))


class Whole(Task[WholeRun, WholeSplit]):
    name = "whole"
    suffix = ".json"
    item = "question"
    id_key = "question_id"
    editions: Mapping[str, Any] = {EDITION.name: EDITION}
    catalog = Catalog(
        {COLLECTION.name: COLLECTION},
        {f"{EDITION.name}/{part}": _files(part) for part in ("train", "dev", "test")},
        Path(__file__).parent / "index.json",
    )
    run_format = 'a 2023 reading run by question, whose answers each name their "passage"'

    def gold_likeness(self, file: TextFile) -> Likeness:
        """Its gold is reading's and its input is retrieval's, so only a run or an edition gives it a file."""
        if not opens_as_json(file.text):
            return Likeness(bool(RETRIEVAL.gold_likeness(file)) and holds_texts(file))
        with suppress(ValueError, RecursionError, KeyError, TypeError):  # reading says what is wrong with it
            return Likeness(bool(PAIR_ID.match(json.loads(next(numbered_lines(file.text))[1])["pq_id"])))
        return Likeness.NONE

    def load_gold(self, file: TextFile, settings: Settings) -> WholeSplit:
        return make_split(self, file, settings)

    def gold_of(self, items: Sequence[Any]) -> str | None:
        known = all(isinstance(item, Question) for item in items)
        return READING.gold_of([pair for item in items for pair in item.pairs]) if known else None

    def run_likeness(self, document: Document) -> Likeness:
        """Its ids are no pairs', and its answers name verses. Without any answer, its ids are numbers."""
        value = document.json
        if not (isinstance(value, Mapping) and value) or any(PAIR_ID.match(str(key)) for key in value):
            return Likeness.NONE
        answers = (a for given in value.values() if isinstance(given, list | tuple) for a in given)
        placed = (
            is_no_quote(a) or str(a.get("passage"))[:1].isdecimal() for a in answers if isinstance(a, Mapping)
        )
        silent = all(str(key).isdecimal() and given in ([], ()) for key, given in value.items())
        return Likeness.CLEAR if silent or any(placed) else Likeness.NONE

    def read_run(self, document: Document) -> WholeRun:
        return parse(document, self)

    def check(self, run: WholeRun, settings: Settings, split: WholeSplit | None) -> Iterator[Finding]:
        cutoff = settings.cutoff or EDITION.cutoff
        findings = check_answers(run, settings.segmenter, cutoff, split.text if split else None)
        return with_commonest_cause(findings, sum(min(len(a), cutoff) for a in run.answers.values()), cutoff)

    def score(self, run: WholeRun, split: WholeSplit) -> Mapping[str, Mapping[str, float]]:
        return {key: judge(run.answers.get(key), question, split) for key, question in split.items.items()}


WHOLE = Whole()
