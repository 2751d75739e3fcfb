from importlib.util import find_spec

import numpy as np
import pytest

from baselines.retriever import learning, models
from baselines.retriever.verses import quotation, spaced
from baselines.training.monitor import Monitor
from qrcd_eval import QrcdError, load_split, score, validate
from tests.support import QADR, SAMPLE, baselines, data_file, spans, unavailable, write

DEV = "2023-retrieval/dev"
PASSAGES = {pair.pq_id.partition("_")[0]: pair.passage for pair in SAMPLE}
NIGHT = SAMPLE.pairs[QADR].passage


@pytest.fixture
def extra():
    if not all(map(find_spec, ("bm25s", "Stemmer", "sentence_transformers"))):
        unavailable("needs the extra `retrieve`")


@pytest.fixture
def signals(extra, tmp_path):
    from baselines.retriever.signals import Signals

    return Signals(PASSAGES, models.Models(tmp_path / "cache.sqlite", Monitor(), "cpu"))


@pytest.fixture
def examples(extra):
    from baselines.retriever.signals import Example

    judged = [Example(pair.question_id, pair.question, (pair.pq_id.partition("_")[0],)) for pair in SAMPLE]
    return [*judged, *(Example(str(n), f"هل الحاسوب {n} أسرع من الهاتف؟", ()) for n in range(4))]


def retrieve(tmp_path, system, split, *options):
    out = tmp_path / "team_run1.tsv"
    done = baselines("retrieve", system, "--split", split, "-o", out, *options)
    assert done.code == 0, done.err
    return out


def test_always_abstaining(qrcd, tmp_path):
    run = retrieve(tmp_path, "abstain", DEV)
    assert (validate(run).findings, score(run)["MAP"]) == ((), 4 / 25)


def test_bm25_is_at_the_organisers_level(qrcd, extra, tmp_path):
    run = retrieve(tmp_path, "bm25", DEV, "--always-answer")
    assert (validate(run).findings, "\t-1\t" in run.read_text()) == ((), False)
    assert score(run)["MAP"] >= score(data_file("bigIR_BM25.tsv"))["MAP"]


def test_abstaining_is_learned_and_pays(qrcd, extra, tmp_path):
    answering = score(retrieve(tmp_path, "bm25", "2023-retrieval/train", "--always-answer"))
    abstaining = score(retrieve(tmp_path, "bm25", "2023-retrieval/train"))
    assert abstaining["MAP"] > answering["MAP"] > 26 / 174


def test_a_file_of_questions_is_answered_or_not(qrcd, extra, tmp_path):
    questions = write(tmp_path / "own.tsv", "a\tما جزاء السارق والسارقة؟\nb\tWhat is a computer?\nc\t؟\n")
    rows = [line.split("\t") for line in retrieve(tmp_path, "lexical", questions).read_text().splitlines()]
    assert [(row[0], row[2]) for row in rows if row[3] == "1"] == [("a", "5:38-40"), ("b", "-1"), ("c", "-1")]


def test_what_cannot_be_predicted_is_refused(qrcd, tmp_path):
    ids = write(tmp_path / "ids.tsv", "a\t\n")
    for split, out, cause in (
        ("sample", "run.tsv", "is for reading"),
        ("dev", "run.tsv", DEV),
        (ids, "run.tsv", "lacks the text"),
        (ids, ids, "is an input"),
    ):
        done = baselines("retrieve", "bm25", "--split", split, "-o", tmp_path / out)
        assert (done.code, cause in done.err) == (1, True)


