"""Helpers that the readers' tests share."""

import json

from qrcd_eval import GoldAnswer, Pair, validate
from tests.support import SAMPLE, baselines

HEADS = ["edges", "spans"]
LONG = " ".join(pair.passage for pair in SAMPLE)


def pair_with(passage, *answers, question="ما هو؟"):
    return Pair("a_1", passage, question, tuple(GoldAnswer(text, passage.index(text)) for text in answers))


def squad(context, *qas):
    listed = [
        {
            "id": id,
            "question": "ما هو؟",
            "answers": [{"text": text, "answer_start": at} for text, at in answers],
        }
        for id, answers in qas
    ]
    return {"data": [{"paragraphs": [{"context": context, "qas": listed}]}]}


def arguments(model, out, *more):
    """The paper's head unless `more` names the other, and nothing that needs a download."""
    common = "--head edges --train sample --transfer none --epochs 2 --lr 3e-3 --batch-size 4 --device cpu"
    plain = ["--without", "commentary"] if "spans" in more else []
    return ["train", "--model", model, "--out", out, *common.split(), "--no-cpu-bf16", *plain, *more]


def train(model, out, *more):
    return baselines(*arguments(model, out, *more))


def predict(folder, run, *more, split="sample"):
    return baselines(
        "predict", folder, "--split", split, "-o", run, "--device", "cpu", "--allow-learnt", *more
    )


def record(out):
    return json.loads((out / "record.json").read_bytes())


def weights(out):
    return (out / "model.safetensors").read_bytes()


def assert_close(first, second):
    from safetensors.torch import load

    a, b = load(weights(first)), load(weights(second))
    # Adam turns rounding noise into steps where the true gradient is 0, as it is for some biases.
    assert max((a[name] - b[name]).abs().mean() for name in a if a[name].ndim == 2) < 1e-4


def assert_sound(run, split=SAMPLE):
    assert {finding.code for finding in validate(run, split).findings} <= {"file-name"}


def kill_at_step(number, monkeypatch):
    """Once only. Returns a list that grows by one with each step that is begun."""
    from baselines.training.loop import Trainer

    step, calls = Trainer.step, []

    def dying(self, *more):
        calls.append(1)
        if len(calls) == number:
            raise KeyboardInterrupt
        return step(self, *more)

    monkeypatch.setattr(Trainer, "step", dying)
    return calls
