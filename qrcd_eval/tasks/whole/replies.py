"""From a language model's replies to a run of the whole task."""

from __future__ import annotations

from qrcd_eval.detect import Selector
from qrcd_eval.documents import Document
from qrcd_eval.mending import Change, FixOptions, Repair
from qrcd_eval.model import AnyTask
from qrcd_eval.quran.text import load_quran
from qrcd_eval.replies.files import Replies
from qrcd_eval.taking import Taken, Taking
from qrcd_eval.tasks.whole.runs import Answer, as_entries


def from_replies(
    task: AnyTask, document: Document, replies: Replies, selector: Selector, options: FixOptions
) -> Repair:
    ids = task.read_run(document.holding({key: [] for key in replies.by_id}))
    data = selector.data_for(ids).fitting(ids)
    taking = Taking(replies, data, options, keeps=True)
    run, changes = {}, []
    for question, taken in taking.answers.items():
        run[question] = as_entries([_answer(one, 1 / at) for at, one in enumerate(taken[: data.cutoff], 1)])
        if len(taken) > data.cutoff:
            changes.append(Change(f"dropped the answers after the first {data.cutoff}", question))
    return taking.finished(Repair(run, tuple(changes)))


def _answer(taken: Taken, score: float) -> Answer:
    """It is made of whole tokens, though a quote may start after a prefix."""
    if not (place := taken.place):
        return Answer(taken.offer.text, score, None, None)
    tokens = load_quran().text(place.verses, spaced=True).split()[place.tokens[0] : place.tokens[1] + 1]
    return Answer(" ".join(tokens), score, place.tokens, place.verses)
