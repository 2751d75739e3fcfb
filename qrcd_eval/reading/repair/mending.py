"""The order in which a run is mended, and when to refuse."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from qrcd_eval.core.advice import command
from qrcd_eval.core.errors import QrcdError, RunError
from qrcd_eval.core.findings import Finding
from qrcd_eval.core.run_file import RunFile
from qrcd_eval.model.checks import check_split
from qrcd_eval.model.repair import Change, FixOptions, Repair
from qrcd_eval.model.selection import Selector
from qrcd_eval.model.task import AnyTask
from qrcd_eval.reading.editions import EDITIONS
from qrcd_eval.reading.repair import indices, steps
from qrcd_eval.reading.repair.draft import Draft, Entry
from qrcd_eval.reading.runs.document import Document, read_document
from qrcd_eval.reading.runs.parsing import parse_run
from qrcd_eval.reading.runs.shapes import convert, is_gold, name_shape
from qrcd_eval.reading.runs.writing import RunDict


def fix(task: AnyTask, file: RunFile, selector: Selector, options: FixOptions) -> Repair:
    document, changes = _in_run_shape(read_document(file))
    parsed, order = parse_run(document, task), options.order
    refusals = [f for f in parsed.findings if f.blocks_scoring and not (order and f.code == "rank-order")]
    if refusals:
        raise RunError(parsed.name, refusals)
    ambiguous = {finding.pq_id for finding in parsed.findings if finding.code == "rank-order"}

    edition = EDITIONS[selector.edition_for(parsed).name]
    needs_passages = options.snap or options.drop_outside or edition.positional
    loaded = selector.split_for(parsed, answers=False) if needs_passages else None
    if loaded and (mismatch := check_split(parsed, loaded)):
        raise RunError(parsed.name, [mismatch])
    segmenter, cutoff = (loaded.segmenter, loaded.cutoff) if loaded else (selector.segmenter, edition.cutoff)

    mended: RunDict = {}
    given: Any = document.value
    for pq_id, answers in given.items():
        entries = [Entry(position, dict(fields)) for position, fields in enumerate(answers, 1)]
        draft = Draft(pq_id, loaded.pairs.get(pq_id) if loaded else None, entries)
        if order in ("rank", "score"):
            refusals += steps.reorder(draft, order, pq_id in ambiguous)
        if options.snap:
            steps.snap_to_passage(draft)
        if options.drop_outside:
            steps.drop_outside_passage(draft)
        if edition.positional and (lost := indices.mend_indices(draft, segmenter, options.reindex)):
            refusals += lost
            continue
        if options.drop_wasted:
            steps.drop_wasted_ranks(draft, segmenter, edition.positional)
        if len(draft.entries) > cutoff:
            kept = indices.counted_entries(draft, segmenter, cutoff) if edition.positional else draft.entries
            _keep(draft, kept[:cutoff], f"not among the {cutoff} that count")
        steps.renumber(draft)
        if draft.entries or edition.abstains:
            mended[pq_id] = [entry.fields for entry in draft.entries]
        if not draft.entries and (answers or not edition.abstains):
            draft.log(
                'now says "no answer"' if edition.abstains else "left out, having no answer; it scores 0"
            )
        changes += draft.changes
    if refusals:
        raise RunError(parsed.name, refusals)
    if not mended:
        raise QrcdError(f"{parsed.name}: no answer would be left. {command('validate')} says why.")
    return Repair(mended, tuple(changes))


def _keep(draft: Draft, kept: list[Entry], reason: str) -> None:
    positions = {entry.position for entry in kept}
    draft.drop(lambda entry: None if entry.position in positions else reason)


def _in_run_shape(document: Document) -> tuple[Document, list[Change]]:
    changes = [Change("re-encoded as plain UTF-8") for f in document.findings if f.code == "not-plain-utf8"]
    shape = None if is_gold(document.value) else name_shape(document.value)
    if shape is None:
        return document, changes
    try:
        return replace(document, value=convert(document.value)), [*changes, Change(f"converted from {shape}")]
    except ValueError as error:
        finding = Finding("other-shape", f"It is {shape}, but {error}.", mendable=False)
        raise RunError(document.name, [finding]) from None
