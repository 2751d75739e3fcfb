"""The time that `align` takes for 10,000 quotes, from a cold start. Needs `qrcd-eval data fetch --all`.

    python benchmarks/quotes.py TANZIL

TANZIL is a text of the Qur'an from https://tanzil.net, with verse numbers: `sura|verse|text`.
Of ten quotes, four are verses, four are parts of verses, one lacks a word and one is from another passage.
"""

import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

from qrcd_eval import Pair, align
from qrcd_eval.data import fetch
from qrcd_eval.registry import SOURCES


def verses_with_passages(tanzil):
    lines = (line.split("|") for line in tanzil.read_text("utf-8").splitlines() if "|" in line)
    written = {(sura, int(verse)): text for sura, verse, text in lines}
    for line in fetch(SOURCES["QQA23_TaskA_QPC_v1.1.tsv"]).read_text("utf-8").splitlines():
        name, passage = line.split("\t")
        sura, first, last = re.split("[:-]", name)
        pair = Pair(name, passage, "")
        yield from ((pair, written[sura, verse].split()) for verse in range(int(first), int(last) + 1))


def quotes(verses):
    chance = random.Random(0)
    for number in range(10_000):
        pair, words = chance.choice(verses)
        at = chance.randrange(len(words))
        kinds = (
            [words] * 4 + [words[at : at + 6]] * 4 + [words[:at] + words[at + 1 :], chance.choice(verses)[1]]
        )
        yield pair, " ".join(kinds[number % 10])


if __name__ == "__main__":
    work = list(quotes(list(verses_with_passages(Path(sys.argv[1])))))
    start = time.process_time()
    outcomes = Counter(align(pair, quote).how for pair, quote in work)
    print(f"{len(work):,} quotes in {time.process_time() - start:.2f} s of CPU time: {dict(outcomes)}")
