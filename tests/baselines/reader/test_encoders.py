"""Any checkpoint serves as an encoder, and gets text in the form on which it was pre-trained."""

import json
import shutil
import threading

import pytest

from baselines.reader.features import TextForm
from qrcd_eval import load_segmenter
from tests.baselines.support import HEADS, pair_with, record, train
from tests.support import baselines

MARKED = "قَالَ ًّ الـــملك: لَيْلَةُ الْقَدْرِ خير"


def load(folder, segment=None):
    from baselines.reader.folder import Design
    from baselines.reader.model import Reader

    return Reader.load(
        str(folder), Design(max_length=128, stride=16, **dict(TextForm.of_model(str(folder)))), segment
    )


def tokens(reader, encoded):
    return reader.encoder.tokenizer.convert_ids_to_tokens(encoded.windows[0].inputs["input_ids"])


@pytest.mark.parametrize(
    ("task", "labels", "head"),
    [("SequenceClassification", 1, "spans"), ("TokenClassification", 9, "edges"), ("MaskedLM", 2, "spans")],
)
def test_a_checkpoint_with_another_head(tiny, tmp_path, task, labels, head):
    import transformers

    model = shutil.copytree(tiny["bert"], tmp_path / "model")
    getattr(transformers, f"AutoModelFor{task}").from_pretrained(model, num_labels=labels).save_pretrained(
        model
    )
    assert train(model, tmp_path / "out", "--head", head, "--epochs", 1).code == 0
    assert record(tmp_path / "out")["members"][0]["steps"] == 3


@pytest.mark.parametrize("name", ["araelectra-base-discriminator", "bert-base-arabertv2"])
def test_marks_are_stripped_for_the_model_and_stay_in_the_answer(tiny, jar, tmp_path, name):
    segment = load_segmenter("farasa", jar).segment if "v2" in name else None
    reader = load(shutil.copytree(tiny["electra"], tmp_path / name), segment)
    marked = reader.encoder.encode(pair_with(MARKED, "لَيْلَةُ الْقَدْرِ", question="مَا هـو؟"))
    plain = reader.encoder.encode(pair_with("قال الملك: ليلة القدر خير", "ليلة القدر"))
    assert tokens(reader, marked) == tokens(reader, plain)
    assert (marked.windows[0].starts, marked.windows[0].ends) == (
        plain.windows[0].starts,
        plain.windows[0].ends,
    )
    ((first, last),) = marked.golds
    assert MARKED[marked.words[first][0] : marked.words[last][1]] == "لَيْلَةُ الْقَدْرِ"


@pytest.mark.parametrize("head", HEADS)
def test_a_trained_model_remembers_to_strip_marks(tiny, tmp_path, head):
    def answers(passage):
        return baselines("ask", tmp_path / "out", "-q", "ما هو؟", "-p", passage).out.splitlines()

    train(
        shutil.copytree(tiny["electra"], tmp_path / "araelectra"),
        tmp_path / "out",
        "--head",
        head,
        "--epochs",
        0,
    )
    marked, plain = answers("لَيْلَةُ الْقَدْرِ"), answers("ليلة القدر")
    assert marked[0].split()[1] == plain[0].split()[1] and marked[0].split()[2] in ("لَيْلَةُ", "الْقَدْرِ")


def test_the_affixes_of_arabert_stay_whole_also_after_saving(tiny, tmp_path):
    import transformers

    affixes = ["و+", "ال+", "+ها"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "+", "و", "ال", "ها", "روح", *affixes]
    model = shutil.copytree(tiny["bert"], tmp_path / "bert-base-arabertv2")
    vocabulary = {piece: at for at, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(model)
    settings = json.loads((model / "tokenizer_config.json").read_bytes()) | {"never_split": [*affixes, "ك+"]}
    (model / "tokenizer_config.json").write_text(json.dumps(settings))
    reader = load(model, lambda words: ["و+ال+روح+ها" for _ in words])
    encoded = reader.encoder.encode(pair_with("والروحها", "والروحها", question=""))
    assert tokens(reader, encoded) == ["[CLS]", "[SEP]", "و+", "ال+", "روح", "+ها", "[SEP]"]
    assert (encoded.windows[0].starts, encoded.windows[0].ends) == ((2,), (5,))
    reader.save(tmp_path / "saved")
    saved = transformers.AutoTokenizer.from_pretrained(tmp_path / "saved")
    assert (saved.tokenize("و+ روح +ها"), len(saved)) == (["و+", "روح", "+ها"], len(pieces))


def test_the_hub_is_not_asked_to_convert_old_weights(tiny, tmp_path, monkeypatch):
    """A hub model is played by a folder that transformers is told to look up."""
    import torch
    import transformers
    from transformers import modeling_utils

    model = shutil.copytree(tiny["bert"], tmp_path / "model")
    torch.save(transformers.AutoModel.from_pretrained(model).state_dict(), model / "pytorch_model.bin")
    (model / "model.safetensors").unlink()
    snapshot = tmp_path / "hub/models--own--old/snapshots" / ("0" * 40)
    shutil.copytree(model, snapshot)
    (snapshot.parent.parent / "refs").mkdir()
    (snapshot.parent.parent / "refs/main").write_text(snapshot.name)
    asked = threading.Event()
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(modeling_utils, "is_offline_mode", lambda: False)
    monkeypatch.setattr(modeling_utils, "has_file", lambda *given, **more: False)
    monkeypatch.setattr(modeling_utils, "auto_conversion", lambda *given, **more: asked.set())
    transformers.AutoModel.from_pretrained("own/old")
    assert asked.wait(10)
    asked.clear()
    load("own/old")
    assert not asked.wait(0.2)
