"""The commands from end to end, with tiny models."""

import json
import os
import shutil
import socket
import subprocess
import sys
from unicodedata import normalize

import pytest

from qrcd_eval import fuse, score
from tests.baselines.support import (
    HEADS,
    arguments,
    assert_close,
    assert_sound,
    kill_at_step,
    predict,
    record,
    squad,
    train,
    weights,
)
from tests.support import QADR, ROOT, SAMPLE, baselines, gold_record, write, write_gold


@pytest.fixture
def trained(trained_with):
    return trained_with()


def test_what_training_leaves(trained):
    from transformers import AutoModelForQuestionAnswering

    out, done = trained
    assert done.code == 0 and done.out.count(": dev pRR") == 2 and "holds 12 of the 12 pairs" in done.err
    assert not AutoModelForQuestionAnswering.from_pretrained(out, output_loading_info=True)[1]["missing_keys"]
    assert_sound(out / "dev.json")
    kept = record(out)
    assert (kept["version"], kept["scores"]) == (4, score(out / "dev.json").totals)
    assert kept["data"]["train"]["sha256"] == SAMPLE.sha256 and kept["libraries"]["torch"]
    assert not list(out.glob("*checkpoint*")) and "seed 1: on the CPU" in done.err


def test_pairs_need_no_answers_field(trained, tmp_path):
    pairs = ({"pq_id": p.pq_id, "passage": p.passage, "question": p.question} for p in SAMPLE)
    file, run = write_gold(tmp_path / "pairs.jsonl", *pairs), tmp_path / "run.json"
    done = predict(trained[0], run, split=file)
    assert "Reading on the CPU" in done.err and run.read_bytes() == (trained[0] / "dev.json").read_bytes()
    assert baselines("simple", "overlap", "--split", file, "-o", run).code == 0
    assert_sound(run)
    assert "nothing to learn" in train(trained[0], tmp_path / "out", "--train", file, "--dev", "sample").err


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_overlap_matches_decomposed_letters_and_quotes_them(tmp_path, form):
    first, second, question = (
        normalize(form, text) for text in ("والعصر", "قد أفلح المؤمنون", "من هم المؤمنون؟")
    )
    pair = {"pq_id": "a_1", "passage": f"{first}. {second}.", "question": question}
    file, run = write_gold(tmp_path / "pairs.jsonl", pair), tmp_path / "run.json"
    assert baselines("simple", "overlap", "--split", file, "-o", run).code == 0
    assert [answer["answer"] for answer in json.loads(run.read_bytes())["a_1"]] == [second, first]


def test_training_on_dev_too_spares_the_held_out_questions(tiny, tmp_path):
    def gold(name, *ids):
        return write_gold(tmp_path / name, *(gold_record(key, passages[key], "ليلة") for key in ids))

    passages = {key: "ليلة " * n + "القدر" for n, key in enumerate(["a_1", "a_2", "b_1", "b_3", "c_3"], 1)}
    data = "--train", gold("t.jsonl", "a_1", "a_2"), "--dev", gold("d.jsonl", "b_1", "a_2", "b_3", "c_3")
    done = train(tiny["bert"], tmp_path / "out", *data, "--train-on-dev", "--holdout", 2, "--epochs", 1)
    assert "holds 3 of the 4 pairs" in done.err
    assert record(tmp_path / "out")["data"]["train"]["pairs"] == 3


@pytest.mark.parametrize("architecture", ["bert", "electra"])
def test_it_learns(tiny, tmp_path, architecture):
    train(tiny[architecture], tmp_path, "--epochs", 20, "--dropout", 0)
    assert record(tmp_path)["scores"]["exact_match"] >= 0.75


def test_predict_and_ask_agree_with_training(trained, tmp_path):
    out, run = trained[0], tmp_path / "run.json"
    assert "holds 12 of the 12" in predict(out, run).err
    assert run.read_bytes() == (out / "dev.json").read_bytes()
    asked = baselines("ask", out, "-q", SAMPLE.pairs[QADR].question, "-p", SAMPLE.pairs[QADR].passage)
    assert asked.out.splitlines()[0].endswith(json.loads(run.read_bytes())[QADR][0]["answer"])
    assert "no religious ruling" in asked.err
    assert "input" in baselines("predict", out, "--split", "sample", "-o", out / "config.json").err


