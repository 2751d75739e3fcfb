"""What all tasks share: which one gets a file, and how little a new one has to bring."""

import gzip
import json
import os
import shutil
import subprocess
import sys
import zipfile
from itertools import permutations

import pytest

from qrcd_eval import QrcdError, fix, load_gold, score, validate
from qrcd_eval.api import read_run
from qrcd_eval.registry import TASKS
from tests.support import EXAMPLE, QADR, ROOT, SAMPLE, cli, write, write_gold

BOARD = """version = 1
title = "Verdicts"

[[boards]]
split = "claims"
edition = "verdicts"
gold = "gold.txt"
"""
SUBMISSION = """version = 1
team = "Team"
system = "Yes"
description = "It agrees with everything."
date = 2025-01-01

[runs.claims]
file = "claims.txt"
"""
SESSION = """
import json, sys, qrcd_eval as q
from leaderboard.cli.app import main
gold, runs = q.load_gold("gold.txt"), ["submissions/team-yes/claims.txt", "part.txt"]
refusals = []
for job in q.fix, q.explain, lambda run, gold: q.fuse([run], split=gold):
    try:
        job(runs[0], gold)
    except q.QrcdError as error:
        refusals.append(str(error))
findings = [(f.code, f.item) for f in q.validate(runs[1], gold).findings]
gain = q.compare(runs, gold).differences[0].difference
print(json.dumps([q.score(runs[0], gold), findings, gain, refusals]))
sys.argv = ["leaderboard", "build", "-o", "site"]
main()
"""


def test_a_new_task_is_one_file(tmp_path):
    shutil.copytree(ROOT / "qrcd_eval", tmp_path / "qrcd_eval")
    shutil.copy(ROOT / "tests/qrcd_eval/verdicts.py", tmp_path / "qrcd_eval/tasks")
    for name, text in {
        "gold.txt": "a true\nb false\nc true\n",
        "part.txt": "a true\nb maybe\n",
        "leaderboard.toml": BOARD,
        "submissions/team-yes/submission.toml": SUBMISSION,
        "submissions/team-yes/claims.txt": "a true\nb true\nc true\n",
    }.items():
        write(tmp_path / name, text)
    paths = {"PYTHONPATH": os.pathsep.join(map(str, (tmp_path, ROOT)))}
    done = subprocess.run(
        [sys.executable, "-c", SESSION], cwd=tmp_path, env=os.environ | paths, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    totals, findings, gain, refusals = json.loads(done.stdout.splitlines()[0])
    assert (totals, gain) == ({"accuracy": 2 / 3}, pytest.approx(1 / 3))
    assert findings == [["bad-verdict", "b"], ["missing-pair", "c"]]
    assert ["not supported for the verdicts task" in refusal for refusal in refusals] == [True] * 3
    [board] = json.loads((tmp_path / "site/standings.json").read_bytes())["boards"]
    assert [(row["system"], row["accuracy"]) for row in board["rows"]] == [("Yes", 2 / 3)]


def test_fields_of_a_runs_own_decide_nothing(qrcd, tmp_path):
    answer = {"passage": "37:64", "answer": "إنها شجرة", "strt_token_indx": 0, "end_token_indx": 1}
    plain = {"126": [answer | {"rank": 1, "score": 1}]}
    own = {"126": [{"id": 7, "response": "إنها شجرة", "notes": "…" * 20_000} | plain["126"][0]]}
    path = write(tmp_path / "Team_run1.json", own)
    for split in None, "2023-whole/dev":
        assert score(path, split)["pF"] == score(plain, split)["pF"] > 0
        assert fix(path, split).changes == ()


def test_a_word_file_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "run.docx", "w") as archive:
        archive.writestr("[Content_Types].xml", "")
    assert "a Word or Excel document" in cli("score", tmp_path / "run.docx").err


@pytest.mark.parametrize("data", [[], ["--split", "sample"]])
def test_a_table_without_replies_is_told_its_columns(data, tmp_path):
    table = write(tmp_path / "replies.csv", f"pq_id,Model Said\n{QADR},ليلة القدر\n")
    outcome = cli("fix", table, "-o", tmp_path / "run.json", *data)
    assert outcome.code == 1 and "a table with the columns pq_id, model_said" in outcome.err


@pytest.mark.parametrize("header", ["id\ttext", "docid\tcontents", "passage_id,body"])
def test_a_collection_of_only_a_header_is_refused(header, tmp_path):
    with pytest.raises(QrcdError, match="holds no text"):
        load_gold(write(tmp_path / "own.gold", "q1 0 d1 1\n"), collection=write(tmp_path / "d.tsv", header))


def test_split_takes_a_file_too(tmp_path):
    totals = tmp_path / "totals.tsv"
    assert cli("score", EXAMPLE, "--split", SAMPLE.path, "-o", totals).code == 0
    assert str(score(EXAMPLE)["pRR"]) in totals.read_text()


@pytest.mark.parametrize("order", list(permutations(TASKS)))
def test_the_order_of_the_tasks_decides_nothing(order, monkeypatch, tmp_path):
    monkeypatch.setattr("qrcd_eval.detect.TASKS", order)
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
    with pytest.raises(QrcdError, match="--collection"):
        _ = load_gold(qrels).passages
    split, run = load_gold(qrels, collection=documents), {"q1": {"d3": 2.0, "d1": 1.0}}
    assert split.passages == {"d1": "أ", "d2": "ب"}
    assert [finding.code for finding in validate(run, split).findings] == ["unknown-passage"]
    assert score(run, split)["MAP"] == score(run, list(split))["MAP"] == 0.5
    saved = write(tmp_path / "Own_run.tsv", "q1\tQ0\td1\t1\t1\ttag\n")
    assert "أ" in cli("explain", saved, "q1", "--gold", qrels, "--collection", documents).out
    assert "takes no collection" in cli("score", EXAMPLE, "--collection", documents).err


@pytest.mark.parametrize("above", ["```json", "# my gold"])
def test_pairs_below_another_line_are_still_told_as_pairs(above, tmp_path):
    with pytest.raises(QrcdError, match="line 1: broken JSON"):
        load_gold(write(tmp_path / "gold.jsonl", f"{above}\n{SAMPLE.path.read_text('utf-8')}"))
