"""Runs, judgments and questions as other people write them."""

import pytest

from qrcd_eval import QrcdError, fix, load_gold, score, validate
from tests.support import write

QUESTIONS = {"1": "ما هي شجرة الزقوم؟", "2": "من هم أصحاب الكهف؟"}


@pytest.mark.parametrize(
    "lines",
    [
        "126\t37:62-74\t1\n126\t2:1-2\t2\n",
        "126\t2:1-2\t2\n126\t37:62-74\t1\n",
        "qid,pid,rank\n126,37:62-74,0\n126,2:1-2,1\n",
        "126 2:1-2 0.4 \n126 37:62-74 11.5\n",
        "126\t37:62-74\t9\n126\t2:1-2\t4\n",
    ],
)
def test_three_columns_hold_ranks_or_scores(lines, tmp_path):
    run = write(tmp_path / "Mine_three.tsv", lines)
    assert "three columns" in str(validate(run).errors[-1])
    assert list(fix(run).run["126"]) == ["37:62-74", "2:1-2"]


def test_verses_become_the_passages_that_hold_them(tmp_path):
    given = ["37:62-66", "44:43", "37:70", "2:2-3"]
    lines = "".join(f"126\tQ0\t{verses}\t{rank}\t{1 / rank}\tx\n" for rank, verses in enumerate(given, 1))
    mended = fix(write(tmp_path / "Mine_verses.tsv", lines))
    assert list(mended.run["126"]) == ["37:62-74", "44:40-50", "2:1-2", "2:3-5"]
    assert "44:43 names verses, and became 44:40-50" in [change.what for change in mended.changes]


def test_a_question_with_only_irrelevant_passages_scores_0(tmp_path):
    gold = load_gold(write(tmp_path / "pooled.gold", "1\t0\t105:1-5\t1\n2\t0\t97:1-5\t0\n"))
    for second in "97:1-5", "-1":
        result = score({"1": {"105:1-5": 0.9}, "2": {second: 0.9}}, gold)
        assert (result["MAP"], result["MRR"]) == (0.5, 0.5)
    assert score({"1": {"105:1-5": 0.9}}, gold)["MAP"] == 1
    assert gold.qrels["2"] == {"97:1-5": 0} and score({"2": {"-1": 1}}, list(gold))["MAP"] == 0
    assert gold.signature != load_gold(write(gold.path, "1\t0\t105:1-5\t1\n2\t0\t-1\t1\n")).signature


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("qid\tquestion\n", "{}\t{}\n"),
        ("رقم السؤال\tالسؤال\n", "{}\t{}\n"),
        ("question id\tQuestion text\t\n", "{}\t{}\t\n"),
        ("", "{}\t{}\t\r\n"),
        ("", "{},{}\n"),
        ("id;query\n", '{};"{}"\n'),
    ],
)
def test_questions_as_people_save_them(header, line, tmp_path):
    text = header + "".join(line.format(*question) for question in QUESTIONS.items())
    assert load_gold(write(tmp_path / "questions.tsv", text)).questions == QUESTIONS


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{1}\n", "Give each text an id"),
        ("{1}\t{0}\n", "Give each text an id"),
        ("{0}\t{1}\tx\n", "further columns"),
    ],
)
def test_a_fault_in_questions_is_named(line, cause, tmp_path):
    text = "".join(line.format(*question) for question in QUESTIONS.items())
    with pytest.raises(QrcdError, match=f"line 1 .*{cause}"):
        load_gold(write(tmp_path / "questions.tsv", text))


@pytest.mark.parametrize("above", ["Details\tValues", "id\tquestion\n1\tمن هم قوم شعيب؟"])
def test_a_header_below_other_lines_is_never_read_as_a_text(above, tmp_path):
    file = write(tmp_path / "texts.tsv", f"{above}\ndocid\ttext\n2\tمن هم قوم موسى؟\n")
    with pytest.raises(QrcdError, match=f"line {len(above.splitlines()) + 1} is a header below other lines"):
        load_gold(file)


def test_a_repeated_header_is_no_question_and_ids_alone_are_no_collection(tmp_path):
    joined = "".join(f"id\tquestion\n{key}\t{text}\n" for key, text in QUESTIONS.items())
    assert load_gold(write(tmp_path / "joined.tsv", joined)).questions == QUESTIONS
    with pytest.raises(QrcdError, match="holds ids alone"):
        load_gold(tmp_path / "joined.tsv", collection=write(tmp_path / "ids.tsv", "1\t\n2\t\n"))
