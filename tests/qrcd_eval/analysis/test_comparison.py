import random
from xml.etree import ElementTree

import ir_measures
import numpy as np
import pytest
from scipy import stats

from qrcd_eval import QrcdError, compare, load_split, score
from qrcd_eval.stats import differences, holm, intervals, p_values
from tests.support import EXAMPLE, ROOT, SAMPLE, cli, data_file, gold_run, ranked, write

USELESS = {pair.pq_id: ranked("في") for pair in SAMPLE}


@pytest.mark.parametrize(("units", "tolerance"), [(10, 1e-12), (40, 0.02)])
def test_the_randomisation_test_agrees_with_scipy(units, tolerance):
    gaps = np.random.default_rng(1).normal(0.25, 1, units)
    theirs = stats.permutation_test((gaps,), np.sum, permutation_type="samples", n_resamples=20_000, rng=2)
    assert p_values([gaps])[0] == pytest.approx(theirs.pvalue, abs=tolerance)


def test_the_interval_agrees_with_scipy():
    generator = np.random.default_rng(1)
    sizes = generator.integers(1, 20, 30)
    sums = sizes * generator.random(30)
    theirs = stats.bootstrap(
        (sums, sizes), lambda s, n, axis: s.sum(axis) / n.sum(axis), paired=True, method="percentile", rng=2
    )
    assert intervals([sums], list(sizes))[0] == pytest.approx(theirs.confidence_interval, abs=0.01)


def test_true_nulls_are_rejected_5_percent_of_the_time_by_question_but_not_by_pair():
    generator = np.random.default_rng(3)
    sizes = np.array([60, *[4] * 21])
    gaps = np.repeat(generator.normal(size=(2000, 22)), sizes, axis=1) + generator.normal(
        size=(2000, sizes.sum())
    )
    by_question = np.add.reduceat(gaps, np.cumsum(sizes) - sizes, axis=1)
    assert 0.035 < np.mean(np.array(p_values(by_question, 2000)) < 0.05) < 0.065
    assert np.mean(np.array(p_values(gaps, 2000)) < 0.05) > 0.3


def test_ratios_whose_denominators_differ_between_runs():
    generator = np.random.default_rng(1)
    sizes = generator.integers(0, 3, (2, 13))
    sums = sizes * generator.random((2, 13)) * [[1], [0.6]]

    def gap(a, b, axis=-1):
        """Of two lists of cells, in which the first run's are 0 to 12."""
        a, b = (sums.ravel()[own].sum(axis) / sizes.ravel()[own].sum(axis) for own in (a, b))
        return a - b

    cells = np.arange(26).reshape(2, 13)
    (ours,) = differences(sums, sizes, [(0, 1)])
    drawn = stats.bootstrap(cells, gap, paired=True, method="percentile", rng=2).confidence_interval
    swapped = stats.permutation_test(cells, gap, permutation_type="samples", vectorized=True)
    assert ours.difference == pytest.approx(gap(*cells)) and ours.interval == pytest.approx(drawn, abs=0.015)
    assert ours.p_value == pytest.approx(swapped.pvalue)


def test_the_whole_tasks_pf_is_tested_as_the_ratio_that_it_is(qrcd):
    spans, silent, passages = (
        score(ROOT / f"submissions/baseline-answer-{name}/2023-whole-dev.json")
        for name in ("spans", "abstain", "passages")
    )
    has_answer = np.array([bool(question.answers) for question in spans.split])
    credit = np.array([scores["pAP"] for scores in spans.per_item.values()]) * has_answer
    weight = np.array([bool(spans.answers[key]) for key in spans.per_item]) + 1 * has_answer
    theirs = stats.bootstrap(
        (credit, weight),
        lambda c, w, axis: 2 * c.sum(axis) / w.sum(axis),
        paired=True,
        method="percentile",
        rng=2,
    )
    compared = compare([spans, silent])
    assert compared.metric == "pF" and compared.intervals[1] == (0, 0)
    for ours in compared.intervals[0], compared.differences[0].interval:
        assert ours == pytest.approx(theirs.confidence_interval, abs=0.005)
    seeds = compare([spans, silent, passages], names=["A", "A", "B"])
    assert seeds.differences[0].difference == pytest.approx(spans["pF"] / 2 - passages["pF"])


@pytest.mark.parametrize("cutoff", [3, 10])
def test_recall_and_ndcg_agree_with_ir_measures(qrcd, cutoff):
    gold, generator = load_split("2023-retrieval/train", cutoff=cutoff), random.Random(1)
    others = sorted(gold.passages)[:9]
    run = {}
    for question in list(gold)[5:]:
        pool = sorted({*question.answers[:12], *others})
        ranking = generator.sample(pool, generator.randint(1, len(pool))) if question.answers else ["-1"]
        run[question.question_id] = {passage: 1 / rank for rank, passage in enumerate(ranking, 1)}
    official, (ours,) = score(run, gold), compare([run], gold, metric="nDCG").results
    keys = {ir_measures.R @ cutoff: "recall", ir_measures.nDCG @ cutoff: "nDCG"}
    theirs = list(ir_measures.pytrec_eval.iter_calc(keys, gold.qrels, run))
    assert len(theirs) == 2 * len(gold) and 0.1 < ours["nDCG"] < 0.9
    assert [ours.per_item[m.query_id][keys[m.measure]] for m in theirs] == pytest.approx(
        [m.value for m in theirs]
    )
    assert official.items() <= ours.items() and official.signature == ours.signature


