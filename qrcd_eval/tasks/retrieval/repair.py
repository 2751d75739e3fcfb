"""Mending a run. The copy keeps its score, unless an option is given or it names verses for passages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from qrcd_eval.documents import RunFile
from qrcd_eval.findings import QrcdError, RunError
from qrcd_eval.io import PathLike, write_file
from qrcd_eval.mending import Change, Repair
from qrcd_eval.model import AnyTask, check_split, known_options
from qrcd_eval.replies.files import Replies, answers_questions, read_replies
from qrcd_eval.replies.recall import Recall, RecallRepair
from qrcd_eval.selection import Selector
from qrcd_eval.tasks.retrieval.catalog import EDITION, passages_meant
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER
from qrcd_eval.tasks.retrieval.parsing import read_listing
from qrcd_eval.tasks.retrieval.runs import (
    Hit,
    RetrievalRun,
    RunDict,
    as_text,
    by_score,
    falling,
    ranking_of,
    without_repeats,
)
from qrcd_eval.tasks.retrieval.splits import Collection, as_retrieval
from qrcd_eval.wording import advice, counted, option

_MENDED_BY_WRITING = {
    "not-plain-utf8": "saved as UTF-8",
    "other-shape": "converted to the organisers' six columns",
    "header": "removed the header",
    "blank-line": "removed blank lines",
    "separators": "put one tab between the fields",
    "bad-tag": "gave every line the same one-word tag",
    "not-q0": "wrote Q0 as the second field",
    "bad-rank": "wrote the ranks as whole numbers",
    "score-notation": "wrote the scores as plain decimals",
}


@dataclass(frozen=True)
class RetrievalRepair(RecallRepair):
    tag: str

    def write(self, path: PathLike) -> None:
        write_file(path, as_text(self.run, self.tag))


def fix(task: AnyTask, file: RunFile, selector: Selector, options: Mapping[str, Any]) -> Repair:
    if (options.get("replies") or answers_questions(file)) and (replies := read_replies(file, assume=True)):
        return _from_replies(task, file.name, replies, selector, options)
    order = known_options(task, options, ("order", "drop_wasted")).get("order")
    listing = read_listing(file, task.suffix)
    run = listing.as_run(file.name, task)
    split, _ = selector.passages_for(run)
    mendable = {
        "other-shape",
        "repeated-passage",
        *(["bad-score"] if order in ("list", "rank") else []),
    }
    refusals = [found for found in run.findings if found.blocks_scoring and found.code not in mendable]
    if split and (mismatch := check_split(run, split)):
        refusals.append(mismatch)
    if refusals:
        raise RunError(run.name, refusals)
    cutoff = split.cutoff if split else selector.cutoff or EDITION.cutoff
    collection = as_retrieval(split).collection if split else Collection()

    codes = {found.code for found in run.findings}
    changes = [Change(what) for code, what in _MENDED_BY_WRITING.items() if code in codes]
    mended: RunDict = {}
    for question, listed in listing.hits.items():
        ordered = _ordered(question, listed, order)
        if collection == Collection():
            changes += [
                Change(f"{hit.passage} names verses, and became {', '.join(meant)}", question)
                for hit in ordered
                if collection.lacks(hit.passage) and (meant := passages_meant(hit.passage))
            ]
            ordered = [
                hit._replace(passage=p)
                for hit in ordered
                for p in passages_meant(hit.passage) or [hit.passage]
            ]
        distinct = without_repeats(ordered)
        useful = _useful(distinct, collection if split else None) if options.get("drop_wasted") else distinct
        mended[question] = falling(useful[:cutoff])
        dropped = {
            "repeated a better line": len(ordered) - len(distinct),
            "wasted a rank": len(distinct) - len(useful),
            f"came after the best {cutoff}": len(useful[cutoff:]),
        }
        changes += [
            Change(f"dropped {counted(count, 'line')} that {why}", question)
            for why, count in dropped.items()
            if count
        ]
        changes += [Change(what, question) for what in _rewritten(useful[:cutoff], mended[question])]
    return RetrievalRepair(mended, tuple(changes), listing.tag, split=split)


def _from_replies(
    task: AnyTask, name: str, replies: Replies, selector: Selector, options: Mapping[str, Any]
) -> Repair:
    """The passages that hold each reply's quotes and references, in their order."""
    known_options(task, options, ("replies", "nearest", "drop_outside", "drop_wasted"))
    ids = RetrievalRun(name, dict.fromkeys(replies.by_id, ()), (), task=task)
    split, _ = selector.passages_for(ids)
    if split and (mismatch := check_split(ids, split)):
        raise RunError(name, [mismatch])
    if split and as_retrieval(split).collection != Collection():
        raise QrcdError(f"{name} holds replies, which can only be turned into the Qur'an's own passages.")
    recall = Recall(name, replies, nearest="nearest" in options, drop_outside="drop_outside" in options)
    cutoff = split.cutoff if split else selector.cutoff or EDITION.cutoff
    run = {
        question: ranking_of((place.verses for place in places if place), cutoff)
        for question, places in recall.places.items()
    }
    changes = tuple(recall.changes)
    return RetrievalRepair(run, changes, "replies", quotes=recall.counts, lost=recall.lost, split=split)


def _ordered(question: str, listed: Sequence[Hit], order: str | None) -> list[Hit]:
    if order == "list":
        return list(listed)
    if order != "rank":
        return by_score(listed)
    ranks = {hit.rank for hit in listed}
    if None in ranks or len(ranks) < len(listed):
        fault = f"The ranks of question {question} are missing or tied, so they cannot order it."
        raise QrcdError(
            advice(fault, " Use ", option("order", "score"), " or ", option("order", "list"), ".")
        )
    return sorted(listed, key=lambda hit: hit.rank or 0)


def _useful(hits: Sequence[Hit], collection: Collection | None) -> list[Hit]:
    """Without unknown passages, and without -1 among others. A question keeps at least one line."""
    known = [hit for hit in hits if not (collection and collection.lacks(hit.passage))]
    return [hit for hit in known if hit.passage != NO_ANSWER] or known or [hits[0]]


def _rewritten(hits: Sequence[Hit], scores: dict[str, float]) -> Iterator[str]:
    if list(hits) != sorted(hits, key=lambda hit: hit.line):
        yield "put the lines in the order of the ranking"
    if any(hit.rank not in (None, rank) for rank, hit in enumerate(hits, 1)):
        yield "numbered the ranks 1, 2, 3…"
    if any(hit.score != scores[hit.passage] for hit in hits):
        yield "made the scores fall with the ranking"
