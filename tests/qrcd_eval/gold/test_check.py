"""`data check`, on gold with the faults that organisers make."""

from pathlib import Path

import pytest

from qrcd_eval import load_gold, load_split, score
from tests.support import QADR, SAMPLE, cli, gold_record, spaced, spans, write_gold

CASES = Path(__file__).with_name("cases")


def check(path, *options):
    done = cli("data", "check", path, *options)
    return done.code, done.out.splitlines()[:-1]


def test_each_fault_of_dirty_gold_is_named_once(quran):
    code, (two_texts, repeated, sura, word, nested) = check(CASES / "gold-dirty.jsonl")
    assert code == 1 and "question 602 has two texts" in two_texts and '"جبريل" is repeated' in repeated
    assert sura.startswith("30:14-18_601: its passage is 29:14-18, from sura 29")
    assert word.startswith("7:179-179_605") and """"الفاسقون" where the Qur'an has "الغافلون\"""" in word
    assert nested.startswith("warning: 30:14-18_601")


def test_nested_answers_draw_a_warning_that_is_true(quran):
    code, (warning,) = check(CASES / "gold-nested.jsonl")
    assert code == 0 and "lies inside" in warning and "only half" in warning
    gold = load_gold(CASES / "gold-nested.jsonl")
    (pair,) = gold
    for answer in pair.answers:
        run = {pair.pq_id: spans(pair.passage, pair.tokens.holding(*answer.characters))}
        assert score(run, gold)["pAP"] == 0.5


@pytest.mark.parametrize(
    ("answers", "warnings"),
    [(["ألف شهر", "من ألف شهر"], 0), (["ألف", "شهر"], 0), (["خير من ألف", "ألف شهر"], 1)],
)
def test_only_answers_that_share_a_word_and_count_twice_are_nested(quran, tmp_path, answers, warnings):
    code, lines = check(write_gold(tmp_path / "gold.jsonl", gold_record(QADR, spaced(QADR), *answers)))
    assert code == 0 and ["overlaps" in line for line in lines] == [True] * warnings


def test_the_cause_is_the_full_stops(quran):
    code, (fault,) = check(CASES / "gold-unspaced.jsonl")
    assert code == 1 and fault.startswith("The full stops lack their spaces")
    assert "86:11-17_604: it has no answer" in check(CASES / "gold-unspaced.jsonl", "--edition", "2022")[1][0]


def test_one_full_stop_without_its_space_is_enough(quran, tmp_path):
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
def test_a_passage_is_compared_with_its_verses(quran, tmp_path, pq_id, old, new, code, words):
    record = gold_record(pq_id, SAMPLE.pairs[QADR].passage.replace(old, new), "ليلة")
    got, (line,) = check(write_gold(tmp_path / "gold.jsonl", record), "--segmenter", "none")
    assert got == code and words in line


def test_without_the_quran_it_says_what_it_could_not_check(no_data):
    code, (warning,) = check(SAMPLE.path)
    assert code == 0 and "NOT compared" in warning


@pytest.mark.parametrize("name", ["2022/test", "2023/dev", "2023-retrieval/dev"])
def test_the_organisers_gold_has_no_fault(qrcd, name):
    assert check(load_split(name).path)[0] == 0
