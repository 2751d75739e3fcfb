"""The whole task: a retriever finds passages, and a reader finds the answers in them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from qrcd_eval import Pair
from qrcd_eval.kit.retrieval import Reference

if TYPE_CHECKING:
    from baselines.reader.system import System as Reader
    from baselines.retriever.retriever import System
    from baselines.retriever.signals import Signals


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


def ask(
    question: str, system: System, signals: Signals, reader: Reader | None, count: int, always: bool
) -> Reply:
    """Where there is no reader, or it finds no answer, the passages are quoted whole."""
    from baselines.retriever.retriever import predict
    from baselines.retriever.wording import plain

    found = predict(system, signals, {"asked": question})["asked"]
    if not (found.matched or always):
        return Reply([], None)
    passages = {key: signals.passages[key] for key in list(found.passages)[:count]}
    doubt = "no passage stands out for this question" if found.doubtful else None
    if reader and (quotations := _read(plain(question), passages, reader, always)):
        return Reply(quotations, doubt)
    whole = [Quotation(str(Reference.parse(key)), text, "", "") for key, text in passages.items()]
    return Reply(whole, "the reader found no answer in these passages" if reader else doubt)


def _read(question: str, passages: Mapping[str, str], reader: Reader, always: bool) -> list[Quotation]:
    """The reader's first answer in each passage, in the retriever's order."""
    as_trained = spaced if reader.edition.positional else str
    run = reader.ask([Pair(key, as_trained(text), question) for key, text in passages.items()], always)
    return [quotation(key, text, run[key][0]) for key, text in passages.items() if run.get(key)]


def spaced(passage: str) -> str:
    """As the 2023 reading task writes a passage, with each full stop as a token of its own."""
    return passage.replace(".", " .")


def quotation(passage_id: str, passage: str, answer: Mapping[str, Any]) -> Quotation:
    """`answer` is an entry of a reading run. Its token indices, if it has any, count in `spaced(passage)`."""
    start, end = _characters(passage, answer)
    end = max(start + 1, len(passage[:end].rstrip(". ")))
    start = min(end - 1, end - len(passage[start:end].lstrip(". ")))
    surah, _, verses = passage_id.partition(":")
    first, last = (int(verses.partition("-")[0]) + passage.count(".", 0, at) for at in (start, end - 1))
    opening, closing = passage.rfind(".", 0, start) + 1, passage.find(".", end - 1) + 1
    return Quotation(
        f"{surah}:{first}" + (f"-{last}" if last > first else ""),
        passage[opening:start].lstrip(),
        passage[start:end],
        passage[end:closing],
    )


def _characters(passage: str, answer: Mapping[str, Any]) -> tuple[int, int]:
    if "strt_token_indx" in answer:
        tokens = list(re.finditer(r"[^\s.]+|\.", passage))
        return tokens[answer["strt_token_indx"]].start(), tokens[answer["end_token_indx"]].end()
    text = answer["answer"]
    whole_words = re.search(rf"(?<!\w){re.escape(text)}(?!\w)", passage)
    start = whole_words.start() if whole_words else passage.index(text)
    return start, start + len(text)
