import csv
import pickle

import ir_measures
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qrcd_eval import QrcdError, RunError, compare, load_gold, load_split, score, validate
from tests.qrcd_eval.retrieval.conftest import MAP, QRELS, A, B, C, D, lines
from tests.support import EXAMPLE, cli, data_file, reference_file, write

METRICS = ("MAP", "MRR", "MAP_all_questions", "MRR_all_questions")


def test_every_reference_run_gets_the_organisers_figures(qrcd):
    with reference_file("expected/retrieval.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert len(rows) == 13
    for row in rows:
        result = score(reference_file(row["run"]))
        assert result.split.name == f"2023-retrieval/{row['split']}"
        assert dict(result) == pytest.approx({key: float(row[key]) for key in METRICS}, abs=1e-12, rel=0)


@pytest.mark.parametrize(("part", "abstaining", "perfect"), [("dev", 0.16, 0.9128), ("test", 0.1373, 0.8630)])
def test_the_trivial_and_the_perfect_run(qrcd, part, abstaining, perfect):
    split = load_split(f"2023-retrieval/{part}")
    assert score({q: {"-1": 1} for q in split.questions})["MAP"] == pytest.approx(abstaining, abs=5e-5)
    assert (score(split.qrels)["MAP"], score(split.qrels)["MRR"]) == (pytest.approx(perfect, abs=5e-5), 1)


passages = st.sampled_from(
    [f"{surah}:{verse}-{verse}" for surah in (2, 10, 9) for verse in (1, 2, 3, 10, 20)]
)
scores = st.sampled_from([0.5, 0.50000001, 0.0, -1.5, 1e-50]) | st.floats(-1e6, 1e6)


@given(st.sets(passages, min_size=1), st.dictionaries(passages | st.just("-1"), scores, min_size=1))
def test_each_question_agrees_with_ir_measures(tmp_path_factory, relevant, returned):
    path = write(tmp_path_factory.getbasetemp() / "oracle.gold", "".join(f"1 0 {p} 1\n" for p in relevant))
    gold, run = load_gold(path), {"1": returned}
    oracle = ir_measures.pytrec_eval.calc_aggregate([ir_measures.AP @ 10, ir_measures.RR], gold.qrels, run)
    reciprocal = oracle[ir_measures.RR] if oracle[ir_measures.RR] >= 1 / 10 else 0
    expected = {"MAP_all_questions": oracle[ir_measures.AP @ 10], "MRR_all_questions": reciprocal}
    assert score(run, gold).per_item["1"] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("question", "returned", "ap", "rr"),
    [
        ("2", {C: 0.50000001, D: 0.5}, 0.5, 0.5),  # a tie in single precision; D sorts last
        ("2", {C: 0.5000001, D: 0.5}, 1, 1),
        ("2", {"-1": 2, C: 1}, 0.5, 0.5),
        ("2", {"-1": 1}, 0, 0),
        ("2", {f"x{n}": 2 for n in range(10)} | {C: 1}, 0, 0),
        ("1", {B: 1}, 0.5, 1),
        ("3", {"-1": 0}, 1, 1),
        ("3", {"-1": 2, A: 1}, 0, 0),
    ],
)
def test_the_rules_for_one_question(gold, question, returned, ap, rr):
    assert list(score({question: returned}, gold).per_item[question].values()) == [ap, rr]


@pytest.mark.parametrize(("lacking", "organisers"), [("1", 2 / 2), ("3", 2 / 4)])
def test_a_missing_question_parts_the_two_figures(gold, lacking, organisers):
    run = {question: returned for question, returned in gold.qrels.items() if question != lacking}
    result = score(run, gold)
    assert (result["MAP"], result["MAP_all_questions"]) == (organisers, 2 / 3)
    assert any("organisers' MAP and MRR differ" in finding.message for finding in result.findings)
    assert set(score(run, gold, only_answered=True).values()) == {1}


def test_runs_are_compared_by_the_mean_over_all_questions(gold):
    best = score({"2": {C: 1}}, gold)
    assert best["MAP"] == 1 / 3
    assert compare([best, gold.qrels], gold).metric == "MAP_all_questions"


def test_a_dict_may_hold_numbers_as_ids_and_numpy_scores(gold):
    assert score({2: {C: np.float32(1)}, 3: {-1: np.int64(1)}}, gold)["MAP_all_questions"] == 2 / 3


