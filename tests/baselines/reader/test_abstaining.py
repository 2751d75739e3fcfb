"""Where a 2023 reader says "no answer"."""

import json

import pytest

from baselines.reader.predictions import Prediction, best_threshold, proven_threshold
from qrcd_eval import load_gold
from qrcd_eval.tasks.reading.runs import Answer
from tests.baselines.support import record, train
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
    assert baselines("predict", out, "--split", split.path, "-o", out / "run.json", *more).code == 0
    return abstentions(out / "run.json")


@pytest.mark.parametrize(("rule", "abstains"), [("own", 4), ("never", 0), ("held-out", 0)])
def test_a_model_keeps_its_rule_and_can_be_told_to_answer(tiny, tmp_path, rule, abstains):
    """It is trained on pairs without an answer, so it doubts everything."""
    split, out = gold(tmp_path, ["a_1", "a_2", "a_3"]), tmp_path / "out"
    options = f"--head spans --abstain {rule} --holdout 4 --epochs 12 --batch-size 1"
    assert train(tiny["bert"], out, "--train", split.path, "--dev", split.path, *options.split()).code == 0
    assert abstentions(out / "dev.json") == predicted(out, split) == abstains
    assert predicted(out, split, "--always-answer") == 0
    assert record(out)["version"] == (2 if rule == "own" else 3)


def test_an_ensemble_keeps_the_threshold_that_held_out_questions_gave_it(tiny, tmp_path, monkeypatch):
    def chosen(predictions, split):
        asked.append(list(predictions))
        return None if len(asked) <= 2 else -9.0

    split, out, asked = gold(tmp_path, ["a_1", "a_2"]), tmp_path / "out", []
    monkeypatch.setattr("baselines.reader.experiment.proven_threshold", chosen)
    options = "--head spans --abstain held-out --holdout 2 --epochs 1 --seeds 2"
    train(tiny["bert"], out, "--train", split.path, "--dev", split.path, *options.split())
    assert asked == [["a_0", "a_2"]] * 3 and abstentions(out / "seed-1/dev.json") == 0
    assert abstentions(out / "dev.json") == predicted(out, split) == 3
