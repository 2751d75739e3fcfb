"""The simple baselines, training data, and recipes."""

import json
from dataclasses import replace

import pytest

from baselines.reader.corpora import dev_for, hold_out, read_squad, training_corpus, transfer_corpora
from baselines.reader.features import TextForm, shown
from baselines.reader.folder import ExperimentClaim
from baselines.reader.settings import BUILT_IN, MODELS, Settings, load_recipe
from qrcd_eval import DataUnavailableError, QrcdError, load_split, score, validate
from qrcd_eval.registry import SOURCES
from tests.baselines.support import squad
from tests.support import SAMPLE, baselines, data_file, write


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


def test_overlap_reads_decomposed_letters_in_a_question(tmp_path):
    pair = {
        "pq_id": "97:1-2_1",
        "passage": "وما أدراك ما ليلة القدر. إنا أنزلناه.",
        "question": "متى ا\u0654نزلناه؟",
    }
    baselines(
        "simple", "overlap", "--split", write(tmp_path / "own.jsonl", pair), "-o", tmp_path / "run.json"
    )
    assert json.loads((tmp_path / "run.json").read_bytes())["97:1-2_1"][0]["answer"] == "إنا أنزلناه"


def test_a_missing_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr("baselines.cli.common.find_spec", lambda name: None)
    done = baselines("train", "--out", tmp_path)
    assert done.code == 1 and "pip install '.[baselines]'" in done.err


def test_the_head_edges_is_the_papers_system():
    paper = Settings.of({"head": "edges"})
    assert (paper.model, paper.batch_size, paper.lr, paper.warmup) == ("araelectra", 8, 2e-5, 0.1)
    assert (paper.epochs, paper.transfer, paper.stride) == (5, (), 128)


def test_the_defaults_can_be_overruled():
    chosen = Settings.of({"freeze_embeddings": False, "without": ["commentary"], "max_length": 256})
    assert (chosen.lr, chosen.dropout, chosen.freeze_embeddings) == (1e-4, 0, False)
    assert (chosen.add, chosen.without, chosen.stride) == ((), (), 85)


def test_the_sample_and_a_trained_reader_skip_the_transfer_stage(tmp_path):
    trained = str(write(tmp_path / "reader.json", {}).parent)
    assert Settings.of({"train": "sample"}).transfer == Settings.of({"model": trained}).transfer == ()
    assert Settings.of({"model": trained, "transfer": ["arcd"]}).transfer == ("arcd",)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--head span", "head must be spans or edges"),
        ("--head edges --without verses", "only the head spans has parts"),
        ("--without verse", "without takes length, verses"),
        ("--seeds 2 --fusion expected", "always averages"),
        ("--holdout 1", "holdout must be at least 2"),
        ("--stride 193", "at most half of max_length"),
        ("--lr nan --epochs -1", "2 mistakes"),
    ],
)
def test_options_that_do_not_fit(tmp_path, options, words):
    done = baselines("train", "--out", tmp_path / "out", *options.split())
    assert done.code == 1 and words in done.err and not (tmp_path / "out").exists()


def test_each_model_gets_the_text_that_it_was_pre_trained_on():
    forms = {name: TextForm.of_model(model) for name, model in MODELS.items()}
    assert [name for name, form in forms.items() if form.segmented] == ["arabert"]
    assert {name for name, form in forms.items() if form.strip_marks} == {n for n in MODELS if "ara" in n}
    assert TextForm.of_model("aubmindlab/bert-base-arabertv02") == TextForm(
        strip_marks=True, never_split=True
    )


def test_stored_models_lose_the_very_marks_that_they_lost_in_training():
    codes = [*range(0x300, 0x900), *range(0xFB50, 0xFF00)]
    lost = [code for code in codes if shown(f"ب{chr(code)}", None, True)[0] == "ب"]
    assert lost == [*range(0x610, 0x61B), 0x640, *range(0x64B, 0x660), 0x670, *range(0x6D6, 0x6EE)]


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
    assert len(training_corpus(SAMPLE, 3, 1).pairs) == 3
    assert training_corpus(SAMPLE, 3, 1) == training_corpus(SAMPLE, 3, 1) != training_corpus(SAMPLE, 3, 2)


