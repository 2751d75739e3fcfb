"""The order in which a run is mended, and when to refuse."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from qrcd_eval.documents import Document, RunFile
from qrcd_eval.findings import QrcdError, RunError
from qrcd_eval.mending import Change, Repair
from qrcd_eval.model import AnyTask, Split, check_split
from qrcd_eval.replies.files import REPLIES, is_gold, read_records, replies_in
from qrcd_eval.selection import Selector
from qrcd_eval.tasks.reading.repair.draft import Draft, Entry
from qrcd_eval.tasks.reading.repair.menders import mender_for
from qrcd_eval.tasks.reading.repair.replies import Placing
from qrcd_eval.tasks.reading.repair.values import FixOptions, QuoteCounts, ReadingRepair
from qrcd_eval.tasks.reading.rules import RULES
from qrcd_eval.tasks.reading.runs import ReadingRun, RunDict, convert, name_shape, parse_run, to_dict
from qrcd_eval.tasks.reading.splits import EDITIONS, ReadingSplit, as_reading
from qrcd_eval.wording import advice, command


def fix(task: AnyTask, file: RunFile, selector: Selector, given: Mapping[str, Any]) -> Repair:
    options = FixOptions.of(task, given)
    document = read_records(file)
    changes = [Change("re-encoded as plain UTF-8") for f in document.findings if f.code == "not-plain-utf8"]
    shape = name_shape(document.value)
    if shape == REPLIES or options.replies:
        repair = _fix_replies(task, document, selector, options)
    else:
        if shape and not is_gold(document.value):
            with _converting(document, shape):
                run, nulls = convert(document.value)
            document = replace(document, value=run)
            changes += [
                Change(f"converted from {shape}"),
                *(Change('null read as "no answer"', n) for n in nulls),
            ]
        repair = _fix_run(task, document, selector, options)
    return replace(repair, changes=(*changes, *repair.changes))


def _fix_run(task: AnyTask, document: Document, selector: Selector, options: FixOptions) -> Repair:
    given, renamed = _without_tabs(document.value, selector)
    parsed, order = parse_run(replace(document, value=given), task), options.order
    refusals = [f for f in parsed.findings if f.blocks_scoring and not (order and f.code == "rank-order")]
    if refusals:
        raise RunError(parsed.name, refusals)
    ambiguous = {finding.pq_id for finding in parsed.findings if finding.code == "rank-order"}

    edition = EDITIONS[selector.edition_for(parsed).name]
    checks_quotes = options.snap or options.nearest or options.drop_outside
    split = _split_for(parsed, selector, options) if checks_quotes or edition.positional else None
    mender = mender_for(edition, split, selector.segmenter, options)

    counts: Counter[str] = Counter()
    drafts = []
    for pq_id, answers in given.items():
        entries = [Entry(position, dict(answer)) for position, answer in enumerate(answers, 1)]
        draft = Draft(pq_id, split.pairs.get(pq_id) if split else None, entries)
        if checks_quotes:
            counts.update(draft.outcomes())
        if order in ("rank", "score"):
            refusals += draft.reorder(order, pq_id in ambiguous)
        refusals += mender.mend(draft)
        drafts.append(draft)
    if refusals:
        raise RunError(parsed.name, refusals)
    run = not_empty(mender.run_of(drafts), parsed.name)
    changes = (*renamed, *(change for draft in drafts for change in draft.changes))
    return ReadingRepair(run, changes, quotes=QuoteCounts(**counts) if checks_quotes else None, split=split)


def _fix_replies(task: AnyTask, document: Document, selector: Selector, options: FixOptions) -> Repair:
    replies = replies_in(document)
    responses, renamed = _without_tabs(replies.by_id, selector)
    ids = parse_run(replace(document, value={pq_id: [] for pq_id in responses}), task)
    split = _split_for(ids, selector, options)
    placing = Placing(split, options)
    # The quotes are placed by now; what is left is the cut-off, and stop words if that was asked for.
    mender = mender_for(split.edition, split, split.segmenter, FixOptions(drop_wasted=options.drop_wasted))
    drafts = []
    order = {pq_id: number for number, pq_id in enumerate(split.pairs)}  # replies arrive in any order
    for pq_id, response in sorted(responses.items(), key=lambda item: order.get(item[0], len(order))):
        answers = placing.answers(pq_id, response)
        entries = [Entry(*entry) for entry in enumerate(to_dict({pq_id: answers or []})[pq_id], 1)]
        drafts.append(Draft(pq_id, split.pairs.get(pq_id), entries, left_out=answers is None))
        mender.mend(drafts[-1])
    run = mender.run_of(drafts)
    lost = placing.counts.pop("lost", 0)
    quotes = QuoteCounts(**placing.counts)
    repeats = (Change("has another reply, which is ignored", pq_id) for pq_id in replies.repeats)
    changes = (
        *renamed,
        *repeats,
        *placing.changes,
        *(change for draft in drafts for change in draft.changes),
    )
    if not run:
        raise QrcdError(f"{document.name}: no answer would be left, so it scores 0. {quotes}")
    return ReadingRepair(
        run, (Change(f"converted from {REPLIES}"), *changes), quotes=quotes, split=split, lost=lost
    )


def _without_tabs(by_id: Any, selector: Selector) -> tuple[Any, list[Change]]:
    """Some copies of QRCD have a tab in their ids in place of `_`. Gold of your own may have either."""
    if not (isinstance(by_id, dict) and any("\t" in str(key) for key in by_id)) or hasattr(by_id, "repeated"):
        return by_id, []
    own = selector.split.items if isinstance(selector.split, Split) else ()
    if any("\t" in key for key in own) or (selector.gold_file and "\\t" in selector.gold_file.text):
        return by_id, []
    renamed = {str(key).replace("\t", "_"): value for key, value in by_id.items()}
    if len(renamed) < len(by_id):
        raise QrcdError("An id is given twice, once with a tab and once with _. Keep the one that you mean.")
    return renamed, [Change("ids written with _ in place of a tab")]


def _split_for(run: ReadingRun, selector: Selector, options: FixOptions) -> ReadingSplit:
    split = as_reading(selector.split_for(run, answers=options.keep_ranks))
    if mismatch := check_split(run, split):
        raise RunError(run.name, [mismatch])
    return split


def not_empty(run: RunDict, name: str) -> RunDict:
    if not run:
        raise QrcdError(advice(f"{name}: no answer would be left. ", command("validate"), " says why."))
    return run


@contextmanager
def _converting(document: Document, shape: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        finding = RULES.finding("other-shape", f"It is {shape}, but {error}.", mendable=False)
        raise RunError(document.name, [finding]) from None
