"""From written Arabic, in any of its encodings, to the letters of its words. No score depends on this."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

MARKS = "\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed\u08d3-\u08ff\u0640"
INVISIBLE = "\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff"
DAGGER_ALEF = "\u0670"

# Some Uthmani texts put a space before a dagger alef, inside the word, to suit their font.
WORD = re.compile(
    rf"\d+|[^\W\d_](?:[ء-يٱ{MARKS}{INVISIBLE}]+|[^\W\d_]|[ \u00a0\u2009\u200a\u202f](?={DAGGER_ALEF}))*"
)

SPECIAL_TOKEN = re.compile(
    r"\[(?:CLS|SEP|PAD|/?INST)\]|</?(?:s|pad|[be]os|\w{1,9}_of_\w{1,9})>|<[|｜][^<>\s]{1,40}>|<[^<>\s]{1,40}[|｜]>"
)
"""What a tokenizer puts around a text. `[UNK]` is none of these, since it stands for a word."""

_MARKS = re.compile(f"[{MARKS}]")
_ARABIC = re.compile("[\u0621-\u063a\u0641-\u064a\u0671-\u06d3\ufb50-\ufd3d\ufe70-\ufefc]")
_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")
_UNSEEN = re.compile(
    rf"</?[a-z]\w{{0,15}}(?: [^<>\n]{{0,200}})?/?>|&(?:nbsp|rlm|lrm);"
    rf"|[{INVISIBLE}](?:(?<![\w{MARKS}].)|(?![\w{MARKS}{INVISIBLE}]))"
)
_PRESENTATION_FORM = re.compile("[\ufe80-\ufef4]")
_VERSE_GLYPH = re.compile("[\ufc00-\ufd1d](?!\\w)")
_FOLDED = str.maketrans("أإآٱىیئؤةکھہ", "اااايييوهكهه")
_NOT_LETTERS = re.compile(r"[\W_]")
_FORMS = str.maketrans("ٲٳےکڪھہەۃۤ", "أإيككهههة\u0653")
"""As Persian and South Asian keyboards and fonts have them."""
_LETTERS = (
    dict.fromkeys(map(ord, re.findall(f"[ {MARKS}{INVISIBLE}]", "".join(map(chr, range(0x2100))) + "\ufeff")))
    | str.maketrans("ٱیٮ", "ايي")
    | str.maketrans(f"{DAGGER_ALEF}\u06e5\u06e6\u06e7\u06e8\u0654\u0655", "اويينءء")
)
_HAS_LETTER_MARK = re.compile(
    f"[{DAGGER_ALEF}\u0653-\u0655\u06e5\u06e6\u06e8\u064b\u08f0]|ذ\u064e[يی]|ء\u064eا"
)
_END = f"(?=[{MARKS}{INVISIBLE}]*+$)"
_LETTER_MARKS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("أ([\u064b-\u0652]*+)\u0653", r"آ\1"),
        ("و([\u064b-\u0652]*+\u0655)", "ؤ"),
        ("[ىیٮ]([\u064b-\u0652]*+[\u0654\u0655])", "ئ"),
        (f"(?<=[\u064e\u0651])ا{DAGGER_ALEF}{_END}", "أى"),
        (f"[اآ]{DAGGER_ALEF}", "آ"),
        ("ء\u064eا(?=[\u064e-\u0650])", "أأ"),  # South Asian prints put a vowel on a bare alef for a hamza
        (f"{DAGGER_ALEF}[\u0653\u06d7]?[ىیي]{_END}|(?<!^)[ىیي]{DAGGER_ALEF}{_END}", "ى"),
        # The letter is only the dagger's seat.
        (
            f"ى{DAGGER_ALEF}|{DAGGER_ALEF}[ٮٹ]|(?:و{DAGGER_ALEF}|{DAGGER_ALEF}و)(?=ة)|{DAGGER_ALEF}وا{_END}",
            "ا",
        ),
        (f"(?<=ه)[\u064f-\u0651]*+[\u06e5\u06e6]{_END}", ""),  # a pronoun's long vowel
        (f"\u06e8{_END}|^\u06e8", ""),  # a tanwin's n, sounded before the next word
        ("(?<=[اٱ])ل(?=[\u064e\u0651]+ذ\u064e)", "لل"),  # the vowel tells اللذين from الذين
        (f"(?<=[^اةءىأ{MARKS}])\u0651?[\u064b\u08f0]\u0651?$", "ا"),  # tanwin without its alef
    )
]
_UNWRITTEN_ALEF = re.compile(
    "(?<=ه)ا(?=ذ|ؤلا|ؤلآ|كذا)|(?<=ذ)ا(?=لك)|(?<=ل)ا(?=كن)|(?<=[أا]ول)[اآ](?=[ئء]ك)|(?<=رحم)ا(?=ن$)"
    "|(?<=[إال]ل)ا(?=ه(?:[امهك]|كم|نا|ين)?$)"
)
"""Where everyday spelling too leaves a long a unwritten: هذا, ذلك, لكن, إله, أولئك, الرحمن."""


def without_marks(text: str) -> str:
    """Without diacritics, recitation marks and tatweel."""
    return _MARKS.sub("", text)


def has_arabic(text: str) -> bool:
    return bool(_ARABIC.search(text))


def blanked(text: str, spans: Iterable[tuple[int, int]], filler: str = " ") -> str:
    """The text with these spans filled, so that the offsets of the rest still hold."""
    pieces, at = [], 0
    for start, end in spans:
        pieces += [text[at:start], filler * (end - start)]
        at = end
    return "".join([*pieces, text[at:]])


def vowels_aside(pattern: str) -> str:
    """The pattern, for a text in which each of its Arabic letters may have vowels."""
    return re.sub(r"\[[^]]*[ء-ي]\]|[ء-ي]", lambda letter: f"(?:{letter[0]}[\u064b-\u0652]*+)", pattern)


def plain_spaces(text: str) -> str:
    """With a plain space for each no-break or narrow one. The length stays the same."""
    return _SPACES.sub(" ", text)


def plain_text(text: str) -> str:
    """With spaces for HTML's tags, marks of direction, and what a Qur'an font shows as verse numbers.

    The length stays the same. Text from a PDF has the last as ligatures, among other presentation forms.
    """
    text = _UNSEEN.sub(lambda unseen: " " * len(unseen[0]), plain_spaces(text))
    return text if _PRESENTATION_FORM.search(text) else _VERSE_GLYPH.sub(" ", text)


def fold_letters(text: str) -> str:
    """With one form of alef, ya, waw, kaf and ha, and without presentation forms."""
    return fold(unicodedata.normalize("NFKC", text))


def fold(letters: str) -> str:
    """With each hamza's seat in its place, and one form of ya and ha. The length stays the same."""
    return letters.translate(_FOLDED)


def skeleton(text: str) -> str:
    """The folded letters and digits alone."""
    return _NOT_LETTERS.sub("", without_marks(fold_letters(text)))


@lru_cache(maxsize=2**16)
def letters_of(word: str) -> str:
    """The word without its vowels, and with the marks that stand for a letter written as that letter."""
    word = re.sub("[اٱ](?=ﷲ)", "", word) if "ﷲ" in word else word  # many fonts draw it without its alef
    word = unicodedata.normalize("NFKC", word.translate(_FORMS)).translate(_FORMS)
    if _HAS_LETTER_MARK.search(word):
        for pattern, replacement in _LETTER_MARKS:
            word = pattern.sub(replacement, word)
    word = _UNWRITTEN_ALEF.sub("", word.translate(_LETTERS))
    # At the end, a madda only lengthens the alef. One word has it for a hamza.
    return f"{word[:-1]}ا" if word.endswith("آ") and word != "تبوآ" else word
