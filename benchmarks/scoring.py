"""The speed of `score`, `compare` and `fuse`. Needs `qrcd-eval data fetch --all`, and Linux or macOS.

python benchmarks/scoring.py
"""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from qrcd_eval import load_gold, load_split, score
from qrcd_eval.data import fetch
from qrcd_eval.registry import SOURCES

PROGRAM = str(Path(sys.executable).with_name("qrcd-eval"))
RUNS = {"2022/test": fetch(SOURCES["MatMulMan_rejectAll.json"]), "2023/test": fetch(SOURCES["Gym_run0.json"])}
WHOLE_RUN = "submissions/baseline-answer-spans/2023-whole-test.json"


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def side_by_side(first, second, times):
    """Medians of alternating calls, so that a busy moment hits both."""
    return map(statistics.median, zip(*((first(), second()) for _ in range(times)), strict=True))


def process(*command):
    return seconds(lambda: subprocess.run(command, capture_output=True, check=True))


def peak_megabytes(*command):
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return os.wait4(child.pid, 0)[2].ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def whole_process(name, run):
    floor, ours = side_by_side(
        lambda: process(sys.executable, "-c", "import typer, rich.console, rich.table"),
        lambda: process(PROGRAM, "score", run),
        15,
    )
    memory = peak_megabytes(PROGRAM, "score", run)
    print(
        f"{name}, whole process: {ours * 1e3:.0f} ms, {ours / floor:.2f} times the imports, {memory:.0f} MB"
    )


def whole_task():
    reading, whole = RUNS["2023/test"], Path(__file__).parent.parent / WHOLE_RUN
    theirs, ours = side_by_side(
        lambda: process(PROGRAM, "score", reading), lambda: process(PROGRAM, "score", whole), 15
    )
    print(f"2023-whole/test, whole process: {ours * 1e3:.0f} ms, {ours / theirs:.2f} times 2023/test")


def in_process(name, run):
    """Nothing is cached between runs, so each call meets a run that it has not seen."""
    split, data = load_split(name), run.read_bytes()
    score(run, split)
    parsing, ours = side_by_side(
        lambda: seconds(json.loads, data), lambda: seconds(score, json.loads(data), split), 15
    )
    print(f"{name}, in process: {ours * 1e3:.0f} ms, {ours / parsing:.1f} times json.loads")


def growth(folder):
    split, run = load_split("2022/test"), json.loads(RUNS["2022/test"].read_bytes())
    for factor in (1, 10, 100):
        ids = [(f"{copy}/{pair.pq_id}", pair) for copy in range(factor) for pair in split]
        gold = folder / "gold.jsonl"
        gold.write_text("".join(json.dumps(asdict(pair) | {"pq_id": new}) + "\n" for new, pair in ids))
        larger = {new: run[pair.pq_id] for new, pair in ids}
        taken = min(seconds(score, larger, load_gold(gold)) for _ in range(2))
        print(f"{len(ids):,} pairs, gold prepared too: {taken / len(ids) * 1e6:.0f} µs a pair")
    pair = next(iter(split))
    for words in (10_000, 100_000, 1_000_000):
        text = " ".join(random.Random(0).choices(pair.passage.split(), k=words))
        huge = {pair.pq_id: [{"answer": text, "rank": 1, "score": 1}]}
        taken = min(seconds(score, huge, split) for _ in range(2))
        print(f"one answer of {words:,} words: {taken / words * 1e6:.1f} µs a word")


def many_runs(folder):
    run, paths = json.loads(RUNS["2022/test"].read_bytes()), []
    for number in range(30):
        generator = random.Random(number)
        shuffled = {
            pq_id: [a | {"answer": b["answer"]} for a, b in zip(v, generator.sample(v, len(v)), strict=True)]
            for pq_id, v in run.items()
        }
        paths.append(folder / f"run{number}.json")
        paths[-1].write_text(json.dumps(shuffled))
    print(f"compare, 30 test runs: {process(PROGRAM, 'compare', *paths):.2f} s")
    fusing = process(PROGRAM, "fuse", *paths[:15], "--method", "expected", "-o", folder / "fused.json")
    print(f"fuse --method expected, 15 test runs: {fusing:.2f} s")


if __name__ == "__main__":
    for measure in (whole_process, in_process):
        for split_name, path in RUNS.items():
            measure(split_name, path)
    whole_task()
    with TemporaryDirectory() as scratch:
        many_runs(Path(scratch))
        growth(Path(scratch))
