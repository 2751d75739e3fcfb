"""Several runs as the seeds of one system."""

import pickle
from statistics import mean, stdev

import numpy as np
import pytest
from scipy import stats

from qrcd_eval import QrcdError, compare, score
from qrcd_eval.stats import luck_of_seeds, p_values
from tests.support import EXAMPLE, QADR, SAMPLE, cli, gold_run, ranked, write

GOLD = gold_run(SAMPLE)
USELESS = {pair.pq_id: ranked("في") for pair in SAMPLE}


def right_on(count):
    return USELESS | dict(list(GOLD.items())[:count])


def test_mean_and_spread():
    lacking = {key: value for key, value in right_on(6).items() if key != QADR}
    compared = compare([right_on(3), EXAMPLE, lacking, right_on(10)], "sample", names=["A", "B", "A", "A"])
    ours, scores = compared.results[0], [3 / 12, 5 / 12, 10 / 12]
    assert (ours.run, ours.missing, ours.per_item[QADR]["pRR"]) == ("A", 1, pytest.approx(2 / 3))
    assert [result["pRR"] for result in compared.seeds(0)] == scores
    assert (ours["pRR"], compared.spread(0)) == pytest.approx((mean(scores), stdev(scores)))
    assert compared.differences[0].difference == pytest.approx(0.5 - score(EXAMPLE)["pRR"])
    assert compared.spread(1) is None and compared.intervals[1] == compare([EXAMPLE]).intervals[0]
    assert pickle.loads(pickle.dumps(ours)).totals == ours.totals
    with pytest.raises(QrcdError, match="2 names"):
        compare([GOLD, GOLD], names="AB")


def test_seeds_that_agree_are_tested_as_one_run_is():
    (alone,) = compare([GOLD, EXAMPLE]).differences
    assert compare([GOLD, GOLD, EXAMPLE], names=["A", "A", "B"]).differences == (alone,)


@pytest.mark.parametrize("names", [["A", "A", "B"], ["B", "A", "A"]])
def test_one_lucky_seed_proves_nothing(names):
    """On every question, the mean of the two seeds beats the other run."""
    compared = compare([USELESS, GOLD, USELESS], names=names)
    (gap,) = compared.differences
    assert 12 in (gap.wins, gap.losses) and gap.p_value > 0.3
    assert gap.interval == (-1, 1) and (0, 1) in compared.intervals


def test_two_systems_have_their_own_luck():
    (gap,) = compare([USELESS, GOLD] * 2, names=["A", "A", "B", "B"]).differences
    assert gap.interval == (-1, 1)


def test_where_only_seeds_vary_it_is_students_test():
    by_seed = np.repeat([[0.1], [0.5], [0.2], [0.6]], 1000, axis=1)
    (p,) = p_values([by_seed.mean(axis=0)], 5000, luck=luck_of_seeds(by_seed, 5000, 0)[None])
    assert p == pytest.approx(stats.ttest_1samp(by_seed[:, 0], 0).pvalue, abs=0.01)


def test_what_seeds_do_to_single_questions_is_not_counted_twice():
    assert luck_of_seeds([[1, 0, 0], [0, 0, 0], [0.5, 0, 0]], 10, 0).tolist() == [0] * 10


@pytest.mark.parametrize("seeds", [2, 5])
def test_false_alarms_stay_below_5_percent_but_would_not_without_the_luck_of_seeds(seeds):
    generator, trials = np.random.default_rng(1), 500
    shapes = {(seeds, 1): 0.05, (1, 40): 0.05, (seeds, 40): 0.1}
    a, b = sum(generator.normal(0, sd, (2, trials, *shape)) for shape, sd in shapes.items())
    luck = np.array(
        [luck_of_seeds(a[at], 400, at) - luck_of_seeds(b[at], 400, at, 1) for at in range(trials)]
    )
    gaps = (a - b).mean(axis=1)
    assert 0.005 < np.mean(np.array(p_values(gaps, 400, luck=luck)) < 0.05) <= 0.05
    assert np.mean(np.array(p_values(gaps, 400)) < 0.05) > 0.3


def test_the_command(tmp_path):
    runs = [write(tmp_path / f"seed{count:02}.json", right_on(count)) for count in (9, 10, 11)]
    names = ["--name", "Ours", "--name", "Other"]
    ours, *seeds, other, gap = cli("compare", tmp_path / "seed*", EXAMPLE, *names, "--format", "json").json
    assert (ours["run"], ours["seeds"], ours["sd"]) == ("Ours", 3, pytest.approx(1 / 12))
    assert [(seed["type"], seed["run"]) for seed in seeds] == [("seed", str(run)) for run in runs]
    assert (other["sd"], gap["a"], gap["b"]) == (None, "Ours", str(EXAMPLE))
    one_by_one = [*runs, EXAMPLE, *names[:2] * 2, *names]
    assert "a Ours 3 0.833 0.083" in " ".join(cli("compare", *one_by_one).out.split())
    assert r"Ours & 3 & \textbf{0.833 $\pm$ 0.083}" in cli("compare", *one_by_one, "--format", "latex").out
