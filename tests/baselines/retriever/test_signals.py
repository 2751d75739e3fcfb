import math
import unicodedata

import numpy as np
import pytest

from tests.baselines.retriever.support import GLOSS, NIGHT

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
    assert index(*documents).topics(["نور ريح"]) == pytest.approx(expected)


def test_a_document_draws_on_those_that_it_resembles_and_not_on_itself():
    sums = index("نور شمس", "نور شمس", "بحر").resembling(np.array([[0.5, 0.2, 0.3]]))
    assert sums == pytest.approx(np.array([[0.2, 0.5, 0]]))


def test_feedback_comes_from_the_best_passages_alone(signals, monkeypatch):
    monkeypatch.setattr("baselines.retriever.signals.FEEDBACK", 1)
    [feedback] = signals.of("feedback", [GLOSS[97, 3]])
    assert (feedback[signals.ids.index(NIGHT)], feedback.max()) == (0, 1)


def test_an_example_does_not_vote_for_its_own_passage(signals, examples):
    texts = [example.text for example in examples]
    assert signals.similar(texts, examples, own=False)[0, 0] > 2.9
    assert signals.similar(texts, examples, own=True)[0, 0] == 0


def test_a_commentary_that_verses_share_counts_once(signals):
    _, documents = signals._with_commentaries
    night = documents["commentary"][signals.ids.index(NIGHT)]
    assert night[5:] == ["شرح", GLOSS[97, 3], "بيان"]


def test_the_commentary_of_the_best_verse_is_read(signals, monkeypatch):
    read = []
    monkeypatch.setattr(signals.models, "rerank", lambda pairs: read.extend(pairs) or np.zeros(len(pairs)))
    signals.of("read-commentary", ["أَلْف شهر"])
    assert read[0] == ("ألف شهر", GLOSS[97, 3])


def test_each_verse_has_both_commentaries(commentaries):
    from baselines.retriever.commentary import load_commentaries

    muyassar, jalalayn = load_commentaries()
    assert (len(muyassar), muyassar.keys()) == (6236, jalalayn.keys())
    assert jalalayn[1, 1] == "«بسم الله الرحمن الرحيم»"
    assert "\u064e" not in "".join([*muyassar.values(), *jalalayn.values()])
