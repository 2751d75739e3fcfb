"""The reading task, as the rest of the package sees it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.core.files import TextFile
from qrcd_eval.core.findings import Finding, declare
from qrcd_eval.core.run_file import RunFile
from qrcd_eval.data.store import fetch
from qrcd_eval.model.edition import Edition
from qrcd_eval.model.split import Settings
from qrcd_eval.model.task import GoldReport, Task
from qrcd_eval.reading import checks
from qrcd_eval.reading.catalog import CATALOG
from qrcd_eval.reading.editions import EDITIONS, edition_of_run
from qrcd_eval.reading.gold import read_gold, without_answers
from qrcd_eval.reading.pairs import question_number
from qrcd_eval.reading.rules import RULES
from qrcd_eval.reading.runs.document import read_document
from qrcd_eval.reading.runs.model import ReadingRun
from qrcd_eval.reading.runs.parsing import parse_run
from qrcd_eval.reading.splits import ReadingSplit, make_split

if TYPE_CHECKING:
    from qrcd_eval.model.explanation import Explanation
    from qrcd_eval.model.fusion import Fusion
    from qrcd_eval.model.guide import Guide
    from qrcd_eval.model.repair import FixOptions, Repair
    from qrcd_eval.model.results import Result
    from qrcd_eval.model.selection import Selector
    from qrcd_eval.reading.explanation.view import PairExplanation

_OPENS_AS_JSON = re.compile(r"\s*[{\[]")


class Reading(Task[ReadingRun, ReadingSplit]):
    name = "reading"
    suffix = ".json"
    item = "pair"
    id_key = "pq_id"
    editions = EDITIONS
    catalog = CATALOG
    fusion_methods = ("mean", "present", "expected")

    def recognises_run(self, file: RunFile) -> bool:
        if file.text is not None:
            return bool(_OPENS_AS_JSON.match(file.text))
        return isinstance(file.value, Mapping) and any(":" in str(pq_id) for pq_id in file.value)

    def read_run(self, file: RunFile) -> ReadingRun:
        return parse_run(read_document(file), self)

    def ranking(self, run: ReadingRun) -> dict[str, list[str]]:
        return {pq_id: [answer.text for answer in answers] for pq_id, answers in run.answers.items()}

    def question_of(self, item_id: str) -> str:
        return question_number(item_id)

    def edition_of_run(self, run: ReadingRun) -> Edition:
        return edition_of_run(run)

    def recognises_gold(self, text: str) -> bool:
        return bool(_OPENS_AS_JSON.match(text))

    def load_split(self, name: str, settings: Settings, *, answers: bool) -> ReadingSplit:
        files = self.catalog.splits[name]
        gold = read_gold(TextFile.read(fetch(files.gold if answers else files.input)))
        return make_split(
            self, name, gold, settings._replace(edition=settings.edition or EDITIONS[files.edition])
        )

    def load_gold(self, file: TextFile, settings: Settings) -> ReadingSplit:
        return make_split(self, str(file.path), read_gold(file), settings)

    def check_scorable(self, split: ReadingSplit) -> None:
        super().check_scorable(split)
        split.check_answers()
        split.check_vocabulary()

    def describe(self, split: ReadingSplit) -> Mapping[str, int]:
        from qrcd_eval.reading.inspection import describe

        return describe(split.pairs.values())

    def inspect_gold(self, file: TextFile, settings: Settings) -> GoldReport:
        from qrcd_eval.reading.inspection import inspect

        return inspect(self, read_gold(file), settings)

    def input_of(self, file: TextFile) -> tuple[str, int]:
        count = len(read_gold(file).pairs)
        return without_answers(file), count

    def check_format(
        self, run: ReadingRun, edition: Edition, segmenter: Segmenter, cutoff: int
    ) -> Iterable[Finding]:
        return checks.check_answers(run, EDITIONS[edition.name], segmenter, cutoff)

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

    def fix(self, file: RunFile, selector: Selector, options: FixOptions) -> Repair:
        from qrcd_eval.reading.repair.mending import fix

        return fix(self, file, selector, options)

    def fuse(self, runs: Sequence[ReadingRun], selector: Selector, method: str, abstain: float) -> Fusion:
        from qrcd_eval.reading.fusion import fuse

        return fuse(runs, selector, method, abstain)

    def explain(self, result: Result) -> Explanation:
        from qrcd_eval.reading.explanation.breakdown import explain

        return explain(result)

    def explain_item(self, result: Result, item_id: str) -> PairExplanation:
        from qrcd_eval.reading.explanation.pairs import explain_pair

        return explain_pair(result, item_id)

    def guide(self, edition: Edition) -> Guide:
        from qrcd_eval.reading.guide import GUIDES

        return GUIDES[edition.name]


declare(RULES)
READING = Reading()
