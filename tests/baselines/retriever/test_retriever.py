import numpy as np
import pytest

from qrcd_eval import load_split
from tests.baselines.retriever.support import ENDING, NIGHT, PASSAGES

pytestmark = pytest.mark.usefixtures("search")


@pytest.mark.parametrize(("part", "sizes"), [("train", {159, 160}), ("dev", {174}), ("test", {199})])
def test_no_question_is_predicted_by_what_learned_from_it(qrcd, models, monkeypatch, part, sizes):
    from baselines.retriever.retriever import Retriever

    spy = Retriever("fast", models)
    monkeypatch.setattr(spy.signals, "of", list)
    monkeypatch.setattr(spy, "taught", lambda name: [{e.question_id for e in spy.lessons[name].examples}])
    monkeypatch.setattr(spy, "rank", lambda question, evidence, learned: learned)
    questions = load_split(f"2023-retrieval/{part}", answers=False).questions
    learned = spy.retrieve({key: text.replace("ك", "ک").replace("؟", "") for key, text in questions.items()})
    assert list(learned) == list(questions)
    assert [question for question, seen in learned.items() if question in seen] == []
    assert set(map(len, learned.values())) == sizes


def test_the_shipped_weights_are_what_the_teacher_learns(commentaries, models):
    from baselines.retriever.retriever import Retriever

    fast = Retriever("fast", models)
    learned = fast.teacher.learn(fast.lessons["train"].examples)
    assert learned == pytest.approx(fast.taught("train")[0], abs=0.01)


def test_fitting_recovers_the_weights_that_made_the_data():
    from scipy.special import softmax

    from baselines.retriever.retriever import fit

    features = np.random.default_rng(0).normal(size=(200, 20, 2))
    assert fit(features, softmax(features @ [1.0, -0.5], axis=1)) == pytest.approx([1.0, -0.5], abs=0.02)


@pytest.mark.parametrize(
    ("question", "abstains", "doubtful"),
    [
        ("ما هي ليلة القدر التي ذكرت في القرآن الكريم؟", False, False),
        ("ليلة الحاسوب والهاتف", True, True),
        ("هل هو ممتد؟", False, True),  # only a long commentary has the word
    ],
)
def test_abstaining_and_doubt_follow_from_the_questions_own_words(fast, question, abstains, doubtful):
    found = fast.retrieve({"a": question})["a"]
    assert (found.matched, found.abstains, found.doubtful) == (True, abstains, doubtful)


@pytest.mark.parametrize("liked", [PASSAGES[NIGHT], ENDING])
def test_thorough_raises_the_passage_whose_text_the_model_likes(books, models, monkeypatch, liked):
    from baselines.retriever.retriever import Retriever

    def chance(rerank):
        monkeypatch.setattr(models, "rerank", rerank)
        return Retriever("thorough", models).retrieve({"a": "السكينة في الأرض"})["a"].passages[NIGHT]

    indifferent = chance(lambda pairs: np.zeros(len(pairs)))
    assert chance(lambda pairs: np.array([5.0 * (text == liked) for _, text in pairs])) > indifferent