def test_no_held_out_question_is_trained_on(qrcd):
    train = load_split("2022/train")
    held = hold_out(train, 5)
    rest = training_corpus(train, held=held).pairs
    assert (len(held), len(rest)) == (105, 605)
    assert {pair.question_id for pair in held}.isdisjoint(pair.question_id for pair in rest)


def test_the_2023_train_set_leaks_into_the_2022_test_set(qrcd):
    claim = ExperimentClaim.of(Settings(), load_split("2023/train"), data={})
    with pytest.raises(QrcdError, match="212 of the 238"):
        claim.check_unseen(load_split("2022/test"), allow_learnt=False)
    assert claim.check_unseen(load_split("2023/test"), allow_learnt=False) == []


def test_weights_that_were_trained_on_qrcd_are_known_by_their_name():
    claims = {name: ExperimentClaim.of(Settings(model=name), [], data={}) for name in MODELS}
    assert [name for name, claim in claims.items() if claim.check_unseen(SAMPLE, False)] == [
        "araelectra-qrcd"
    ]


def test_the_built_in_recipes_are_the_papers_experiments():
    def published(recipe):
        return {
            (t.settings.model, t.settings.transfer, t.settings.seeds): t.published
            for t in load_recipe(recipe)[1]
            if t.published
        }

    soqal = ("soqal",)
    assert published("paper-1-models") == {("camelbert-mix", (), 1): 0.549}
    assert published("paper-2-ensembles") == {("araelectra", (), 5): 0.528}
    assert published("paper-3-transfer") == {("araelectra", (), 5): 0.528, ("araelectra", soqal, 5): 0.616}
    assert published("paper-4-test") == {
        ("camelbert-mix", (), 5): 0.290,
        ("camelbert-mix", soqal, 5): 0.408,
        ("araelectra", soqal, 5): 0.495,
    }
    papers = [load_recipe(name) for name in BUILT_IN if name.startswith("paper")]
    assert [(len(trials), r.test) for r, trials in papers] == [
        (7, None),
        (7, None),
        (2, None),
        (3, "2022/test"),
    ]
    for trial in (trial for _, trials in papers for trial in trials):
        assert (
            trial.settings.model_copy(update={"model": "araelectra", "transfer": (), "seeds": 1})
            == Settings()
        )


def test_recipes_that_share_a_folder_agree_on_it_and_all_are_listed():
    by_name, listed = {}, " ".join(baselines("reproduce").out.split())
    for name in BUILT_IN:
        recipe, trials = load_recipe(name)
        assert f"{name} {recipe.title} {recipe.status}" in listed
        for trial in trials:
            assert by_name.setdefault(trial.name, trial.settings) == trial.settings


@pytest.mark.parametrize(
    ("line", "words"),
    [("epoch = 2", "unknown key epoch"), ('lr = "high"', "lr must be a number"), ("seeds = 0", "seeds")],
)
@pytest.mark.parametrize("version", [1, 2])
def test_a_bad_recipe(tmp_path, version, line, words):
    recipe = write(
        tmp_path / "r.toml", f'version = {version}\ntitle = "t"\n[[experiments]]\nname = "a"\n{line}\n'
    )
    done = baselines("reproduce", recipe)
    assert done.code == 1 and words in done.err


def test_dev_goes_with_the_edition_of_the_training_data(gold_2023):
    given = "sample", "2022/train", "2023/train", str(gold_2023.path), str(SAMPLE.path)
    assert list(map(dev_for, given)) == ["sample", "2022/dev", "2023/dev", "2023/dev", "2022/dev"]
