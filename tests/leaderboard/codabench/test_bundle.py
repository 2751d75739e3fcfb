"""The Codabench bundle, unpacked and run by a Python that has no packages."""

import json
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml

from qrcd_eval import load_gold, load_split, score, validate
from tests.support import (
    EXAMPLE,
    QADR,
    ROOT,
    SAMPLE,
    cli,
    data_file,
    example,
    leaderboard,
    spans,
    write,
    write_gold_2023,
)

HEAD = 'version = 1\ntitle = "مسابقة: one"\n[[boards]]\n'
SECRET = 'split = "final"\nedition = "{}"\ngold = "gold"\ninput = "input"\nsecret = true\n'


class Bundle:
    def __init__(self, root, board, *options):
        config = write(root / "leaderboard.toml", HEAD + board)
        done = leaderboard("bundle", "-o", root / "bundle.zip", "--config", config, *options)
        assert done.code == 0, done.err
        self.folder, self.app = root / "unpacked", root / "app"
        zipfile.ZipFile(root / "bundle.zip").extractall(self.folder)
        self.competition = yaml.safe_load((self.folder / "competition.yaml").read_bytes())
        (task,) = self.competition["tasks"]
        shutil.copytree(self.folder / task["scoring_program"], self.app / "program")
        shutil.copytree(self.folder / task["reference_data"], self.app / "input/ref")

    def submit(self, files):
        """The scores, if any, and all that was printed."""
        for name, content in files.items():
            write(self.app / "input/res" / name, content)
        command = yaml.safe_load((self.app / "program/metadata.yaml").read_bytes())["command"]
        python, *arguments = shlex.split(command.replace("/app/", "./"))
        assert python == "python3"
        done = subprocess.run(
            [sys.executable, "-S", *arguments], cwd=self.app, env={}, capture_output=True, encoding="utf-8"
        )
        scores = self.app / "output/scores.json"
        assert scores.exists() == (done.returncode == 0) and "Traceback" not in done.stderr, done.stderr
        return json.loads(scores.read_bytes()) if scores.exists() else None, done.stdout + done.stderr


def secret_bundle(root, gold, edition="2022", more="", *options):
    assert cli("data", "input", write(root / "gold", gold.read_bytes()), "-o", root / "input").code == 0
    return Bundle(root, SECRET.format(edition) + more, *options)


def test_it_scores_2022_and_rounds_on_a_secret_board(tmp_path):
    scores, _ = secret_bundle(tmp_path, SAMPLE.path).submit(
        {"mine/run.json": example(), "__MACOSX/mine/._run.json": "", "metadata": ""}
    )
    assert scores == {"pRR": 0.705, "exact_match": 0.333, "f1": 0.663}


def test_it_scores_2023(tmp_path):
    gold = load_gold(write_gold_2023(tmp_path / "2023.jsonl"))
    run = {pair.pq_id: spans(pair.passage, (1, 4)) for pair in gold}
    scores, _ = secret_bundle(tmp_path, gold.path, "2023", "decimals = 4").submit({"run.json": run})
    assert scores == {"pAP": round(score(run, gold)["pAP"], 4)} and scores["pAP"] > 0


def test_it_scores_retrieval_and_keeps_findings_that_need_the_gold_to_itself(tmp_path):
    qrels = write(tmp_path / "qrels", "1 0 2:1-2 1\n2 0 -1 1\n")
    run = "1 Q0 2:1-2 1 0.5 t\n1 Q0 2:3-5 2 0.5 t\n2 Q0 -1 1 1.0 t\n"
    scores, printed = secret_bundle(tmp_path, qrels, "2023-retrieval").submit({"run.tsv": run})
    assert scores == dict.fromkeys(["MAP_all_questions", "MRR_all_questions", "MAP", "MRR"], 0.75)
    with_gold = validate(tmp_path / "app/input/res/run.tsv", load_gold(qrels)).findings
    assert next(f.message for f in with_gold if f.code == "tied-score") not in printed


