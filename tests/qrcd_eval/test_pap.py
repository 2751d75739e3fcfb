"""Each rule of the 2023 metric. The expected values are worked out by hand from docs/scoring/metrics.md."""

import pytest

from qrcd_eval import load_gold, load_segmenter, score
from qrcd_eval.model import total
from qrcd_eval.tasks.reading.pap import Located, Positions, cut
from tests.support import QADR, gold_record, spaced, spans, write_gold

# Tokens: 0 إنا, 1 أنزلناه, 2 في, 3 ليلة, 4 القدر, 5 ., 6 وما, 7 أدراك, 8 ما, 9 ليلة, 10 القدر, 11 .,
# 12 ليلة, 13 القدر, 14 خير, 15 من, 16 ألف, 17 شهر, 18 ., 19 تنزل, 20 الملائكة, 21 والروح, 22 فيها
PASSAGE = spaced(QADR)


@pytest.fixture
def pap(tmp_path):
    def scored(golds, answers, **options):
        records = gold_record("p_1", PASSAGE, *golds), gold_record("other_2", PASSAGE, "شهر")
        split = load_gold(write_gold(tmp_path / "gold", *records), **options)
        run = {"other_2": []} | ({} if answers is None else {"p_1": answers})
        return score(run, split).per_pair["p_1"]["pAP"]

    return scored


@pytest.mark.parametrize(
    ("span", "expected"),
    [((0, 1), (0, 1)), ((2, 4), (2, 3)), ((3, 5), (2, 3)), ((2, 2), (2, 1)), ((16, 17), (12, 13))],
)
def test_positions_skip_stop_words_and_full_stops(span, expected):
    assert Positions(PASSAGE, load_segmenter()).range(span) == expected


def test_a_skipped_last_item_does_not_move_on():
    assert Positions("ألف شهر .", load_segmenter()).range((2, 2)) == (1, 1)


def test_a_word_that_is_all_prefixes_shifts_the_skips_but_no_index():
    positions = Positions("وبال أمره من شهر .", load_segmenter())
    assert [positions.range((at, at)) for at in range(5)] == [(0, 0), (1, 0), (1, 1), (1, 1), (2, 2)]


def test_the_worked_example_of_the_docs(pap):
    assert pap(["الملائكة", "الروح"], spans(PASSAGE, (16, 17), (19, 22))) == pytest.approx(7 / 18)


def test_no_answer_pairs(pap):
    assert pap([], []) == 1
    assert pap([], spans(PASSAGE, (3, 4))) == 0
    assert pap([], spans(PASSAGE, (2, 2))) == 0  # dropped, but not []
    assert pap([], None) == 0
    assert pap(["شهر"], []) == 0


def test_the_position_decides_not_the_text(pap):
    assert pap(["ليلة القدر"], spans(PASSAGE, (9, 10))) == 0
    assert pap(["ليلة القدر"], [spans(PASSAGE, (3, 4))[0] | {"answer": "كلام آخر"}]) == 1


def test_occurrences_of_one_answer_count_once(pap):
    golds = ["ليلة القدر", ("ليلة القدر", PASSAGE.rindex("ليلة القدر")), "شهر"]
    assert pap(golds, spans(PASSAGE, (12, 13))) == 0.5
    assert pap(golds, spans(PASSAGE, (12, 13), (3, 4), (17, 17))) == pytest.approx((1 + 2 / 3) / 2)


def test_a_space_belongs_to_the_token_before_it(pap):
    assert pap([" شهر"], spans(PASSAGE, (16, 17))) == 1


def test_dropped_answers_waste_no_rank_so_an_eleventh_can_count(pap):
    assert pap(["شهر"], spans(PASSAGE, *[(2, 2)] * 10, (17, 17))) == 1
    assert pap(["شهر"], spans(PASSAGE, (2, 2))) == 0


def test_the_cutoff(pap):
    answers = spans(PASSAGE, (0, 0), (1, 1), (17, 17))
    assert (pap(["شهر"], answers), pap(["شهر"], answers, cutoff=2)) == (1 / 3, 0)


def test_of_two_equally_good_gold_answers_the_earlier_is_matched(pap):
    # Token 20 has F1 2/3 with both. Taking the earlier leaves the later for the second answer.
    answers = spans(PASSAGE, (20, 20), (20, 21))
    assert pap(["تنزل الملائكة", "الملائكة والروح"], answers) == pytest.approx((2 / 3 + (2 / 3 + 1) / 2) / 2)


def pieces(predictions, golds):
    located = [[Located((key,), (first, last)) for key, first, last in side] for side in (predictions, golds)]
    return [(*piece.range, round(piece.value, 3)) for piece in cut(*located)]


@pytest.mark.parametrize(
    ("predictions", "golds", "expected"),
    [
        pytest.param([("p", 0, 1), ("p", 3, 4)], [("a", 9, 9)], [(0, 1, 1)], id="a second miss vanishes"),
        pytest.param(
            [("p", 0, 1), ("p", 3, 4)], [("a", 3, 4)], [(0, 1, 1)], id="rule 1 loses the last entry"
        ),
        pytest.param([("p", 0, 9)], [("a", 1, 1), ("a", 5, 5)], [(0, 9, 1), (0, 9, 1)], id="rule 2"),
        pytest.param(
            [("p", 0, 9)],
            [("a", 0, 1), ("b", 4, 4), ("c", 8, 9)],
            [(0, 2, 1.25), (3, 5, 1.3), (6, 9, 1.6)],
            id="rule 3",
        ),
        pytest.param([("p", 0, 5)], [("a", 0, 3), ("b", 3, 5)], [(0, 5, 1)], id="rule 4"),
        pytest.param([("p", 0, 9)], [("a", 0, 1), ("b", 5, 6)], [(0, 2, 1.333), (3, 9, 1.667)], id="odd gap"),
        pytest.param(
            [("p", 0, 9)], [("a", 0, 1), ("b", 6, 6)], [(0, 3, 1.333), (4, 9, 1.667)], id="even gap"
        ),
        pytest.param([("p", 0, 9)], [("a", 0, 1), ("b", 2, 6)], [(0, 1, 1.333), (2, 9, 1.667)], id="no gap"),
        pytest.param(
            [("p", 6, 9), ("p", 0, 3)],
            [("a", 1, 2), ("b", 7, 8)],
            [(6, 8, 1.333), (1, 3, 1.667)],
            id="the second overlap lies earlier",
        ),
    ],
)
def test_cutting(predictions, golds, expected):
    assert pieces(predictions, golds) == expected


def test_subsets_by_the_number_of_gold_answers(gold_2023):
    result = score({"21:48-50_9011": [], QADR: spans(PASSAGE, (3, 4))}, gold_2023)
    assert result.subsets() == {"pAP_single": 0.1, "pAP_multi": 0, "pAP_none": 1}


def test_floats_are_added_one_by_one_in_every_python():
    assert total([0.1] * 10) == 0.9999999999999999
