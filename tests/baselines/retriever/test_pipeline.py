import json
from types import SimpleNamespace

import pytest

from baselines.pipeline import ask, quotation
from qrcd_eval import score, validate
from tests.baselines.retriever.support import GLOSS, PASSAGES, retrieve
from tests.support import ROOT, baselines, spans, write

NIGHT = PASSAGES["97:1-5"]
QUESTION = "ما هي ليلة القدر؟"


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        (15, 18, ("97:3", "ليلة القدر خير ", "من ألف شهر", ".")),
        (4, 7, ("97:1-2", "إنا أنزلناه في ليلة ", "القدر. وما أدراك", " ما ليلة القدر.")),
        (11, 13, ("97:3", "", "ليلة القدر", " خير من ألف شهر.")),
        (0, 0, ("97:1", "", "إنا", " أنزلناه في ليلة القدر.")),
    ],
)
def test_an_answer_is_quoted_inside_its_verses(first, last, expected):
    entry = {"passage": "97:1-5", "strt_token_indx": first, "end_token_indx": last}
    assert quotation(entry, NIGHT) == expected


def answer(tmp_path, *arguments):
    done = baselines("answer", *arguments, "-o", out := tmp_path / "team_run1.json")
    assert done.code == 0, done.err
    return out


def test_always_abstaining_on_the_whole_task(qrcd, tmp_path):
    run = answer(tmp_path, retrieve(tmp_path, "abstain", "2023-retrieval/dev"))
    assert score(run)["pAP"] == 4 / 25


def test_without_a_reader_the_best_passages_are_the_answers(qrcd, tmp_path):
    retrieved = ROOT / "submissions/baseline-retrieval-fast/2023-retrieval-dev.tsv"
    run = answer(tmp_path, retrieved, "--top", 2)
    best = [line.split("\t")[2] for line in retrieved.read_text().splitlines() if line.startswith("126\t")]
    assert [(e["passage"], e["strt_token_indx"]) for e in json.loads(run.read_bytes())["126"]] == [
        (passage, 0) for passage in best[:2]
    ]
    assert validate(run).findings == ()
    assert "is an input" in baselines("answer", run, "-o", run).err


@pytest.mark.parametrize("edition", ["2022", "2023"])
def test_ask_quotes_what_a_run_would_answer(qrcd, signals, tiny, gold_2023, tmp_path, edition):
    data, reader = {"2022": "sample", "2023": gold_2023.path}[edition], tmp_path / "out"
    options = "--model", tiny["bert"], "--train", data, "--dev", data, "--epochs", 0, "--out", reader
    assert baselines("train", "--head", "edges", *options).code == 0
    done = baselines("ask", reader, "-q", QUESTION, "--passages", 1)
    heading, verses = done.out.splitlines()
    first, _, last = heading.split()[1].removeprefix("97:").partition("-")
    expected = ". ".join(NIGHT.removesuffix(".").split(". ")[int(first) - 1 : int(last or first)]) + "."
    assert (verses.strip().replace("[", "").replace("]", ""), verses.count("[")) == (expected, 1)
    assert "no religious ruling" in done.err
    assert "found no passage" in baselines("ask", reader, "-q", "What is a computer?").out

    own = write(tmp_path / "own.tsv", f"a\t{QUESTION}\n")
    run = answer(
        tmp_path, retrieve(tmp_path, "fast", own, "--always-answer"), reader, "--questions", own, "--top", 1
    )
    assert f"[{json.loads(run.read_bytes())['a'][0]['answer'].strip('. ').replace(' .', '.')}]" in verses


@pytest.mark.parametrize(("always", "doubted"), [(False, True), (True, False)])
def test_where_the_reader_abstains_the_passage_is_quoted_whole(qrcd, signals, always, doubted):
    from baselines.retriever.retriever import SYSTEMS

    def predict(split, always):
        return {pair.pq_id: spans(pair.passage, (0, 1)) if always else [] for pair in split}

    reply = ask(GLOSS[97, 3], SYSTEMS["fast"], signals, SimpleNamespace(predict=predict), 1, always)
    assert ("reader found no answer" in str(reply.doubt), reply.quotations[0].before == NIGHT) == (
        doubted,
    ) * 2


def test_ask_needs_no_reader_and_shows_no_commentary(signals):
    done = baselines("ask", "-q", GLOSS[97, 3], "--passages", 1)
    assert (done.code, done.out.split()) == (0, ["1", "97:1-5", *NIGHT.split()])
    assert "no religious ruling" in done.err


def test_a_doubtful_question_gets_marked_guesses(signals):
    lines = baselines("ask", "-q", "شرح", "--passages", 2).out.splitlines()
    assert (lines[0].startswith("Doubtful: no passage stands out"), len(lines)) == (True, 5)


def test_a_given_passage_needs_a_reader():
    done = baselines("ask", "-q", "ما هي؟", "-p", NIGHT)
    assert (done.code, "DIR" in done.err) == (2, True)