def test_it_scores_a_retrieval_split_exactly(tmp_path, qrcd):
    run = data_file("bigIR_BM25.tsv")
    bundle = Bundle(tmp_path, 'split = "2023-retrieval/dev"')
    assert bundle.submit({"run.tsv": run.read_bytes()})[0] == score(run).totals
    assert len(list((bundle.folder / "public_data").glob("*.tsv"))) == 2


def test_it_scores_one_of_qrcds_splits_exactly_and_hands_out_only_its_input(tmp_path, qrcd):
    run = (ROOT / "submissions/baseline-overlap/2022-test.json").read_bytes()
    bundle = Bundle(tmp_path, 'split = "2022/test"')
    assert bundle.submit({"run.json": run})[0] == score(json.loads(run), load_split("2022/test")).totals
    assert [path.name for path in (bundle.folder / "public_data").iterdir()] == [
        "qrcd_v1.1_test_noAnswers.jsonl"
    ]


def test_a_participant_gets_findings_and_an_input_without_answers(tmp_path):
    write(tmp_path / "gold.jsonl", SAMPLE.path.read_bytes())
    bundle = Bundle(tmp_path, 'split = "own"\nedition = "2022"\ngold = "gold.jsonl"')
    scores, printed = bundle.submit({"run.json": example() | {QADR: []}})
    assert scores is None and f"error [no-answers] {QADR}" in printed
    assert not load_gold(bundle.folder / "public_data/input.jsonl").has_answers


def test_a_participant_sees_nothing_of_the_gold(tmp_path):
    bundle = secret_bundle(tmp_path, SAMPLE.path)
    gold, run = bundle.app / "input/ref/gold", bundle.app / "input/res/run.json"
    assert b"start_char" not in (bundle.folder / "public_data/input").read_bytes()
    run.parent.mkdir()
    run.symlink_to(gold)
    assert "exactly one .json run, but it holds 0" in bundle.submit({})[1]
    run.unlink()
    write(gold, gold.read_text("utf-8").replace('"text": "', '"text": "classified '))
    scores, printed = bundle.submit({"run.json": EXAMPLE.read_bytes()})
    assert scores is None and "Tell the organisers" in printed and "classified" not in printed


def test_the_competition_has_the_boards_phases_in_utc(tmp_path):
    rules = "opens = 2024-05-01T00:00:00+03:00\ncloses = 2024-05-31T23:59:59-12:00\n"
    rules += "reveal = 2024-06-03T00:00:00Z\nmax_runs = 3"
    bundle = secret_bundle(tmp_path, SAMPLE.path, "2022", rules, "--now", "2024-04-01T00:00:00Z")
    competition = bundle.competition
    assert (competition["version"], competition["title"]) == (2, "مسابقة: one")
    keys = ("start", "end", "max_submissions", "hide_output")
    assert [tuple(map(phase.get, keys)) for phase in competition["phases"]] == [
        ("2024-04-30 21:00:00", "2024-06-01 11:59:59", 3, True),
        ("2024-06-03 00:00:00", None, 3, None),
    ]
    (table,) = competition["leaderboards"]
    assert table["hidden"] and [column["key"] for column in table["columns"]] == ["pRR", "exact_match", "f1"]
    named = [competition["image"], competition["terms"], competition["pages"][0]["file"]]
    assert all((bundle.folder / name).stat().st_size for name in named)


@pytest.mark.parametrize(
    ("board", "words"),
    [
        ('split = "sample"\nsegmenter = "farasa"', "needs Java"),
        (SECRET.format("2022"), "holds answers"),
        (SECRET.format("2022").replace('"gold"', '"absent"'), "is not here"),
    ],
)
def test_a_board_that_cannot_be_bundled_is_refused(tmp_path, board, words):
    for name in ("gold", "input"):
        write(tmp_path / name, SAMPLE.path.read_bytes())
    config = write(tmp_path / "leaderboard.toml", HEAD + board)
    assert words in leaderboard("bundle", "-o", tmp_path / "b.zip", "--config", config).err
    assert not (tmp_path / "b.zip").exists()
