import numpy as np
import pytest

from qrcd_eval import load_split
from tests.baselines.retriever.support import NIGHT

pytestmark = pytest.mark.usefixtures("search")


@pytest.mark.parametrize(("part", "sizes"), [("train", {159, 160}), ("dev", {174}), ("test", {199})])
def test_no_question_is_predicted_by_what_learned_from_it(qrcd, monkeypatch, part, sizes):
    from baselines.retriever import retriever

    class Spy:
        def __init__(self, system, signals, examples):
            self.learned = {example.question_id for example in examples}

        def retrieve(self, questions, searched):
            return dict.fromkeys(questions, self.learned)

    monkeypatch.setattr(retriever, "Retriever", Spy)
    questions = load_split(f"2023-retrieval/{part}", answers=False).questions
    retyped = {key: text.replace("ك", "ک").replace("؟", "") for key, text in questions.items()}
    learned = retriever.predict(retriever.SYSTEMS["bm25"], None, retyped)
    assert list(learned) == list(questions)
    assert [question for question, seen in learned.items() if question in seen] == []
    assert set(map(len, learned.values())) == sizes


def test_fitting_recovers_the_weights_that_made_the_data():
    from scipy.special import softmax

    from baselines.retriever.retriever import fit

    features = np.random.default_rng(0).normal(size=(200, 20, 2))
    assert fit(features, softmax(features @ [1.0, -0.5], axis=1)) == pytest.approx([1.0, -0.5], abs=0.02)


@pytest.mark.parametrize(("share", "below"), [(0, 1), (0.4, 2), (0.6, 2), (0.8, 4), (1, 5)])
def test_a_cut_parts_no_equals_and_is_above_what_matches_nothing(share, below):
    from baselines.retriever.retriever import cut

    confidences = [0.5, 0.9, -np.inf, 0.2, 0.5]
    assert sum(each < cut(confidences, share) for each in confidences) == below


def test_confidence_is_the_three_best_passages_and_ignores_length(signals, examples):
    from baselines.retriever.retriever import SYSTEMS, Retriever

    asked = {"short": "ليلة القدر", "long": "ما هي ليلة القدر التي ذكرت في القرآن الكريم؟"}
    short, long = Retriever(SYSTEMS["fast"], signals, examples).retrieve(asked).values()
    assert short == long
    assert short.confidence == pytest.approx(4 * sum(list(short.passages.values())[:3]), rel=1e-4)


def test_a_single_question_takes_its_threshold_from_the_examples(signals, examples):
    from baselines.retriever.retriever import Retriever, System

    retriever = Retriever(System(("stems", "length"), 0.5), signals, examples)
    assert sum(retriever.retrieve({"a": e.text})["a"].doubtful for e in examples) == len(examples) // 2


@pytest.mark.parametrize("name", ["dense", "reranked", "read-passage", "read-commentary"])
def test_a_neural_signal_alone_finds_what_its_model_likes(signals, examples, monkeypatch, name):
    """The stand-in models know the sample's answers, and that the commentary on 97:3 answers "zzz"."""
    from baselines.retriever.retriever import Retriever, System
    from baselines.retriever.wording import plain

    answers = {plain(e.text): e.relevant for e in examples} | {"zzz": (NIGHT,)}
    books = signals._commentaries.muyassar
    for key, verses in zip(signals.ids, signals._references, strict=True):
        books |= dict.fromkeys(verses, signals.passages[key].replace(".", ""))

    def places(text):
        held = [
            key for key, whole in signals.passages.items() if text.replace(".", "") in whole.replace(".", "")
        ]
        return np.array([key in answers.get(plain(text), held) for key in signals.ids], float)

    monkeypatch.setattr(signals.models, "embed", lambda texts: np.array(list(map(places, texts))))
    monkeypatch.setattr(signals.models, "rerank", lambda ps: np.array([places(q) @ places(t) for q, t in ps]))
    found = Retriever(System((name,)), signals, examples).retrieve({"a": "zzz", "b": examples[-5].text})
    assert [next(iter(each.passages)) for each in found.values()] == [NIGHT, *examples[-5].relevant]
    assert min(max(each.passages.values()) for each in found.values()) > 0.25


def test_the_systems_weigh_their_neural_signals():
    from baselines.retriever.retriever import SYSTEMS

    added = [
        {*SYSTEMS[a].signals} - {*SYSTEMS[b].signals}
        for a, b in [("reranked", "lexical"), ("thorough", "fast")]
    ]
    assert added == [{"dense", "reranked"}, {"read-passage", "read-commentary", "feedback"}]
