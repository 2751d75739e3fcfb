"""The simple baselines, training data, and recipes."""

from dataclasses import replace

import pytest

from baselines.corpora import (
    dev_for,
    fingerprints,
    leak_warning,
    read_squad,
    training_corpus,
    transfer_corpora,
)
from baselines.recipe import BUILT_IN, load_recipe
from baselines.settings import MODELS, Settings, expects_segmented_text
from qrcd_eval import DataUnavailableError, QrcdError, load_split, score, validate
from qrcd_eval.data.catalog import SOURCES
from tests.support import SAMPLE, baselines, data_file, write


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


@pytest.mark.parametrize(
    ("system", "split", "expected", "tolerance"),
    [
        ("whole-passage", "2022/dev", 0.2475, 5e-5),
        ("whole-passage", "2022/test", 0.2033, 5e-5),
        ("whole-passage", "2023/test", 0.3268, 5e-5),
        ("overlap", "2022/dev", 0.256, 5e-4),
        ("overlap", "2022/test", 0.345, 5e-4),
    ],
)
def test_simple_baselines(qrcd, tmp_path, system, split, expected, tolerance):
    run = tmp_path / "team_run1.json"
    assert baselines("simple", system, "--split", split, "-o", run).code == 0
    assert validate(run).passes(strict=True)
    assert next(iter(score(run).totals.values())) == pytest.approx(expected, abs=tolerance)


def test_overlap_has_indices_in_2023(gold_2023, tmp_path):
    baselines("simple", "overlap", "--split", gold_2023.path, "-o", tmp_path / "team_run1.json")
    assert validate(tmp_path / "team_run1.json", gold_2023).passes(strict=True)


def test_a_missing_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr("baselines.cli.common.find_spec", lambda name: None)
    done = baselines("train", "--out", tmp_path)
    assert done.code == 1 and "pip install '.[baselines]'" in done.err


def test_the_defaults_are_the_papers():
    paper = Settings()
    assert (paper.model, paper.batch_size, paper.lr, paper.warmup, paper.epochs) == (
        "araelectra",
        8,
        2e-5,
        0.1,
        5,
    )
    assert [name for name, model in MODELS.items() if expects_segmented_text(model)] == ["arabert"]
    assert not expects_segmented_text("aubmindlab/bert-base-arabertv02")


def test_squad_answers_are_realigned_or_skipped_and_counted(tmp_path):
    content = squad("one two one", ("a", [("one", 7)]), ("b", [("three", 0)]), ("c", []))
    corpus = read_squad(write(tmp_path / "english.json", content))
    assert [(p.pq_id, [a.start_char for a in p.answers]) for p in corpus.pairs] == [("a", [8]), ("c", [])]
    assert corpus.skipped_answers == 1


@pytest.mark.parametrize("content", ["{", [], {"data": [{}]}, squad(5, ("a", [])), {"data": []}])
def test_a_bad_squad_file_is_named(tmp_path, content):
    with pytest.raises(QrcdError, match=r"bad\.json"):
        transfer_corpora([str(write(tmp_path / "bad.json", content))])


def test_six_arcd_answers_are_not_in_their_passages():
    assert read_squad(data_file("arcd.json")).skipped_answers == 6


def test_soqal_never_shrinks_to_what_is_at_hand(no_data):
    write(no_data / "arcd.json", data_file("arcd.json").read_bytes())
    with pytest.raises(DataUnavailableError, match="Arabic-SQuAD"):
        transfer_corpora(["soqal"])


def test_tydi_is_its_arabic_part_and_records_the_checksum_it_got(no_data, server, monkeypatch, tmp_path):
    name = "tydiqa-goldp-v1.1-train.json"
    file = write(tmp_path / name, squad("one", ("arabic-1", [("one", 0)]), ("finnish-1", [("one", 0)])))
    monkeypatch.setitem(SOURCES, name, replace(SOURCES[name], urls=(f"{server.url}/tydi",)))
    server.replies = {"/tydi": [file.read_bytes()]}
    (corpus,) = transfer_corpora(["tydi", "tydi"])
    assert ([pair.pq_id for pair in corpus.pairs], corpus.sha256) == (["arabic-1"], read_squad(file).sha256)


def test_few_shot_takes_a_seeded_sample():
    assert len(training_corpus("sample", 3, 1).pairs) == 3
    assert (
        training_corpus("sample", 3, 1) == training_corpus("sample", 3, 1) != training_corpus("sample", 3, 2)
    )


def test_the_2023_train_set_leaks_into_the_2022_test_set(qrcd):
    trained_on = set().union(*map(fingerprints, load_split("2023/train")))
    assert "212 of the 238" in leak_warning(trained_on, load_split("2022/test"))
    assert leak_warning(trained_on, SAMPLE) is None


def test_the_built_in_recipes_hold_the_papers_figures():
    published = {name: [t.published for t in load_recipe(name).trials if t.published] for name in BUILT_IN}
    assert list(published.values()) == [[0.549], [0.528], [0.528, 0.616], [0.290, 0.408, 0.495], [0.586]]
    by_name = {}
    for trial in (trial for name in BUILT_IN for trial in load_recipe(name).trials):
        assert by_name.setdefault(trial.name, trial.settings) == trial.settings  # they share a folder
    assert baselines("reproduce").out.count("not run") == 5


@pytest.mark.parametrize(
    ("line", "words"),
    [("epoch = 2", "unknown key epoch"), ('lr = "high"', "lr must be a number"), ("seeds = 0", "seeds")],
)
def test_a_bad_recipe(tmp_path, line, words):
    recipe = write(tmp_path / "r.toml", f'version = 1\ntitle = "t"\n[[experiments]]\nname = "a"\n{line}\n')
    done = baselines("reproduce", recipe)
    assert done.code == 1 and words in done.err


def test_dev_goes_with_the_edition_of_the_training_data(gold_2023):
    given = "sample", "2022/train", "2023/train", str(gold_2023.path), str(SAMPLE.path)
    assert list(map(dev_for, given)) == ["sample", "2022/dev", "2023/dev", "2023/dev", "2022/dev"]
