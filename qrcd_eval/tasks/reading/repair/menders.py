"""What mending one pair's answers takes in each edition."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from qrcd_eval.arabic.segmenters import Segmenter
from qrcd_eval.findings import Finding
from qrcd_eval.tasks.reading.edition import ReadingEdition
from qrcd_eval.tasks.reading.repair import indices
from qrcd_eval.tasks.reading.repair.draft import LEFT_OUT, Draft, Entry
from qrcd_eval.tasks.reading.repair.values import FixOptions
from qrcd_eval.tasks.reading.runs import Answer, RunDict, has_terms, to_dict
from qrcd_eval.tasks.reading.splits import ReadingSplit


@dataclass(frozen=True)
class Mender:
    """For answers that are text alone, as in 2022."""

    edition: ReadingEdition
    segmenter: Segmenter
    cutoff: int
    options: FixOptions
    knows_gold: bool

    def mend(self, draft: Draft) -> list[Finding]:
        """Returns the refusals, if the answers cannot be mended."""
        if self.options.snap or self.options.nearest:
            draft.snap_to_passage(self.options.nearest)
        if self.options.drop_outside:
            draft.drop_outside_passage()
        if refusals := self._locate(draft):
            return refusals
        if self.options.drop_wasted and not self._stands_in(draft):
            draft.drop_wasted_ranks(self._identity)
        if len(draft.entries) > self.cutoff:
            kept = {entry.position for entry in self._counted(draft)}
            draft.drop(lambda e: None if e.position in kept else f"not among the {self.cutoff} that count")
        draft.renumber()
        if not draft.entries and not draft.left_out:
            self._settle_empty(draft)
        return []

    def run_of(self, drafts: Sequence[Draft]) -> RunDict:
        return {draft.pq_id: [e.fields for e in draft.entries] for draft in drafts if not draft.left_out}

    def _identity(self, entry: Entry) -> Hashable | None:
        text, _, span = self.edition.as_judged(entry.answer, None)
        return (text, span) if has_terms(text, self.segmenter) else None

    def _stands_in(self, draft: Draft) -> bool:
        """Whether the pair has only what `run_of` gave it in place of an answer."""
        return False

    def _locate(self, draft: Draft) -> list[Finding]:
        return []

    def _counted(self, draft: Draft) -> list[Entry]:
        return draft.entries[: self.cutoff]

    def _settle_empty(self, draft: Draft) -> None:
        draft.leave_out("left out, having no answer; it scores 0")


class IndexMender(Mender):
    """For answers with token indices, where `[]` says "no answer", as in 2023."""

    def run_of(self, drafts: Sequence[Draft]) -> RunDict:
        """An empty run cannot be scored. A full stop is neither an answer nor an abstention."""
        if run := super().run_of(drafts):
            return run
        stops = {}
        for draft in drafts:
            if draft.pair:
                last = len(draft.pair.passage.split()) - 1
                stops[draft.pq_id] = [Answer(".", 1.0, (last, last))]
                draft.log(
                    "given a full stop in place of an answer, so that the run can be scored; it scores 0"
                )
        return to_dict(stops)

    def _stands_in(self, draft: Draft) -> bool:
        return draft.given == ["."]

    def _locate(self, draft: Draft) -> list[Finding]:
        return indices.mend_indices(draft, self.segmenter, self.options, self.knows_gold)

    def _counted(self, draft: Draft) -> list[Entry]:
        return indices.counted_entries(draft, self.segmenter, self.cutoff)

    def _settle_empty(self, draft: Draft) -> None:
        if not draft.abstains:
            draft.leave_out(LEFT_OUT)
        elif draft.given:
            draft.log('now says "no answer"')


def mender_for(
    edition: ReadingEdition, split: ReadingSplit | None, segmenter: Segmenter, options: FixOptions
) -> Mender:
    """The split's own segmenter and cut-off apply, where there is one."""
    segmenter, cutoff = (split.segmenter, split.cutoff) if split else (segmenter, edition.cutoff)
    return (IndexMender if edition.positional else Mender)(
        edition, segmenter, cutoff, options, bool(split and split.has_answers)
    )
