"""Whether every verse, in each spelling, pair of marks and form of reference, is one whole and right quote.

    python benchmarks/every_verse.py UTHMANI [STEP]

UTHMANI is Tanzil's Uthmani text, with verse numbers: `sura|verse|text`. With STEP, only every STEP-th verse
is tried. The tests draw a small sample of the same texts.
"""

import sys
import time
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.qrcd_eval.quotes.forms import MARKS, REFERENCES, fault, spellings

if __name__ == "__main__":
    verses = list(spellings(Path(sys.argv[1])).items())[:: int(sys.argv[2]) if sys.argv[2:] else 1]
    start, tried, failed = time.process_time(), 0, 0
    for verse, spelt in verses:
        for text, marks, reference in product(spelt, MARKS, REFERENCES):
            tried += 1
            if why := fault(verse, text, marks, reference):
                failed += 1
                print(why, flush=True)
    print(f"{failed:,} of {tried:,} texts fail, in {time.process_time() - start:.0f} s of CPU time")
