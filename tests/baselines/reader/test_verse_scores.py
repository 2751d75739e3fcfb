"""The parts of the span head that come from the retriever."""

from importlib.util import find_spec

import pytest

from baselines.reader.clues import find_clues
from baselines.reader.features import WORD
from qrcd_eval.quran.text import load_quran
from tests.baselines.support import predict
from tests.support import QADR, SAMPLE, baselines, data_file, unavailable

MODULE = "baselines.reader.clues"


@pytest.fixture
def retriever():
    if not all(map(find_spec, ("scipy", "Stemmer"))):
        unavailable("needs the extra `search`")


@pytest.fixture
def small(retriever, monkeypatch):
    """The verses of one sura, of which the last alone has `الصباح` in its commentary."""
    from baselines.reader.clues import VerseScores

    verses = [verse.strip() for verse in SAMPLE.pairs[QADR].passage.split(".")[:-1]]
    scores = VerseScores(verses, [["ليلة"], ["كتاب"], ["عبادة"], ["جبريل"], ["طلوع", "الصباح"]])
    monkeypatch.setattr(f"{MODULE}.verse_scores", lambda part: scores)
    return verses


def clues(passage, question, part="commentary"):
    return find_clues(WORD.findall(passage), question, [part]).edges[part]


def test_each_word_gets_the_scores_of_its_verse(small):
    found = clues(f"{small[3]}. هذه جملة. {small[4]} .", "متى الصباح؟")
    own = len(small[4].split()) + 1
    assert (found[-own:] == 1).all() and not found[:-own].any()


def test_the_best_verse_of_a_passage_need_not_be_the_best_of_all(small):
    row = clues(f"{small[3]}.", "جبريل طلوع الصباح")[0]
    assert ((row[:2] > 0) & (row[:2] < 1)).all() and (row[2:] == 1).all()
    assert clues("", "جبريل").shape == (0, 6)


def test_a_repeated_verse_gets_its_best_score(small):
    from baselines.reader.clues import VerseScores

    scores = VerseScores([small[0], small[1], small[0]], [["جبريل"], ["كتاب"], ["جبريل عبادة"]])
    assert (scores.clues(small[:1], "جبريل") == 1).all()


def test_a_reader_learns_the_part_and_remembers_it(tiny, small, tmp_path):
    from safetensors.torch import load_file

    baselines("train", "--model", tiny["bert"], "--train", "sample", "--device", "cpu", "-o", tmp_path)
    terms = load_file(tmp_path / "terms.safetensors")
    assert "tables.commentary" in terms and "tables.retrieval" not in terms
    predict(tmp_path, tmp_path / "run.json")
    assert (tmp_path / "run.json").read_bytes() == (tmp_path / "dev.json").read_bytes()
    assert terms["tables.commentary"].any()


@pytest.mark.parametrize(
    ("part", "wanted"), [("retrieval", [0.5706, 0.6047]), ("commentary", [0.9284, 0.9798])]
)
def test_trained_readers_depend_on_these_scores(retriever, qrcd, part, wanted):
    """A change to the retriever's stems or BM25 would change their answers without a word."""
    for name in ("tafseer.json", "ar.jalalayn.txt"):
        data_file(name)
    found = clues(load_quran().verse(97, 4), "متى ينزل جبريل مع الملائكة؟", part)
    assert found[0, :2] == pytest.approx(wanted, abs=1e-4)
