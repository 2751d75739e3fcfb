"""Checks of an answer's token indices."""

from __future__ import annotations

from qrcd_eval.arabic.normalise import words
from qrcd_eval.core.display import quote
from qrcd_eval.core.findings import Finding
from qrcd_eval.reading.rules import RULES
from qrcd_eval.reading.tokens import TokenSpan


def check_indices(
    pq_id: str, position: int, text: str, span: TokenSpan | None, tokens: list[str] | None
) -> Finding | None:
    if span is None:
        return RULES.finding(
            "bad-indices", "The token indices are missing or are not integers.", pq_id, position
        )
    start, end = span
    given = text.split()
    if end < start:
        code, message = "bad-indices", "The end index is before the start index."
    elif start < 0 or (tokens is not None and end >= len(tokens)):
        code, message = "bad-indices", "The indices lie outside the passage."
    elif len(given) != end - start + 1:
        code, message = "token-count", "The answer does not have end - start + 1 tokens."
    elif tokens is not None and given != tokens[start : end + 1]:
        code, message = "text-differs", "The text differs from the tokens at its indices."
    else:
        return None
    if tokens and (mistake := _usual_mistake(text, span, tokens)):
        code, message = "shifted-indices" if code == "text-differs" else code, f"{message} {mistake}"
    return RULES.finding(code, message, pq_id, position, f"{start}-{end} for {quote(text)}")


def _usual_mistake(text: str, span: TokenSpan, tokens: list[str]) -> str | None:
    start, end = span
    wanted = words(text)
    if not wanted or not 0 <= start <= end:
        return None
    spaced = " ".join(tokens)
    attached = spaced.replace(" .", ".")
    if any(p[start:stop].strip() == text.strip() for p in (spaced, attached) for stop in (end, end + 1)):
        return "They fit as character offsets."
    if tokens[start:end] == text.split():
        return "They fit with an exclusive end."
    if words(" ".join(tokens[start : end + 1])) == wanted:
        return None
    if start and tokens[start - 1 : end] == text.split():
        return "They fit when counted from 1."
    if words(" ".join(attached.split()[start : end + 1])) == wanted:
        return "They fit the passage without spaced full stops; count on the _preprocessed file."
    return None
