"""Whatever a sealed board accepts gets a score after the reveal, in the repository and in the bundle."""

import io
import json
import os
import zipfile
from datetime import UTC, datetime
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from leaderboard.contest.codabench import reference_data
from leaderboard.entries.config import read_config
from leaderboard.scores import scorer as program
from leaderboard.scores.pipeline import assess
from qrcd_eval import QrcdError
from qrcd_eval.registry import EDITIONS
from tests.support import SAMPLE, cli, data_file, leaderboard, ranked, spans, write, write_gold_2023

BEFORE, AFTER = (datetime(2024, month, 1, tzinfo=UTC) for month in (5, 6))
ENTRY = 'version = 1\nteam = "T"\nsystem = "S"\ndate = 2024-05-01\n[runs.final]\nfile = "{}"'
JUDGED = 2
"""Of the input's four items, the gold has the first two. A run may also answer a fifth, which both lack."""


class Contest:
    def __init__(self, root, edition):
        self.root, self.edition = root, edition
        if edition == "2023-retrieval":
            lines = [f"{number} 0 2:1-2 1" for number in range(5)]
        else:
            gold = SAMPLE.path if edition == "2022" else write_gold_2023(root / "all")
            lines = gold.read_text("utf-8").splitlines()
        self.lines = lines[:5]
        given = write(root / "all", "\n".join(lines[:4]))
        assert cli("data", "input", given, "--edition", edition, "-o", root / "input").code == 0
        write(root / "gold", "\n".join(lines[:JUDGED]))
        board = f'split = "final"\nedition = "{edition}"\ngold = "gold"\ninput = "input"\n'
        board += f"reveal = {AFTER.isoformat()}"
        self.config = read_config(
            write(root / "leaderboard.toml", f'version = 1\ntitle = "T"\n[[boards]]\n{board}')
        )
        self.board = self.config.board("final")
        zipfile.ZipFile(io.BytesIO(reference_data(self.board, AFTER))).extractall(root / "app/ref")

    def enter(self, answers):
        """From each item's number to how it is answered."""
        if self.edition == "2023-retrieval":
            passages = {"right": "2:1-2", "wrong": "2:3-5", "alien": "x", "none": "-1"}
            run = "".join(f"{at}\tQ0\t{passages[how]}\t1\t0.5\tt\n" for at, how in answers.items())
        else:
            pairs = [json.loads(line) for line in self.lines]
            run = {pairs[at]["pq_id"]: self.answers(pairs[at], how) for at, how in answers.items()}
        if self.edition == "2023-whole":
            ids = {pq_id: pq_id.split("_") for pq_id in run}
            run = {key: [span | {"passage": verses} for span in run[at]] for at, (verses, key) in ids.items()}
        name = f"run{self.board.task.suffix}"
        write(self.root / "submissions/t-s/submission.toml", ENTRY.format(name))
        write(self.root / "submissions/t-s" / name, run)
        write(self.root / "app/res" / name, run)

    def answers(self, pair, how):
        if how == "none":
            return []
        if self.edition != "2022":
            ends = {"right": (0, len(pair["passage"].split()) - 2), "wrong": (0, 0), "alien": (900, 901)}
            return spans(pair["passage"], ends[how])
        return ranked({"right": pair["answers"][0]["text"], "wrong": "من", "alien": "حاسوب"}[how])

    def in_the_bundle(self):
        with patch.dict(os.environ):
            program.main(self.root / "app", self.root / "out")
        return json.loads((self.root / "out/scores.json").read_bytes())


@pytest.fixture(scope="module", params=EDITIONS)
def contest(request, tmp_path_factory):
    if request.param == "2023-whole":
        data_file("QQA23_TaskA_QPC_v1.1.tsv")
    return Contest(tmp_path_factory.mktemp("contest"), request.param)


@settings(max_examples=30)
@given(st.dictionaries(st.integers(0, 4), st.sampled_from(["right", "wrong", "alien", "none"])))
@example({0: "alien", 2: "right", 3: "right"})
@example({0: "right", 4: "alien"})
def test_whatever_check_accepts_gets_a_score(contest, answers):
    contest.enter(answers)
    if assess(contest.config, rescore=True, now=BEFORE).problems:
        with pytest.raises(QrcdError, match="has errors"):
            contest.in_the_bundle()
        return
    outcome = assess(contest.config, rescore=False, now=AFTER)
    assert outcome.problems == []
    (row,) = outcome.standings[0].rows
    assert row.totals == contest.in_the_bundle()
    right = sum(answers.get(at) == "right" for at in range(JUDGED))
    assert row.score.missing == JUDGED - len(answers.keys() & range(JUDGED))
    assert row.value > 0 if right else row.value < 0.5


def test_a_run_of_items_that_the_gold_lacks_scores_0(contest):
    contest.enter({3: "right"})
    config, site = ("--config", contest.config.path), contest.root / "site"
    assert leaderboard("check", "--now", BEFORE.isoformat(), *config).code == 0
    done = leaderboard("build", "-o", site, *config)
    assert done.code == 0, done.err
    (row,) = json.loads((site / "standings.json").read_bytes())["boards"][0]["rows"]
    zeros = dict.fromkeys(contest.board.edition.metrics, 0)
    assert {metric: row[metric] for metric in zeros} == contest.in_the_bundle() == zeros
    contest.config.scores.unlink()
