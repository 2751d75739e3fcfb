"""The real farasapy and a real JVM, with a stand-in for Farasa's jar."""

import pickle
import sys

import pytest

from qrcd_eval import load_segmenter
from tests.support import EXAMPLE, cli, write


def score_with(jar):
    return cli("score", EXAMPLE, "--segmenter", "farasa", "--farasa-jar", jar, "--format", "json")


def test_the_jar_decides_the_terms_and_shows_in_the_signature(jar):
    farasa = load_segmenter("farasa", jar)
    assert farasa.terms("والحاسوب، بالكتاب 12") == ("حاسوب", "بالكتاب", "12")
    (record,) = score_with(jar).json
    assert f"|seg:{farasa.name}|" in record["signature"] and farasa.name.startswith("farasa-")


def test_check_table_lists_the_differences(jar):
    done = cli("check-table", "--farasa-jar", jar)
    assert done.code == 1 and "of 53,039 pieces differ" in done.err
    assert "\nبالكتاب\tكتاب\tبالكتاب\tTrue\n" in done.out
    assert "\nوالكتاب\t" not in done.out


@pytest.mark.parametrize("lines", ["0", "1", "3"])
def test_a_dying_jvm_gives_no_score(jar, monkeypatch, lines):
    monkeypatch.setenv("STAND_IN_LINES", lines)
    done = score_with(jar)
    assert (done.code, done.out) == (1, "") and "java -jar" in done.err


def test_a_file_that_is_no_jar(jar, tmp_path):
    done = score_with(write(tmp_path / "bad.jar", "text"))
    assert (done.code, done.out) == (1, "") and "java -jar" in done.err


def test_whatever_is_missing_is_named(jar, monkeypatch, tmp_path):
    assert "FARASA_JAR" in cli("score", EXAMPLE, "--segmenter", "farasa").err
    assert "no Farasa jar" in score_with(tmp_path / "absent.jar").err
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs Java" in score_with(jar).err
    monkeypatch.setitem(sys.modules, "farasa.segmenter", None)
    assert ".[farasa]" in score_with(jar).err


def test_only_runs_of_arabic_letters_reach_farasa(jar):
    words = ["1922م", "پاشا", "والـكِتاب", "الجزء2والفصل", "ـ", "abc"]
    expected = ["1922م", "پاشا", "و+ال+كتاب", "ال+جزء2و+ال+فصل", "ـ", "abc"]
    assert load_segmenter("farasa", jar).segment(words) == expected


def test_nothing_is_written_where_farasapy_is_installed(jar, monkeypatch, tmp_path):
    monkeypatch.setattr("farasa.segmenter.FarasaSegmenter.base_dir", tmp_path / "cannot" / "be" / "made")
    assert load_segmenter("farasa", jar).terms("والكتاب") == ("كتاب",)


def test_a_copy_starts_its_own_jvm(jar):
    farasa = load_segmenter("farasa", jar)
    copy = pickle.loads(pickle.dumps(farasa))
    assert (copy.name, copy.terms("والقلم")) == (farasa.name, ("قلم",))