def test_a_killed_job_ends_with_the_weights_of_an_unbroken_one(tiny, trained, tmp_path, monkeypatch):
    calls = kill_at_step(5, monkeypatch)
    assert train(tiny["bert"], tmp_path, "--checkpoint-minutes", 0).code != 0
    assert "Repeat its" in baselines("predict", tmp_path, "--split", "sample", "-o", tmp_path / "r.json").err
    assert "resuming at step 4 of 6" in train(tiny["bert"], tmp_path).err
    assert (weights(tmp_path), len(calls)) == (weights(trained[0]), 7)


def test_another_experiment_is_never_overwritten(tiny, trained, tmp_path):
    out, before = trained[0], weights(trained[0])
    assert "nothing was trained" in train(tiny["bert"], out).err
    refused = train(tiny["bert"], out, "--lr", 1e-3)
    assert refused.code == 1 and "lr is 0.003 there" in refused.err and weights(out) == before
    write(tmp_path / "thesis.txt", "mine")
    assert "not empty" in train(tiny["bert"], tmp_path).err


def test_an_ensemble_after_transfer(tiny, tmp_path):
    source = write(tmp_path / "s.json", squad("ليلة القدر خير", ("a", [("خير", 11)]), ("b", [("شهر", 0)])))
    out = tmp_path / "out"
    options = "--seeds", 3, "--epochs", 1, "--transfer", source, "--transfer-epochs", 1, "--fusion", "best"
    done = train(tiny["electra"], out, *options)
    assert done.out.count("transfer, epoch") == 1 and "skipped 1 answer" in done.err
    assert all(row in done.out for row in ("seed 3", "mean of seeds", "standard deviation", "ensemble"))
    assert len({weights(out / f"seed-{seed}") for seed in (1, 2, 3)}) == 3
    fusion = record(out)["fusion"]
    assert record(out)["scores"]["pRR"] == max(scores["pRR"] for scores in fusion["dev_by_method"].values())
    fused = fuse(sorted(out.glob("seed-*/dev.json")), fusion["method"]).run
    predict(out, tmp_path / "run.json")
    assert (
        fused
        == json.loads((out / "dev.json").read_bytes())
        == json.loads((tmp_path / "run.json").read_bytes())
    )
    assert_sound(fused)
    assert baselines("ask", out, "-q", "ما هو؟", "-p", "ليلة القدر خير").out.startswith(" 1 ")

    third = weights(out / "seed-3")
    shutil.rmtree(out / "seed-3")
    (out / "record.json").unlink()
    again = train(tiny["electra"], out, *options)
    assert again.err.count("already trained") == 3 and weights(out / "seed-3") == third


def test_zero_shot_changes_no_weight(trained, tmp_path):
    done = train(trained[0], tmp_path, "--epochs", 0)
    assert weights(tmp_path) == weights(trained[0]) and "training data holds" not in done.err
    assert "from an experiment that trained on 12 of the 12" in done.err
    predicted = baselines("predict", tmp_path, "--split", "sample", "-o", tmp_path / "run.json")
    assert predicted.code == 1 and "from an experiment that trained on 12 of the 12" in predicted.err


def test_a_split_that_the_model_has_learnt_is_refused(tiny, trained, tmp_path):
    run = tmp_path / "run.json"
    done = baselines("predict", trained[0], "--split", "sample", "-o", run)
    assert done.code == 1 and "--allow-learnt" in done.err and not run.exists()
    pair = SAMPLE.pairs[QADR]
    renamed = gold_record("other_1", pair.passage, pair.answers[0].text, question=pair.question)
    dev = write_gold(tmp_path / "dev.jsonl", renamed, gold_record("a_1", "ليلة القدر", "ليلة"))
    done = train(tiny["bert"], tmp_path / "out", "--dev", dev)
    assert done.code == 1 and "holds 1 of the 2 pairs" in done.err and not (tmp_path / "out").exists()
    assert train(tiny["bert"], tmp_path / "out", "--dev", dev, "--epochs", 1, "--allow-learnt").code == 0
    unseen = write_gold(tmp_path / "unseen.jsonl", gold_record("a_1", "ليلة القدر", "ليلة"))
    done = baselines("predict", trained[0], "--split", unseen, "-o", run)
    assert done.code == 0 and "warning" not in done.err


