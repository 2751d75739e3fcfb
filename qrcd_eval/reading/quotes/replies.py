"""From a language model's free text to the quotes that it gives as answers."""

from __future__ import annotations

import re
from typing import NamedTuple

from qrcd_eval.arabic.letters import skeleton
from qrcd_eval.quran.alignment import align
from qrcd_eval.quran.words import REFERENCE
from qrcd_eval.reading.pairs import Pair
from qrcd_eval.reading.quotes import markup
from qrcd_eval.reading.quotes.abstention import says_no_answer, takes_it_back

MAX_REPLY = 50_000
"""In characters, without the reasoning."""
_INTRODUCTION = re.compile(r"[^:]*:(?!\s*\d)|.{0,80}?(?:جابة|جواب)\b.{0,80}?\s(?:هي|هو)\s")
_COMMENT = re.compile(r"\s[-–—]\s|[(\[][^()\[\]]*[)\]]$|:\s(?!\d)|\||\b[A-Za-z']+(?:,?\s[A-Za-z']+)+")
_BETWEEN_ANSWERS = re.compile("[،,؛;|/]")
_AROUND = " \t.,،؛;:*_|"


class Reply(NamedTuple):
    """With no quote and no abstention, nothing could be read from the reply."""

    quotes: tuple[str, ...]
    abstains: bool = False


class _Candidate(NamedTuple):
    text: str
    offered: bool
    """Whether the model set it apart as an answer. Other text is a quote only if it is near one."""


def read_reply(pair: Pair, reply: str) -> Reply | None:
    """The quotes in the reply's order, whether true or not. Only a reply that says so abstains.

    None for a reply past the limit.
    """
    reply = markup.without_reasoning(reply)
    if len(reply) > MAX_REPLY:
        return None
    structured = markup.structured_answers(reply)
    if structured is None:
        lines = markup.lines_of(reply)
    elif structured:
        lines = [line._replace(offered=True) for answer in structured for line in _as_lines(answer)]
    else:
        return Reply((), abstains=True)

    candidates: list[_Candidate] = []
    abstains = declined = False
    for line in lines:
        if _declines(line.text, pair):
            abstains = True
            # What a model goes on to quote, to explain why there is no answer, is no answer.
            declined = not takes_it_back(line.text)
            if declined or not any(markup.quoted_in(line.text)):
                continue
        elif line.labelled or takes_it_back(markup.unquoted(line.text).partition(" ")[0]):
            declined = False
        if not declined:
            candidates += _candidates(line, pair)
    quotes = [c.text for c in candidates if c.offered or _is_near(c.text, pair)]
    if not quotes and not abstains:  # a model that was asked for a quote gave this prose as one
        quotes = [candidate.text for candidate in candidates]
    return Reply(tuple(dict.fromkeys(quotes)), abstains and not quotes)


def _as_lines(answer: str) -> list[markup.Line]:
    """One answer may run over several lines, a verse on each, unless those are a list."""
    lines = markup.lines_of(answer)
    if len(lines) < 2 or any(line.offered for line in lines):
        return lines
    return [markup.Line(" ".join(line.text for line in lines), True)]


def _declines(line: str, pair: Pair) -> bool:
    """A line with a quote of the passage may go on to say that there is no other answer."""
    outside = markup.unquoted(line)
    if not says_no_answer(outside if skeleton(outside) else line) or _is_near(line, pair):
        return False
    opens_with = next(markup.quoted_in(line), None)
    return not (opens_with and line[1:].startswith(opens_with) and _is_near(opens_with, pair))


def _candidates(line: markup.Line, pair: Pair) -> list[_Candidate]:
    text = line.text.strip(_AROUND)
    quoted = [quote.strip(_AROUND) for quote in markup.quoted_in(text) if _has_words(quote)]
    if align(pair, text):
        # Quotes that happen to be neighbours stay apart; verses that are each in brackets are one quote.
        apart = len(quoted) > 1 and "﴿" not in text and not _has_words(markup.unquoted(text))
        return [_Candidate(quote, True) for quote in (quoted if apart else [text])]
    if quoted:
        return [_Candidate(quote, True) for quote in _answers_among(quoted, line, pair)]
    if line.text.endswith(":") or not _has_words(text):
        return []
    listed = [part for part in _BETWEEN_ANSWERS.split(text) if _has_words(part)]
    if all(align(pair, part) for part in listed):
        return [_Candidate(part.strip(_AROUND), True) for part in listed]
    core = _without_remarks(text, pair)
    return [_Candidate(core, line.offered or bool(align(pair, core)))]


def _without_remarks(text: str, pair: Pair) -> str:
    """A quote without marks around it, less the introduction before it and the comment after it."""
    introduction = _INTRODUCTION.match(text)
    if introduction and _has_words(text[introduction.end() :]) and not _is_near(introduction[0], pair):
        text = text[introduction.end() :]
    return next(filter(_has_words, _COMMENT.split(text)), text).strip(_AROUND)


def _answers_among(quoted: list[str], line: markup.Line, pair: Pair) -> list[str]:
    """Without an echo of the question, and without words of a quote that a comment takes up again."""
    question = skeleton(pair.question)
    answers: list[str] = []
    for quote in quoted:
        letters = skeleton(quote)
        echo = letters in question and (line.text.endswith(":") or not align(pair, quote))
        if not echo and not any(letters in skeleton(answer) for answer in answers):
            answers.append(quote)
    return answers


def _has_words(text: str) -> bool:
    return markup.has_arabic(REFERENCE.sub("", text))


def _is_near(text: str, pair: Pair) -> bool:
    return align(pair, text).how != "not_in_passage"
