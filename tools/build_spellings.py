"""Rebuild the table of Uthmani spellings that no rule explains.

    python tools/build_spellings.py SIMPLE UTHMANI

The two files are Tanzil's simple and Uthmani texts, with verse numbers: `sura|verse|text`.
"""

import gzip
import re
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from qrcd_eval.arabic.letters import WORD, fold, letters_of, without_marks
from qrcd_eval.arabic.spellings import UTHMANI_TABLE, regular_variants

JOINED_IN_UTHMANI = re.compile(r"\b(يا ابن أم|و?يا \w+|ها أنتم|وأن لو(?= استقاموا))\b")
SMALL_LETTER = re.compile("([\u0670\u06e5-\u06e8\u0654])")


def word_pairs(simple: Path, uthmani: Path) -> Iterator[tuple[str, str]]:
    """Each Uthmani word, with the letters of the simple text's word or words."""
    texts = (
        [line for line in path.read_text("utf-8").splitlines() if "|" in line] for path in (simple, uthmani)
    )
    for plain, written in zip(*texts, strict=True):
        joined = JOINED_IN_UTHMANI.sub(lambda words: words[0].replace(" ", ""), without_marks(plain))
        yield from zip(WORD.findall(written), map(letters_of, WORD.findall(joined)), strict=True)


def as_copied(word: str) -> Iterator[str]:
    """The word with any of its small letters lost, and with or without the tatweel that carries them."""
    parts = [(part, "") if SMALL_LETTER.match(part) else (part,) for part in SMALL_LETTER.split(word)]
    for kept in map("".join, product(*parts)):
        yield from (kept, kept.replace("\u0640", ""), without_marks(kept))


def main(simple: Path, uthmani: Path) -> None:
    rows = {
        f"{fold(letters)}\t{plain}"
        for word, plain in set(word_pairs(simple, uthmani))
        for letters in set(map(letters_of, as_copied(word)))
        if fold(letters) != fold(plain) and plain not in regular_variants(letters)
    }
    notice = [line for line in uthmani.read_text("utf-8").splitlines() if line.startswith("#")]
    UTHMANI_TABLE.write_bytes(gzip.compress("\n".join([*notice, *sorted(rows)]).encode(), mtime=0))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
