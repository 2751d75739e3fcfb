"""What releases stored still opens. They wrote `version1` and `version2`, both from one encoder."""

import json
import shutil
from pathlib import Path

import pytest

from baselines.reader.recipe import load_recipe
from tests.baselines.support import assert_close, record
from tests.support import baselines

COMMAND = (
    "train --model encoder --train sample --epochs 2 --lr 3e-3 --max-length 256 --device cpu --dropout 0"
)


OPTIONS = {1: [], 2: ["--head", "spans", "--holdout", 6]}
HERE = Path(__file__).parent


@pytest.fixture
def version():
    return 1


@pytest.fixture
def stored(tiny, tmp_path, monkeypatch, version):
    monkeypatch.chdir(shutil.copytree(HERE / f"version{version}", tmp_path / "stored"))
    shutil.copytree(HERE / "version1/encoder", "encoder", dirs_exist_ok=True)
    return tmp_path / "stored"


def resume(folder="killed", version=1):
    return baselines(*COMMAND.split(), *OPTIONS[version], "--out", folder)


def assert_same_answers(now, then):
    now, then = (json.loads(Path(name).read_bytes()) for name in (now, then))
    assert now == {
        pq_id: [a | {"score": pytest.approx(a["score"], rel=1e-4)} for a in then[pq_id]] for pq_id in then
    }


def change_checkpoint(stored, change):
    import torch

    state = torch.load(stored / "killed/checkpoint.pt")
    change(state)
    torch.save(state, stored / "killed/checkpoint.pt")


@pytest.mark.parametrize(("version", "seen"), [(1, 12), (2, 10)])
def test_a_model_gives_the_answers_that_it_gave(stored, version, seen):
    done = baselines("predict", "finished", "--split", "sample", "-o", "run.json")
    assert f"holds {seen} of the 12" in done.err
    assert_same_answers("run.json", "finished/dev.json")
    assert "nothing was trained" in resume("finished", version).err


@pytest.mark.parametrize("version", [2])
def test_an_ensemble_gives_the_answers_that_it_gave(stored):
    assert baselines("predict", "ensemble", "--split", "gold.jsonl", "-o", "run.json").code == 0
    assert_same_answers("run.json", "ensemble/dev.json")


@pytest.mark.parametrize("version", [1, 2])
def test_a_checkpoint_resumes(stored, version):
    assert "resuming at step 2 of 4" in resume(version=version).err
    assert_close(stored / "killed", stored / "finished")
    now, then = record(stored / "killed"), record(stored / "finished")
    assert (now["version"], now["cpu_seconds"] is None) == (version, version == 1)
    assert now["members"][0]["epochs"][1]["loss"] == pytest.approx(
        then["members"][0]["epochs"][1]["loss"], 1e-4
    )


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
