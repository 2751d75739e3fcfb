"""Learn the retrievers' weights from train and dev, and write baselines/retriever/weights.json.

    python tools/learn_retrievers.py [SYSTEM…]

Run it after a change to a signal. For `thorough` the cross-encoder reads for 169 questions, unless its cache
has them.
"""

import sys

from baselines.cli.common import monitor
from baselines.retriever.collection import Collection
from baselines.retriever.models import Models
from baselines.retriever.retriever import WEIGHTS, Teacher, lessons
from baselines.retriever.signals import Signals
from qrcd_eval.io import read_json, write_json
from qrcd_eval.tasks.retrieval.splits import load_passages


def main(systems: list[str]) -> None:
    weights, every = read_json(WEIGHTS), lessons()
    for system in systems:
        models = Models(monitor()) if system == "thorough" else None
        for commentaries in (False,) if system == "bm25" else (True, False):
            collection = Collection(load_passages(), monitor(), commentaries=commentaries)
            teacher = Teacher(Signals(collection, models), every["all"].examples)
            if system == "bm25":
                teacher.names = ["stems"]
            weights[system if commentaries else f"{system}, plain"] = {
                name: teacher.learn(every[name].examples) for name in (every if commentaries else ["all"])
            }
            write_json(WEIGHTS, weights)


if __name__ == "__main__":
    main(sys.argv[1:] or ["bm25", "fast", "thorough"])
