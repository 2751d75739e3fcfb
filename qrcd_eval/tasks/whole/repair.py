"""Mending a run, each answer as 2023 reading would in its own passage; and making one from replies."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from qrcd_eval.documents import Document, RunFile
from qrcd_eval.findings import Finding, RunError
from qrcd_eval.mending import Change, Repair
from qrcd_eval.model import AnyTask, check_split
from qrcd_eval.quran.search import load_index
from qrcd_eval.quran.text import Reference, load_quran
from qrcd_eval.replies.files import Replies, read_replies
from qrcd_eval.replies.recall import Recall, RecallRepair
from qrcd_eval.selection import Selector
from qrcd_eval.tasks.reading.pairs import Pair, TokenSpan
from qrcd_eval.tasks.reading.repair.draft import LEFT_OUT, Draft, Entry
from qrcd_eval.tasks.reading.repair.indices import mend_indices
from qrcd_eval.tasks.reading.repair.mending import not_empty
from qrcd_eval.tasks.reading.repair.values import FixOptions
from qrcd_eval.tasks.reading.runs import END, START
from qrcd_eval.tasks.whole.runs import Answer, WholeRun, as_entries, parse, read_by_question
from qrcd_eval.tasks.whole.splits import Position, Text, WholeSplit, as_whole
from qrcd_eval.tasks.whole.task import EDITION

_STAND_IN = ".", (4, 4), Reference(1, 1, 1)
"""A full stop takes a rank, and earns nothing."""


def fix(task: AnyTask, file: RunFile, selector: Selector, given: Mapping[str, Any]) -> Repair:
    options = FixOptions.of(task, given)
    if replies := read_replies(file, assume=options.replies):
        return _from_replies(task, file.name, replies, selector, options)
    document = read_by_question(file)
    run = parse(document, task)
    mendable = {"bad-passage", *(["rank-order"] if options.order else [])}
    if refusals := [found for found in run.findings if found.blocks_scoring and found.code not in mendable]:
        raise RunError(run.name, refusals)
    split = _split_for(run, selector)
    mender = _Mender(run, split.text if split else Text(load_quran(), selector.segmenter), options)
    cutoff = split.cutoff if split else selector.cutoff or EDITION.cutoff
    entries: Any = document.value
    drafts = [mender.mend(question, entries[question], cutoff) for question in run.answers]
    if mender.refusals:
        raise RunError(run.name, mender.refusals)
    mended = not_empty({d.pq_id: [e.fields for e in d.entries] for d in drafts if not d.left_out}, run.name)
    changes = [Change("re-encoded as plain UTF-8") for f in run.findings if f.code == "not-plain-utf8"]
    return Repair(mended, (*changes, *(change for draft in drafts for change in draft.changes)), split=split)


def _split_for(run: WholeRun, selector: Selector) -> WholeSplit | None:
    """The Qur'an is all that mending needs, so the questions may be anyone's."""
    split, _ = selector.passages_for(run)
    if split and (mismatch := check_split(run, split)):
        raise RunError(run.name, [mismatch])
    return as_whole(split) if split else None


def _from_replies(
    task: AnyTask, name: str, replies: Replies, selector: Selector, options: FixOptions
) -> Repair:
    split = _split_for(parse(Document(name, {key: [] for key in replies.by_id}, ()), task), selector)
    recall = Recall(
        name,
        replies,
        nearest=options.nearest,
        keep_ranks=options.keep_ranks,
        drop_outside=options.drop_outside,
    )
    cutoff = split.cutoff if split else selector.cutoff or EDITION.cutoff
    run, changes = {}, recall.changes
    for question, places in recall.places.items():
        ranked = enumerate(((p.text, p.tokens, p.verses) if p else _STAND_IN for p in places[:cutoff]), 1)
        run[question] = as_entries(
            [Answer(text, 1 / at, span, verses) for at, (text, span, verses) in ranked]
        )
        if len(places) > cutoff:
            changes.append(Change(f"dropped the answers after the first {cutoff}", question))
    return RecallRepair(run, tuple(changes), quotes=recall.counts, lost=recall.lost, split=split)


def _move(entry: Entry, text: str, span: TokenSpan, passage: Reference) -> None:
    entry.fields.update({"passage": passage.passage_id, "answer": text, START: span[0], END: span[1]})


class _Mender:
    def __init__(self, run: WholeRun, text: Text, options: FixOptions) -> None:
        self.run, self.text, self.options = run, text, options
        self.refusals: list[Finding] = []
        self.ambiguous = {found.pq_id for found in run.findings if found.code == "rank-order"}
        self.unnamed = {(f.pq_id, f.position): f for f in run.findings if f.code == "bad-passage"}

    def mend(self, question: str, given: list[dict[str, Any]], cutoff: int) -> Draft:
        draft = Draft(question, None, [Entry(at, dict(entry)) for at, entry in enumerate(given, 1)])
        if self.options.order in ("rank", "score"):
            self.refusals += draft.reorder(self.options.order, question in self.ambiguous)
        by_passage: dict[Reference, list[Entry]] = {}
        for entry in draft.entries:
            if passage := self.run.answers[question][entry.position - 1].passage or self._find(draft, entry):
                by_passage.setdefault(passage, []).append(entry)
        kept = {e.position for p, entries in by_passage.items() for e in self._within(draft, p, entries)}
        draft.entries = [entry for entry in draft.entries if entry.position in kept]
        if self.options.drop_wasted and not self.refusals:
            draft.drop_wasted_ranks(self._positions)
        counted = {entry.position for entry in draft.entries[:cutoff]}
        draft.drop(lambda entry: None if entry.position in counted else f"not among the {cutoff} that count")
        draft.renumber()
        if not draft.entries and not draft.abstains:
            draft.leave_out(LEFT_OUT)
        return draft

    def _find(self, draft: Draft, entry: Entry) -> Reference | None:
        """The verses of an answer that names none, if its words stand in only one place."""
        places = load_index().find(entry.answer.text).location.places
        if len(places) == 1:
            [place] = places
            _move(entry, place.text, place.tokens, place.verses)
            draft.log(f"placed in {place.reference} by its text", entry)
            return place.verses
        if places or not (self.options.drop_outside or draft.abstains):
            self.refusals += filter(None, [self.unnamed.get((draft.pq_id, entry.position))])
        draft.log("dropped, not in the Qur'an", entry)
        return None

    def _within(self, draft: Draft, passage: Reference, entries: list[Entry]) -> list[Entry]:
        own = Draft(draft.pq_id, Pair(draft.pq_id, " ".join(self.text.tokens(passage)), ""), entries)
        own.changes = draft.changes
        if self.options.snap or self.options.nearest:
            own.snap_to_passage(self.options.nearest)
        if self.options.drop_outside:
            own.drop_outside_passage()
        refusals = mend_indices(own, self.text.segmenter, replace(self.options, keep_ranks=False), False)
        if not self.options.keep_ranks:
            self.refusals += refusals
            return own.entries
        lost = {refusal.position for refusal in refusals}
        for entry in (entry for entry in own.entries if entry.position in lost):
            draft.log("not in its passage; a full stop keeps its rank, and earns nothing", entry)
            _move(entry, *_STAND_IN)
        return own.entries

    def _positions(self, entry: Entry) -> tuple[Position, ...] | None:
        assert entry.answer.span
        return self.text.span(Reference.parse(entry.fields["passage"]), entry.answer.span).positions or None
