"""Where a 2023 reader says "no answer"."""

import json

import pytest

from baselines.reader.predictions import Prediction, best_threshold, proven_threshold
from qrcd_eval import load_gold
from qrcd_eval.tasks.reading.runs import Answer
from tests.baselines.support import HEADS, predict, train
from tests.support import QADR, baselines, gold_record, spaced, write_gold

PASSAGE = spaced(QADR)


def gold(tmp_path, empty_ids):
    """The pair `a_0` has an answer, and these have none."""
    records = [gold_record("a_0", PASSAGE, "ليلة القدر"), *(gold_record(key, PASSAGE) for key in empty_ids)]
    return load_gold(write_gold(tmp_path / "gold.jsonl", *records))


@pytest.mark.parametrize(
    ("empty_ids", "wanted"),
    [("a_1 a_2 a_3 a_4", 2.0), ("a_1 a_2 a_3", None), ("a_1 b_1 c_1 d_1 e_1 a_2", None)],
    ids=["four questions", "three questions", "one question with many pairs"],
)
def test_a_gain_counts_only_if_several_questions_show_it(tmp_path, empty_ids, wanted):
    split, answers = gold(tmp_path, empty_ids.split()), [Answer("ليلة القدر", 1.0, (3, 4))]
    found = {pair.pq_id: Prediction(answers, 1.0 if pair.answers else 3.0) for pair in split}
    assert (best_threshold(found, split), proven_threshold(found, split)) == (2.0, wanted)


def abstentions(run):
    return sum(not answers for answers in json.loads(run.read_bytes()).values())


def predicted(out, split, *more):
    assert predict(out, out / "run.json", *more, split=split.path).code == 0
    return abstentions(out / "run.json")


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize(
    ("options", "abstains"),
    [("", 0), ("--holdout 8", 0), ("--holdout 2", 9), ("--holdout 2 --always-answer", 0)],
)
def test_a_reader_abstains_only_where_held_out_questions_show_a_gain(tiny, tmp_path, head, options, abstains):
    """All pairs read alike, so they share one doubt. One of the nine has an answer."""
    records = [gold_record(f"a_{n}", PASSAGE, *["ليلة"] * (n == 1)) for n in range(9)]
    split, out = load_gold(write_gold(tmp_path / "gold.jsonl", *records)), tmp_path / "out"
    data = "--train", split.path, "--dev", split.path, "--allow-learnt"
    assert train(tiny["bert"], out, "--head", head, "--epochs", 1, *data, *options.split()).code == 0
    assert abstentions(out / "dev.json") == predicted(out, split) == abstains
    if abstains:
        assert predicted(out, split, "--always-answer") == abstentions(out / "held-out.json") == 0


def test_an_ensemble_keeps_the_threshold_that_held_out_questions_gave_it(tiny, tmp_path, monkeypatch):
    def chosen(predictions, split):
        asked.append(list(predictions))
        return None if len(asked) <= 2 else -9.0

    split, out, asked = gold(tmp_path, ["a_1", "a_2"]), tmp_path / "out", []
    monkeypatch.setattr("baselines.reader.experiment.proven_threshold", chosen)
    options = "--head spans --holdout 2 --epochs 1 --seeds 2 --allow-learnt"
    train(tiny["bert"], out, "--train", split.path, "--dev", split.path, *options.split())
    assert asked == [["a_0", "a_2"]] * 3 and abstentions(out / "seed-1/dev.json") == 0
    assert abstentions(out / "dev.json") == predicted(out, split) == 3
    together = "predict", out, out / "seed-1", "--split", split.path, "--allow-learnt"
    assert baselines(*together, "-o", tmp_path / "run.json").code == abstentions(tmp_path / "run.json") == 0
