"""The whole task's explanation: where pF is lost, and what becomes of each gold answer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qrcd_eval import explain, explain_pair, load_gold, load_split, score
from tests.qrcd_eval.whole.conftest import answers, text_of
from tests.support import ROOT, gold_record, write_gold

# 97:1-3 is إنا أنزلناه في ليلة القدر . وما أدراك ما ليلة القدر . ليلة القدر خير من ألف شهر .
NIGHT, BETTER, ONE, WRONG = ("97:1-3", 3, 4), ("97:3", 2, 5), ("112:1", 2, 3), ("1:2", 0, 1)
NO_QUOTE = {"passage": None, "answer": "قول ليس في القرآن"}


@pytest.fixture
def gold(tmp_path):
    """Question 1 has three answers, one of them in two places. 2 has none, and 3 more than a run may give."""
    night, unity = text_of("97:1-3"), text_of("113:1-5")
    again = ("ليلة القدر", night.rindex("ليلة"))
    records = [
        gold_record("97:1-3_1", night, "ليلة القدر", again, "خير من ألف شهر"),
        gold_record("112:1-1_1", text_of("112:1"), "الله أحد"),
        gold_record("112:1-2_2", text_of("112:1-2")),
        gold_record("97:1-3_3", night, "أنزلناه", "أدراك", "خير", "ألف شهر", "خير من ألف"),
        gold_record("113:1-5_3", unity, "قل", "أعوذ", "الفلق", "خلق", "غاسق", "وقب", "العقد"),
    ]
    path = write_gold(tmp_path / "gold.jsonl", *records)
    return load_gold(path, edition="2023-whole")


def ranked(given):
    entries = [answers(place)[0] if place else NO_QUOTE for place in given]
    return [entry | {"rank": rank, "score": 1 / rank} for rank, entry in enumerate(entries, 1)]


def thirds(view):
    return {cause: pytest.approx(3 * loss) for cause, loss in view.losses.items() if loss}


@pytest.mark.parametrize(
    ("given", "losses"),
    [
        ([WRONG, ("97:3", 4, 5)], {"not_retrieved": 1, "not_read": 1, "too_short": 0.2, "rank": 0.4}),
        ([None, ONE], {"not_retrieved": 2, "rank": 0.5}),
        ([("97:3", 0, 5), ONE], {"merged": 1, "too_long": 0.375}),
        ([*[WRONG] * 10, ONE], {"not_retrieved": 2, "rank": 1}),
        ([("97:3", 0, 2), BETTER], {"not_retrieved": 1, "too_long": 0.3, "merged": 1 / 6}),
    ],
)
def test_the_loss_is_parted_by_its_cause(gold, given, losses):
    assert thirds(explain_pair({"1": ranked(given)}, "1", gold)) == losses


def test_a_searched_passage_counts_as_retrieved(gold):
    run = {"1": [answers(ONE)[0] | {"searched": ["97:1-5"]}]}
    assert thirds(explain_pair(run, "1", gold)) == {"not_read": 2}


def test_answering_in_vain_and_silence_each_cost_half_a_question(gold):
    part = gold.only({"1", "2"})
    assert (
        explain({"1": answers(NIGHT, BETTER, ONE), "2": answers(ONE)}, part).losses["should_abstain"] == 1 / 3
    )
    silent = explain({"1": [], "2": []}, part)
    assert silent.losses["abstained"] == 1 and [group.score for group in silent.questions] == [0, None]
    assert explain({"2": []}, gold, only_answered=True).losses["nothing_to_earn"] == 1


def test_an_answer_that_earns_nothing_says_why(gold):
    view = explain_pair({"1": ranked([NIGHT, NIGHT, None, ("97:2", 3, 4)])}, "1", gold)
    _, repeat, invented, elsewhere = view.answers
    assert "already taken" in repeat.reason and "another place" in elsewhere.reason
    assert (invented.text, invented.remark) == (NO_QUOTE["answer"], "no quote of the Qur'an")
    fates = ["given in full at rank 1", "counted once, in 97:1", "not read", "not retrieved"]
    assert [line.remark for line in view.golds] == fates


def check(result):
    """The losses add up, and gold that one of the run's answers holds is said to be given."""
    whole, text = explain(result), result.split.text
    lost = pytest.approx(1 - result["pF"], abs=1e-12)
    assert sum(whole.losses.values()) == lost and min(whole.losses.values()) > -1e-12
    for view in whole.items:
        assert sum(view.losses.values()) == pytest.approx(1 - view.scores["pAP"], abs=1e-12)
        assert view.losses.keys() <= whole.causes.keys()
        held = [set(text.span(*a.place).positions) for a in result.answers.get(view.id, ()) if a.passage]
        for span, line in zip(result.split.items[view.id].answers, view.golds, strict=True):
            if not line.remark.startswith("counted once"):
                assert ("given in full" in line.remark) == any(one >= set(span.positions) for one in held)
                assert ("given" in line.remark) == any(one & set(span.positions) for one in held)
    if any(result.weights("pF").values()):
        assert sum(group.lost for group in whole.questions) == lost


PLACES = st.sampled_from([("97:1-3", 18), ("112:1", 4), ("113:1-5", 27)]).flatmap(
    lambda passage: st.lists(st.integers(0, passage[1]), min_size=2, max_size=2).map(
        lambda ends: (passage[0], *sorted(ends))
    )
)


@given(st.dictionaries(st.sampled_from("123"), st.lists(PLACES | st.none(), max_size=12), min_size=1))
def test_any_runs_losses_add_up_and_its_gold_is_never_missed(gold, run):
    check(score({question: ranked(places) for question, places in run.items()}, gold))


@pytest.mark.parametrize("system", ["spans", "passages"])
def test_the_submitted_runs(system):
    check(score(ROOT / f"submissions/baseline-answer-{system}/2023-whole-test.json"))


def test_gold_within_a_long_answer_gets_its_true_cause():
    test = load_split("2023-whole/test")
    passage = ("21:68-70", 0, len(text_of("21:68-70").split()) - 1)
    view = explain_pair({"500": answers(passage)}, "500", test)
    held = {line.place: line.reason for line in view.golds if line.remark == "given in full at rank 1"}
    assert "already counts for the gold answer in" in held["21:70"]
    assert sum("is too long" in reason for reason in held.values()) == 1
