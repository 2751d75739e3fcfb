import math

import pytest

from qrcd_eval import QrcdError, RunError, fuse, score, validate
from tests.support import (
    EXAMPLE,
    QADR,
    SAMPLE,
    cli,
    data_file,
    example,
    ranked,
    reference_file,
    spaced,
    spans,
)

PASSAGE = spaced(QADR)


def run(*answers):
    return {QADR: [{"answer": text, "rank": rank, "score": s} for rank, (text, s) in enumerate(answers, 1)]}


def fused(runs, method="mean"):
    return [
        (entry["answer"], pytest.approx(entry["score"])) for entry in fuse(runs, method, SAMPLE).run[QADR]
    ]


def test_mean_and_present():
    runs = run(("شهر", 0.7), ("خير", 0.3)), run(("خير", 0.5))
    assert fused(runs, "mean") == [("خير", 0.4), ("شهر", 0.35)]
    assert fused(runs, "present") == [("شهر", 0.7), ("خير", 0.4)]


def test_expected_picks_the_centre_and_then_looks_elsewhere():
    answers = run(("شهر", 0.3), ("ليلة", 0.25), ("القدر", 0.24), ("ليلة القدر", 0.2))
    assert fused([answers], "expected")[:3] == [("ليلة القدر", 0.2 + 0.49 * 2 / 3), ("شهر", 0.3), ("ليلة", 0)]


def test_logits_go_through_a_softmax():
    assert fused([run(("شهر", 1000 + math.log(3)), ("خير", 1000))]) == [("شهر", 0.75), ("خير", 0.25)]


def test_a_repeat_has_no_second_vote_and_what_cannot_score_is_left_out():
    assert fused([run(("حاسوب", 0.9), ("من", 0.8), ("شهر", 0.3), ("شهر", 0.2))]) == [("شهر", 0.3)]


def test_runs_that_lack_pairs():
    fusion = fuse([run(("شهر", 0.7)), example()])
    assert fusion.run.keys() == example().keys() and "lack 11 pairs" in fusion.notes[0]


def test_unusable_scores_and_runs_of_another_split_are_refused():
    with pytest.raises(RunError, match=r"qrcd-eval fix RUN"):
        fuse([run(("شهر", math.nan))])
    with pytest.raises(RunError, match="fit 2022/dev"):
        fuse([example(), {"9:60-61_316": ranked("x")}])


def test_without_data_it_says_what_it_could_not_check(no_data):
    assert "not checked" in fuse([{"9:60-61_316": ranked("x")}]).notes[0]


def test_2023_keeps_positions_and_drops_overlaps(gold_2023):
    runs = [{QADR: spans(PASSAGE, (9, 10), (3, 4))}, {QADR: spans(PASSAGE, (9, 10), (10, 14))}]
    kept = fuse(runs, "mean", gold_2023).run[QADR]
    assert [(entry["strt_token_indx"], entry["end_token_indx"]) for entry in kept] == [(9, 10), (3, 4)]


def test_2023_abstains_with_the_majority(gold_2023):
    yes, no = {QADR: spans(PASSAGE, (3, 4))}, {QADR: []}
    assert fuse([yes, no, no], split=gold_2023).run == no
    assert fuse([yes, no], split=gold_2023).run == {QADR: [yes[QADR][0] | {"score": 0.5}]}
    assert fuse([yes, no], split=gold_2023, abstain=0).run == no


@pytest.mark.parametrize(("method", "expected"), [("mean", 0.634), ("present", 0.646), ("expected", 0.650)])
def test_the_fifteen_dev_runs(qrcd, method, expected):
    result = fuse(sorted(reference_file("runs/2022-dev").iterdir()), method).run
    assert score(result)["pRR"] == pytest.approx(expected, abs=0.002)
    assert validate(result).passes(strict=True)


def test_real_2023_runs(qrcd):
    assert validate(fuse([data_file("Gym_dev0.json"), data_file("Gym_dev1.json")], "expected").run).passes(
        True
    )


def test_the_command(tmp_path):
    assert cli("fuse", EXAMPLE, EXAMPLE, "--method", "present", "-o", tmp_path / "out.json").code == 0
    assert score(tmp_path / "out.json").totals == score(EXAMPLE).totals


def test_scores_that_contradict_the_ranking_are_refused():
    with pytest.raises(RunError, match="rise"):
        fuse([run(("شهر", 1), ("خير", 2))])


def test_runs_of_two_editions_are_refused_although_they_share_ids(qrcd):
    with pytest.raises(RunError, match="fit 2023/dev"):
        fuse([data_file("MatMulMan_keepAll.json"), data_file("Gym_dev0.json")])


def test_one_path_is_not_taken_for_a_list():
    with pytest.raises(QrcdError, match="a list"):
        fuse(str(EXAMPLE))
