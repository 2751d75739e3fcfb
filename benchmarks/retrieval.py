"""What each signal gives a retriever: MAP@10 over train and dev, each fold predicted from the other four.

    python benchmarks/retrieval.py [CACHE]

The last rows run the two models, unless `baselines retrieve reranked` has filled their cache.
"""

import sys
from pathlib import Path
from statistics import fmean

from baselines.retriever.models import Models
from baselines.retriever.retriever import SYSTEMS, Retriever, folds, load_examples
from baselines.retriever.signals import Signals
from baselines.training.monitor import Monitor
from qrcd_eval.kit.retrieval import EDITION, NO_ANSWER, judge, load_passages

LEXICAL = SYSTEMS["lexical"]
ROWS = [("terms",), LEXICAL[:1], LEXICAL[:2], LEXICAL[:3], LEXICAL, (*LEXICAL, "dense"), SYSTEMS["reranked"]]


def main(cache: Path | None) -> None:
    signals = Signals(load_passages(), Models(cache, Monitor()))
    examples = load_examples("train") + load_examples("dev")
    print(f"Always abstaining scores {fmean(not example.relevant for example in examples):.3f}.")
    print("answering  abstaining  abstentions  signals")
    for names in ROWS:
        answering, abstaining = {}, {}
        for others, held in folds(examples):
            retriever = Retriever(names, signals, others)
            answering |= retriever.retrieve(held, abstain=False)
            abstaining |= retriever.retrieve(held)
        always, chosen = (
            fmean(judge(list(run[e.question_id]), e.relevant)[EDITION.main_metric] for e in examples)
            for run in (answering, abstaining)
        )
        count = sum(NO_ANSWER in passages for passages in abstaining.values())
        print(f"{always:9.3f}  {chosen:10.3f}  {count:11}  {', '.join(names)}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