def test_p_is_never_0():
    assert p_values([[1.0] * 50], 999) == [1 / 1000]
    assert p_values([[1.0] * 3]) == [2 / 8]


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.5, 0.6]) == pytest.approx([0.05, 0.12, 0.12, 1, 1])


def test_a_run_against_itself():
    (same,) = compare([EXAMPLE, EXAMPLE]).differences
    assert (same.difference, same.interval, same.p_value, same.ties) == (0, (0, 0), 1, 12)


def test_who_beats_whom():
    compared = compare([USELESS, gold_run(SAMPLE), gold_run(SAMPLE)])
    assert [compared.beaten_by(at) for at in range(3)] == [[], [0], [0]]
    first = compared.differences[0]
    assert (first.difference, first.losses, first.p_uncorrected, first.p_value) == (
        -1,
        12,
        2 / 4096,
        6 / 4096,
    )


def test_it_is_seeded_and_a_runs_interval_does_not_depend_on_its_company():
    alone = compare([EXAMPLE]).intervals[0]
    assert alone == compare([USELESS, EXAMPLE]).intervals[1] != compare([EXAMPLE], seed=1).intervals[0]
    (record,) = cli("score", EXAMPLE, "--ci", "--format", "json").json
    assert (record["ci_low"], record["ci_high"]) == alone


def test_one_question_owns_most_of_the_2022_test_set(qrcd):
    result = score(data_file("MatMulMan_rejectAll.json"))
    assert result.question_mean() == pytest.approx(0.500, abs=0.0005)
    assert compare([result]).intervals[0] == pytest.approx((0.46, 0.65), abs=0.01)
    assert compare([result], unit="pair").intervals[0] == pytest.approx((0.52, 0.61), abs=0.01)


def test_2023_runs(qrcd):
    compared = compare([data_file("Gym_dev0.json"), data_file("Gym_dev1.json")])
    assert (compared.metric, compared.units) == ("pAP", 25)


def test_scores_with_different_signatures_are_not_compared():
    with pytest.raises(QrcdError, match="one split"):
        compare([score(EXAMPLE), score(EXAMPLE, load_split("sample", segmenter="none"))])


def test_the_command(tmp_path):
    useless = write(tmp_path / "<a&b>.json", USELESS)
    shown = cli("compare", useless, EXAMPLE, "--plot", tmp_path / "plot.svg").out
    assert (
        shown.splitlines()[2].split()[:2] == ["b", "example_run01"]
        and shown.splitlines()[2].split()[-1] == "a"
    )
    assert "Unit: question" in shown and "aren't independent" in shown
    drawing = ElementTree.parse(tmp_path / "plot.svg")
    assert "<a&b>" in [node.text for node in drawing.iter()] and len(drawing.findall("{*}circle")) == 2
    records = cli("compare", useless, EXAMPLE, "--format", "json", "--unit", "pair").json
    assert [record["type"] for record in records] == ["run", "run", "comparison"]
    assert (records[2]["unit"], records[2]["p_value"]) == ("pair", 2 / 2048)
    for style, words in ("tsv", "\tp_value\t"), ("markdown", "| a vs b |"), ("latex", r"95\% CI"):
        assert words in cli("compare", useless, EXAMPLE, "--format", style).out
    assert cli("compare", EXAMPLE).code == 2


def test_runs_with_one_file_name_are_told_apart_by_their_folders(tmp_path):
    folders = [tmp_path / f"{'experiment-' * 5}{seed}" for seed in (1, 2)]
    for folder in folders:
        folder.mkdir()
    runs = [write(folder / "dev.json", USELESS) for folder in folders]
    shown = cli("compare", *runs, EXAMPLE, "--plot", tmp_path / "plot.svg").out
    names = {"example_run01", *(str(folder.relative_to(tmp_path) / "dev") for folder in folders)}
    assert names <= set(shown.split())
    assert names <= {node.text for node in ElementTree.parse(tmp_path / "plot.svg").iter()}


def test_a_long_table_keeps_its_columns():
    lines = cli("compare", *[EXAMPLE] * 12, "--resamples", 100).out.splitlines()
    rows = [line for line in lines if " vs " in line]
    heading = next(line for line in lines if line.startswith("Runs"))
    assert len(rows) == 66 and {row.index("can't tell") for row in rows} == {heading.index("Better")}
