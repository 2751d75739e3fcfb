"""The retrieval task: a question in, ranked passages out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from numbers import Real
from typing import Any

from qrcd_eval.documents import ARABIC, Document, opens_as_json
from qrcd_eval.findings import Finding
from qrcd_eval.io import TextFile
from qrcd_eval.model import Likeness, Settings, Task
from qrcd_eval.tasks.retrieval.catalog import CATALOG, EDITION, PASSAGE_ID, passages_meant
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER, Question, as_qrels, first_rows, holds_texts
from qrcd_eval.tasks.retrieval.metrics import judge
from qrcd_eval.tasks.retrieval.parsing import read_listing
from qrcd_eval.tasks.retrieval.runs import RULES, Hit, RetrievalRun, ranking, single
from qrcd_eval.tasks.retrieval.splits import RetrievalSplit, make_split
from qrcd_eval.wording import quote

_OWN_FIELD = re.compile("Q0|[0-9]+:[0-9]+(-[0-9]+)?")
_NUMBER = re.compile(r"-?[0-9.]+")


class Retrieval(Task[RetrievalRun, RetrievalSplit]):
    name = "retrieval"
    suffix = ".tsv"
    item = "question"
    id_key = "question_id"
    editions: Mapping[str, Any] = {EDITION.name: EDITION}
    catalog = CATALOG
    run_format = "lines of question id, Q0, passage id, rank, score and tag"
    fusion_methods = ("rrf",)
    takes_collection = True

    def gold_likeness(self, file: TextFile) -> Likeness:
        """Judgments, or a file of questions. JSON and the ids of pairs are reading's."""
        rows = [row for row in first_rows(file.text) if row]
        if any(opens_as_json(row[0]) or re.match("[0-9]+:[0-9-]+_[0-9]", row[0]) for row in rows[:5]):
            return Likeness.NONE
        if any(row[1:2] == ["0"] or _names_passage(row) for row in rows) or (rows and holds_texts(file)):
            return Likeness.CLEAR
        return Likeness(any(len(row) >= 3 and _NUMBER.fullmatch(row[-1]) for row in rows))

    def load_gold(self, file: TextFile, settings: Settings) -> RetrievalSplit:
        return make_split(self, file, settings)

    def gold_of(self, items: Sequence[Any]) -> str | None:
        return as_qrels(items) if all(isinstance(item, Question) for item in items) else None

    def run_likeness(self, document: Document) -> Likeness:
        """It is clear by Q0 or the ids of passages. Other documents with their scores have the shape."""
        if document.plain_text is not None:
            rows = first_rows(document.plain_text)
            if any(map(_names_passage, rows)):
                return Likeness.CLEAR
            is_table = document.file_name.lower().endswith((".tsv", ".csv"))
            ranked = any(len(row) > 2 and sum(map(bool, map(_NUMBER.fullmatch, row[1:]))) for row in rows)
            texts = any(ARABIC.search(field) for row in rows for field in row[1:])
            return Likeness(is_table and (not document.columns if texts else ranked))
        first = next(iter(document.value.values()), None) if isinstance(document.value, Mapping) else None
        keys = list(first) if isinstance(first, Mapping | list) else []
        if any(isinstance(key, str) and PASSAGE_ID.fullmatch(key) for key in keys):
            return Likeness.CLEAR
        scores = first.values() if isinstance(first, Mapping) else []
        return Likeness(bool(scores) and all(isinstance(score, Real) for score in scores))

    def read_run(self, document: Document) -> RetrievalRun:
        return read_listing(document, self.suffix).as_run(document.name, self)

    def check(self, run: RetrievalRun, settings: Settings, split: RetrievalSplit | None) -> Iterator[Finding]:
        assert settings.cutoff
        yield from _check_rankings(run, settings.cutoff, split if split and split.has_answers else None)
        if collection := split and split.collection:
            message = "The collection has no such passage; it takes a rank and earns nothing."
            for question, hits in run.answers.items():
                for passage in filter(collection.lacks, ranking(hits, settings.cutoff)):
                    meant = [] if collection.own else passages_meant(passage)
                    detail = quote(passage) + (
                        f" (its verses are in {', '.join(meant[:3])})" if meant else ""
                    )
                    rule = RULES["unknown-passage"]._replace(fix="" if meant else "--drop-wasted")
                    yield RULES.finding("unknown-passage", message, question, detail=detail, rule=rule)

    def score(self, run: RetrievalRun, split: RetrievalSplit) -> Mapping[str, Mapping[str, float]]:
        ranked = run.ranking()
        return {
            q.question_id: judge(ranked.get(q.question_id, [])[: split.cutoff], q.answers, q.unanswerable)
            for q in split
        }


RETRIEVAL = Retrieval()


def _names_passage(row: Sequence[str]) -> bool:
    return any(map(_OWN_FIELD.fullmatch, row[1:4])) and not any(map(ARABIC.search, row[:5]))


def _check_rankings(run: RetrievalRun, cutoff: int, gold: RetrievalSplit | None = None) -> Iterator[Finding]:
    """With the gold, a tie is named only where its order changes the score."""
    for question, hits in run.answers.items():
        if len(hits) > cutoff:
            message = f"The question has more than {cutoff} passages; only the best {cutoff} count."
            yield RULES.finding("too-many-answers", message, question, detail=f"{len(hits)} passages")
        if len(hits) > 1 and NO_ANSWER in ranking(hits, cutoff):
            message = "-1 stands among other passages. It then takes a rank, and does not say “no answer”."
            yield RULES.finding("mixed-abstention", message, question)
        if gold is None:
            tie, effect = _first_tie(hits, cutoff, lambda passage: passage), "can change"
        else:
            relevant = set(gold.items[question].answers if question in gold.items else ())
            tie, effect = _first_tie(hits, cutoff, relevant.__contains__), "changes"
        if tie:
            message = (
                f"Scores tie in single precision, which {effect} the result: "
                "the passage whose id sorts last comes first, whatever the ranks say."
            )
            yield RULES.finding(
                "tied-score", message, question, detail=", ".join(tie[:3]) + ", …" * (len(tie) > 3)
            )


def _first_tie(hits: Sequence[Hit], cutoff: int, worth: Callable[[str], object]) -> list[str]:
    """The first passages within the cut-off that share a score, and are not all worth the same."""
    above = 0
    for _, same in groupby(hits, key=lambda hit: single(hit.score)):
        tied = ranking(same)
        if above < cutoff and len(set(map(worth, tied))) > 1:
            return tied
        above += len(tied)
    return []
