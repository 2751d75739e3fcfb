"""The reading task, as the rest of the package sees it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from qrcd_eval.documents import HEAD, RunFile, opens_as_json, read_document
from qrcd_eval.findings import Finding
from qrcd_eval.io import TextFile
from qrcd_eval.model import Edition, GoldReport, Likeness, Settings, Task
from qrcd_eval.replies.files import answers_questions
from qrcd_eval.tasks.reading import checks
from qrcd_eval.tasks.reading.catalog import CATALOG
from qrcd_eval.tasks.reading.gold import as_gold, read_gold, without_answers
from qrcd_eval.tasks.reading.pairs import Pair, question_number
from qrcd_eval.tasks.reading.rules import FORMAT
from qrcd_eval.tasks.reading.runs import ReadingRun, parse_run
from qrcd_eval.tasks.reading.splits import EDITIONS, ReadingSplit, edition_of_run, make_split

if TYPE_CHECKING:
    from qrcd_eval.explaining import Explanation
    from qrcd_eval.mending import Fusion, Repair
    from qrcd_eval.model import Guide, Result
    from qrcd_eval.selection import Selector
    from qrcd_eval.tasks.reading.explanation.view import PairExplanation

_PAIR_ID = re.compile(r"[0-9]:[0-9]+-[0-9]+(_|\\t)[0-9]")
_NAMES_VERSES = re.compile(r'"passage"\s*:\s*"[0-9]')
_FIELDS = re.compile(r'"(pq_id|answers?|text|prediction\w*|response)"\s*:')
_TEXTS_BY_ID = re.compile(r'\s*{\s*"[^"]*"\s*:\s*(\[\s*\]|(\[\s*)?"(\\u06|[\u0621-\u064a]))')


class Reading(Task[ReadingRun, ReadingSplit]):
    name = "reading"
    suffix = ".json"
    item = "pair"
    id_key = "pq_id"
    editions = EDITIONS
    catalog = CATALOG
    run_format = f"JSON, {FORMAT}"
    fusion_methods = ("mean", "present", "expected")

    def run_likeness(self, file: RunFile) -> Likeness:
        head = file.head
        if _PAIR_ID.search(head) and not _NAMES_VERSES.search(head):
            return Likeness.CLEAR
        return Likeness(bool(_FIELDS.search(head) or _TEXTS_BY_ID.match(head) or answers_questions(file)))

    def read_run(self, file: RunFile) -> ReadingRun:
        return parse_run(read_document(file), self)

    def ranking(self, run: ReadingRun) -> dict[str, list[str]]:
        return {pq_id: [answer.text for answer in answers] for pq_id, answers in run.answers.items()}

    def question_of(self, item_id: str) -> str:
        return question_number(item_id)

    def edition_of_run(self, run: ReadingRun) -> Edition:
        return edition_of_run(run)

    def gold_likeness(self, text: str) -> Likeness:
        return Likeness.CLEAR if opens_as_json(text) or _PAIR_ID.search(text, 0, HEAD) else Likeness.NONE

    def gold_of(self, items: Sequence[Any]) -> str | None:
        return as_gold(items) if all(isinstance(item, Pair | Mapping) for item in items) else None

    def load_gold(self, file: TextFile, settings: Settings) -> ReadingSplit:
        return make_split(self, str(file.path), read_gold(file), settings)

    def check_scorable(self, split: ReadingSplit) -> None:
        super().check_scorable(split)
        split.check_answers()
        split.check_vocabulary()

    def describe(self, split: ReadingSplit) -> Mapping[str, int]:
        from qrcd_eval.tasks.reading.inspection import describe

        return describe(split.pairs.values())

    def inspect_gold(self, file: TextFile, settings: Settings) -> GoldReport:
        from qrcd_eval.tasks.reading.inspection import inspect

        return inspect(self, read_gold(file), settings)

    def input_of(self, file: TextFile) -> tuple[str, int]:
        count = len(read_gold(file).pairs)
        return without_answers(file), count

    def check_format(self, run: ReadingRun, edition: Edition, settings: Settings) -> Iterable[Finding]:
        cutoff = settings.cutoff or edition.cutoff
        return checks.check_answers(run, EDITIONS[edition.name], settings.segmenter, cutoff)

    def check(self, run: ReadingRun, split: ReadingSplit) -> Iterable[Finding]:
        split.check_vocabulary()
        return checks.check(run, split)

    def score(self, run: ReadingRun, split: ReadingSplit) -> Mapping[str, Mapping[str, float]]:
        metrics = split.edition.metrics
        return {
            pq_id: dict(zip(metrics, judge(run.answers[pq_id]), strict=True))
            if pq_id in run.answers
            else dict.fromkeys(metrics, 0.0)
            for pq_id, judge in split.judges.items()
        }

    def fix(self, file: RunFile, selector: Selector, options: Mapping[str, Any]) -> Repair:
        from qrcd_eval.tasks.reading.repair.mending import fix

        return fix(self, file, selector, options)

    def fuse(self, runs: Sequence[ReadingRun], selector: Selector, method: str, abstain: float) -> Fusion:
        from qrcd_eval.tasks.reading.fusion import fuse

        return fuse(runs, selector, method, abstain)

    def explain(self, result: Result) -> Explanation:
        from qrcd_eval.tasks.reading.explanation.breakdown import explain

        return explain(result)

    def explain_item(self, result: Result, item_id: str) -> PairExplanation:
        from qrcd_eval.tasks.reading.explanation.breakdown import explain_pair

        return explain_pair(result, item_id)

    def guide(self, edition: Edition) -> Guide:
        from qrcd_eval.tasks.reading.guide import GUIDES

        return GUIDES[edition.name]


READING = Reading()
