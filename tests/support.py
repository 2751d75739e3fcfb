"""Helpers that the tests share."""

import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest

from qrcd_eval import load_split
from qrcd_eval.data import data_folder
from qrcd_eval.findings import Rules

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples/example_run01.json"
DATA = data_folder().resolve()
SAMPLE = load_split("sample")
QADR = "97:1-5_9001"  # its gold answer is ليلة القدر
CAVE = "18:25-26_9003"  # its gold answer is ثلاث مائة سنين وازدادوا تسعا


def unavailable(reason):
    """Skip, unless everything is meant to be at hand."""
    (pytest.fail if os.environ.get("QRCD_TESTS_NEED_ALL") else pytest.skip)(reason)


def data_file(name):
    if not (DATA / name).exists():
        unavailable(f"needs {name} in the data folder: run `qrcd-eval data fetch --all`")
    return DATA / name


def reference_file(name):
    """Expected scores and further runs, which lie beside the data folder and are not distributed."""
    if name.startswith("data/"):
        return data_file(name.removeprefix("data/"))
    if not (DATA.parent / name).exists():
        unavailable(f"needs the reference file {name} beside the data folder; it is not distributed")
    return DATA.parent / name


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]


def _program(package):
    def call(*arguments, encoding="utf-8"):
        """Through the real entry point, so that an unhandled exception fails the test."""
        streams = [io.TextIOWrapper(io.BytesIO(), encoding, write_through=True) for _ in range(2)]
        with (
            patch.object(sys, "argv", [package, *map(str, arguments)]),
            redirect_stdout(streams[0]),
            redirect_stderr(streams[1]),
            pytest.raises(SystemExit) as stop,
        ):
            import_module(f"{package}.cli.app").main()
        return Outcome(stop.value.code or 0, *(stream.buffer.getvalue().decode() for stream in streams))

    return call


cli, baselines, leaderboard = map(_program, ("qrcd_eval", "baselines", "leaderboard"))


def ranked(*texts):
    return [{"answer": text, "rank": rank, "score": 1 / rank} for rank, text in enumerate(texts, 1)]


def spans(passage, *indices):
    """2023 answers at these token indices."""
    texts = [" ".join(passage.split()[start : end + 1]) for start, end in indices]
    located = zip(ranked(*texts), indices, strict=True)
    return [entry | {"strt_token_indx": start, "end_token_indx": end} for entry, (start, end) in located]


def example():
    return json.loads(EXAMPLE.read_bytes())


def gold_run(split):
    return {pair.pq_id: ranked(pair.answers[0].text) for pair in split}


def write(path, content):
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def gold_record(pq_id, passage, *answers, question="ما هو؟"):
    """An answer is its text, or its text and offset."""
    placed = [(answer, passage.index(answer)) if isinstance(answer, str) else answer for answer in answers]
    listed = [{"text": text, "start_char": start} for text, start in placed]
    return {"pq_id": pq_id, "passage": passage, "question": question, "answers": listed}


def write_gold(path, *records):
    return write(path, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))


def spaced(pq_id):
    return SAMPLE.pairs[pq_id].passage.replace(".", " .")


def write_gold_2023(path):
    """The sample with spaced full stops. Its last pair but one has no answer."""
    return write_gold(
        path,
        *(
            gold_record(
                p.pq_id, spaced(p.pq_id), *(a.text for a in p.answers if at != 10), question=p.question
            )
            for at, p in enumerate(SAMPLE)
        ),
    )


def rule_tables():
    modules = "findings", "tasks.reading.runs", "tasks.retrieval.runs", "tasks.whole.runs"
    values = (value for name in modules for value in vars(import_module(f"qrcd_eval.{name}")).values())
    return [value for value in values if isinstance(value, Rules)]
