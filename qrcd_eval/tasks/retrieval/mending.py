"""Retrieval's steps of mending. A run keeps its score, unless an option is given or it names verses."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from qrcd_eval.documents import Document
from qrcd_eval.findings import QrcdError
from qrcd_eval.mending import Change, Draft, Entry, Mender, Repair
from qrcd_eval.tasks.retrieval import splits
from qrcd_eval.tasks.retrieval.catalog import passages_meant
from qrcd_eval.tasks.retrieval.gold import NO_ANSWER
from qrcd_eval.tasks.retrieval.parsing import read_listing
from qrcd_eval.tasks.retrieval.runs import Hit, RunDict, as_text, falling, standing

_MENDED_BY_WRITING = {
    "other-shape": "converted to the organisers' six columns",
    "header": "removed the header",
    "blank-line": "removed blank lines",
    "separators": "put one tab between the fields",
    "bad-tag": "gave every line the same one-word tag",
    "not-q0": "wrote Q0 as the second field",
    "bad-rank": "wrote the ranks as whole numbers",
    "score-notation": "wrote the scores as plain decimals",
}


class RetrievalMender(Mender):
    """An entry's fields are those of a `Hit`."""

    def read(self, document: Document) -> tuple[Any, Mapping[str, Sequence[Mapping[str, Any]]]]:
        self.options.only(("order", "drop_wasted"), self.task)
        listing = read_listing(document, self.task.suffix)
        codes, self._tag = {found.code for found in listing.findings}, listing.tag
        self.changes += [Change(what) for code, what in _MENDED_BY_WRITING.items() if code in codes]
        hits = {question: [hit._asdict() for hit in listed] for question, listed in listing.hits.items()}
        return listing.as_run(document.name, self.task), hits

    def mendable(self) -> Collection[str]:
        return "other-shape", "repeated-passage", *["bad-score"] * (self.options.order in ("list", "rank"))

    def order(self, draft: Draft) -> None:
        if self.options.order == "rank":
            ranks = {entry.fields["rank"] for entry in draft.entries}
            if None in ranks or len(ranks) < len(draft.entries):
                raise QrcdError(
                    f"The ranks of question {draft.item} are missing or tied, so they cannot order it. Use "
                    "--order score or --order list."
                )
            draft.reorder("rank", sorted(draft.entries, key=lambda entry: entry.fields["rank"]))
        elif self.options.order != "list":
            draft.reorder(
                "score", sorted(draft.entries, key=lambda e: standing(Hit(**e.fields)), reverse=True)
            )

    def place(self, draft: Draft) -> None:
        if not self.data.split or self.data.split.collection == splits.Collection():
            draft.entries = [held for entry in draft.entries for held in _in_passages(draft, entry)]
        draft.drop_repeats(lambda entry: entry.fields["passage"])

    def drop_wasted(self, draft: Draft) -> None:
        """Unknown passages, and -1 among others. A question keeps at least one line."""
        collection, passages = (
            self.data.split and self.data.split.collection,
            [e.fields["passage"] for e in draft.entries],
        )
        known = [passage for passage in passages if not (collection and collection.lacks(passage))]
        useful = {passage for passage in known if passage != NO_ANSWER} or {*known} or {passages[0]}
        draft.drop(lambda entry: None if entry.fields["passage"] in useful else "since it wastes a rank")

    def renumber(self, draft: Draft) -> None:
        hits = [Hit(**entry.fields) for entry in draft.entries]
        scores = falling(hits)
        if any(hit.rank not in (None, rank) for rank, hit in enumerate(hits, 1)):
            draft.log("numbered the ranks 1, 2, 3…")
        if any(hit.score != scores[hit.passage] for hit in hits):
            draft.log("made the scores fall with the ranking")
        for entry in draft.entries:
            entry.fields["score"] = scores[entry.fields["passage"]]

    def run_of(self, drafts: Sequence[Draft]) -> RunDict:
        return {
            d.item: {entry.fields["passage"]: entry.fields["score"] for entry in d.entries} for d in drafts
        }

    def with_details(self, repair: Repair) -> Repair:
        return replace(repair, as_text=partial(as_text, tag=self._tag))


MENDER = RetrievalMender


def _in_passages(draft: Draft, entry: Entry) -> list[Entry]:
    """Verses such as 44:43 stand for the passages that hold them."""
    given = entry.fields["passage"]
    if (meant := passages_meant(given) or [given]) != [given]:
        draft.log(f"{given} names verses, and became {', '.join(meant)}")
    return [Entry(entry.position, entry.fields | {"passage": passage}) for passage in meant]
