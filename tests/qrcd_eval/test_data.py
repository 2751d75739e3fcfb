"""Gold files, finding the split, and the `data` command."""

import json
import unicodedata
from collections import Counter

import pytest

from qrcd_eval import QrcdError, load_gold, load_split, score, validate
from qrcd_eval.api import read_run
from qrcd_eval.detect import Selector
from qrcd_eval.tasks.reading.gold import CATALOG
from tests.support import (
    EXAMPLE,
    QADR,
    SAMPLE,
    cli,
    data_file,
    gold_record,
    ranked,
    spaced,
    spans,
    write,
    write_gold,
)

TEXT = SAMPLE.path.read_text("utf-8")
FIRST, SECOND, *_ = TEXT.splitlines(keepends=True)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\n \n"),
        TEXT[:-1],
        TEXT.replace("\n", "\r"),
    ],
    ids=["BOM", "UTF-16", "CRLF", "blank lines", "no last newline", "CR"],
)
def test_how_gold_was_saved_changes_neither_score_nor_signature(tmp_path, content):
    result = score(EXAMPLE, load_gold(write(tmp_path / "gold.jsonl", content)))
    assert (result.totals, result.signature) == (score(EXAMPLE).totals, SAMPLE.signature)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (FIRST + "\n" + FIRST, "line 3: the id 97:1-5_9001 is already on line 1"),
        (FIRST + SECOND.replace('"passage"', '"text"'), "line 2: the field passage is missing"),
        (FIRST + SECOND[:40], "line 2: broken JSON"),
        (
            FIRST.replace('"start_char": 15', '"start_char": "15"'),
            "line 1: the field start_char is not an integer",
        ),
        (unicodedata.normalize("NFD", TEXT), "save it as NFC"),
        ("", "is empty"),
        (EXAMPLE.read_bytes(), "swapped"),
        (f"[{FIRST}]", "JSON Lines"),
        (TEXT.encode("cp1256"), "not UTF-8"),
    ],
    ids=lambda value: str(value)[-12:],
)
def test_bad_gold_is_refused_in_one_line(tmp_path, content, words):
    done = cli("score", EXAMPLE, "--gold", write(tmp_path / "gold.jsonl", content))
    assert (done.code, done.out, done.err.count("\n")) == (1, "", 1)
    assert words in done.err


def test_words_outside_the_quran_need_another_segmenter(tmp_path):
    gold = write_gold(tmp_path / "gold.jsonl", gold_record("a_1", "هذا حاسوب", "حاسوب"))
    run = write(tmp_path / "run.json", {"a_1": ranked("حاسوب")})
    refused = cli("score", run, "--gold", gold)
    assert refused.code == 1 and "حاسوب" in refused.err and "--segmenter" in refused.err
    assert cli("score", run, "--gold", gold, "--segmenter", "none", "--format", "json").json[0]["pRR"] == 1


def test_the_answer_free_input_validates_but_does_not_score(tmp_path):
    assert cli("data", "input", SAMPLE.path, "-o", tmp_path / "input.jsonl").code == 0
    given = load_gold(tmp_path / "input.jsonl")
    assert [(p.pq_id, p.passage, p.answers) for p in given] == [(p.pq_id, p.passage, ()) for p in SAMPLE]
    assert "labels" not in given.path.read_text("utf-8")
    assert validate(EXAMPLE, given).passes(strict=True)
    with pytest.raises(QrcdError, match="holds no answers"):
        score(EXAMPLE, given)


def test_data_check_lists_every_fault(tmp_path):
    assert cli("data", "check", SAMPLE.path).code == 0
    records = [
        gold_record("97:3-3_1", "ليلة القدر خير", ("خير", 2)),
        gold_record("97:3-3_2", "ليلة القدر من", "من"),
        gold_record("first", "ليلة القدر"),
    ]
    done = cli("data", "check", write_gold(tmp_path / "gold.jsonl", *records))
    assert done.code == 1
    for words in ("it stands at 11", "passage differs", "only stop words", "the id is not", "has no answer"):
        assert words in done.out


def test_list_and_describe_need_no_download(no_data):
    assert "2022/test 238 22 no" in " ".join(cli("data").out.split())
    assert "model-labelled" in cli("data", "describe", "sample").out
    assert not no_data.exists()


@pytest.mark.parametrize("name", CATALOG.splits)
def test_the_shipped_index_matches_the_data_and_finds_the_split(qrcd, name, monkeypatch, tmp_path):
    gold, given = load_split(name), load_split(name, answers=False)
    assert CATALOG.index[name].questions == Counter(pair.question_id for pair in gold)
    assert CATALOG.index[name].unjudged == given.pairs.keys() - gold.pairs.keys()
    assert CATALOG.splits[name].gold.sha256 in (None, gold.sha256)
    monkeypatch.setenv("QRCD_DATA_DIR", str(tmp_path))
    for ids in (list(given.pairs), list(gold.pairs), list(gold.pairs)[3:]):
        for answers in (ranked("x"), spans("x", (0, 0))):  # indices decide nothing here
            assert Selector().name_for(read_run(dict.fromkeys(ids, answers))) == name


