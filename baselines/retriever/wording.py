"""From a text as someone typed it to the terms by which it is matched."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import lru_cache

from Stemmer import Stemmer

from qrcd_eval import load_segmenter
from qrcd_eval.arabic.letters import INVISIBLE, WORD, letters_of

Analyser = Callable[[str], list[str]]
"""Gives one word's terms."""

_TYPED = str.maketrans("ٱیےکڪھہۃ", "اييككههة")
_INVISIBLE = re.compile(f"[{INVISIBLE}\u00ad]")
_FINAL_YEH = re.compile(r"ی(?=\W*$)")
_FOLD = str.maketrans("أإآىة", "ااايه")
_FUNCTION_WORDS = (
    "ما ماذا بماذا لماذا من هل كم كيف اين متي اي باي هو هي هم هن الذي التي الذين في علي الي عن مع ان او ام "
    "ثم لا لم لن قد كان هذا هذه ذلك تلك هناك كما بين به له لهم فيها فيه عليه بان انه الا لو لكن ولكن تم يتم"
)
_FRAMING_WORDS = (
    "القران بالقران للقران الكريم سيدنا السيده ص ايه الايه الايات سوره ذكر ذكرت ذكروا ورد المذكوره "
    "المذكورين المذكورون اشار اشاره اشارات الاشارات الدلائل الدليل تشير معني لفظ كلمه موضوع تتحدث الاحداث "
    "المتعلقه قصه تعالي قوله"
)
"""With these a question refers to the Qur'an ("is it mentioned in a verse…"). They don't name its subject."""
_PASSAGE_STOPS = frozenset(_FUNCTION_WORDS.split())
_QUESTION_STOPS = _PASSAGE_STOPS | frozenset(_FRAMING_WORDS.split())
_HONORIFICS = re.compile("عليه السلام|صل[ىي] الله عليه وسلم")
_PREFIX = re.compile("^(وال|بال|كال|فال|ولل|وبال|لل|ال|و(?=...))(?=..)")
_SUFFIX = re.compile("(?<=...)(ها|ان|ات|ون|ين|يه|ه|ي|هم|كم|وا|ا)$")
_WEAK_LETTERS = re.compile("[اويءئؤ]")
_STEMMER = Stemmer("arabic", 0)
_remembered = lru_cache(2**16)

words = re.compile(r"[^\W_]+").findall
"""Of a text that has no diacritics."""


def typed(question: str) -> str:
    """As an Arabic keyboard gives it: without invisible characters, a wasla, or Persian and Urdu letters."""
    apart = unicodedata.normalize("NFKD", _INVISIBLE.sub("", question))
    return unicodedata.normalize("NFC", WORD.sub(_with_final_yeh, apart).translate(_TYPED))


def _with_final_yeh(word: re.Match[str]) -> str:
    """A Persian yeh also stands for the ى of موسى. It is taken so where the Qur'an has such a word."""
    dotless, changed = _FINAL_YEH.subn("ى", word[0])
    known = changed and not load_segmenter().unknown([letters_of(dotless)])
    return dotless if known else word[0]


def plain(question: str) -> str:
    """Also without diacritics, and with single spaces."""
    return " ".join(WORD.sub(lambda word: letters_of(word[0]), typed(question)).split())


def is_arabic(question: str) -> bool:
    """Whether at least half of its words are written in Arabic letters, as no Persian or Urdu پ is."""
    arabic = [bool(re.fullmatch("[ء-ي]+", word)) for word in words(plain(question)) if not word.isdigit()]
    return any(arabic) and 2 * sum(arabic) >= len(arabic)


def identity(question: str) -> str:
    """What all ways of typing one question have in common."""
    return " ".join(words(plain(question).translate(_FOLD)))


@_remembered
def subject(question: str) -> list[str]:
    """The words that say what the question is about."""
    found = words(_HONORIFICS.sub(" ", plain(question)))
    return [word for word in found if word.translate(_FOLD) not in _QUESTION_STOPS]


def terms(question: str, analyse: Analyser) -> Counter[str]:
    return Counter(term for word in subject(question) for term in analyse(word))


def is_function_word(word: str) -> bool:
    return word.translate(_FOLD) in _PASSAGE_STOPS


def stems(word: str) -> list[str]:
    """By the Snowball stemmer, which the organisers' baseline uses too."""
    return [_STEMMER.stemWord(word)]


def light_grams(word: str) -> list[str]:
    """Its runs of three and four letters, which related forms share, without its commonest affixes."""
    return _runs(_light(word))


def roots(word: str) -> list[str]:
    """Roughly the root: the stem's strong consonants. It joins a broken plural to its singular."""
    return _root(_light(word))


@_remembered
def _root(light: str) -> list[str]:
    stem = _STEMMER.stemWord(light)
    strong = _WEAK_LETTERS.sub("", stem.translate(_FOLD))
    return [(strong[1:] if len(strong) > 3 and strong[0] in "متن" else strong) or stem]


@_remembered
def _light(word: str) -> str:
    return _SUFFIX.sub("", _PREFIX.sub("", word.translate(_FOLD)))


@_remembered
def _runs(term: str) -> list[str]:
    padded = f"_{term}_"
    return [padded[at : at + n] for n in (3, 4) for at in range(max(1, len(padded) - n + 1))]