@pytest.mark.parametrize(
    "run", [{"1": [A, B]}, {"1": {A: "0.5"}}, {"1": {A: None}}, {"1": {}}, {"1": {"": 1}}]
)
def test_a_dict_without_scores_is_refused(gold, run):
    with pytest.raises(RunError):
        score(run, gold)


def test_results_pickle(gold):
    result = score(gold.qrels, gold)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_questions_and_passages_load(qrcd):
    test = load_split("2023-retrieval/test", answers=False)
    assert (len(test.questions), len(test.passages), test.has_answers) == (52, 1266, False)
    assert len(load_split("2023-retrieval/test")) == 51
    assert test.passages["1:5-6"] == "إياك نعبد وإياك نستعين. اهدنا الصراط المستقيم."
    train = load_split("2023-retrieval/train").questions
    assert len(train) == 174
    assert (train["388"][0], train["388"].count('"')) == ("ه", 2)


def test_the_organisers_call_needs_no_data_folder(no_data, qrels, saved, tmp_path):
    done = cli("score", "--run", saved(lines()), "--qrels", qrels, "--output", tmp_path / "out.tsv")
    assert (done.code, done.out.splitlines()[-1]) == (0, f"MAP@10 = {MAP:.6f}  MRR@10 = 1.000000")
    [row] = csv.DictReader((tmp_path / "out.tsv").read_text().splitlines(), delimiter="\t")
    assert float(row["MAP"]) == pytest.approx(MAP)


def test_the_published_qrels_are_known_however_they_are_saved(qrcd, saved):
    text = data_file("QQA23_TaskA_ayatec_v1.2_qrels_test.gold").read_text().replace("\t", " ")
    own = load_gold(saved("\r\n".join(reversed(text.splitlines())).encode("utf-16"), "own.txt"))
    assert (own.signature, own.unjudged) == (load_split("2023-retrieval/test").signature, {"504"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (QRELS + f"2\t0\t{C}\t1\n", "line 5: 1:7-7 is judged twice"),
        (QRELS + f"3\t0\t{C}\t1\n", "both -1 and relevant"),
        (QRELS + "4\t0\t-1\t0\n", "question 4 has no relevant passage"),
        ("qid\titer\tdocno\tlabel\n" + QRELS, "line 1: .* is not a judgment"),
        (lines(), "swapped"),
        ("1\tما هو؟\n", "holds no answers"),
        ('1\t"ما هو؟\n2\tمن هو؟\n', "quotation mark"),
    ],
)
def test_faulty_gold_is_refused_with_its_cause(saved, text, cause):
    with pytest.raises(QrcdError, match=cause):
        score({"1": {A: 1}}, load_gold(saved(text, "faulty.gold")))


def test_qrels_may_be_in_quotation_marks(gold, saved):
    quoted = "".join('"' + line.replace("\t", '"\t"') + '"\n' for line in QRELS.splitlines())
    assert load_gold(saved(quoted, "quoted.gold")).signature == gold.signature


def test_a_passage_judged_0_is_not_relevant(saved):
    assert score(saved(lines()), load_gold(saved(QRELS + f"1 0 {C} 0\n", "own.gold")))["MAP"] == MAP


def test_an_input_made_from_qrels_validates_runs_and_holds_no_judgment(qrels, saved, tmp_path):
    assert cli("data", "input", qrels, "-o", tmp_path / "input.tsv").code == 0
    assert (tmp_path / "input.tsv").read_text() == "1\t\n2\t\n3\t\n"
    assert validate(saved(lines()), load_gold(tmp_path / "input.tsv")).findings == ()


def test_data_check_names_unknown_passages(qrels, saved):
    assert cli("data", "check", qrels).code == 0
    done = cli("data", "check", saved(QRELS + "4\t0\t2:255\t1\n", "own.gold"))
    assert (done.code, "no passage 2:255" in done.out) == (1, True)


def test_a_run_of_the_other_task_is_refused(qrels, saved):
    assert "looks like a reading run" in cli("score", EXAMPLE, "--gold", qrels).err
    assert "looks like a retrieval run" in cli("score", saved(lines()), "--split", "sample").err


def test_doubled_quotation_marks_are_read_as_one(qrcd):
    given = load_split("2023-retrieval/test", answers=False)
    assert given.questions["510"].startswith('اتفاقية "سيداو" تقول') and given.unjudged