def test_without_options_the_best_reader_gets_a_folder_of_its_own(tiny, tmp_path, monkeypatch):
    def folder(*options):
        baselines("train", *options)
        return next(iter(asked.pop().items()))

    asked = []
    monkeypatch.setattr("baselines.cli.train._run", lambda wanted, runtime: asked.append(wanted) or [])
    out, best = folder()
    assert (out.as_posix(), best.head, best.model, best.add) == (
        "experiments/reader",
        "spans",
        "mminilm",
        ("commentary",),
    )
    assert (best.transfer, best.epochs) == (("tydi-dev", "arcd"), 2)
    assert folder("--train", "2023/train")[0].name == "reader-2023"
    assert folder("--lr", 1e-3) == folder("--lr", 0.001)
    assert len({out, folder("--lr", 1e-3)[0], folder("--head", "edges")[0]}) == 3


def test_frozen_layers_stay(trained, tmp_path):
    from safetensors.torch import load

    train(trained[0], tmp_path, "--freeze-layers", 1)
    before, after = load(weights(trained[0])), load(weights(tmp_path))
    changed = {name for name in before if not before[name].equal(after[name])}
    assert changed and all("layer.1." in name or "qa_outputs" in name for name in changed)


def test_2023(tiny, gold_2023, tmp_path):
    train(
        tiny["bert"],
        tmp_path,
        "--train",
        gold_2023.path,
        "--dev",
        gold_2023.path,
        "--epochs",
        1,
        "--dropout",
        0,
    )
    assert_sound(tmp_path / "dev.json", gold_2023)
    assert (
        score(tmp_path / "dev.json", gold_2023).subsets()["pAP_none"] == 0
    )  # no held-out question shows a gain
    predict(tmp_path, tmp_path / "run.json", split=gold_2023.path)
    assert (tmp_path / "run.json").read_bytes() == (tmp_path / "dev.json").read_bytes()


def test_arabert_gets_farasa_or_is_refused(tiny, jar, tmp_path):
    assert "--farasa-jar" in train("arabert", tmp_path / "out").err
    model = shutil.copytree(tiny["bert"], tmp_path / "bert-base-arabertv2")
    assert train(model, tmp_path / "out", "--farasa-jar", jar, "--epochs", 1).code == 0
    assert_sound(tmp_path / "out/dev.json")
    assert (
        "Farasa" in baselines("predict", tmp_path / "out", "--split", "sample", "-o", tmp_path / "r.json").err
    )


def test_a_model_that_cannot_be_had_gets_one_message_and_no_folder(tiny, tmp_path):
    done = train(tmp_path / "absent/model", tmp_path / "out")
    assert done.code == 1 and done.err.splitlines()[-1].startswith("error: Cannot load the model")
    assert not (tmp_path / "out").exists()


def test_too_little_gpu_memory_gets_one_message(tiny, tmp_path, monkeypatch):
    import torch

    def exhausted(*arguments):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr("baselines.training.loop.Trainer.step", exhausted)
    done = train(tiny["bert"], tmp_path)
    assert done.code == 1 and "--micro-batch" in done.err.splitlines()[-1]


