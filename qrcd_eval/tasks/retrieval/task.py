"""The retrieval task, as the rest of the package sees it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from qrcd_eval.data import fetch
from qrcd_eval.documents import HEAD, RunFile, opens_as_json
from qrcd_eval.findings import Finding, QrcdError
from qrcd_eval.io import TextFile
from qrcd_eval.model import Edition, GoldReport, Likeness, Settings, Task
from qrcd_eval.replies.files import answers_questions
from qrcd_eval.tasks.retrieval.catalog import CATALOG, EDITION, PASSAGE_ID

if TYPE_CHECKING:
    from qrcd_eval.explaining import Explanation, ItemView
    from qrcd_eval.mending import Fusion, Repair
    from qrcd_eval.model import Guide, Result
    from qrcd_eval.selection import Selector
    from qrcd_eval.tasks.retrieval.runs import RetrievalRun
    from qrcd_eval.tasks.retrieval.splits import RetrievalSplit

_PASSAGE_FIELD = r'[\t ,;]"?(Q0|[0-9]+:[0-9]+(-[0-9]+)?)"?[\t ,;]'
_PAIR_ID = r"[0-9]:[0-9]+-[0-9]+_[0-9]"
_JSON_RUN = rf'\s*{{\s*"[^":]*"\s*:\s*[{{\[]\s*"({PASSAGE_ID})"'
_JSON_SCORES = r'\s*{\s*"[^"]*"\s*:\s*{\s*"(?!answer|score|rank)[^"]*"\s*:\s*-?[0-9]'
_ROW = r'(?m)^.{0,300}?([\t,;]"?[\u0621-\u064a]|[\t ,;]-?[0-9.]+[\t ,;]-?[0-9.]+\b)'
"""A row with a text, or with a rank and a score."""


_EDITIONS = {EDITION.name: EDITION}


class Retrieval(Task["RetrievalRun", "RetrievalSplit"]):
    name = "retrieval"
    suffix = ".tsv"
    item = "question"
    id_key = "question_id"
    editions = _EDITIONS
    catalog = CATALOG
    run_format = "lines of question id, Q0, passage id, rank, score and tag"
    fusion_methods = ("rrf",)
    takes_collection = True

    def run_likeness(self, file: RunFile) -> Likeness:
        if answers_questions(file):
            return Likeness.SHAPE
        head = file.head
        if opens_as_json(head):
            return (
                Likeness.CLEAR if re.match(_JSON_RUN, head) else Likeness(bool(re.match(_JSON_SCORES, head)))
            )
        if re.search(rf'{_PAIR_ID}|"answer"\s*:', head):
            return Likeness.NONE
        if re.search(_PASSAGE_FIELD, head):
            return Likeness.CLEAR
        return Likeness(file.file_name.lower().endswith((".tsv", ".csv")) and bool(re.search(_ROW, head)))

    def read_run(self, file: RunFile) -> RetrievalRun:
        from qrcd_eval.tasks.retrieval.parsing import read_listing

        return read_listing(file, self.suffix).as_run(file.name, self)

    def ranking(self, run: RetrievalRun) -> dict[str, list[str]]:
        return {question: [hit.passage for hit in hits] for question, hits in run.answers.items()}

    def gold_likeness(self, text: str) -> Likeness:
        head = text[:HEAD]
        if opens_as_json(head) or re.search(_PAIR_ID, head):
            return Likeness.NONE
        first = head.lstrip().partition("\n")[0]
        if "\t" in first or first.split()[1:2] == ["0"] or re.search(_PASSAGE_FIELD, head):
            return Likeness.CLEAR
        return Likeness(bool(re.search("[\u0621-\u064a]", head)))

    def gold_of(self, items: Sequence[Any]) -> str | None:
        from qrcd_eval.tasks.retrieval.gold import Question, as_qrels

        return as_qrels(items) if all(isinstance(item, Question) for item in items) else None

    def load_split(self, name: str, settings: Settings, *, answers: bool) -> RetrievalSplit:
        from qrcd_eval.tasks.retrieval.splits import make_split

        files = self.catalog.splits[name]
        source = files.gold if answers or not name.endswith("/test") else files.input
        return make_split(self, name, TextFile.read(fetch(source)), settings)

    def load_gold(self, file: TextFile, settings: Settings) -> RetrievalSplit:
        from qrcd_eval.tasks.retrieval.splits import make_split

        return make_split(self, str(file.path), file, settings)

    def check_scorable(self, split: RetrievalSplit) -> None:
        if not split.has_answers:
            raise QrcdError(
                f"{split.path} holds questions, and no judgments. `validate` works from it; "
                "to score, name the qrels file."
            )

    def describe(self, split: RetrievalSplit) -> Mapping[str, int]:
        from qrcd_eval.tasks.retrieval.inspection import describe

        return describe(split)

    def inspect_gold(self, file: TextFile, settings: Settings) -> GoldReport:
        from qrcd_eval.tasks.retrieval.inspection import faults

        split = self.load_gold(file, settings)
        return GoldReport(EDITION, len(split), faults(split))

    def input_of(self, file: TextFile) -> tuple[str, int]:
        from qrcd_eval.tasks.retrieval.inspection import input_of

        return input_of(self.load_gold(file, Settings()))

    def check_format(self, run: RetrievalRun, edition: Edition, settings: Settings) -> Iterable[Finding]:
        from qrcd_eval.tasks.retrieval.checks import check_rankings

        return check_rankings(run, settings.cutoff or edition.cutoff)

    def check(self, run: RetrievalRun, split: RetrievalSplit) -> Iterable[Finding]:
        from qrcd_eval.tasks.retrieval.checks import check

        return check(run, split)

    def score(self, run: RetrievalRun, split: RetrievalSplit) -> Mapping[str, Mapping[str, float]]:
        from qrcd_eval.tasks.retrieval.metrics import judge

        ranked = self.ranking(run)
        return {
            q.question_id: judge(ranked.get(q.question_id, [])[: split.cutoff], q.answers, q.unanswerable)
            for q in split
        }

    def other_totals(self, result: Result) -> Mapping[str, float]:
        from qrcd_eval.tasks.retrieval.metrics import organisers_totals

        return organisers_totals(result)

    def fix(self, file: RunFile, selector: Selector, options: Mapping[str, Any]) -> Repair:
        from qrcd_eval.tasks.retrieval.repair import fix

        return fix(self, file, selector, options)

    def fuse(self, runs: Sequence[RetrievalRun], selector: Selector, method: str, abstain: float) -> Fusion:
        from qrcd_eval.tasks.retrieval.fusion import fuse

        return fuse(runs, selector, abstain)

    def explain(self, result: Result) -> Explanation:
        from qrcd_eval.tasks.retrieval.explanation import explain

        return explain(result)

    def explain_item(self, result: Result, item_id: str) -> ItemView:
        from qrcd_eval.tasks.retrieval.explanation import explain_question

        return explain_question(result, item_id)

    def guide(self, edition: Edition) -> Guide:
        from qrcd_eval.tasks.retrieval.explanation import GUIDE

        return GUIDE


RETRIEVAL = Retrieval()
