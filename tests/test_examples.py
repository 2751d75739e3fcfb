"""The examples of docs/scoring/python.md run as they are printed."""

import re
from importlib.util import find_spec

import pytest

from qrcd_eval import score
from tests.baselines.conftest import tiny  # noqa: F401
from tests.support import ROOT, SAMPLE, ranked, unavailable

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
    assert type(names["metrics"]) is dict and "eval_loss" in names["metrics"]
