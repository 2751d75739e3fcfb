"""The order in which a run is mended, and when to refuse."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from qrcd_eval.core.errors import QrcdError, RunError
from qrcd_eval.reading.repair import indices, steps
from qrcd_eval.reading.repair.draft import Change, Draft, Entry
from qrcd_eval.reading.runs.document import Document
from qrcd_eval.core.findings import Finding
from qrcd_eval.reading.runs.parsing import RunSource, as_document, parse_run
from qrcd_eval.reading.runs.shapes import convert, is_gold, name_shape
from qrcd_eval.reading.runs.writing import RunDict
from qrcd_eval.model.selection import SplitChoice, as_selector
from qrcd_eval.reading.checks import check_split


@dataclass(frozen=True)
class Repair:
    run: RunDict = field(repr=False)
    changes: tuple[Change, ...]


def fix(
    run: RunSource,
    split: SplitChoice = None,
    *,
    order: str | None = None,
    snap: bool = False,
    drop_wasted: bool = False,
    drop_outside: bool = False,
    reindex: bool = False,
    encoding: str | None = None,
) -> Repair:
    """A copy of the run that the organisers' checker accepts. Fixing that again changes nothing.

    The ranking stays as it is, unless `order` is `rank` or `score`. `snap`, `reindex` and the two `drop`
    options change scores.
    """
    if order not in (None, "list", "rank", "score"):
        raise QrcdError(f"There is no order {order!r}. Choose list, rank or score.")
    document, changes = _in_run_shape(as_document(run, encoding))
    parsed = parse_run(document)
    refusals = [f for f in parsed.findings if f.blocks_scoring and not (order and f.code == "rank-order")]
    if refusals:
        raise RunError(parsed.name, refusals)
    ambiguous = {finding.pq_id for finding in parsed.findings if finding.code == "rank-order"}

    selector = as_selector(split).by_gold_alone()  # a run that lacks its indices is to get them
    edition = selector.edition_for(parsed)
    needs_passages = snap or drop_outside or edition.positional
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
        if snap:
            steps.snap_to_passage(draft)
        if drop_outside:
            steps.drop_outside_passage(draft)
        if edition.positional and (lost := indices.mend_indices(draft, segmenter, reindex)):
            refusals += lost
            continue
        if drop_wasted:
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
        raise QrcdError(f"{parsed.name}: no answer would be left. `qrcd-eval validate` says why.")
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
