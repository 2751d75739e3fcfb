"""Agreement with the organisers' numbers."""

import csv
from functools import cache

import pytest

from qrcd_eval import load_split, score
from qrcd_eval.arabic.segmenters import strip_prefixes, table
from qrcd_eval.registry import SPLITS
from tests.support import SAMPLE, data_file, gold_run, reference_file, spans

pytestmark = pytest.mark.usefixtures("qrcd")
TOTALS = {
    "MatMulMan_rejectAll.json": {
        "pRR": 0.5669750037077239,
        "exact_match": 0.2689075630252101,
        "f1": 0.50232728818115,
    },
    "MatMulMan_keepAll.json": {
        "pRR": 0.5573916862036135,
        "exact_match": 0.2689075630252101,
        "f1": 0.4855131999293093,
    },
    "MatMulMan_keepRand.json": {
        "pRR": 0.5477115112587904,
        "exact_match": 0.27310924369747897,
        "f1": 0.4729081594115796,
    },
    "Gym_run0.json": {"pAP": 0.4612653922148382},
}


@cache
def scored(run):
    return score(reference_file(run))


@pytest.mark.parametrize("run", TOTALS)
def test_totals_of_official_runs(run):
    assert score(data_file(run)).totals == pytest.approx(TOTALS[run], abs=1e-12, rel=0)


@pytest.mark.parametrize(
    ("sheet", "count"),
    [("2022_organisers", 714), ("2022_awkward", 710), ("2022_dev_runs", 15), ("2023_pairs", 943)],
)
def test_every_expected_row(sheet, count):
    rows = list(
        csv.DictReader(reference_file(f"expected/{sheet}.tsv").read_text().splitlines(), delimiter="\t")
    )
    assert len(rows) == count
    for row in rows:
        result, pq_id = scored(row.pop("run")), row.pop("pq_id", None)
        expected = {metric: float(value) for metric, value in row.items()}
        assert (result.per_pair[pq_id] if pq_id else result.totals) == pytest.approx(
            expected, abs=1e-12, rel=0
        )


@pytest.mark.parametrize(
    ("name", "expected"), [("2023/test", 0.3267974128654452), ("2023/dev", 0.2548403598414192)]
)
def test_the_whole_passage_in_2023(name, expected):
    run = {p.pq_id: spans(p.passage, (0, len(p.passage.split()) - 1)) for p in load_split(name)}
    assert score(run)["pAP"] == pytest.approx(expected, abs=1e-12, rel=0)


@pytest.mark.parametrize("name", ["2022/train", "2022/dev", "2022/test"])
def test_the_gold_answers_score_one(name):
    assert score(gold_run(load_split(name))).totals == {"pRR": 1, "exact_match": 1, "f1": 1}


def test_the_shipped_table_is_the_full_one():
    lines = reference_file("farasa/segments.tsv").read_text("utf-8").splitlines()
    full = dict(line.split("\t") for line in lines)
    assert table().pieces() == sorted(full)
    assert table().stems(list(full)) == [strip_prefixes(segmented) for segmented in full.values()]


def test_the_samples_verses_are_those_of_qrcd_letter_for_letter():
    pairs = [pair for name in SPLITS if name.startswith("2022") for pair in load_split(name, answers=False)]
    passages = {pair.pq_id.partition("_")[0]: pair.passage for pair in pairs}
    assert [pair.passage for pair in SAMPLE] == [passages[pair.pq_id.partition("_")[0]] for pair in SAMPLE]
    assert not {pair.question for pair in SAMPLE} & {pair.question for pair in pairs}
