import json
import re
from types import SimpleNamespace

import pytest

from baselines.pipeline import ask, quotation
from qrcd_eval import score, validate
from qrcd_eval.arabic.letters import without_marks
from qrcd_eval.quran.text import Reference, vowelled
from tests.baselines.retriever.support import GLOSS, PASSAGES, retrieve
from tests.support import ROOT, baselines, spans, write

NIGHT = PASSAGES["97:1-5"]
QUESTION = "ما هي ليلة القدر؟"


@pytest.mark.parametrize(
    ("first", "last", "verses", "expected"),
    [
        (15, 18, "97:3", "ليلة القدر خير [من ألف شهر] (3)"),
        (4, 7, "97:1-2", "إنا أنزلناه في ليلة [القدر (1) وما أدراك] ما ليلة القدر (2)"),
        (11, 13, "97:3", "[ليلة القدر] خير من ألف شهر (3)"),
        (0, 0, "97:1", "[إنا] أنزلناه في ليلة القدر (1)"),
    ],
)
def test_an_answer_is_quoted_inside_its_verses(qrcd, first, last, verses, expected):
    quoted = quotation({"passage": "97:1-5", "strt_token_indx": first, "end_token_indx": last, "score": 1})
    assert (str(quoted.verses), without_marks(quoted.marked)) == (verses, expected)
    assert f"[{quoted.answer}]" in quoted.marked != expected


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
def test_ask_quotes_what_a_run_would_answer(qrcd, books, tiny, gold_2023, tmp_path, edition):
    data, reader = {"2022": "sample", "2023": gold_2023.path}[edition], tmp_path / "out"
    options = "--model", tiny["bert"], "--train", data, "--dev", data, "--epochs", 0, "--out", reader
    assert baselines("train", "--head", "edges", *options).code == 0
    done = baselines("ask", reader, "-q", QUESTION, "--top", 1)
    verses = without_marks(done.out.splitlines()[1])
    assert (verses.count("["), "no religious ruling" in done.err) == (1, True)
    assert "Nothing was found" in baselines("ask", reader, "-q", "ظظظظ").out
    given = json.loads(baselines("ask", reader, "-q", QUESTION, "-p", NIGHT, "--format", "json").out)
    assert given["answers"][0]["answer"].replace(" .", ".") in NIGHT

    own = write(tmp_path / "own.tsv", f"a\t{QUESTION}\n")
    run = answer(
        tmp_path, retrieve(tmp_path, "fast", own, "--always-answer"), reader, "--questions", own, "--top", 1
    )
    answered = json.loads(run.read_bytes())["a"][0]["answer"].strip(". ")
    assert f"[{answered}]" in re.sub(r"\(\d\)", ".", " ".join(verses.split()))


@pytest.mark.parametrize("always", [False, True])
def test_where_the_reader_abstains_the_best_verse_is_quoted(qrcd, fast, always):
    def predict(split, always):
        return {pair.pq_id: spans(pair.passage, (0, 1)) if always else [] for pair in split}

    reply = ask(GLOSS[97, 3], fast, SimpleNamespace(predict=predict), 1, always)
    expected = (None, "97:1") if always else ("the reader found no answer in these passages", "97:3")
    assert (reply.doubt, str(reply.quotations[0].verses)) == expected


def test_ask_leads_with_the_best_verse_and_shows_no_commentary(books):
    done = baselines("ask", "-q", GLOSS[97, 3], "--top", 1)
    heading, verse, passage = map(str.strip, done.out.splitlines())
    assert (heading, verse) == ("1  97:3  القدر: 3", f"{vowelled(Reference(97, 3, 3))} (3)")
    assert passage == f"In 97:1-5: {vowelled(Reference(97, 1, 5))} (5)"
    assert "no religious ruling" in done.err and "Tanzil" in done.err


def test_ask_gives_json(books):
    reply = json.loads(baselines("ask", "-q", GLOSS[97, 3], "--format", "json").out)
    best, verse = reply["answers"][0], vowelled(Reference(97, 3, 3))
    assert (reply["doubt"], len(reply["answers"]), best["passage"]) == (None, 3, "97:1-5")
    assert (best["reference"], best["sura"], best["text"], best["answer"]) == ("97:3", "القدر", verse, None)


@pytest.mark.parametrize(
    ("question", "doubted"), [(QUESTION, 0), ("ما هي عاصمة فرنسا؟", 1), ("متى توفي البخاري؟", 1)]
)
def test_an_off_topic_question_gets_marked_guesses(commentaries, question, doubted):
    said = baselines("ask", "-q", question).out
    assert (said.count("Doubtful: "), "\n 3  " in said) == (doubted, True)


def test_a_question_in_another_language_is_told_so(books):
    done = baselines("ask", "-q", "What is the night of power?")
    assert (done.code, done.out, "not in Arabic" in done.err) == (1, "", True)


def test_a_given_passage_needs_a_reader():
    done = baselines("ask", "-q", "ما هي؟", "-p", NIGHT)
    assert (done.code, "DIR" in done.err) == (2, True)