@pytest.mark.parametrize("head", HEADS)
def test_two_processes_and_micro_batches_keep_the_recipe(tiny, tmp_path, head):
    # The last batch leaves the second process without a share.
    options = "--head", head, "--dropout", 0, "--batch-size", 11
    train(tiny["bert"], tmp_path / "one", *options)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = f"-m torch.distributed.run --nproc_per_node 2 --master_addr 127.0.0.1 --master_port {port}"
    call = map(str, arguments(tiny["bert"], tmp_path / "two", *options, "--micro-batch", 2))
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    done = subprocess.run(
        [sys.executable, *launcher.split(), "-m", "baselines", *call],
        env=os.environ | loopback,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(": dev pRR") == 2 and record(tmp_path / "two")["hardware"]["processes"] == 2
    assert_close(tmp_path / "one", tmp_path / "two")
    one, two = (record(tmp_path / name)["members"][0]["epochs"][0]["loss"] for name in ("one", "two"))
    assert one == pytest.approx(two, rel=1e-3)


def test_a_recipe(tiny, tmp_path):
    experiments = "".join(
        f'[[experiments]]\nname = "{n}"\nmodel = "{m}"\npublished = 0.495\n' for n, m in tiny.items()
    )
    settings = '[settings]\ntrain = "sample"\ndev = "sample"\nepochs = 1\nseeds = 2\n'
    recipe = write(
        tmp_path / "r.toml", f'version = 1\ntitle = "Tiny"\ntest = "sample"\n{settings}{experiments}'
    )
    refused = baselines("reproduce", recipe, "--out", tmp_path / "out")
    assert "--allow-learnt" in refused.err and not (tmp_path / "out").exists()
    shown = baselines("reproduce", recipe, "--out", tmp_path / "out", "--allow-learnt").out
    for name in tiny:
        (run,) = (tmp_path / "out" / name).glob("test-*.json")
        assert_sound(run)
        figures = " ".join(f"{value:.3f}" for value in score(run).totals.values())
        assert f"{name} {figures} 0.495" in " ".join(shown.split())


def test_one_experiment_of_a_recipe_with_its_held_out_score(tiny, tmp_path):
    settings = f'model = "{tiny["bert"]}"\ntrain = "sample"\nepochs = 0\nseeds = 2\nholdout = 2\n'
    experiments = '[[experiments]]\nname = "a"\n[[experiments]]\nname = "b"\n'
    recipe = write(tmp_path / "r.toml", f'version = 1\ntitle = "Tiny"\n[settings]\n{settings}{experiments}')
    assert "no experiment c. It has a, b." in baselines("reproduce", recipe, "--only", "c").err
    shown = baselines("reproduce", recipe, "--only", "b", "--out", tmp_path / "out").out
    first, second = (seed["checks"]["held-out"]["by_pair"] for seed in record(tmp_path / "out/b")["members"])
    (row,) = (line for line in shown.splitlines() if line.startswith("b "))
    assert row.split()[-2] == f"{(first + second) / 2:.3f}" and not (tmp_path / "out/a").exists()


def test_stored_records_still_open():
    from baselines.reader.folder import Account

    records = list((ROOT / "submissions").glob("*/record.json"))
    assert records and all(Account.read(path).members for path in records)


@pytest.mark.parametrize(
    ("cuda", "mps", "bf16", "expected"),
    [
        (True, True, True, "cuda torch.bfloat16"),
        (True, False, False, "cuda torch.float16"),
        (False, True, True, "mps torch.float32"),
        (False, False, False, "cpu torch.float32"),
        (False, False, True, "cpu torch.bfloat16"),
    ],
)
def test_the_choice_of_device_and_precision(tiny, monkeypatch, cuda, mps, bf16, expected):
    from baselines.training.hardware import choose_device, training_dtype

    monkeypatch.setattr("torch.cuda.is_available", lambda: cuda)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: mps)
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda including_emulation: bf16)
    monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: bf16)
    monkeypatch.setattr("torch.cuda.get_device_capability", lambda: (8, 0))
    monkeypatch.setattr("torch.cuda.get_arch_list", lambda: ["sm_80"])
    device = choose_device("auto")
    assert f"{device} {training_dtype(device)}" == expected


@pytest.mark.parametrize("head", HEADS)
def test_mixed_precision_learns_on_the_cpu_too(tiny, tmp_path, head):
    train(
        tiny["bert"],
        tmp_path,
        "--head",
        head,
        "--cpu-bf16",
        "--device",
        "cpu",
        "--max-train-pairs",
        2,
        "--epochs",
        4,
        "--dropout",
        0,
    )
    epochs = record(tmp_path)["members"][0]["epochs"]
    assert record(tmp_path)["hardware"]["precision"] == "bfloat16" and epochs[-1]["loss"] < epochs[0]["loss"]


@pytest.mark.parametrize("variant", ["default", "fp16", "compiled"])
@pytest.mark.parametrize("head", HEADS)
def test_on_a_gpu(tiny, tmp_path, monkeypatch, variant, head):
    import torch

    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    if variant == "fp16":
        monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda including_emulation: False)
    options = ["--device", "cuda", "--epochs", 20, "--dropout", 0, *["--compile"] * (variant == "compiled")]
    for name in "ab":
        assert train(tiny["bert"], tmp_path / name, "--head", head, *options).code == 0
    assert record(tmp_path / "a")["hardware"]["precision"] != "float32"
    assert record(tmp_path / "a")["scores"]["exact_match"] >= 0.75
    assert weights(tmp_path / "a") == weights(tmp_path / "b")
