"""What the first release stored still opens. That release wrote all the files in `version1`."""

import json
import shutil

import pytest

from baselines.reader.recipe import load_recipe
from tests.baselines.support import assert_close, record
from tests.support import ROOT, baselines

COMMAND = (
    "train --model encoder --train sample --epochs 2 --lr 3e-3 --max-length 256 --device cpu --dropout 0"
)


@pytest.fixture
def stored(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/baselines/version1", tmp_path / "stored"))
    return tmp_path / "stored"


def resume(folder="killed"):
    return baselines(*COMMAND.split(), "--out", folder)


def change_checkpoint(stored, change):
    import torch

    state = torch.load(stored / "killed/checkpoint.pt")
    change(state)
    torch.save(state, stored / "killed/checkpoint.pt")


def test_a_model_gives_the_answers_that_it_gave(stored):
    assert "holds 12 of the 12" in baselines("predict", "finished", "--split", "sample", "-o", "run.json").err
    now, then = (json.loads((stored / name).read_bytes()) for name in ("run.json", "finished/dev.json"))
    assert now == {
        pq_id: [a | {"score": pytest.approx(a["score"], rel=1e-4)} for a in then[pq_id]] for pq_id in then
    }
    assert "nothing was trained" in resume("finished").err


def test_a_checkpoint_resumes(stored):
    assert "resuming at step 2 of 4" in resume().err
    assert_close(stored / "killed", stored / "finished")
    assert (record(stored / "killed")["version"], record(stored / "killed")["cpu_seconds"]) == (1, None)


def test_a_checkpoint_from_an_apple_gpu_does_not_switch_off_the_fused_optimizer(stored, monkeypatch):
    from baselines.training.loop import Trainer

    def spying(self, *more):
        fused.extend(group["fused"] for group in self.optimizer.param_groups)
        return step(self, *more)

    step, fused = Trainer.step, []
    change_checkpoint(stored, lambda state: state["optimizer"]["param_groups"][0].update(fused=False))
    monkeypatch.setattr(Trainer, "step", spying)
    assert resume().code == 0 and fused == [True, True]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 4}, "format version 4, from a later release"),
        ({"version": "1"}, "is damaged"),
        ({"model": {}}, "is damaged"),
    ],
)
def test_a_checkpoint_that_cannot_be_read_is_refused_and_kept(stored, change, words):
    change_checkpoint(stored, lambda state: state.update(change))
    done = resume()
    assert done.code == 1 and words in done.err and (stored / "killed/checkpoint.pt").exists()


def test_a_recipe_keeps_its_head_and_its_stride(stored):
    trial = load_recipe("recipe.toml").trials[0]
    assert (trial.settings.head, trial.settings.max_length, trial.settings.stride) == ("edges", 256, 128)
    assert baselines("reproduce", "recipe.toml", "--out", "out").code == 0
    assert record(stored / "out" / trial.name)["stride_from"] == "the default of recipes"
