from __future__ import annotations

import json
from collections import Counter
from typing import Annotated, Any

import typer

from qrcd_eval import terminal
from qrcd_eval.cli import options
from qrcd_eval.documents import open_document
from qrcd_eval.quotes.counts import QuoteCounts
from qrcd_eval.quotes.finding import Quote, find_quotes
from qrcd_eval.quran.search import VersePlace
from qrcd_eval.replies.files import Reply, is_records, replies_in
from qrcd_eval.replies.offers import quotes_of
from qrcd_eval.wording import counted, quote

_KINDS = {
    "exact": "exact",
    "respelt": "respelt",
    "misquoted": "misquoted",
    "not_in_quran": "not in the Qur'an",
}
_LIMITS = "Only the wording is compared, not the vowels. Hadith is not known here, and is not checked."
_PLACES_SHOWN = 3


def quotes(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A text, or a model's replies as JSON, JSON Lines or CSV.")
    ],
    style: Annotated[
        options.TextOrJson, typer.Option("--format", help="json has every place of every quote.")
    ] = options.TextOrJson.table,
    encoding: Annotated[
        str | None, typer.Option(help="Of a file that isn't Unicode, such as cp1256.")
    ] = None,
    id_field: options.IdField = None,
    reply_field: options.ReplyField = None,
) -> None:
    """Find the quotes from the Qur'an in a text or in replies, and check them and their references.

    It compares wording, not vowels, and knows no Hadith.
    """
    opened = open_document(file, (".jsonl", ".json", ".csv", ".txt", ".md"), encoding)
    has_replies = id_field or reply_field or is_records(opened)
    replies = replies_in(opened, id_field, reply_field, numbered=True) if has_replies else None
    texts: dict[str | None, Reply] = {None: Reply(opened.text or "")}
    if replies:
        texts = dict(replies.by_id.items())
    find = quotes_of if replies else find_quotes
    found = [(item_id, one) for item_id, reply in texts.items() for one in find(reply.text)]
    failed = {item_id: reply.failure for item_id, reply in texts.items() if reply.failure}
    totals = _totals([one for _, one in found]) | {"texts": len(texts), "failed": len(failed)}
    if style == options.TextOrJson.json:
        listed = [_record(one, item_id, texts[item_id]) for item_id, one in found]
        print(json.dumps({"file": file, **totals, "note": _LIMITS, "quotes": listed}))
    else:
        for item_id, one in found:
            wrong = not one.alignment or one.fits is False
            place = f"character {one.characters[0]}" if item_id is None else item_id
            terminal.say(f"{place}: {_verdict(one)}", "yellow" if wrong else "")
        terminal.say(_summary(totals), "bold")
        terminal.say(_LIMITS, "dim")
    for item_id, failure in failed.items():
        terminal.warn(f"{item_id}: {failure}, so it was not searched.")
    for item_id in replies.repeats if replies else ():
        terminal.warn(f"{item_id} has another reply, which was not searched.")


def _totals(found: list[Quote]) -> dict[str, Any]:
    counts = QuoteCounts(**Counter[str](one.alignment.how for one in found))
    return {
        "total": counts.total,
        **{how: getattr(counts, how) for how in _KINDS},
        "misquote_rate": counts.misquote_rate,
        "references": sum(one.fits is not None for one in found),
        "wrong_references": sum(one.fits is False for one in found),
    }


def _summary(totals: dict[str, Any]) -> str:
    kinds = ", ".join(f"{totals[how]:,} {words}" for how, words in _KINDS.items())
    rate = f" Misquote rate, of the last two: {totals['misquote_rate']:.1%}." if totals["total"] else ""
    references = f"{counted(totals['references'], 'reference')}, {totals['wrong_references']:,} wrong."
    return f"{counted(totals['total'], 'quote')}: {kinds}.{rate} {references}"


def _verdict(one: Quote) -> str:
    found = one.alignment
    if found.how == "cited":
        return f"{quote(one.text)} refers to {one.cited}{'' if found else ', which does not exist'}"
    if found:
        references = list(dict.fromkeys(place.reference for place in found.places))
        more = f" and {len(references) - _PLACES_SHOWN:,} more" if len(references) > _PLACES_SHOWN else ""
        verdict = f"{found.how}, at {', '.join(references[:_PLACES_SHOWN])}{more}"
    else:
        verdict = f"{found.reason}{f'; nearest to {found.nearest.reference}' if found.nearest else ''}"
    misfit = f"; its reference, {one.cited}, does not fit" if one.fits is False else ""
    return f"{quote(one.text)} is {verdict}{misfit}"


def _record(one: Quote, item_id: str | None, reply: Reply) -> dict[str, object]:
    found = one.alignment
    return {
        "id": item_id,
        "text": one.text,
        "characters": [reply.offset + at for at in one.characters],
        "how": found.how,
        "places": [_place(place) for place in found.places],
        "nearest": found.nearest and _place(found.nearest),
        "differences": [{"quoted": quoted, "quran": own} for quoted, own in found.differences],
        "cited": one.cited,
        "fits": one.fits,
    }


def _place(place: VersePlace) -> dict[str, object]:
    return {name: getattr(place, name) for name in ("reference", "text", "characters", "tokens")}
