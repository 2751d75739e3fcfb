"""From a language model's replies to a run of the whole task."""

from __future__ import annotations

from qrcd_eval.detect import Selector
from qrcd_eval.documents import Document
from qrcd_eval.mending import Change, FixOptions, Repair
from qrcd_eval.model import AnyTask
from qrcd_eval.replies.files import Replies
from qrcd_eval.replies.recall import Recall
from qrcd_eval.tasks.whole.runs import Answer, as_entries


def from_replies(
    task: AnyTask, document: Document, replies: Replies, selector: Selector, options: FixOptions
) -> Repair:
    ids = task.read_run(document.holding({key: [] for key in replies.by_id}))
    data = selector.data_for(ids).fitting(ids)
    recall = Recall(
        ids.name,
        replies,
        nearest=options.nearest,
        keep_ranks=options.keep_ranks,
        drop_outside=options.drop_outside,
    )
    run, changes = {}, recall.changes
    for question, places in recall.places.items():
        ranked = enumerate(places[: data.cutoff], 1)
        run[question] = as_entries(
            [
                Answer(p.text, 1 / at, p.tokens, p.verses) if p else Answer("", 1 / at, None, None)
                for at, p in ranked
            ]
        )
        if len(places) > data.cutoff:
            changes.append(Change(f"dropped the answers after the first {data.cutoff}", question))
    return Repair(run, tuple(changes), quotes=recall.counts, lost=recall.lost, split=data.split)
