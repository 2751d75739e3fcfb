"""Each rule of the 2022 metrics."""

import pytest

from qrcd_eval import load_gold, load_segmenter, load_split, score
from qrcd_eval.arabic.segmenters import clean, strip_prefixes
from tests.support import CAVE, QADR, SAMPLE, gold_record, gold_run, ranked, write_gold


def scores(pq_id, *texts, split=SAMPLE):
    return tuple(score({pq_id: ranked(*texts)}, split).per_pair[pq_id].values())


def test_cleaning_deletes_punctuation_without_a_space_and_folds_nothing():
    assert clean("ال.قدر،  من  إلى أَمر؟") == "القدر أَمر"


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("وللكافرين", ("كافرين",)),
        ("الْكَافِرِينَ", ("كافرين",)),
        ("ومن وبال", ()),
        ("ليلة.القدر", ("ليلة", "قدر")),
        ("والحاسوب", ("والحاسوب",)),
    ],
)
def test_terms(text, terms):
    assert load_segmenter().terms(text) == terms


def test_prefixes_go_once_and_in_order():
    assert strip_prefixes("و+ل+ال+كافر+ين") == "كافرين"
    assert strip_prefixes("ال+و+x") == "وx"
    assert strip_prefixes("و+و+x") == "وx"


def test_the_worked_example_of_the_docs():
    assert scores(CAVE, "قل الله أعلم", "في كهفهم ثلاث مائة سنين") == pytest.approx((1 / 3, 0, 0))


def test_the_first_touch_decides_even_if_a_later_answer_is_better():
    assert scores(QADR, "ليلة", "ليلة القدر") == pytest.approx((2 / 3, 0, 2 / 3))


@pytest.mark.parametrize("wasted", ["", "في", "ألف شهر", "ليلة الإسراء"])
def test_useless_answers_keep_their_position(wasted):
    assert scores(QADR, wasted, wasted, "ليلة القدر") == (1 / 3, 0, 0)


def test_only_five_answers_count():
    assert scores(QADR, *["شهر"] * 4, "ليلة القدر")[0] == 1 / 5
    assert scores(QADR, *["شهر"] * 5, "ليلة القدر")[0] == 0


@pytest.mark.parametrize("answer", ["لَيْلَةِ الْقَدْرِ", "القدر ليلة خير", "ليلة.القدر"])
def test_an_answer_outside_the_passage_scores_nothing(answer):
    assert scores(QADR, answer) == (0, 0, 0)


def test_stop_words_and_punctuation_are_free():
    assert scores(QADR, "على ليلة، عن القدر!") == (1, 1, 1)


def test_word_order_matters_to_exact_match_alone():
    assert scores(QADR, "القدر. ليلة") == (1, 0, 1)


def test_punctuation_inside_a_word_splits_its_terms():
    assert scores(QADR, "لي.لة القدر")[0] == pytest.approx(2 * 1 / (3 + 2))


def test_an_answer_may_start_inside_a_word_but_not_inside_a_stop_word():
    assert scores(QADR, "لة القدر")[0] == 0.5
    assert scores(QADR, "ي ليلة القدر")[0] == 0


def test_repeated_terms_count_as_often_as_the_gold_has_them():
    assert scores(QADR, "ليلة القدر. ليلة القدر")[0] == pytest.approx(2 / 3)


def test_the_best_gold_answer_counts():
    assert scores("18:45-46_9012", "والبنون") == (1, 1, 1)


def test_without_a_segmenter_prefixes_stay_and_the_signature_says_so():
    plain = load_split("sample", segmenter="none")
    assert scores("18:45-46_9012", "والبنون", split=plain) == (0, 0, 0)
    assert "|seg:none|" in plain.signature


def test_missing_pairs_score_zero_and_unknown_ids_are_ignored():
    run = gold_run(SAMPLE) | {"1:1-7_1": ranked("الحمد")}
    del run[QADR]
    result = score(run, SAMPLE)
    assert (result["pRR"], result.missing) == (11 / 12, 1)


def test_the_mean_by_question_weighs_questions_alike(tmp_path):
    records = [gold_record(pq_id, "ليلة القدر خير", "خير") for pq_id in ("a_1", "b_1", "c_1", "d_2")]
    result = score(
        {"d_2": ranked("خير"), "a_1": ranked("ليلة")}, load_gold(write_gold(tmp_path / "g", *records))
    )
    assert (result["pRR"], result.question_mean()) == (0.25, 0.5)
