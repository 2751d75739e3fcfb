"""From a file of a language model's replies to the answers of a run."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from qrcd_eval.core.display import quote
from qrcd_eval.model.repair import Change
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.reading.quotes.alignment import align
from qrcd_eval.reading.quotes.replies import MAX_REPLY, read_reply
from qrcd_eval.reading.repair.values import FixOptions
from qrcd_eval.reading.runs.model import Answer
from qrcd_eval.reading.runs.shapes import REPLY_KEY, id_of
from qrcd_eval.reading.splits import ReadingSplit

_CUT_OFF = ("length", "max_tokens", "content_filter")
_TOO_LONG = f"the reply has over {MAX_REPLY:,} characters"
LEFT_OUT = 'left out, which is not "no answer"; it scores 0'


class Response(NamedTuple):
    text: str
    failure: str | None = None


def read_responses(records: Iterable[Any]) -> dict[str, Response]:
    """By id. Another try may follow a failed reply. Raises `ValueError` where it would take a guess."""
    responses: dict[str, Response] = {}
    for number, record in enumerate(records, 1):
        pq_id = id_of(record, number)
        if pq_id in responses and not responses[pq_id].failure:
            raise ValueError(f"record {number} gives {pq_id} a second time")
        if REPLY_KEY not in record and not record.get("error"):
            raise ValueError(f"record {number} has no {REPLY_KEY}")
        responses[pq_id] = _response(record)
    return responses


def _response(record: Mapping[str, Any]) -> Response:
    text = record.get(REPLY_KEY)
    if str(record.get("finish_reason")).lower() in _CUT_OFF:
        return Response("", "the reply was cut off")
    if text is None or record.get("error"):
        return Response("", "the request failed")
    text = text if isinstance(text, str) else json.dumps(text, default=str)
    return Response(text, None if text.strip() else "the reply is empty")


class Placing:
    """Turns replies into answers, and keeps count."""

    def __init__(self, split: ReadingSplit, options: FixOptions) -> None:
        self.split, self.options = split, options
        self.counts: Counter[str] = Counter()
        self.changes: list[Change] = []

    def answers(self, pq_id: str, response: Response) -> list[Answer] | None:
        """None for a pair that is to be left out."""
        pair = self.split.pairs.get(pq_id)
        if pair is None:
            self.changes.append(Change(f"left out, since {self.split.name} has no passage for it", pq_id))
            return None
        reply = None if response.failure else read_reply(pair, response.text)
        if reply and reply.abstains:
            self.counts["abstained"] += 1
            return []
        if not (reply and reply.quotes):
            self.counts["without_quote" if reply else "failed"] += 1
            why = "the reply has no quote" if reply else response.failure or _TOO_LONG
            self.changes.append(Change(f"{why}, so the pair is {LEFT_OUT}", pq_id))
            return None
        answers: list[Answer] = []
        for position, text in enumerate(reply.quotes, 1):
            answer = self._answer(pair, position, text)
            if answer and all(answer.identity != earlier.identity for earlier in answers):
                answers.append(answer)
        if not answers:
            self.changes.append(Change(LEFT_OUT, pq_id))
        return answers or None

    def _answer(self, pair: Pair, position: int, text: str) -> Answer | None:
        found = align(pair, text)
        self.counts[found.how] += 1
        answer_at, score = self.split.edition.answer_at, 1 / position
        if found.characters:
            return answer_at(pair, *found.characters, score)
        what = f"{quote(text)} is {found.reason}"
        if found.nearest and self.options.nearest:
            self.changes.append(
                Change(f"{what}; moved onto {quote(found.nearest.text)}", pair.pq_id, position)
            )
            return answer_at(pair, *found.nearest.characters, score)
        # Where an answer needs no indices, it keeps its rank and scores what the organisers would give it.
        if not (self.options.drop_outside or self.split.edition.positional):
            return Answer(text, score)
        self.counts["lost"] += not self.options.drop_outside
        hint = " (the option nearest would move it)" if found.nearest else ""
        self.changes.append(Change(f"{what}; dropped{hint}", pair.pq_id, position))
        return None
