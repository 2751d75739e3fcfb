"""What all tasks share: which one gets a file, and what one that only scores has to supply."""

import gzip
import json
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import pytest

import qrcd_eval
from qrcd_eval import QrcdError, load_gold, score, validate
from qrcd_eval.api.loading import read_run
from qrcd_eval.model import Edition, Likeness, Run, Settings, Split, Task
from qrcd_eval.registry import TASKS
from qrcd_eval.tasks.reading.catalog import CATALOG
from tests.support import EXAMPLE, QADR, SAMPLE, cli, write, write_gold

VERDICTS = Edition(name="verdicts", rules=1, cutoff=1, metrics={"accuracy": "Accuracy"})


@dataclass
class Claim:
    question_id: str
    answers: list


class Verdicts(Task):
    name, suffix, item, id_key, run_format = "verdicts", ".txt", "claim", "id", "a line of verdicts"
    editions, catalog = {"verdicts": VERDICTS}, CATALOG

    def run_likeness(self, file):
        return Likeness.NONE

    def gold_likeness(self, text):
        return Likeness.NONE

    def read_run(self, file):
        return Run(file.name, {key: [verdict] for key, verdict in file.value.items()}, (), task=self)

    def load_gold(self, file, settings):
        claims = {key: Claim(key, [verdict]) for key, verdict in json.loads(file).items()}
        return Split("claims", claims, VERDICTS, 1, Path("claims"), "0" * 64, frozenset(), task=self)

    def score(self, run, split):
        return {key: {"accuracy": run.answers.get(key) == c.answers} for key, c in split.items.items()}


def test_a_task_that_only_scores():
    split, run = (
        Verdicts().load_gold('{"a": true, "b": false, "c": true}', Settings()),
        {"a": True, "b": True},
    )
    result = score(run, split)
    assert dict(result) == {"accuracy": 1 / 3} and "seg:none" in result.signature
    assert [(finding.code, finding.pq_id) for finding in validate(run, split).findings] == [
        ("missing-pair", "c")
    ]
    assert qrcd_eval.compare([run, run], split).differences[0].difference == 0
    for job in qrcd_eval.fix, qrcd_eval.explain, lambda run, split: qrcd_eval.fuse([run], split=split):
        with pytest.raises(QrcdError, match="not supported for the verdicts task"):
            job(run, split)


@pytest.mark.parametrize("order", list(permutations(TASKS)))
def test_the_order_of_the_tasks_decides_nothing(order, monkeypatch, tmp_path):
    monkeypatch.setattr("qrcd_eval.api.loading.TASKS", order)
    assert read_run(EXAMPLE).task.name == "reading"
    assert read_run({"126": {"37:62-74": 1.0}}).task.name == "retrieval"
    assert read_run(write(tmp_path / "run.json", "q Q0 d 1 1 tag")).task.name == "retrieval"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("package.json", '{"name": "site", "version": "1.0", "files": ["a"]}'),
        ("numbers.json", "[1, 2, 3]"),
        ("people.tsv", "name\tcity\tjob\nAli\tDoha\tteacher\n"),
        ("notes.txt", "Remember to submit the run.\n"),
    ],
)
def test_a_file_of_no_task_is_told_so(name, content, tmp_path):
    outcome = cli("score", write(tmp_path / name, content))
    assert outcome.code == 1 and "It is not a run of any task" in outcome.err
    assert all(task.run_format in outcome.err for task in TASKS)


def test_gold_of_no_task_is_told_so(tmp_path):
    with pytest.raises(QrcdError, match="does not look like the gold of one task"):
        load_gold(write(tmp_path / "notes.txt", "Remember to publish the gold.\n"))


def test_a_packed_run_is_named(tmp_path):
    packed = write(tmp_path / "run.json.gz", gzip.compress(EXAMPLE.read_bytes()))
    for outcome in cli("score", packed), cli("score", EXAMPLE, "--gold", packed):
        assert outcome.code == 1 and "gzip" in outcome.err and "1256" not in outcome.err


def test_pairs_to_predict_on_need_no_answers(tmp_path):
    bare = [{"pq_id": pair.pq_id, "passage": pair.passage, "question": pair.question} for pair in SAMPLE]
    file = write_gold(tmp_path / "pairs.jsonl", *bare)
    assert validate(EXAMPLE, load_gold(file)).passes()
    assert "holds no answers" in cli("score", EXAMPLE, "--gold", file).err
    assert load_gold(file, edition="2023").pairs[QADR].passage == SAMPLE.pairs[QADR].passage.replace(
        ".", " ."
    )
    for mixed in [bare[0], bare[1] | {"answers": []}], [bare[0] | {"answers": []}, bare[1]]:
        with pytest.raises(QrcdError, match=r"line 2: .*missing"):
            load_gold(write_gold(file, *mixed))


def test_the_collection_is_a_value_of_the_split(tmp_path):
    qrels, documents = (
        write(tmp_path / "own.gold", "q1 0 d1 1\n"),
        write(tmp_path / "d.tsv", "d1\tأ\nd2\tب\n"),
    )
    with pytest.raises(QrcdError, match="collection=FILE"):
        _ = load_gold(qrels).passages
    split, run = load_gold(qrels, collection=documents), {"q1": {"d3": 2.0, "d1": 1.0}}
    assert split.passages == {"d1": "أ", "d2": "ب"}
    assert [finding.code for finding in validate(run, split).findings] == ["unknown-passage"]
    assert score(run, split)["MAP"] == score(run, list(split))["MAP"] == 0.5
    saved = write(tmp_path / "Own_run.tsv", "q1\tQ0\td1\t1\t1\ttag\n")
    assert "أ" in cli("explain", saved, "q1", "--gold", qrels, "--collection", documents).out
    assert "takes no collection" in cli("score", EXAMPLE, "--collection", documents).err
