"""The loop and its checkpoints, with a learner that is no reader."""

import pytest

from baselines.training.job import Machine, Monitor, Schedule
from qrcd_eval import QrcdError
from tests.baselines.support import kill_at_step

EXAMPLES = [[1] * length for length in range(1, 7)]


@pytest.fixture
def fit(tiny, tmp_path):
    """It learns to give 1, from frozen embeddings. An epoch has three steps."""
    import torch

    from baselines.training.hardware import find_hardware
    from baselines.training.loop import Learner, Trainer

    class Ones(Learner):
        def forward(self, examples):
            return sum((self.model(torch.tensor(example)).mean() - 1) ** 2 for example in examples)

    def run(start=0, lr=0.05, epochs=2, name="checkpoint.pt", **machine):
        torch.manual_seed(start)
        model = torch.nn.Sequential(
            torch.nn.Embedding(50_000, 4).requires_grad_(False), torch.nn.Linear(4, 1)
        )
        trainer = Trainer(Ones(model), Schedule(epochs, lr, 2), Machine(**machine), find_hardware("cpu"))
        return trainer.fit(EXAMPLES, tmp_path / name, "ones", Monitor()), model[1].weight.tolist()

    return run


def test_a_checkpoint_leaves_out_frozen_weights_and_still_resumes(fit, tmp_path, monkeypatch):
    unbroken, weights = fit(name="other.pt")
    calls = kill_at_step(5, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        fit(checkpoint_minutes=0)
    assert (tmp_path / "checkpoint.pt").stat().st_size < 20_000  # the embeddings take 800,000
    with pytest.raises(QrcdError, match="starting model has changed"):
        fit(start=1)
    resumed, again = fit()
    assert (again, len(calls)) == (weights, 7)
    assert resumed.epochs == [pytest.approx(epoch) for epoch in unbroken.epochs]
    assert resumed.epochs[1]["loss"] < resumed.epochs[0]["loss"]


def test_an_epochs_loss_is_the_mean_of_its_steps(fit, monkeypatch):
    import torch

    losses = iter(torch.arange(1.0, 7))
    monkeypatch.setattr("baselines.training.loop.STEPS_UNWATCHED", 2)
    monkeypatch.setattr("baselines.training.loop.Trainer.step", lambda *given: next(losses))
    assert fit()[0].epochs == [{"epoch": 1, "loss": 2}, {"epoch": 2, "loss": 5}]


def test_an_epoch_that_is_short_for_its_model_gets_no_checkpoint(fit, tmp_path, monkeypatch):
    monkeypatch.setattr("baselines.training.loop.BYTES_A_SECOND", 1)
    fit(epochs=3)
    assert not (tmp_path / "checkpoint.pt").exists()
    fit(epochs=3, checkpoint_minutes=0)
    assert (tmp_path / "checkpoint.pt").exists()


def test_training_that_diverges_is_stopped_before_it_is_saved(fit, tmp_path):
    with pytest.raises(QrcdError, match="diverged"):
        fit(lr=1e30)
    assert not (tmp_path / "checkpoint.pt").exists()


def test_compiling_without_a_compiler_gets_one_message(fit, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: None)
    with pytest.raises(QrcdError, match=r"needs a C\+\+ compiler"):
        fit(compile=True)


def test_a_gpu_that_pytorch_cannot_find_is_mentioned(tiny, monkeypatch):
    from baselines.training.hardware import device_name

    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.version.cuda", None)
    assert device_name("cpu") == "the CPU"
    monkeypatch.setattr("torch.version.cuda", "13.0")
    assert device_name("cpu") == "the CPU (PyTorch for CUDA 13.0 finds no GPU)"


@pytest.mark.parametrize(
    ("capability", "built", "runs"),
    [
        ((7, 0), "sm_75 sm_80 sm_90 compute_90", False),
        ((6, 0), "sm_75 sm_80 sm_90 compute_90", False),
        ((12, 0), "sm_75 sm_80 sm_90", False),
        ((12, 0), "sm_75 sm_80 sm_90 compute_90", True),
        ((8, 9), "sm_75 sm_86 sm_90a", True),
        ((9, 0), "gfx90a gfx942", True),
    ],
)
def test_a_gpu_for_which_pytorch_has_no_kernels_is_refused(tiny, monkeypatch, capability, built, runs):
    from baselines.training.hardware import choose_device

    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.get_device_name", lambda device: "Tesla")
    monkeypatch.setattr("torch.cuda.get_device_capability", lambda: capability)
    monkeypatch.setattr("torch.cuda.get_arch_list", built.split)
    assert choose_device("cpu") == "cpu"
    if runs:
        assert choose_device("auto") == "cuda"
    else:
        with pytest.raises(QrcdError, match=r"no kernels for the GPU Tesla .* --device cpu"):
            choose_device("auto")
