"""The score of replies that give exactly the gold answers, in each form that the prompts ask for.

It shows what is lost on the way from a reply to a run: python benchmarks/perfect_replies.py [dev|train]
"""

import sys
import time
from itertools import zip_longest

from qrcd_eval import fix, load_split, score
from qrcd_eval.prompting.prompts import Prompts


def gold_answers(split, item):
    """Each with its reference, if it needs one. Further occurrences of an answer come last."""
    if split.task.item == "pair":
        return [(answer.text, None) for answer in item.answers]
    if split.edition.name == "2023-retrieval":
        return [(split.passages[passage].split(".")[0], passage) for passage in item.answers]
    by_key = {}
    for span in item.answers:
        by_key.setdefault(span.key, []).append((span.text, str(span.verses)))
    return [answer for row in zip_longest(*by_key.values()) for answer in row if answer]


def perfect_replies(split, as_json):
    prompts = Prompts(split, as_json=as_json)
    return [
        {"id": key, "response": prompts.reply(gold_answers(split, item))} for key, item in split.items.items()
    ]


if __name__ == "__main__":
    for edition in ("2022", "2023", "2023-whole", "2023-retrieval"):
        split = load_split(f"{edition}/{sys.argv[1] if sys.argv[1:] else 'dev'}")
        for as_json in (False, True):
            started = time.process_time()
            repair = fix(perfect_replies(split, as_json), split)
            totals = "  ".join(f"{key} {value:.4f}" for key, value in score(repair, split).items())
            each = 1000 * (time.process_time() - started) / len(split)
            label, rate = f"{split.name:22}{'JSON' if as_json else 'list'}", repair.quotes.misquote_rate
            print(f"{label}  {totals}  misquotes {rate:.1%}  {each:.0f} ms a reply")
