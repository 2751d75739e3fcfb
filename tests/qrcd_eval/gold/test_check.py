"""`data check`, on gold with the faults that organisers make."""

from pathlib import Path

import pytest

from qrcd_eval import load_gold, load_split, score
from qrcd_eval.gold import check_gold
from qrcd_eval.quran.text import Reference, load_quran
from tests.support import QADR, SAMPLE, cli, gold_record, spaced, spans, write_gold

CASES = Path(__file__).with_name("cases")


def check(path, *options):
    done = cli("data", "check", path, *options)
    return done.code, done.out.splitlines()[:-1]


def test_each_fault_of_dirty_gold_is_named_once():
    code, (two_texts, repeated, sura, word, nested) = check(CASES / "gold-dirty.jsonl")
    assert code == 1 and "question 602 has two texts" in two_texts and '"جبريل" is repeated' in repeated
    assert sura.startswith("30:14-18_601: its passage is 29:14-18, from sura 29")
    assert word.startswith("7:179-179_605") and """"الفاسقون" where the Qur'an has "الغافلون\"""" in word
    assert nested.startswith("warning: 30:14-18_601")


def test_nested_answers_draw_a_warning_that_is_true():
    code, (warning,) = check(CASES / "gold-nested.jsonl")
    assert code == 0 and "overlaps" in warning and "only half" in warning
    gold = load_gold(CASES / "gold-nested.jsonl")
    (pair,) = gold
    for answer in pair.answers:
        run = {pair.pq_id: spans(pair.passage, pair.tokens.holding(*answer.characters))}
        assert score(run, gold)["pAP"] == 0.5


@pytest.mark.parametrize(
    ("answers", "warnings"),
    [(["ألف شهر", "من ألف شهر"], 0), (["ألف", "شهر"], 0), (["خير من ألف", "ألف شهر"], 1)],
)
def test_only_answers_that_share_a_word_and_count_twice_are_nested(tmp_path, answers, warnings):
    code, lines = check(write_gold(tmp_path / "gold.jsonl", gold_record(QADR, spaced(QADR), *answers)))
    assert code == 0 and ["overlaps" in line for line in lines] == [True] * warnings


def test_the_cause_is_the_full_stops():
    code, (fault,) = check(CASES / "gold-unspaced.jsonl")
    assert code == 1 and fault.startswith("The full stops lack their spaces")
    assert "86:11-17_604: it has no answer" in check(CASES / "gold-unspaced.jsonl", "--edition", "2022")[1][0]


def test_one_full_stop_without_its_space_is_enough(tmp_path):
    record = gold_record(QADR, spaced(QADR).replace("الفجر .", "الفجر."), "ليلة")
    assert "full stops lack" in check(write_gold(tmp_path / "gold.jsonl", record))[1][0]


def test_passages_that_the_collection_lacks():
    code, (other_cut, reversed_) = check(CASES / "qrels-typo.gold")
    assert code == 1 and "It has these verses in 29:14-15, 29:16-18." in other_cut
    assert "no passage 37:62-47" in reversed_ and "first verse comes after its last" in reversed_


@pytest.mark.parametrize(
    ("pq_id", "old", "new", "code", "words"),
    [
        ("97:1-6_1", "", "", 1, "sura 97 has verses 1 to 5"),
        ("97:1-4_1", "", "", 1, "its passage is 97:1-5"),
        ("97:1-5_1", "ألف شهر", "شهر", 1, """nothing where the Qur'an has "ألف\""""),
        ("97:1-5_1", "ألف شهر", "الف شهر", 0, "in spelling"),
    ],
)
def test_a_passage_is_compared_with_its_verses(tmp_path, pq_id, old, new, code, words):
    record = gold_record(pq_id, SAMPLE.pairs[QADR].passage.replace(old, new), "ليلة")
    got, (line,) = check(write_gold(tmp_path / "gold.jsonl", record), "--segmenter", "none")
    assert got == code and words in line


def test_answers_overlap_across_the_passages_of_one_question(tmp_path):
    def record(pq_id, answer):
        return gold_record(pq_id, load_quran().text(Reference.parse(pq_id[:-2]), spaced=True), answer)

    records = [record("97:1-3_1", "ألف شهر"), record("97:3-4_2", "شهر"), record("97:3-5_1", "خير من ألف")]
    code, (warning,) = check(write_gold(tmp_path / "gold.jsonl", *records))
    assert code == 0 and "97:3-5_1" in warning and "97:1-3_1" in warning and "whole task" in warning


def test_gold_for_2023_is_not_scored_by_the_rules_of_2022(tmp_path):
    gold = write_gold(tmp_path / "gold.jsonl", gold_record(QADR, spaced(QADR), "ليلة"))
    assert check_gold(gold).edition.name == "2023" and not check_gold(gold).faults
    assert "It is gold for 2023" in check_gold(gold, "2022").faults[0]


@pytest.mark.parametrize("name", ["2022/test", "2023/dev", "2023-retrieval/dev"])
def test_the_organisers_gold_has_no_fault(qrcd, name):
    assert check(load_split(name).path)[0] == 0
