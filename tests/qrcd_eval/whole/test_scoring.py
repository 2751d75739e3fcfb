"""The whole task's measure, its checks and its explanation."""

import csv
import json
import pickle

import pytest

from qrcd_eval import (
    QrcdError,
    RunError,
    compare,
    fix,
    load_gold,
    load_split,
    score,
    to_retrieval,
    validate,
)
from qrcd_eval.tasks.whole.explaining import guide
from qrcd_eval.tasks.whole.splits import EDITION
from tests.qrcd_eval.whole.conftest import answers, text_of
from tests.support import cli, gold_record, reference_file, write, write_gold

# 97:1-3 is إنا أنزلناه في ليلة القدر . وما أدراك ما ليلة القدر . ليلة القدر خير من ألف شهر .
NIGHT, BETTER, ONE, WRONG = ("97:1-3", 3, 4), ("97:3", 2, 5), ("112:1", 2, 3), ("1:2", 0, 1)


def plain(scores):
    return {key: scores[key] for key in ("pAP", "pRR")}


@pytest.fixture
def gold(tmp_path):
    night = text_of("97:1-3")
    again = ("ليلة القدر", night.rindex("ليلة"))
    records = [
        gold_record("97:1-3_1", night, "ليلة القدر", again, "خير من ألف شهر"),
        gold_record("112:1-1_1", text_of("112:1"), "الله أحد"),
        gold_record("112:1-2_2", text_of("112:1-2")),
    ]
    return load_gold(write_gold(tmp_path / "gold.jsonl", *records), edition="2023-whole")


@pytest.mark.parametrize(
    ("name", "pf"), [("Awkward_dev", 0.2585486757224823), ("Awkward_train", 0.38132887716349856)]
)
def test_agreement_with_a_separate_implementation(name, pf):
    result = score(reference_file(f"runs/whole/{name}.json"))
    lines = reference_file("expected/whole-rules-2.tsv").read_text().splitlines()
    rows = [row for row in csv.DictReader(lines, delimiter="\t") if row["run"] == name]
    assert {row["split"] for row in rows} == {result.split.name}
    assert result["pF"] == pytest.approx(pf, rel=0, abs=1e-12)
    assert {key: plain(scores) for key, scores in result.per_item.items()} == {
        row["question"]: pytest.approx({key: float(row[key]) for key in ("pAP", "pRR")}, rel=0, abs=1e-12)
        for row in rows
    }


@pytest.mark.parametrize(
    ("places", "pap", "prr"),
    [
        ([NIGHT, BETTER, ONE], 1, 1),
        ([("97:3-5", 0, 1)], 1 / 3, 1),  # another occurrence, in a range that the gold lacks
        ([("97:2", 3, 4)], 0, 0),  # the same words in a place that is not gold
        ([NIGHT, ("97:3", 0, 1)], 1 / 3, 1),  # occurrences of one answer count once
        ([WRONG, NIGHT], 1 / 2 / 3, 1 / 2),
        ([("97:1", 2, 2), NIGHT], 1 / 2 / 3, 1 / 2),  # a stop word keeps its rank
        ([("97:1", 2, 5)], 1 / 3, 1),  # a stop word and a full stop have no position
        ([("97:3", 4, 5), ONE], (0.8 + 1.8 / 2) / 3, 0.8),
        ([("97:3", 0, 5)], 0.75 / 3, 0.75),  # it is not cut, and takes the better of two
        ([*[WRONG] * 10, NIGHT], 0, 0),
        ([("97:3", 0, 5), BETTER, NIGHT], (0.75 + 1.75 / 3) / 3, 0.75),  # a repeat earns nothing
        ([("97:3", 0, 1), ("97:3", 0, 5)], (1 + 1.75 / 2) / 3, 1),  # repeated words still count in the size
        ([], 0, 0),
    ],
)
def test_each_rule(gold, places, pap, prr):
    assert plain(score({"1": answers(*places)}, gold).per_item["1"]) == pytest.approx(
        {"pAP": pap, "pRR": prr}
    )


def test_a_tie_goes_to_the_earlier_gold_answer(tmp_path):
    record = gold_record("112:1-2_1", text_of("112:1-2"), "الله الصمد", "قل هو")
    gold = load_gold(write_gold(tmp_path / "gold.jsonl", record), edition="2023-whole")
    run = {"1": answers(("112:1-2", 1, 5), ("112:2", 1, 1))}
    assert score(run, gold)["pAP"] == pytest.approx((1 / 3 + 1 / 2) / 2)


def test_only_an_empty_list_says_no_answer(gold):
    runs = [{"2": []}, {"2": answers(ONE)}, {"1": []}]
    assert [plain(score(run, gold).per_item["2"]) for run in runs] == [
        {"pAP": s, "pRR": s} for s in (1, 0, 0)
    ]


@pytest.mark.parametrize(("part", "size", "silent"), [("train", 174, 26), ("dev", 25, 4), ("test", 51, 7)])
def test_a_perfect_run_scores_1_and_silence_its_share(part, size, silent):
    split = load_split(f"2023-whole/{part}")
    perfect = {}
    for question in split:
        places = {}
        for pair in question.pairs:
            for gold in pair.answers:
                start = gold.start_char + len(gold.text) - len(gold.text.lstrip())
                place = pair.pq_id.split("_")[0], *pair.tokens.holding(start, gold.characters[1])
                places[split.text.segmenter.terms(answers(place)[0]["answer"])] = place
        perfect[question.question_id] = answers(*list(places.values())[:10])
    result, silence = score(perfect), score({key: [] for key in perfect})
    # In these, one gold answer lies inside another, whose words are not shared twice.
    nested = {"train": {"115", "345"}, "dev": {"397"}, "test": set()}[part]
    assert {key for key, scores in result.per_item.items() if scores["pAP"] < 1} == nested
    assert result.split.name == split.name and (result["pF"] > 0.99 if nested else result["pF"] == 1)
    assert (silence["pF"], silence["pAP"]) == (0, pytest.approx(silent / size))