@pytest.mark.parametrize(("part", "sizes"), [("train", {159, 160}), ("dev", {174}), ("test", {199})])
def test_no_question_is_predicted_by_what_learned_from_it(qrcd, extra, monkeypatch, part, sizes):
    from baselines.retriever import retriever

    class Spy:
        def __init__(self, names, signals, examples):
            self.learned = {example.question_id for example in examples}

        def retrieve(self, questions, abstain):
            return dict.fromkeys(questions, self.learned)

    monkeypatch.setattr(retriever, "Retriever", Spy)
    questions = load_split(f"2023-retrieval/{part}", answers=False).questions
    learned = retriever.predict((), None, questions)
    assert list(learned) == list(questions)
    assert [question for question, seen in learned.items() if question in seen] == []
    assert set(map(len, learned.values())) == sizes


def test_an_example_does_not_vote_for_its_own_passage(signals, examples):
    texts = [example.text for example in examples]
    assert signals.similar(texts, examples, own=False)[0, 0] > 2.9
    assert signals.similar(texts, examples, own=True)[0, 0] == 0


def test_fitting_recovers_the_weights_that_made_the_data():
    features = np.random.default_rng(0).normal(size=(200, 20, 2))
    worth = learning.probabilities(features @ [1.0, -0.5])
    assert learning.fit(features, worth) == pytest.approx([1.0, -0.5], abs=0.02)


def test_the_models_run_once_and_then_come_from_the_cache(tiny, signals, examples, monkeypatch):
    from baselines.retriever.retriever import SYSTEMS, Retriever

    for name in "ENCODER", "RERANKER":
        monkeypatch.setattr(models, name, str(tiny["bert"]))
    asked = {"1": "ما هي ليلة القدر؟", "2": "What is a computer?"}
    first = Retriever(SYSTEMS["reranked"], signals, examples).retrieve(asked)
    assert [next(iter(passages)) for passages in first.values()] == ["97:1-5", "-1"]

    again = type(signals)(PASSAGES, models.Models(signals.models.cache, Monitor()))
    monkeypatch.delattr(models.Models, "_load")
    assert Retriever(SYSTEMS["reranked"], again, examples).retrieve(asked) == first


def test_a_damaged_cache_is_named_and_left_alone(tmp_path):
    cache = write(tmp_path / "cache.sqlite", "not a database, but someone's notes")
    with pytest.raises(QrcdError, match="Cannot use the cache"):
        models.Models(cache, Monitor()).embed(["ما"])
    assert cache.read_text().startswith("not a database")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"answer": "ألف شهر."}, ("97:3", "ليلة القدر خير من ", "ألف شهر", ".")),
        ({"answer": "ما"}, ("97:2", "وما أدراك ", "ما", " ليلة القدر.")),
        ({"answer": "القدر. وما"}, ("97:1-2", "إنا أنزلناه في ليلة ", "القدر. وما", " أدراك ما ليلة القدر.")),
        (spans(spaced(NIGHT), (11, 13))[0], ("97:3", "", "ليلة القدر", " خير من ألف شهر.")),
    ],
)
def test_an_answer_is_quoted_inside_its_verses(answer, expected):
    assert quotation("97:1-5", NIGHT, answer) == expected


@pytest.mark.parametrize("edition", ["2022", "2023"])
def test_ask_retrieves_reads_and_quotes(qrcd, extra, tiny, gold_2023, tmp_path, edition):
    data = {"2022": "sample", "2023": gold_2023.path}[edition]
    options = (
        "--model",
        tiny["bert"],
        "--train",
        data,
        "--dev",
        data,
        "--epochs",
        0,
        "--out",
        tmp_path / "out",
    )
    assert baselines("train", *options).code == 0
    done = baselines("ask", tmp_path / "out", "-q", "ما هي ليلة القدر؟", "--passages", 1)
    heading, verses = done.out.splitlines()
    first, _, last = heading.split()[1].removeprefix("97:").partition("-")
    expected = ". ".join(NIGHT.removesuffix(".").split(". ")[int(first) - 1 : int(last or first)]) + "."
    assert (verses.strip().replace("[", "").replace("]", ""), verses.count("[")) == (expected, 1)
    assert "no religious ruling" in done.err
    assert "found no passage" in baselines("ask", tmp_path / "out", "-q", "What is a computer?").out
