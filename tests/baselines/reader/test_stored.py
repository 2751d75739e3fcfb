"""What releases stored still opens. They wrote `version1` to `version3`, all from one encoder."""

import json
import shutil
from pathlib import Path

import pytest

from baselines.reader.settings import Settings, load_recipe
from tests.baselines.support import assert_close, predict, record
from tests.support import ROOT, baselines, write

COMMAND = (
    "train --model encoder --train sample --epochs 2 --lr 3e-3 --max-length 256 --device cpu --dropout 0"
    " --no-cpu-bf16"
)


OPTIONS = {1: [], 2: ["--head", "spans", "--holdout", 6]}
OPTIONS[3] = OPTIONS[2]
"""These commands meant other defaults then. That of version 3 also had --add retrieval --abstain never."""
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


@pytest.mark.parametrize(("version", "seen"), [(1, 12), (2, 10), (3, 10)])
def test_a_model_gives_the_answers_that_it_gave(stored, version, seen):
    done = predict("finished", "run.json")
    assert f"holds {seen} of the 12" in done.err
    assert_same_answers("run.json", "finished/dev.json")
    assert "nothing was trained" in resume("finished", version).err


@pytest.mark.parametrize("version", [2])
def test_an_ensemble_gives_the_answers_that_it_gave(stored):
    assert predict("ensemble", "run.json", split="gold.jsonl").code == 0
    assert_same_answers("run.json", "ensemble/dev.json")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_checkpoint_resumes(stored, version):
    assert "resuming at step 2 of 4" in resume(version=version).err
    assert_close(stored / "killed", stored / "finished")
    now, then = record(stored / "killed"), record(stored / "finished")
    assert (now["version"], now["cpu_seconds"] is None) == (4, version == 1)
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


def test_a_job_begun_with_former_defaults_still_refuses_other_options(stored):
    assert "lr is 0.003 there" in baselines(*COMMAND.split(), "--lr", 1e-3, "--out", "killed").err


def test_a_recipe_of_version_1_keeps_its_defaults(stored):
    (trial,) = load_recipe("recipe.toml")[1]
    assert (trial.settings.head, trial.settings.max_length, trial.settings.stride) == ("edges", 256, 128)
    assert baselines("reproduce", "recipe.toml", "--out", "out").code == 0
    text = (
        'version = 1\ntitle = "t"\n[settings]\nhead = "spans"\nabstain = "own"\n[[experiments]]\nname = "a"\n'
    )
    (trial,) = load_recipe(str(write(stored / "spans.toml", text)))[1]
    assert trial.settings == load_recipe("quick")[1][0].settings
    assert (trial.settings.epochs, trial.settings.transfer, trial.settings.add) == (3, (), ())


@pytest.mark.parametrize("name", ["best", "best-2023", "final", "final-2023", "large", "large-2023", "quick"])
def test_a_recipe_is_the_experiment_that_was_submitted(name):
    kept = record(ROOT / f"submissions/baseline-spans-{name.replace('best-', '')}")["settings"]
    assert load_recipe(name)[1][0].settings == Settings.checked(kept, name)


@pytest.mark.parametrize("year", ["", "-2023"])
def test_a_large_recipe_shares_its_small_reader_with_the_final_one(year):
    (final,), (_, small) = load_recipe(f"final{year}")[1], load_recipe(f"large{year}")[1]
    assert (small.name, small.settings) == (final.name, final.settings)
