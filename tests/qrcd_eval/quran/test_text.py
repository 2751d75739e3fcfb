import hashlib
from importlib.resources import files

import pytest

from qrcd_eval import QrcdError, load_split
from qrcd_eval.arabic.letters import without_marks
from qrcd_eval.quran.text import Reference, vowelled, vowelled_tokens
from qrcd_eval.tasks.retrieval.catalog import COLLECTION
from tests.support import data_file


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


def test_tanzils_file_is_unchanged():
    content = (files("qrcd_eval.quran") / "resources" / "tanzil-simple.txt").read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    assert digest == "c8c2ea9e004cf3f4b7afc5ba00de859556f4ed09bd9cf5d1bc79e877406ef678"


def test_the_plain_text_is_the_collections_word_for_word(quran):
    covered = set()
    for line in data_file(COLLECTION.name).read_text("utf-8").splitlines():
        passage_id, text = line.split("\t")
        reference = Reference.parse(passage_id)
        assert quran.text(reference) == text
        covered.update((reference.sura, number) for number in reference.verses)
    assert len(covered) == 6236


def test_each_token_has_its_vowelled_word(quran):
    respelt = set()
    for sura, number, verse in quran:
        *words, stop = vowelled_tokens(Reference(sura, number, number))
        bare = [without_marks(word).replace(" ", "") for word in words]
        respelt.update(word for word, own in zip(bare, verse.split(), strict=True) if word != own)
        assert stop == f"({number})"
    assert respelt == {"ويلتى", "الزنى", "حسرتى"}


def test_a_span_is_ready_to_paste_without_a_download(no_data):
    verses = Reference(112, 1, 2)
    assert verses.named == "الإخلاص: 1-2"
    assert without_marks(vowelled(verses)) == "قل هو الله أحد (1) الله الصمد"
    assert vowelled(verses, (0, 0)) == "قُلْ"
    assert without_marks(vowelled(verses, (4, 7))) == "الله الصمد"
    assert vowelled(Reference(2, 2, 2), (2, 3)) == "لَا رَيْبَ"
