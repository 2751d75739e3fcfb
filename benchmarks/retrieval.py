"""What each signal gives a retriever: MAP@10 over train and dev, each fold predicted from the other four.

    python benchmarks/retrieval.py [--cpu-bf16] [SYSTEM…]

It adds each system's signals one at a time, by default for `fast`. Those of `thorough`, `reranked` and a
trained retriever's folder run neural models, unless `baselines retrieve` has filled their cache.
"""

import sys
from statistics import fmean

from baselines.cli.common import Device
from baselines.cli.retrieve import open_retriever
from baselines.retriever.retriever import Retriever, among_themselves, as_run, folds, load_examples
from qrcd_eval.tasks.retrieval.catalog import EDITION
from qrcd_eval.tasks.retrieval.metrics import judge


def main(name: str, cpu_bf16: bool) -> None:
    system, signals = open_retriever(name, Device.auto, None, cpu_bf16)
    examples = load_examples("train", "dev")
    print(f"{name}. Always abstaining scores {fmean(not example.relevant for example in examples):.3f}.")
    print("answering  abstaining  abstentions  with the signal")
    for count, added in enumerate(system.signals, 1):
        found = {}
        for others, held in folds(examples):
            found |= Retriever(system._replace(signals=system.signals[:count]), signals, others).retrieve(
                held
            )
        found = among_themselves(found, system.share)
        always, chosen = (
            fmean(judge(list(run[e.question_id]), e.relevant)[EDITION.main_metric] for e in examples)
            for run in (as_run(found, abstain=False), as_run(found))
        )
        abstentions = sum(each.doubtful for each in found.values())
        print(f"{always:9.3f}  {chosen:10.3f}  {abstentions:11}  {added}", flush=True)


if __name__ == "__main__":
    for name in [given for given in sys.argv[1:] if given != "--cpu-bf16"] or ["fast"]:
        main(name, "--cpu-bf16" in sys.argv)
