import pytest

from qrcd_eval import score, validate
from tests.baselines.retriever.support import NIGHT, PASSAGES, rankings, retrieve
from tests.support import ROOT, baselines, data_file, write

DEV = "2023-retrieval/dev"


def test_always_abstaining(qrcd, tmp_path):
    run = retrieve(tmp_path, "abstain", DEV)
    assert (validate(run).findings, score(run)["MAP"]) == ((), 4 / 25)


def test_bm25_is_at_the_organisers_level(qrcd, search, tmp_path):
    run = retrieve(tmp_path, "bm25", DEV, "--always-answer")
    assert (validate(run).findings, "\t-1\t" in run.read_text()) == ((), False)
    assert score(run)["MAP"] >= score(data_file("bigIR_BM25.tsv"))["MAP"]


def test_a_file_of_questions_is_answered_or_not(qrcd, search, tmp_path):
    questions = write(tmp_path / "own.tsv", "a\tما جزاء السارق والسارقة؟\nb\tWhat is a computer?\nc\t؟\n")
    rows = [line.split("\t") for line in retrieve(tmp_path, "bm25", questions).read_text().splitlines()]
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


@pytest.mark.parametrize("system", ["bm25", "fast"])
def test_a_submitted_run_is_what_its_command_gives(commentaries, tmp_path, system):
    made = rankings(retrieve(tmp_path, system, DEV))
    submitted = rankings(ROOT / f"submissions/baseline-retrieval-{system}-2/2023-retrieval-dev.tsv")
    assert list(map(list, made.values())) == list(map(list, submitted.values()))
    assert made == {question: pytest.approx(passages, rel=1e-3) for question, passages in submitted.items()}


@pytest.mark.parametrize("system", ["bm25", "fast"])
def test_each_way_of_typing_a_known_question_finds_the_same(books, examples, tmp_path, system):
    known = examples[0].text
    ways = known, "\u200f" + known.replace("؟", "\u200f ?"), known.replace("ال", "ٱل").replace("ي", "ی")
    questions = write(tmp_path / "own.tsv", "".join(f"q{n}\t{way}\n" for n, way in enumerate(ways)))
    first, *others = rankings(retrieve(tmp_path, system, questions, "--always-answer")).values()
    assert others == [first, first]


def test_a_word_of_the_commentary_finds_its_passage(books, tmp_path):
    questions = write(tmp_path / "own.tsv", "a\tما هي الدهور الطويلة؟\n")
    best = {s: next(iter(rankings(retrieve(tmp_path, s, questions))["a"])) for s in ("bm25", "fast")}
    assert best == {"bm25": "-1", "fast": NIGHT}


def test_a_questions_result_does_not_depend_on_the_others(books, tmp_path):
    words = dict.fromkeys(w for w in " ".join(PASSAGES.values()).split() if len(w) > 5)
    lines = [f"q{n}\tما {word}{' الحاسوبية' * (n % 2)}؟\n" for n, word in enumerate(list(words)[:70])]
    together = rankings(retrieve(tmp_path, "fast", write(tmp_path / "own.tsv", "".join(lines))))
    assert 0 < sum("-1" in passages for passages in together.values()) < len(together)
    for some in lines[:1], lines[1:20], lines[:60:-1]:
        apart = rankings(retrieve(tmp_path, "fast", write(tmp_path / "own.tsv", "".join(some))))
        assert apart == {key: together[key] for key in apart}


@pytest.mark.parametrize("system", ["bm25", "fast"])
def test_documents_of_ones_own_are_searched_without_a_download(search, no_data, tmp_path, system):
    documents = write(tmp_path / "docs.tsv", "tea\tيُزرع الشَّاي في الهند\n1:1\tتزرع ﺍﻟﻘﻬﻮﺓ في اليمن\nx\t…\n")
    questions = write(tmp_path / "own.tsv", "a\tأين القهوة؟\nb\tأين الشاي؟\nc\tما ثلج؟\n")
    run = rankings(retrieve(tmp_path, system, questions, "--collection", documents))
    assert [next(iter(passages)) for passages in run.values()] == ["1:1", "tea", "-1"]


def test_verses_that_are_cut_anew_keep_their_commentaries(books, tmp_path):
    verses = enumerate(PASSAGES[NIGHT].split(".")[:-1], 1)
    documents = write(tmp_path / "docs.tsv", "".join(f"97:{n}-{n}\t{text}.\n" for n, text in verses))
    questions = write(tmp_path / "own.tsv", "a\tما هي الدهور الطويلة؟\n")
    run = rankings(retrieve(tmp_path, "fast", questions, "--collection", documents))
    assert next(iter(run["a"])) == "97:3-3"


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["lexical"], "bm25, fast, thorough"), (["abstain", "--always-answer"], "never")]
)
def test_a_wrong_argument_is_named(tmp_path, arguments, cause):
    questions = write(tmp_path / "own.tsv", "a\tما هي ليلة القدر؟\n")
    done = baselines("retrieve", *arguments, "--split", questions, "-o", tmp_path / "run.tsv")
    assert (done.code, cause in done.err) == (2, True)
