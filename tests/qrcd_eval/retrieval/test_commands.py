import pytest

from qrcd_eval import RunError, explain, explain_pair, fuse, validate
from tests.qrcd_eval.retrieval.conftest import ROWS, A, B, C, D, lines
from tests.support import cli, data_file, reference_file


def test_fusion_adds_reciprocal_ranks_whatever_the_scale(gold):
    runs = [{"1": {A: 900, B: 800, C: 700}}, {"1": {D: -1, C: -2, B: -3}}, {"1": {C: 0.1}}]
    fused = fuse(runs, split=gold).run["1"]
    assert list(fused) == [C, B, D, A]
    assert fused[C] == pytest.approx(1 / 63 + 1 / 62 + 1 / 61)
    assert fuse(runs[::-1], split=gold).run["1"] == fused


@pytest.mark.parametrize(("abstaining", "share", "expected"), [(1, 0.5, A), (2, 0.5, "-1"), (2, 1, A)])
def test_fusion_abstains_by_vote(gold, abstaining, share, expected):
    runs = [{"3": {A: 1}}, *[{"3": {"-1": 1}}] * abstaining]
    assert list(fuse(runs, split=gold, abstain=share).run["3"]) == [expected]


def test_fusion_refuses_what_scoring_refuses(gold, saved):
    with pytest.raises(RunError, match="not a number"):
        fuse([saved(lines()), saved(lines().replace("0.7", "nan"), "other.tsv")], split=gold)


def test_fused_real_runs_pass_the_strict_check_and_compare(qrcd, tmp_path):
    runs, out = [data_file(f"Gym_Run{n}.tsv") for n in range(3)], tmp_path / "team_rrf.tsv"
    assert cli("fuse", *runs, "-o", out).code == 0
    assert validate(out).findings == ()
    done = cli("compare", runs[1], out)
    assert (done.code, "0.054" in done.out, "MAP@10 (all)" in done.out) == (0, True, True)


def test_losses_add_up_and_the_two_kinds_of_question_stand_apart(qrcd):
    whole = explain(reference_file("runs/retrieval/awkward_train.tsv"))
    assert all(loss > 0 for loss in whole.losses.values())
    assert sum(whole.losses.values()) == pytest.approx(1 - whole.result["MAP_all_questions"])
    kinds = {group.label: (group.size, group.score) for group in whole.groups["kind of question"]}
    subsets = whole.result.subsets()
    assert kinds == {
        "with answers": (148, subsets["MAP_answerable"]),
        "without an answer": (26, subsets["MAP_none"]),
    }


def test_explain_says_when_always_abstaining_is_better(qrcd):
    assert "scores 0.137, which is more than this run" in cli("explain", data_file("Gym_Run1.tsv")).err
    assert "more than" not in cli("explain", data_file("bigIR_BM25.tsv")).err


def test_a_question_shows_what_was_returned_and_missed(no_data, gold, saved):
    view = explain_pair(saved(lines(ROWS[1:])), "1", gold)
    assert [f"{line.place}, {line.remark}" for line in view.golds + view.answers] == [
        f"{A}, missed",
        f"{B}, returned at rank 2",
        f"{C}, not relevant",
        f"{B}, relevant",
    ]
    assert "AP = (1/2) / 2 = 0.250" in view.arithmetic


def test_explain_shows_the_texts_in_a_terminal_and_a_page(qrcd, tmp_path):
    run, page = data_file("bigIR_BM25.tsv"), tmp_path / "page.html"
    out = cli("explain", run, "126").out
    assert "ما هي شجرة الزقوم؟" in out
    assert "أذلك خير نزلا أم شجرة الزقوم." in out
    assert cli("explain", run, "126", "--format", "json").json[0]["scores"]["MAP_all_questions"] == 1
    assert cli("explain", run, "--html", page).code == 0
    assert "أذلك خير نزلا أم شجرة الزقوم." in page.read_text("utf-8")
