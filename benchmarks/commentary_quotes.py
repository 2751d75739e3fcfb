"""The quotes that `find_quotes` finds in a commentary, and a sample of its alarms for someone to judge.

    python benchmarks/commentary_quotes.py FILE...

Each FILE is JSON, plain or packed with gzip: a list of objects that have a `text`. A text that stands under
several verses counts once.
"""

import gzip
import json
import random
import sys
from collections import Counter
from pathlib import Path

from qrcd_eval import find_quotes

SAMPLE = 100
AROUND = 50


def texts(path):
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [record["text"] for record in json.loads(content) if record["text"]]


if __name__ == "__main__":
    every = dict.fromkeys(text for name in sys.argv[1:] for text in texts(Path(name)))
    counts, alarms = Counter(), []
    for text in every:
        for quote in find_quotes(text):
            counts[quote.alignment.how] += 1
            counts["wrong references"] += quote.fits is False
            counts["wrong vowels"] += bool(quote.vowels)
            alarms += [(text, quote)] * quote.is_faulty
    print(f"{sum(map(len, every)):,} characters: {dict(counts)}, {len(alarms):,} alarms")
    for number, (text, quote) in enumerate(random.Random(0).sample(alarms, min(SAMPLE, len(alarms))), 1):
        (start, end), found = quote.characters, quote.alignment
        shown = f"{text[max(start - AROUND, 0) : start]}⟦{quote.text}⟧{text[end : end + AROUND]}"
        verse = found.nearest.reference if found.nearest else found.reference
        print(number, json.dumps(shown, ensure_ascii=False), verse, found.reason, quote.cited, *quote.vowels)
