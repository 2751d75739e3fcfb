"""From a language model's replies to the passages that hold their quotes and references, in their order."""

from __future__ import annotations

from functools import partial

from qrcd_eval.detect import Selector
from qrcd_eval.documents import Document
from qrcd_eval.findings import QrcdError
from qrcd_eval.mending import FixOptions, Repair
from qrcd_eval.model import AnyTask
from qrcd_eval.replies.files import Replies
from qrcd_eval.taking import Taking
from qrcd_eval.tasks.retrieval.runs import RetrievalRun, as_text, ranking_of
from qrcd_eval.tasks.retrieval.splits import Collection


def from_replies(
    task: AnyTask, document: Document, replies: Replies, selector: Selector, options: FixOptions
) -> Repair:
    options.only(
        ("replies", "id_field", "reply_field", "retrieved", "top", "nearest", "drop_outside", "drop_wasted"),
        task,
    )
    ids = RetrievalRun(document.name, dict.fromkeys(replies.by_id, ()), task=task)
    data = selector.data_for(ids).fitting(ids)
    if data.split and data.split.collection != Collection():
        raise QrcdError(f"{ids.name} holds replies, which can only be turned into the Qur'an's own passages.")
    taking = Taking(replies, data, options, keeps=False)
    run = {
        question: ranking_of((one.place.verses for one in taken), data.cutoff)
        for question, taken in taking.answers.items()
    }
    return taking.finished(Repair(run, (), as_text=partial(as_text, tag="replies")))
