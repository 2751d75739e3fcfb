"""The recipes for lm-evaluation-harness and ir_datasets, in examples/."""

import runpy
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from qrcd_eval import fix, load_split, score
from tests.chat_server import chat_server  # noqa: F401
from tests.support import ROOT, unavailable


@pytest.mark.skipif(not find_spec("lm_eval"), reason="pip install 'lm_eval[api]' to run the harness itself")
def test_the_harness_asks_and_its_samples_are_scored(model, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    address = f"http://127.0.0.1:{model.server_port}/v1/chat/completions"
    options = ["--include_path", ROOT / "examples/lm_eval", "--tasks", "qrcd", "--predict_only"]
    options += ["--model", "local-chat-completions", "--model_args", f"model=m,base_url={address}"]
    options += ["--apply_chat_template", "--metadata", '{"split": "sample"}', "--output_path", tmp_path]
    subprocess.run([sys.executable, "-m", "lm_eval", *options], check=True, capture_output=True)
    assert score(fix(next(tmp_path.glob("m/samples_qrcd_*.jsonl"))))["pRR"] == 1


def test_the_samples_that_the_harness_wrote_by_that_recipe(qrcd):
    repair = fix(Path(__file__).parent.parent / "replies/cases/logs/lm-eval-recipe.jsonl")
    assert repair.split.name == "2023-whole/dev" and list(repair.run) == ["360", "386"]
    assert [answer["passage"] for answer in repair.run["360"]] == ["97:3-3", "37:64-64"]


def test_ir_datasets_gets_the_documents_queries_and_judgments(qrcd, tmp_path, monkeypatch):
    if not find_spec("ir_datasets"):
        unavailable("needs the extra `examples`")
    monkeypatch.setenv("IR_DATASETS_HOME", str(tmp_path / "home"))
    dataset = runpy.run_path(ROOT / "examples/qrcd_ir_datasets.py")["dataset"]("2023-retrieval/dev", tmp_path)
    split = load_split("2023-retrieval/dev")
    assert dict(dataset.docs_iter()) == split.passages and dict(dataset.queries_iter()) == split.questions
    assert dataset.qrels_dict() == split.qrels
