"""The whole task, as the rest of the package sees it. Its measure is this project's own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qrcd_eval.data import Catalog, SplitFiles
from qrcd_eval.documents import HEAD, RunFile, opens_as_json
from qrcd_eval.findings import Finding
from qrcd_eval.io import TextFile
from qrcd_eval.model import Edition, GoldReport, Likeness, Settings, Task
from qrcd_eval.quran.text import COLLECTION
from qrcd_eval.replies.files import answers_questions
from qrcd_eval.tasks.reading.task import READING
from qrcd_eval.tasks.retrieval.task import RETRIEVAL

if TYPE_CHECKING:
    from qrcd_eval.explaining import Explanation, ItemView
    from qrcd_eval.mending import Repair
    from qrcd_eval.model import Guide, Result
    from qrcd_eval.selection import Selector
    from qrcd_eval.tasks.whole.runs import WholeRun
    from qrcd_eval.tasks.whole.splits import WholeSplit

EDITION = Edition(
    name="2023-whole",
    rules=1,
    cutoff=10,
    metrics={"pAP": "pAP@{}", "pRR": "pRR"},
    compares_terms=True,
    subsets={
        "pAP_answerable": ("with answers", lambda question: bool(question.answers)),
        "pAP_none": ("none", lambda question: not question.answers),
    },
)


def _files(part: str) -> SplitFiles:
    """Reading's test input would give away the passages, so systems predict on retrieval's questions."""
    gold = READING.catalog.splits[f"2023/{part}"].gold
    given = RETRIEVAL.catalog.splits["2023-retrieval/test"].input if part == "test" else gold
    return SplitFiles(EDITION.name, gold, given, (COLLECTION,))


_SPLITS = {f"{EDITION.name}/{part}": _files(part) for part in ("train", "dev", "test")}
_EDITIONS = {EDITION.name: EDITION}
CATALOG = Catalog({COLLECTION.name: COLLECTION}, _SPLITS, Path(__file__).parent / "index.json")

_PAIR_ID = r"[0-9]:[0-9]+-[0-9]+_[0-9]"
_RUN = rf'[^{{]*{{\s*"(?![^"]*{_PAIR_ID})[^"]*"\s*:\s*\[(?s:.*?)"passage"\s*:\s*"[0-9]'
_ABSTENTIONS = r'\s*{(\s*"[0-9]+"\s*:\s*\[\s*\]\s*[,}]\s*)+\Z'


class Whole(Task["WholeRun", "WholeSplit"]):
    name = "whole"
    suffix = ".json"
    item = "question"
    id_key = "question_id"
    editions = _EDITIONS
    catalog = CATALOG
    run_format = 'a 2023 reading run by question, whose answers each name their "passage"'
    needs = (COLLECTION,)

    def run_likeness(self, file: RunFile) -> Likeness:
        head = file.head
        is_run = re.match(_RUN, head) or re.match(_ABSTENTIONS, head)
        return Likeness.CLEAR if is_run or answers_questions(file) else Likeness.NONE

    def read_run(self, file: RunFile) -> WholeRun:
        from qrcd_eval.tasks.whole.runs import read_run

        return read_run(file, self)

    def ranking(self, run: WholeRun) -> dict[str, list[str]]:
        return {question: [answer.text for answer in answers] for question, answers in run.answers.items()}

    def gold_likeness(self, text: str) -> Likeness:
        """Its gold is reading's and its input is retrieval's, so only a run or an edition gives it a file."""
        if opens_as_json(text):
            return Likeness(bool(re.search(_PAIR_ID, text[:HEAD])))
        from qrcd_eval.tasks.retrieval.gold import holds_texts

        return Likeness(RETRIEVAL.gold_likeness(text) == Likeness.CLEAR and holds_texts(text))

    def load_gold(self, file: TextFile, settings: Settings) -> WholeSplit:
        from qrcd_eval.tasks.whole.splits import make_split

        return make_split(self, file, settings)

    def gold_of(self, items: Sequence[Any]) -> str | None:
        from qrcd_eval.tasks.whole.splits import Question

        known = all(isinstance(item, Question) for item in items)
        return READING.gold_of([pair for item in items for pair in item.pairs]) if known else None

    def describe(self, split: WholeSplit) -> Mapping[str, int]:
        return {
            "questions": len(split),
            "questions with no answer": sum(not question.answers for question in split),
            "answers": sum(len(question.answers) for question in split),
            "most for one question": max(len(question.answers) for question in split),
        }

    def inspect_gold(self, file: TextFile, settings: Settings) -> GoldReport:
        report = READING.inspect_gold(file, settings._replace(edition=READING.editions["2023"]))
        return report._replace(edition=EDITION, items=self.input_of(file)[1])

    def input_of(self, file: TextFile) -> tuple[str, int]:
        from qrcd_eval.tasks.reading.gold import read_gold
        from qrcd_eval.tasks.retrieval.gold import as_texts

        questions = {pair.question_id: pair.question for pair in read_gold(file).pairs.values()}
        return as_texts(questions), len(questions)

    def check_format(self, run: WholeRun, edition: Edition, settings: Settings) -> Iterable[Finding]:
        from qrcd_eval.tasks.whole.runs import check_answers

        return check_answers(run, settings.segmenter, settings.cutoff or edition.cutoff, None)

    def check(self, run: WholeRun, split: WholeSplit) -> Iterable[Finding]:
        from qrcd_eval.tasks.whole.runs import check

        return check(run, split)

    def score(self, run: WholeRun, split: WholeSplit) -> Mapping[str, Mapping[str, float]]:
        from qrcd_eval.tasks.whole.metrics import judge

        return {
            question.question_id: judge(run.answers.get(question.question_id), question, split)
            for question in split
        }

    def fix(self, file: RunFile, selector: Selector, options: Mapping[str, Any]) -> Repair:
        from qrcd_eval.tasks.whole.repair import fix

        return fix(self, file, selector, options)

    def explain(self, result: Result) -> Explanation:
        from qrcd_eval.tasks.whole.explanation import explain

        return explain(result)

    def explain_item(self, result: Result, item_id: str) -> ItemView:
        from qrcd_eval.tasks.whole.explanation import explain_question

        return explain_question(result, item_id)

    def guide(self, edition: Edition) -> Guide:
        from qrcd_eval.tasks.whole.explanation import GUIDE

        return GUIDE


WHOLE = Whole()
