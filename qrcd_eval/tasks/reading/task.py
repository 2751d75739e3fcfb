"""The reading task: a question and a passage in, ranked spans of that passage out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from qrcd_eval.documents import ARABIC, LIST_KEYS, TEXT_KEYS, Document, first_key, opens_as_json
from qrcd_eval.findings import Finding
from qrcd_eval.io import TextFile, numbered_lines
from qrcd_eval.model import Edition, Likeness, Settings, Task
from qrcd_eval.tasks.reading.gold import CATALOG, as_gold, read_gold
from qrcd_eval.tasks.reading.pairs import PAIR_ID, Pair, question_number
from qrcd_eval.tasks.reading.qa2022 import QA2022
from qrcd_eval.tasks.reading.qa2023 import QA2023
from qrcd_eval.tasks.reading.runs import FORMAT, RULES, ReadingRun, parse_run
from qrcd_eval.tasks.reading.splits import EDITIONS, ReadingSplit, make_split


class Reading(Task[ReadingRun, ReadingSplit]):
    name = "reading"
    suffix = ".json"
    item = "pair"
    id_key = "pq_id"
    editions = EDITIONS
    catalog = CATALOG
    run_format = f"JSON, {FORMAT}"
    fusion_methods = ("mean", "present", "expected")

    def gold_likeness(self, file: TextFile) -> Likeness:
        """JSON below a title, and a table of pairs, are this task's too, to be told what they should be."""
        lines = [line for _, line in islice(numbered_lines(file.text), 5)]
        cells = chain.from_iterable(re.split("[,;\t]", line, maxsplit=20) for line in lines)
        is_own = any(map(opens_as_json, lines)) or any(map(PAIR_ID.match, cells))
        return Likeness.CLEAR if is_own else Likeness.NONE

    def load_gold(self, file: TextFile, settings: Settings) -> ReadingSplit:
        return make_split(self, read_gold(file), settings)

    def gold_of(self, items: Sequence[Any]) -> str | None:
        return as_gold(items) if all(isinstance(item, Pair | Mapping) for item in items) else None

    def run_likeness(self, document: Document) -> Likeness:
        """It is clear by the ids of pairs. Anything else that holds answers' texts has the shape."""
        value = document.value if first_key(document.columns, TEXT_KEYS) else document.json
        records = [record for record in _listed(value) if isinstance(record, Mapping)]
        ids = chain.from_iterable((*record, *islice(record.values(), 2)) for record in records)
        if any(isinstance(key, str) and PAIR_ID.match(key) for key in ids):
            return Likeness.CLEAR
        given = (
            answer for record in records for entry in record.values() for answer in _listed(entry) or [[]]
        )
        return Likeness(any(map(_is_answer, chain(records, given))))

    def read_run(self, document: Document) -> ReadingRun:
        return parse_run(document, self)

    def question_of(self, item_id: str) -> str:
        return question_number(item_id)

    def edition_of_run(self, run: ReadingRun) -> Edition:
        """Token indices point to 2023, and so does a run that abstains throughout."""
        return QA2023 if run.has_indices or not (run.damaged or any(run.answers.values())) else QA2022

    def check(self, run: ReadingRun, settings: Settings, split: ReadingSplit | None) -> Iterator[Finding]:
        assert settings.edition and settings.cutoff
        edition, pairs, cutoff = (
            EDITIONS[settings.edition.name],
            split.items if split else {},
            settings.cutoff,
        )
        if split:
            split.check_vocabulary()
            if other_edition := _check_edition(run, split):
                return iter([other_edition])
        findings = chain.from_iterable(
            edition.check_answers(pq_id, answers, pairs.get(pq_id), settings.segmenter, cutoff)
            for pq_id, answers in run.answers.items()
            if pq_id not in run.damaged
        )
        counting = sum(min(len(given), cutoff) for pq_id, given in run.answers.items() if pq_id in pairs)
        return with_commonest_cause(findings, counting, cutoff)

    def score(self, run: ReadingRun, split: ReadingSplit) -> Mapping[str, Mapping[str, float]]:
        metrics = split.edition.metrics
        return {
            pq_id: dict(zip(metrics, judge(run.answers[pq_id]), strict=True))
            if pq_id in run.answers
            else dict.fromkeys(metrics, 0.0)
            for pq_id, judge in split.judges.items()
        }


READING = Reading()


def _listed(value: object) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]


def _is_answer(value: object) -> bool:
    if isinstance(value, Mapping):
        return bool(first_key(value, ("pq_id", *TEXT_KEYS, *LIST_KEYS)))
    return bool(ARABIC.search(value)) if isinstance(value, str) else isinstance(value, list) and not value


def with_commonest_cause(findings: Iterable[Finding], answers: int, cutoff: int) -> Iterator[Finding]:
    """The findings, and one more if most of the answers that count are not in their passages."""
    causes: Counter[str] = Counter()
    mendable = False
    for finding in findings:
        if finding.code == "not-in-passage" and (finding.position or 0) <= cutoff:
            causes[finding.cause] += 1
            mendable |= finding.mendable
        yield finding
    if 2 * causes.total() > answers:
        yield RULES.finding(
            "mostly-not-in-passage",
            f"Over half of the answers ({causes.total()} of {answers}) are not in their passages. "
            f"Commonest cause: {causes.most_common(1)[0][0]}.",
            mendable=mendable,
        )


def _check_edition(run: ReadingRun, split: ReadingSplit) -> Finding | None:
    """The refusal for a run that was made for other rules than those that the gold file points to."""
    if split.edition_named or not any(run.answers.values()):
        return None
    if split.edition.positional and not run.has_indices:
        message = "The gold is of 2023, which scores by token indices, and the run has none."
        remedy = "`qrcd-eval fix` adds them. To get pRR instead, give --edition 2022."
    elif (
        not split.edition.positional
        and run.has_indices
        and 0 < sum(not p.answers for p in split) < len(split)
    ):
        message = (
            "The run has token indices and the gold has pairs without an answer, as in 2023, but the gold's "
            "full stops are not spaced as they are then."
        )
        remedy = "For pAP, give --edition 2023; for pRR, 2022."
    else:
        return None
    rule = RULES["other-edition"]
    return RULES.finding("other-edition", message, rule=rule._replace(remedy=f"{remedy} {rule.remedy}"))
