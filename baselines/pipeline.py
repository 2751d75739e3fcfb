"""The whole task: a retriever finds passages, and a reader finds the answers in them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from qrcd_eval import Pair, join
from qrcd_eval.api import as_selector, read_run
from qrcd_eval.quran.text import Reference
from qrcd_eval.tasks.reading.runs import RunDict, to_dict
from qrcd_eval.tasks.reading.splits import ReadingSplit

if TYPE_CHECKING:
    from baselines.reader.system import System as Reader
    from baselines.retriever.retriever import System
    from baselines.retriever.signals import Signals

_ASKED = "asked"


class Quotation(NamedTuple):
    """Whole verses, exactly as the collection has them, in three parts."""

    reference: str
    before: str
    answer: str
    after: str


class Reply(NamedTuple):
    quotations: list[Quotation]
    doubt: str | None
    """Why a run would abstain here."""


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


def ask(
    question: str, system: System, signals: Signals, reader: Reader | None, count: int, always: bool
) -> Reply:
    """The `count` best answers in as many passages. Where none is read, the passages are quoted whole."""
    from baselines.retriever.retriever import predict
    from baselines.retriever.wording import plain

    found = predict(system, signals, {_ASKED: question})[_ASKED]
    if not (found.matched or always):
        return Reply([], None)
    best = dict(list(found.passages.items())[:count])
    doubt = "no passage stands out for this question" if found.doubtful else None
    texts = {key: signals.passages[key] for key in best}
    pairs = [Pair(f"{key}_{_ASKED}", text.replace(".", " ."), plain(question)) for key, text in texts.items()]
    if reader and (entries := answer({_ASKED: best}, pairs, reader, always).get(_ASKED)):
        return Reply([quotation(entry, texts[entry["passage"]]) for entry in entries[:count]], doubt)
    whole = [Quotation(str(Reference.parse(key)), text, "", "") for key, text in texts.items()]
    return Reply(whole, "the reader found no answer in these passages" if reader else doubt)


def quotation(entry: Mapping[str, Any], text: str) -> Quotation:
    """An answer of a whole run, inside the verses that it touches. `text` is that of its passage."""
    passage = Reference.parse(entry["passage"])
    tokens = text.replace(".", " .").split()
    words = [at for at in range(entry["strt_token_indx"], entry["end_token_indx"] + 1) if tokens[at] != "."]
    start, end = words[0], words[-1] + 1
    opening = max((at + 1 for at in range(start) if tokens[at] == "."), default=0)
    first, last = (passage.verses[tokens[:at].count(".")] for at in (start, end))
    parts = tokens[opening:start], tokens[start:end], tokens[end : tokens.index(".", end) + 1]
    before, inside, after = ("".join(t if t == "." else f" {t}" for t in part) for part in parts)
    reference = str(Reference(passage.sura, first, last))
    return Quotation(reference, f"{before} ".lstrip(), inside.lstrip(), after)
