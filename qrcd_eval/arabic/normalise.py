"""The organisers' text rules that need no segmenter."""

import re
import string

PUNCTUATION = string.punctuation + "،؛؟"
STOP_WORDS = frozenset({"من", "الى", "إلى", "عن", "على", "في", "حتى"})
DIACRITICS = "\u064b-\u0652\u0670\u0640"
"""With tatweel, as the inside of a character class."""
PREFIXES = ("و+", "ف+", "ب+", "ك+", "ل+", "لل+", "ال+")

_PUNCTUATION = re.compile(f"[{re.escape(PUNCTUATION)}]")
_DIACRITICS = re.compile(f"[{DIACRITICS}]")


def clean(text: str) -> str:
    """The text without punctuation and stop words. It decides whether an answer is in its passage."""
    return " ".join([word for word in _PUNCTUATION.sub("", text).split() if word not in STOP_WORDS])


def words(text: str) -> list[str]:
    """The words that go to the segmenter: without diacritics, split at white space and punctuation."""
    return _PUNCTUATION.sub(" ", _DIACRITICS.sub("", text)).split()


def strip_prefixes(segmented: str) -> str:
    """The stem of a word as Farasa segments it: `و+ل+ال+كافر+ين` gives `كافرين`."""
    for prefix in PREFIXES:
        segmented = segmented.removeprefix(prefix)
    return segmented.replace("+", "")