def test_pf_pays_nothing_for_silence_and_charges_for_an_answer_in_vain(gold):
    right = answers(NIGHT, BETTER, ONE)
    runs = {"1": right, "2": []}, {"1": right}, {"1": right, "2": answers(ONE)}, {"1": [], "2": []}
    assert [score(run, gold)["pF"] for run in runs] == pytest.approx([1, 1, 2 / 3, 0])
    assert score(runs[2], gold).question_mean() == pytest.approx(2 / 3)
    assert score({"2": []}, gold, only_answered=True)["pF"] == 0


def test_an_answer_that_is_no_quote_keeps_its_rank(gold):
    run = {"1": answers(WRONG, NIGHT), "2": [{"passage": None, "answer": "مختلق", "rank": 1, "score": 1}]}
    run["1"][0] = run["2"][0]
    assert validate(run, gold).findings == () and fix(run, gold).run == run
    result = score(run, gold)
    assert (result.per_item["1"]["pRR"], result["pF"]) == (0.5, pytest.approx(2 * (1 / 6) / 3))
    assert to_retrieval(run).run == {"1": {"97:1-5": 1.0}}


def test_the_test_input_gives_no_passage_away():
    given = load_split("2023-whole/test", answers=False)
    assert len(given) == 52 and not any(question.pairs for question in given)
    assert validate({key: [] for key in given.items}).findings == ()


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        ({"passage": 97}, "bad-passage", "not a string"),
        ({"passage": "97:1-9"}, "bad-passage", "verses 1 to 5"),
        ({"passage": "97:5-98:1"}, "bad-passage", "not a range"),
        ({"strt_token_indx": None}, "bad-indices", "missing"),
        ({"passage": "97:1", "end_token_indx": 6}, "bad-indices", "outside"),
    ],
)
def test_a_refusal(gold, change, code, words):
    with pytest.raises(RunError) as refused:
        score({"1": [answers(NIGHT)[0] | change], "2": []}, gold)
    assert [finding.code for finding in refused.value.findings] == [code] and words in str(refused.value)


def test_warnings_leave_the_score_to_the_indices(gold):
    run = {"1": answers(NIGHT, ("97:1", 3, 4), BETTER), "2": []}
    run["1"][2]["answer"] = "خير من مئة سنة"
    result = score(run, gold)
    assert [f.code for f in result.findings] == ["repeated-answer", "text-differs", "not-in-passage"]
    assert result.per_item["1"]["pAP"] == pytest.approx((1 + 2 / 3) / 3)


def test_gold_must_be_the_qurans_text(tmp_path):
    for record, cause in [
        (gold_record("97:2-2_1", text_of("97:1"), "ليلة"), "not the Qur'an's text"),
        (gold_record("night_1", text_of("97:1"), "ليلة"), "does not name verses"),
        (gold_record("97:1-1_1", text_of("97:1"), ("ليلة", 0)), "start_char"),
        (gold_record("97:1-1_1", text_of("97:1"), "في"), "only stop words"),
    ]:
        with pytest.raises(QrcdError, match=cause):
            load_gold(write_gold(tmp_path / "gold.jsonl", record), edition="2023-whole")


def test_every_command_takes_such_a_run(gold, tmp_path):
    run = write(tmp_path / "Team_run1.json", {"1": answers(NIGHT), "2": []})
    [record] = cli("score", run, "--gold", gold.path, "--format", "json").json
    assert (record["questions"], record["pAP"], record["pRR"]) == (2, pytest.approx(2 / 3), 1)
    assert cli("validate", run, "--gold", gold.path, "--strict").code == 0
    assert "qrcd-eval's own" in cli("explain", run, "--gold", gold.path, "--html", tmp_path / "why.html").err
    assert compare([run, {"1": [], "2": []}], gold).differences[0].difference == pytest.approx(1 / 3)
    assert (
        score(run, list(gold)[:1])["pAP"] == score(run, pickle.loads(pickle.dumps(gold))).per_item["1"]["pAP"]
    )
    assert "looks like a whole run" in cli("score", run, "--split", "2023-retrieval/dev").err


def test_the_guides_example_is_valid():
    assert {finding.code for finding in validate(json.loads(guide(EDITION).example)).findings} == {
        "missing-pair"
    }


@pytest.mark.parametrize("metric", ["pF", "pAP"])
def test_a_question_is_won_by_its_own_score(tmp_path, metric):
    records = [gold_record(f"112:1-1_{key}", text_of("112:1"), "الله أحد") for key in "12"]
    records.append(gold_record("112:1-1_3", text_of("112:1")))
    gold = load_gold(write_gold(tmp_path / "gold.jsonl", *records), edition="2023-whole")
    silence = {"1": [], "2": [], "3": []}
    for rival, tally in [
        ({"1": answers(ONE), "2": answers(WRONG)}, (0, 2, 1)),  # a wrong answer earns what silence does
        ({"3": answers(WRONG)}, (1, 2, 0)),
    ]:
        (gap,) = compare([silence, silence | rival], gold, metric=metric).differences
        assert (gap.wins, gap.ties, gap.losses) == tally
