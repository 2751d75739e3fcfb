"""The whole task's steps of mending: each answer is mended as 2023 reading would, in its own passage."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

from qrcd_eval.documents import Document
from qrcd_eval.mending import Draft, Entry
from qrcd_eval.quran.search import load_index
from qrcd_eval.quran.text import Reference, load_quran
from qrcd_eval.tasks.reading.indices import answer_of
from qrcd_eval.tasks.reading.mending import SpanMender, abstains
from qrcd_eval.tasks.reading.pairs import Pair
from qrcd_eval.tasks.reading.runs import END, START
from qrcd_eval.tasks.whole.runs import is_no_quote
from qrcd_eval.tasks.whole.splits import Text


class WholeMender(SpanMender):
    """The Qur'an is all that it needs, so the questions may be anyone's."""

    @cached_property
    def _text(self) -> Text:
        return Text(load_quran(), self.data.segmenter)

    def read(self, document: Document) -> tuple[Any, Mapping[str, Sequence[Mapping[str, Any]]]]:
        run, answers = super().read(document)
        self._unnamed = {(f.item, f.position): f for f in run.findings if f.code == "bad-passage"}
        return run, answers

    def mendable(self) -> Collection[str]:
        return "bad-passage", *super().mendable()

    def pair_of(self, draft: Draft, entry: Entry) -> Pair | None:
        if is_no_quote(entry.fields) or (draft.item, entry.position) in self._unnamed:
            return None
        return Pair(draft.item, " ".join(self._text.tokens(Reference.parse(entry.fields["passage"]))), "")

    def without_passage(self, draft: Draft, entry: Entry) -> str | None:
        """An answer that names no verses gets them if its words stand in only one place."""
        if is_no_quote(entry.fields):
            return "not in the Qur'an" if self.options.drop_outside else None
        places = load_index().find(entry.fields["answer"]).location.places
        if len(places) == 1:
            [place] = places
            entry.fields.update(passage=place.verses.passage_id, answer=place.text)
            entry.fields[START], entry.fields[END] = place.tokens
            draft.log(f"placed in {place.reference} by its text", entry)
        elif not places and (self.options.drop_outside or abstains(draft)):
            return "not in the Qur'an"
        elif not places and self.options.keep_ranks:
            draft.log(f"not in the Qur'an; {self.keep_rank(draft, entry, None)}", entry)
        else:
            draft.refusals.append(self._unnamed[draft.item, entry.position])
        return None

    def keep_rank(self, draft: Draft, entry: Entry, pair: Pair | None) -> str:
        entry.fields["passage"] = None
        for key in START, END:
            entry.fields.pop(key, None)
        return "it keeps its rank without a passage, and earns nothing"

    def identity(self, draft: Draft, entry: Entry) -> Hashable | None:
        text, _, span = answer_of(entry)
        if is_no_quote(entry.fields) or span is None:
            return text
        return self._text.span(Reference.parse(entry.fields["passage"]), span).positions or None


MENDER = WholeMender
