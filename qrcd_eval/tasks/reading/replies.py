"""From a language model's replies to a reading run."""

from __future__ import annotations

import re
from contextlib import suppress

from qrcd_eval.detect import Data, Selector
from qrcd_eval.documents import Document
from qrcd_eval.findings import QrcdError
from qrcd_eval.mending import Change, Draft, FixOptions, Repair
from qrcd_eval.model import AnyTask
from qrcd_eval.replies.files import Replies
from qrcd_eval.taking import Taken, Taking
from qrcd_eval.tasks.reading.edition import ReadingEdition
from qrcd_eval.tasks.reading.indices import stand_in
from qrcd_eval.tasks.reading.mending import ReadingMender
from qrcd_eval.tasks.reading.pairs import Pair
from qrcd_eval.tasks.reading.runs import Answer, to_dict

_SEPARATOR = re.compile("[-_:\t]")
"""In an id, any of these may stand for another, since Anthropic allows no colon."""


def from_replies(
    task: AnyTask, document: Document, replies: Replies, selector: Selector, options: FixOptions
) -> Repair:
    if options.retrieved:
        raise QrcdError("Reading pairs have their own passages. Leave out the retrieval run.")
    split = selector.split_for(
        task.read_run(document.holding({key: [] for key in replies.by_id})), answers=False
    )
    own = {_SEPARATOR.sub("_", key): key for key in split.items} | {key: key for key in split.items}
    by_id = {own.get(k) or own.get(_SEPARATOR.sub("_", k), k): reply for k, reply in replies.by_id.items()}
    # The quotes are placed here; what is left to mend is the cut-off, and stop words if that was asked for.
    mender = ReadingMender(task, selector, FixOptions(drop_wasted=options.drop_wasted))
    mender.data = data = Data.of(split).fitting(task.read_run(document.holding({key: [] for key in by_id})))
    mender.changes = [
        Change(f"left out, since {split.name} has no passage for it", k) for k in by_id if k not in own
    ]
    known = replies._replace(by_id={key: reply for key, reply in by_id.items() if key in own})
    taking = Taking(known, data, options, keeps=options.keep_ranks or not data.edition.positional)
    drafts = []
    for key in (key for key in split.items if key in by_id):
        ranked = enumerate(taking.answers.get(key, ()), 1)
        answers = [_answer(one, split.items[key], data.edition, 1 / rank) for rank, one in ranked]
        drafts.append(Draft(key, to_dict({key: answers})[key]))
        drafts[-1].left_out = key not in taking.answers
    with suppress(QrcdError):  # no answer is left
        return taking.finished(mender.finish(document.name, drafts))
    return taking.finished(Repair({}, ()))


def _answer(taken: Taken, pair: Pair, edition: ReadingEdition, score: float) -> Answer:
    """Where an answer needs no indices, a wrong one scores what the organisers would give it."""
    if taken.place:
        start, end = taken.place.characters
        return edition.answer_at(pair, start, end, score)
    answer = stand_in(pair, taken.offer.text)[0] if edition.positional else Answer(taken.offer.text)
    return answer._replace(score=score)