@pytest.mark.parametrize(
    ("answers", "edition", "expected"),
    [
        (ranked("x"), None, "2022/dev"),
        (spans("x", (0, 0)), None, "2023/train"),
        (ranked("x"), "2023", "2023/train"),
    ],
)
def test_token_indices_break_a_tie_and_the_edition_overrides(answers, edition, expected):
    assert Selector(edition=edition).name_for(read_run({"9:60-61_316": answers})) == expected


def test_the_gold_decides_the_rules_and_never_the_run(gold_2023, tmp_path):
    indexed = write(tmp_path / "run.json", {QADR: spans(spaced(QADR), (3, 4))})

    def scored(run, gold, *more):
        return cli("score", run, "--gold", gold, "--format", "json", *more)

    assert "pAP" in scored(indexed, gold_2023.path).json[0]
    assert "pRR" in scored(indexed, SAMPLE.path).json[0]
    assert "pRR" in scored(indexed, gold_2023.path, "--edition", "2022").json[0]
    plain = scored(EXAMPLE, gold_2023.path)
    assert (plain.code, plain.out, plain.err.count("\n")) == (1, "", 1)
    assert all(words in plain.err for words in ("[other-edition]", "`qrcd-eval fix`", "--edition 2022"))
    assert "pRR" in scored(EXAMPLE, gold_2023.path, "--edition", "2022").json[0]
    assert cli("validate", "--strict", EXAMPLE, "--gold", gold_2023.path).code == 1
    assert cli("validate", "--strict", EXAMPLE, "--gold", gold_2023.path, "--edition", "2022").code == 0
    cli("fix", EXAMPLE, "--gold", gold_2023.path, "-o", tmp_path / "fixed.json")
    assert "pAP" in scored(tmp_path / "fixed.json", gold_2023.path).json[0]
    assert "Put a space before each full stop" in scored(indexed, SAMPLE.path, "--edition", "2023").err


def test_the_unprocessed_2023_gold_is_refused_naming_the_right_file(qrcd, tmp_path):
    records = [json.loads(line) for line in load_split("2023/dev").path.read_text("utf-8").splitlines()]
    gold = write_gold(
        tmp_path / "g.jsonl", *(r | {"passage": r["passage"].replace(" .", ".")} for r in records)
    )
    done = cli("score", data_file("Gym_dev0.json"), "--gold", gold)
    assert done.code == 1 and "QQA23_TaskB_qrcd_v1.2_dev_preprocessed.jsonl" in done.err


@pytest.mark.parametrize("passage", ["ليلة القدر.", "ليلة القدر ."], ids=["2022", "2023"])
@pytest.mark.parametrize("text", ["", " "])
def test_gold_with_an_empty_answer_is_not_scored(tmp_path, passage, text):
    gold = write_gold(tmp_path / "gold.jsonl", gold_record("97:1-1_1", passage, "القدر", (text, 0)))
    with pytest.raises(QrcdError, match="an answer of 97:1-1_1 has no text"):
        score({"97:1-1_1": spans(passage, (0, 0))}, load_gold(gold))


def test_indices_against_gold_that_could_be_of_either_edition_need_the_edition(tmp_path):
    records = gold_record("97:1-1_1", "ليلة القدر", "القدر"), gold_record("97:1-1_2", "ليلة القدر")
    gold, run = (
        write_gold(tmp_path / "g.jsonl", *records),
        {"97:1-1_1": spans("ليلة القدر", (1, 1)), "97:1-1_2": []},
    )
    assert [finding.code for finding in validate(run, load_gold(gold)).errors] == ["other-edition"]
    assert score(run, load_gold(gold, edition="2023"))["pAP"] == 1


@pytest.mark.parametrize("command", ["fix", "fuse"])
def test_every_command_that_advises_a_segmenter_takes_one(tmp_path, command):
    gold = write_gold(tmp_path / "gold.jsonl", gold_record("a_1", "هذا حاسوب", "حاسوب"))
    run, out = write(tmp_path / "run.json", {"a_1": ranked("حاسوب")}), tmp_path / "team_run1.json"
    assert cli(command, run, "--gold", gold, "--segmenter", "none", "-o", out).code == 0
    assert score(out, load_gold(gold, segmenter="none"))["pRR"] == 1


def test_a_run_of_the_other_task_is_named_but_never_blamed_for_bad_gold(tmp_path):
    run = write(tmp_path / "run.tsv", "101\tQ0\t2:1-2\t1\t0.5\ttag\n")
    assert (
        "looks like a retrieval run, but the data is for reading"
        in cli("score", run, "--gold", SAMPLE.path).err
    )
    assert "is empty" in cli("score", run, "--gold", write(tmp_path / "gold", "")).err
