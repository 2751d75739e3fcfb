"""The examples of the README and of docs/scoring/python.md run as they are printed."""

import json
import re
import shlex
import shutil
from glob import glob
from importlib.util import find_spec

import pytest

from qrcd_eval import score
from tests.baselines.conftest import tiny  # noqa: F401
from tests.support import ROOT, SAMPLE, baselines, cli, leaderboard, ranked, unavailable

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/scoring/python.md").read_text("utf-8"), re.DOTALL)


def test_the_first_example(capsys):
    exec(EXAMPLES[0], names := {})
    result = score(names["run"])
    assert capsys.readouterr().out == f"{result['pRR']} {result.signature}\n" and result["pRR"] > 0


def test_a_split_goes_through_datasets(capsys):
    if not find_spec("datasets"):
        unavailable("needs the extra `examples`")
    exec(next(example for example in EXAMPLES if "Dataset.from_list" in example), names := {})
    first_verses = {pair.pq_id: ranked(pair.passage.split(".")[0]) for pair in SAMPLE}
    assert names["rows"].num_rows == len(SAMPLE)
    assert capsys.readouterr().out == f"{dict(score(first_verses))}\n"


def test_trainer_takes_a_result_from_compute_metrics(tiny, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    example = next(example for example in EXAMPLES if "Trainer(" in example)
    exec(re.sub(r'name = ".*"', f"name = {str(tiny['bert'])!r}", example), names := {})
    expected = names["compute_metrics"](names["trainer"].predict(names["trainer"].eval_dataset))
    assert {key: names["metrics"][f"eval_{key}"] for key in expected} == pytest.approx(expected.totals)
    assert "eval_loss" in json.loads(json.dumps(names["metrics"]))


def test_the_readmes_lines_that_need_no_training_run_as_written(qrcd, tmp_path, monkeypatch):
    block = re.search(r"## Use.*?```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1]
    lines = block.partition("baselines train")[0].splitlines()
    for name in ("examples", "board", "submissions"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "leaderboard.toml", tmp_path)
    monkeypatch.chdir(tmp_path)
    programs = {"qrcd-eval": cli, "baselines": baselines, "leaderboard": leaderboard}
    calls = [
        words
        for line in lines
        if (words := shlex.split(line, comments=True)) and words[0] not in ("pip", "inspect")
    ]
    assert {program for program, *_ in calls} == programs.keys()
    for program, *words in calls:
        if program == "baselines" and not all(map(find_spec, ("scipy", "Stemmer"))):
            unavailable("needs the extra `search`")
        outcome = programs[program](*(found for word in words for found in sorted(glob(word)) or [word]))  # noqa: PTH207
        assert outcome.code == 0 and "Errors remain" not in outcome.err, (words, outcome.err)
    assert score("team_chat.json")["pRR"] > 0.7 and (tmp_path / "site/index.html").exists()
