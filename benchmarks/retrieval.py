"""The retrievers' figures that need no test data.

    python benchmarks/retrieval.py [SYSTEM…]    MAP@10 by folds over train and dev
    python benchmarks/retrieval.py --ask        how often `ask` doubts, its time and its memory

`thorough` and a trained retriever's folder run the cross-encoder, unless its cache has their scores.
The questions in asked.tsv were written by a language model.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean, median

from baselines.cli.common import Device
from baselines.cli.retrieve import open_retriever
from baselines.retriever.retriever import as_run, folds, lessons
from qrcd_eval.tasks.retrieval.catalog import EDITION
from qrcd_eval.tasks.retrieval.metrics import judge


def by_folds(name: str) -> None:
    retriever, examples = open_retriever(name, Device.auto, None), lessons()["all"].examples
    found = {}
    for number, (_, held) in enumerate(folds(examples), 1):
        taught = retriever.taught(f"fold-{number}" if retriever.lessons else "all")
        for example, evidence in zip(held, retriever.signals.of([e.text for e in held]), strict=True):
            found[example.question_id] = retriever.rank(example.text, evidence, *taught)
    always, chosen = (
        fmean(judge(list(run[e.question_id]), e.relevant)[EDITION.main_metric] for e in examples)
        for run in (as_run(found, abstain=False), as_run(found))
    )
    silent = [example for example in examples if found[example.question_id].abstains]
    right = sum(not example.relevant for example in silent)
    print(
        f"{name}: {chosen:.3f}, with {len(silent)} abstentions ({right} right); {always:.3f} always answering"
    )


def doubts() -> None:
    rows = [
        line.split("\t") for line in Path(__file__).with_name("asked.tsv").read_text("utf-8").splitlines()
    ]
    rows += [["answerable, of train and dev", e.text] for e in lessons()["all"].examples if e.relevant]
    found = open_retriever("fast", Device.auto, None).retrieve({text: text for _, text in rows})
    for kind in dict(rows):
        doubted = [found[text].doubtful for its_kind, text in rows if its_kind == kind]
        print(f"{kind}: {sum(doubted)} of {len(doubted)} are doubted")


def cold_start() -> None:
    """Each time in a new process. The first makes the index, if it is not stored yet, and is left out."""
    command, measures = [sys.executable, "-m", "baselines", "ask", "-q", "ما هي شجرة الزقوم؟"], []
    for _ in range(6):
        started = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"This failed: {' '.join(command)}")
        measures.append((time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss))
    wall, cpu, memory = map(median, zip(*measures[1:], strict=True))
    print(f"ask: {wall:.2f} s, {cpu:.2f} s of CPU time, {memory / 1024:.0f} MB (medians of five)")


if __name__ == "__main__":
    if "--ask" in sys.argv:
        cold_start()
        doubts()
    else:
        for system in sys.argv[1:] or ["bm25", "fast"]:
            by_folds(system)
