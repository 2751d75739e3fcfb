"""The whole task: a retriever finds passages, and a reader finds the answers in them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from qrcd_eval import Pair, QrcdError, join
from qrcd_eval.api import as_selector, read_run
from qrcd_eval.quran.text import Reference, load_quran, vowelled, vowelled_tokens
from qrcd_eval.tasks.reading.runs import RunDict, to_dict
from qrcd_eval.tasks.reading.splits import ReadingSplit

if TYPE_CHECKING:
    from baselines.reader.system import System as Reader
    from baselines.retriever.retriever import Retriever

_ASKED = "asked"


class Quotation(NamedTuple):
    """What answers a question, in Tanzil's vowelled text. Each verse is followed by its number."""

    passage: Reference
    verses: Reference
    """The passage's best verse, or those in which the reader's answer lies."""
    score: float
    span: range = range(0)
    """Of the reader's answer, among the tokens of `verses`."""

    @property
    def answer(self) -> str | None:
        return vowelled(self.verses, (self.span[0], self.span[-1])) if self.span else None

    @property
    def marked(self) -> str:
        """The verses, with the answer in brackets."""
        tokens = vowelled_tokens(self.verses)
        if self.span:
            tokens[self.span[0]] = f"[{tokens[self.span[0]]}"
            tokens[self.span[-1]] += "]"
        return " ".join(tokens)

    @property
    def context(self) -> str:
        """The whole passage, since a verse alone can mislead."""
        return " ".join(vowelled_tokens(self.passage))


class Reply(NamedTuple):
    quotations: list[Quotation]
    doubt: str | None
    """Why they may not answer the question."""


def answer(retrieved: Any, pairs: Sequence[Pair], reader: Reader | None, always: bool) -> RunDict:
    """From a retrieval run and its pairs. Without a reader, each passage is one answer."""
    if not pairs:
        return {question: [] for question in read_run(retrieved).answers}
    split = replace(cast(ReadingSplit, as_selector(pairs).split), name="the retrieved passages")
    if reader:
        read = reader.predict(split, always)
    else:
        read = to_dict({p.pq_id: [split.edition.answer_at(p, 0, len(p.passage), 1.0)] for p in split})
    joined: RunDict = join(retrieved, read).run
    return joined


def ask(question: str, retriever: Retriever, reader: Reader | None, top: int, always: bool) -> Reply:
    """The `top` best answers in as many passages. Where none is read, each passage gives its best verse."""
    from baselines.retriever.wording import is_arabic, plain

    if not is_arabic(question):
        raise QrcdError("The question is not in Arabic. Ask it in Arabic, as in: ما هي شجرة الزقوم؟")
    found = retriever.retrieve({_ASKED: question})[_ASKED]
    if not (found.matched or always):
        return Reply([], "no passage shares a word with this question")
    best = dict(list(found.passages.items())[:top])
    doubt = "the best passages have little in common with this question" if found.doubtful else None
    passages = list(map(Reference.parse, best))
    if reader:
        text = load_quran().text
        pairs = [Pair(f"{p.passage_id}_{_ASKED}", text(p, spaced=True), plain(question)) for p in passages]
        if entries := answer({_ASKED: best}, pairs, reader, always).get(_ASKED):
            return Reply(list(map(quotation, entries[:top])), doubt)
        doubt = "the reader found no answer in these passages"
    shown = passages
    if retriever.collection.commented:
        verses = retriever.signals.best_verses(question, map(retriever.collection.ids.index, best))
        shown = [Reference(sura, number, number) for sura, number in verses]
    return Reply(list(map(Quotation, passages, shown, best.values())), doubt)


def quotation(entry: Mapping[str, Any]) -> Quotation:
    """An answer of a whole run, inside the verses that it touches."""
    passage = Reference.parse(entry["passage"])
    tokens = load_quran().text(passage, spaced=True).split()
    words = [at for at in range(entry["strt_token_indx"], entry["end_token_indx"] + 1) if tokens[at] != "."]
    start, end = words[0], words[-1] + 1
    opening = max((at + 1 for at in range(start) if tokens[at] == "."), default=0)
    first, last = (passage.verses[tokens[:at].count(".")] for at in (start, end))
    span = range(start - opening, end - opening)
    return Quotation(passage, Reference(passage.sura, first, last), entry["score"], span)
