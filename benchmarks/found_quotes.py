"""How well, and how fast, `find_quotes` finds the quotes that IslamicEval 2025's annotators labelled.

    python benchmarks/found_quotes.py FILE [odd|even]

FILE has a JSON object on each line: a `response`, and its `spans` with `start`, `end`, `label` and
`correction`. A found quote matches a labelled one when they share half of the characters of the longer.
With `odd` or `even`, only those lines are judged, counted from 1. The rules were developed on the odd ones.
The time is that of 1,000 replies from a cold start. The file is repeated to reach them, and what is
remembered about words and verses is forgotten between its rounds.
"""

import json
import resource
import sys
import time
from collections import Counter
from pathlib import Path

from qrcd_eval import find_quotes, locate
from qrcd_eval.arabic.letters import WORD
from qrcd_eval.quran.search import load_index

REPLIES = 1000


def shared(quote, span):
    return min(quote.characters[1], span["end"]) - max(quote.characters[0], span["start"])


def matches(quote, span):
    return 2 * shared(quote, span) >= max(len(quote.text), span["end"] - span["start"])


def outcomes(record):
    """Pairs of a measure's name, and whether one case counts towards it."""
    quotes = [quote for quote in find_quotes(record["response"]) if quote.alignment.how != "cited"]
    spans = [span for span in record["spans"] if span["label"].endswith("Ayah")]
    for quote in quotes:
        yield "precision", any(matches(quote, span) for span in spans), quote
    for span in spans:
        found = [quote for quote in quotes if matches(quote, span)]
        yield "recall", bool(found), span
        text = record["response"][span["start"] : span["end"]]
        if span["label"] == "CorrectAyah" and len(WORD.findall(text)) >= 4:
            yield "true quotes of four words or more, placed", any(q.alignment for q in found), span
        if span["label"] == "CorrectAyah" and found:
            yield "true quotes with an alarm for their vowels", any(q.vowels for q in found), span
        if span.get("correction") == "خطأ":
            yield (
                "invented quotes, placed even in part",
                any(q.alignment and shared(q, span) > 0 for q in quotes),
                span,
            )
        elif span["label"] == "WrongAyah":
            yield "quotes with a wrong word or vowel, placed", any(q.alignment for q in found), span
            yield "wrong quotes whose true verse is named", names_verse(found, span["correction"]), span


def names_verse(quotes, correction):
    true = locate(correction)
    named = [(*q.alignment.places[:1], q.alignment.nearest, q.alignment.resembles) for q in quotes]
    verses = [place.verses for places in named for place in places if place]
    return any(own.verses.overlaps(one) for own in (*true.places, true.nearest) if own for one in verses)


def forget():
    load_index()._placed.cache_clear()
    load_index()._misquoted.cache_clear()
    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith("qrcd_eval") else ():
            if hasattr(value, "cache_info") and value.cache_info().maxsize:
                value.cache_clear()


if __name__ == "__main__":
    records = [json.loads(line) for line in Path(sys.argv[1]).read_text("utf-8").splitlines()]
    start = time.process_time()
    for number in range(REPLIES):
        if number % len(records) == 0:
            forget()
        find_quotes(records[number % len(records)]["response"])
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{REPLIES:,} replies: {seconds:.1f} s of CPU time, {peak:.0f} MB at the peak")
    records = (
        records[{"odd": slice(0, None, 2), "even": slice(1, None, 2)}[sys.argv[2]]]
        if sys.argv[2:]
        else records
    )
    counts = Counter((name, counted) for record in records for name, counted, _ in outcomes(record))
    for name in sorted({name for name, _ in counts}):
        total = counts[name, True] + counts[name, False]
        print(f"{name}: {counts[name, True]} of {total} ({counts[name, True] / total:.1%})")
