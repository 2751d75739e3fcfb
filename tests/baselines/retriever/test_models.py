import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from qrcd_eval import QrcdError
from tests.baselines.retriever.support import NIGHT, rankings, retrieve
from tests.baselines.support import kill_at_step, weights
from tests.support import baselines, write

PAIRS = [("ما", "ليلة")]


def train(model, out, *more):
    small = "--lr 3e-3 --max-length 48 --device cpu --no-cpu-bf16"
    return baselines("train-retriever", "--model", model, "--out", out, *small.split(), *more)


@pytest.mark.parametrize("own", [False, True])
def test_the_model_runs_once_and_then_comes_from_the_cache(neural, tmp_path, monkeypatch, own):
    questions = write(tmp_path / "own.tsv", "a\tما هي ليلة القدر في الشهر؟\nb\tWhat is a computer?\n")
    documents = write(tmp_path / "docs.tsv", f"tea\tيزرع الشاي\n{NIGHT}\tليلة القدر\n")
    options = ("--collection", documents) * own
    first = rankings(retrieve(tmp_path, "thorough", questions, *options))
    assert [next(iter(passages)) for passages in first.values()] == [NIGHT, "-1"]
    monkeypatch.setattr("baselines.retriever.models.Models._loaded", lambda *_: None)
    assert rankings(retrieve(tmp_path, "thorough", questions, *options)) == first


def test_no_batch_mixes_two_questions(models, monkeypatch):
    model = SimpleNamespace(predict=lambda batch, **_: [0] * len(batch))
    monkeypatch.setattr(models, "_load", lambda name: model)
    pairs = [(question, "x" * length) for length in range(9) for question in "ab"]
    together = [batch for batch, _ in models._computed("any", pairs[:]) if batch[0][0] == "b"]
    assert together == [batch for batch, _ in models._computed("any", pairs[1::2])]


def test_new_weights_at_one_path_give_new_scores(neural, models, tmp_path):
    from safetensors.torch import load_file, save_file

    place = shutil.copytree(neural, tmp_path / "model")
    old = models.rerank(PAIRS, str(place))
    file = place / "model.safetensors"
    save_file({name: weight.flip(0) for name, weight in load_file(file).items()}, file, {"format": "pt"})
    assert replace(models).rerank(PAIRS, str(place)) != old


def test_bf16_scores_are_kept_apart(neural, models):
    exact, rough = (replace(models, cpu_bf16=flag).rerank(PAIRS) for flag in (False, True))
    assert 0 < abs(exact - rough).max() < 0.02


@pytest.mark.parametrize(("device", "precision"), [("cpu", "torch.bfloat16"), ("cuda", "torch.float32")])
def test_bf16_is_never_used_on_a_gpu(neural, models, monkeypatch, device, precision):
    import sentence_transformers

    real = sentence_transformers.CrossEncoder
    monkeypatch.setattr(sentence_transformers, "CrossEncoder", lambda name, **_: real(name, device="cpu"))
    monkeypatch.setattr("baselines.training.hardware.choose_device", lambda wanted: device)
    monkeypatch.setattr("baselines.training.hardware.device_name", str)
    assert str(next(replace(models, cpu_bf16=True)._load(str(neural)).parameters()).dtype) == precision


def test_a_damaged_cache_is_named_and_left_alone(neural, models, tmp_path):
    cache = write(tmp_path / "retrieval.sqlite", "not a database, but someone's notes")
    with pytest.raises(QrcdError, match="Cannot use the cache"):
        models.rerank(PAIRS)
    assert cache.read_text().startswith("not a database")


def test_a_relevant_passage_stands_first_among_rivals_that_are_not(fast, examples):
    from baselines.retriever.tuning import draw

    drawn = list(draw(fast.signals, examples, 1))
    assert [[key in e.relevant for key in keys] for e, keys in drawn] == [[True, False, False, False]] * 12
    assert drawn == list(draw(fast.signals, examples, 1)) != list(draw(fast.signals, examples, 2))


