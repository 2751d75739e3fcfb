import math
import unicodedata

import numpy as np
import pytest

from tests.baselines.retriever.support import GLOSS, NIGHT, PASSAGES

pytestmark = pytest.mark.usefixtures("search")


@pytest.mark.parametrize(
    ("way", "meant"),
    [
        ("\u200fشجرة ٱلزقوم\u200f؟", "شجرة الزقوم؟"),
        ("مَا هِيَ شَجَرَةُ  الزَّقُّومِ", "ما هي شجرة الزقوم"),
        ("أصحاب الکهف وقوم شعیب", "أصحاب الكهف وقوم شعيب"),
        ("قوم مُوسَی فی مصر", "قوم موسى في مصر"),
        (unicodedata.normalize("NFD", "أصحاب المائدة"), "أصحاب المائدة"),
        ("ﺍﻟﺼﻼﺓ وٱلْكِتَٰب", "الصلاة والكتاب"),
    ],
)
def test_a_question_is_read_as_it_was_meant(way, meant):
    from baselines.retriever.wording import plain

    assert plain(way) == meant


@pytest.mark.parametrize(("one", "other"), [("القلوب", "قلب"), ("الأصنام", "صنم"), ("والمنافقين", "النفاق")])
def test_related_words_share_a_root(one, other):
    from baselines.retriever.wording import roots

    assert roots(one) == roots(other) != roots("النار")


def index(*documents):
    from baselines.retriever.matching import Texts

    return Texts(documents).index([[text] for text in documents], lambda word: [word])


def test_bm25_by_hand():
    """Function words count for nothing, not even for length."""
    scores = index("نور نور في ماء", "ماء", "نار نار").bm25(["ما هو «نور»؟", "ثلج"])
    expected = math.log(1 + 2.5 / 1.5) * 2 / (2 + 1.2 * (0.7 + 0.3 * 3 / 2))
    assert scores == pytest.approx(np.array([[expected, 0, 0], [0, 0, 0]]))


def test_topics_are_scikit_learns_latent_semantic_analysis(monkeypatch):
    pytest.importorskip("sklearn")
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_similarity
    from sklearn.pipeline import make_pipeline

    monkeypatch.setattr("baselines.retriever.matching.TOPICS", 2)
    documents = "نور شمس شمس", "شمس قمر", "ماء بحر قمر", "بحر موج", "موج موج ريح"
    oracle = make_pipeline(TfidfVectorizer(sublinear_tf=True), TruncatedSVD(2, algorithm="arpack")).fit(
        documents
    )
    expected = cosine_similarity(oracle.transform(["نور ريح"]), oracle.transform(documents))
    made = index(*documents)
    assert made.topic_cosines("نور ريح", made.topics()) == pytest.approx(expected[0])


def test_a_document_draws_on_those_that_it_resembles_and_not_on_itself():
    sums = index("نور شمس", "نور شمس", "بحر").resembling(np.array([0.5, 0.2, 0.3]))
    assert sums == pytest.approx([0.2, 0.5, 0])


def test_coverage_by_hand():
    """A word that no document has weighs most."""
    light, water, snow = math.log(4 / 2), math.log(4 / 3), math.log(4 / 1)
    expected = np.array([light + water, water, 0]) / (light + water + snow)
    assert index("نور نور في ماء", "ماء", "نار").coverage("هل نور ماء ثلج ثلج؟") == pytest.approx(expected)


def test_feedback_comes_from_the_best_passages_alone(fast, monkeypatch):
    monkeypatch.setattr("baselines.retriever.signals.FEEDBACK", 1)
    [evidence] = fast.signals.of([GLOSS[97, 3]])
    feedback = evidence["feedback"]
    assert (feedback[fast.collection.ids.index(NIGHT)], feedback.max()) == pytest.approx((0, 1))


def test_an_example_does_not_vote_for_its_own_passage(examples):
    from baselines.retriever.signals import Precedents

    precedents, first = Precedents(examples, list(PASSAGES)), examples[0]
    assert precedents.similar(first.text)[0] == pytest.approx(3)
    assert precedents.similar(first.text, first.question_id)[0] == 0


def test_a_commentary_that_verses_share_counts_once(fast):
    night = fast.collection.ids.index(NIGHT)
    assert fast.collection.stretches(night, ("muyassar", "jalalayn")) == ["شرح", GLOSS[97, 3], "بيان"]


@pytest.mark.parametrize("book", ["muyassar", "jalalayn", "wasit", "saadi"])
def test_each_verse_has_each_commentary(commentaries, book):
    from baselines.retriever.collection import load_commentary

    texts = load_commentary(book)
    assert (len(texts), all(texts.values()), "\u064e" in "".join(texts.values())) == (6236, True, False)


@pytest.mark.parametrize(
    ("question", "arabic"),
    [("ما معنى DNA؟", True), ("سورة 112", True), ("What is زكاة?", False), ("2:255", False), ("؟", False)],
)
def test_a_question_is_arabic_by_most_of_its_words(question, arabic):
    from baselines.retriever.wording import is_arabic

    assert is_arabic(question) == arabic
