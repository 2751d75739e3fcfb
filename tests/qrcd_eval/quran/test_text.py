import pytest

from qrcd_eval import DataUnavailableError, QrcdError, load_split
from qrcd_eval.quran.text import Reference, load_quran


@pytest.mark.parametrize(
    ("text", "shown", "passage_id"),
    [("37:64", "37:64", "37:64-64"), ("37:64-64", "37:64", "37:64-64"), ("114:1-6", "114:1-6", "114:1-6")],
)
def test_a_reference_needs_no_download(no_data, text, shown, passage_id):
    reference = Reference.parse(text)
    assert (str(reference), reference.passage_id) == (shown, passage_id)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("115:1", "numbered 1 to 114"),
        ("0:1", "numbered 1 to 114"),
        ("1:0", "verses 1 to 7"),
        ("1:7-8", "verses 1 to 7"),
        ("37:62-47", "comes after"),
        ("37", "such as 37:64"),
        ("1:" + "9" * 5000, "such as 37:64"),
    ],
)
def test_verses_that_do_not_exist_are_refused(text, reason):
    with pytest.raises(QrcdError, match=reason):
        Reference.parse(text)


def test_ranges_overlap_when_they_share_a_verse():
    others = ["2:1-4", "2:1-5", "2:6", "2:7-9", "2:8", "3:6"]
    shared = [other for other in others if Reference(2, 5, 7).overlaps(Reference.parse(other))]
    assert shared == ["2:1-5", "2:6", "2:7-9"]


def test_every_verse_and_word_is_there(quran):
    verses = list(quran)
    assert (len(verses), sum(len(quran.words(sura, n)) for sura, n, _ in verses)) == (6236, 77797)
    assert verses[-1] == (114, 6, "من الجنة والناس")
    assert quran.text(Reference(112, 1, 2)) == "قل هو الله أحد. الله الصمد."


def test_a_range_has_the_text_of_the_2023_pairs(qrcd, quran):
    for pair in load_split("2023/dev"):
        assert quran.text(Reference.parse(pair.pq_id.partition("_")[0]), spaced=True) == pair.passage


def test_without_the_file_the_error_says_where_to_get_it(no_data):
    with pytest.raises(DataUnavailableError, match="QPC"):
        load_quran()