def test_the_loss_is_that_of_choosing_the_first():
    torch = pytest.importorskip("torch")
    pytest.importorskip("Stemmer")
    from baselines.retriever.tuning import Choice, Chooser

    def model(input_ids):
        return SimpleNamespace(logits=input_ids.log())

    model.device = torch.device("cpu")
    choices = [Choice([{"input_ids": [odds]} for odds in row]) for row in ([3, 1], [1, 4])]
    assert float((-Chooser(model, 0)(choices)).exp()) == pytest.approx(3 / 4 * 1 / 5)


def test_a_trained_retriever_is_used_and_no_model_scores_what_it_learned(neural, examples, tmp_path):
    from baselines.retriever.models import Trained
    from baselines.retriever.wording import identity

    out = tmp_path / "tuned"
    done = train(neural, out, "--seeds", 2)
    assert (done.code, "on the CPU" in done.err) == (0, True), done.err
    assert len({weights(place) for place in out.glob("*/seed-*")}) == 6
    trained = Trained.load(out)
    for example, part in (examples[0], "fold-1"), (examples[8], "fold-2"), (examples[-1], "all"):
        assert trained.judges(identity(example.text)) == tuple(str(out / part / f"seed-{n}") for n in (1, 2))
    records = [json.loads((out / part / "seed-1/training.json").read_bytes()) for part in trained.claim.parts]
    assert [record["choices"] for record in records] == [12, 4, 8]

    asked = baselines("ask", "-q", "خير من ألف شهر", "--retriever", out)
    assert NIGHT in asked.out
    assert all(str(place) in asked.err for place in out.glob("*/seed-*"))


def test_a_retriever_that_the_first_release_trained_runs_and_counts_as_finished(neural, tmp_path):
    """Its own files are the release's. The models' files are those of any encoder."""
    out = shutil.copytree(Path(__file__).with_name("stored-v1"), tmp_path / "tuned")
    for member in out.glob("*/seed-*"):
        shutil.copytree(neural, member, dirs_exist_ok=True)
    questions = write(tmp_path / "own.tsv", "a\tخير من ألف شهر\n")
    assert next(iter(rankings(retrieve(tmp_path, out, questions))["a"])) == NIGHT
    assert "model is bert there, not other. Choose" in train("other", out, "--seeds", 2).err


def test_each_question_gets_the_mean_of_its_own_models(models, tmp_path, monkeypatch):
    import numpy as np

    from baselines.retriever.models import Trained, TrainedClaim, Tuning

    tuning = Tuning(model="any", epochs=1, lr=0.1, batch_size=1, max_length=16, seeds=2)
    models.trained = Trained(tmp_path, TrainedClaim(settings=tuning, parts={"all": ("ليله",), "fold-1": ()}))
    logits = {"all/seed-1": 1, "all/seed-2": 3, "fold-1/seed-1": 10, "fold-1/seed-2": 30}
    by_folder = {str(tmp_path / name): logit for name, logit in logits.items()}
    monkeypatch.setattr(models, "rerank", lambda pairs, model: np.full(len(pairs), by_folder[model]))
    assert list(models.rerank_tuned([("نور", "x"), ("ليلة؟", "x"), ("نور", "y")])) == [2, 20, 2]


def test_training_resumes_and_guards_its_folder(neural, tmp_path, monkeypatch):
    out, whole = tmp_path / "killed", tmp_path / "whole"
    assert (train(tmp_path / "no-model", out).code, out.exists()) == (1, False)
    assert train(neural, whole).code == 0
    steps = kill_at_step(5, monkeypatch)
    assert train(neural, out).code != 0
    assert "no finished retriever" in baselines("ask", "-q", "ما ليلة", "--retriever", out).err
    assert "epochs is 1 there, not 2" in train(neural, out, "--epochs", 2).err
    assert (train(neural, out).code, len(steps)) == (0, 7)
    assert weights(out / "fold-2/seed-1") == weights(whole / "fold-2/seed-1")
    assert "is not empty" in train(neural, tmp_path).err


@pytest.mark.parametrize(
    ("content", "cause"),
    [({"version": 2}, "later release"), ({"version": 1, "settings": {}, "parts": []}, "parts must be")],
)
def test_a_folder_that_cannot_be_read_is_refused(neural, tmp_path, content, cause):
    write(tmp_path / "retriever.json", content)
    done = baselines("ask", "-q", "ما ليلة", "--retriever", tmp_path)
    assert (done.code, cause in done.err) == (1, True)
