"""What kind of question a question is, by its interrogative."""

from __future__ import annotations

import re

from qrcd_eval.arabic.normalise import words
from qrcd_eval.tasks.reading.pairs import Pair

_KINDS = {
    word: kind
    for kind, forms in {
        "what": "ما ماذا ماهي ماهو بماذا بم فما وما فماذا وماذا",
        "who": "من فمن لمن",
        "yes or no": "هل فهل وهل ألا أليس",
        "why": "لماذا فلماذا ولماذا",
        "how": "كيف فكيف وكيف",
        "when": "متى",
        "where": "أين اين",
        "how many": "كم",
        "which": "أي بأي",
    }.items()
    for word in forms.split()
}
_PREPOSITIONS = frozenset({"على", "إلى", "الى", "عن", "في", "مع", "ضد"})
_ASIDE = re.compile(r'"+[^"]*"+|«[^«»]*»|“[^“”]*”|\([^()]*\)')


def question_word(pair: Pair) -> str:
    """The kind of the last clause that opens as a question. Quotations and brackets ask nothing."""
    own = _ASIDE.sub(" ", pair.question)
    for clause in reversed(re.split("[.,:;،؛]", own)):
        if kind := _opening(*[*words(clause), "", ""][:2]):
            return kind
    return next((_KINDS[word] for word in words(own) if _KINDS.get(word, "who") != "who"), "other")


def _opening(first: str, second: str) -> str | None:
    """من is both "who" and "from". It is "from" before another interrogative, and after most other words."""
    if first == "من":
        return _KINDS.get(second, "who")
    if first in _KINDS or (second == "من" and first not in _PREPOSITIONS):
        return _KINDS.get(first)
    return _KINDS.get(second)
