"""`fix` on files as other people's tools write them."""

import gzip
import json
from pathlib import Path

import pytest

from qrcd_eval import QrcdError, RunError, fix, score, validate
from tests.support import QADR, SAMPLE, cli, write

CASES = Path(__file__).parent / "cases"
NIGHT = "ليلة القدر"
REPLY = f"**الإجابة:**\n1. «{NIGHT}»"


def answers(run):
    return [entry["answer"] for entries in run.values() for entry in entries]


@pytest.mark.parametrize(
    ("name", "options", "expected", "exact"),
    [
        ("openai-batch.jsonl", ["2023/dev"], ["ألف سنة إلا خمسين عاما"], 1),
        ("dict-of-replies.json", ["2023/dev"], ["ألف سنة إلا خمسين عاما"], 1),
        ("Mine_sep.json", ["sample", "--snap"], ["فجعلهم كعصف مأكول", "إنا أنزلناه في ليلة القدر"], 2),
        ("Mine_piece.json", ["sample", "--snap"], ["هن إليك ثم اجعل"], 1),
        ("Mine_indopak.json", ["sample", "--snap"], ["تنزل الملائكة والروح", "فلا يصلون إليكما بآياتنا"], 0),
    ],
)
def test_files_that_were_once_misread(qrcd, tmp_path, name, options, expected, exact):
    out = tmp_path / "out.json"
    done = cli("fix", CASES / name, "-o", out, "--format", "json", "--strict", "--split", *options)
    counts = done.json[0]["quotes"]
    assert done.code == 0 and answers(json.loads(out.read_bytes())) == expected
    assert (counts["exact"], counts["respelt"]) == (exact, len(expected) - exact)


def test_an_id_with_a_tab():
    run = fix(CASES / "nbest_tab.json", SAMPLE).run
    assert list(run) == ["105:1-5_9004"] and score(run, SAMPLE).per_pair["105:1-5_9004"]["pRR"] == 1


def test_a_gzipped_run_is_named_as_such(tmp_path):
    with pytest.raises(RunError, match="packed with gzip"):
        fix(write(tmp_path / "run.json", gzip.compress(b"{}")))


@pytest.mark.parametrize(
    "content",
    [
        f'pq_id,response\n{QADR},"{REPLY}"\n',
        f'\ufeffReplies\r\nID;Model;Reply\r\n{QADR};mine;"{REPLY}"\r\n;;\r\n',
        f"pq_id\tanswer\n{QADR}\t{NIGHT}\n",
        {QADR: {"choices": [{"message": {"content": REPLY}}, {"message": {"content": "شهر"}}]}},
        {QADR: {"candidates": [{"content": {"parts": [{"text": "شهر", "thought": True}, {"text": REPLY}]}}]}},
        [{"custom_id": QADR, "result": {"message": {"content": [{"type": "text", "text": REPLY}]}}}],
    ],
    ids=["CSV", "a spreadsheet's CSV", "bare answers", "OpenAI", "Gemini", "Anthropic's batch"],
)
def test_tables_and_the_providers_envelopes(tmp_path, content):
    run = fix(write(tmp_path / "in.txt", content), SAMPLE).run
    assert answers(run) == [NIGHT] and validate(run, SAMPLE).passes()


@pytest.mark.parametrize(
    "response",
    [
        {"status_code": 429, "body": {}},
        {"body": {"choices": [{"finish_reason": "length", "message": {"content": REPLY}}]}},
        {"choices": [{"message": {"content": REPLY, "refusal": "No."}}]},
        {"candidates": [{"finishReason": "RECITATION", "content": {"parts": [{"text": REPLY}]}}]},
    ],
)
def test_a_failure_inside_an_envelope_is_no_answer(response):
    with pytest.raises(QrcdError, match="1 failed or cut off"):
        fix([{"custom_id": QADR, "response": response}], SAMPLE)


def test_a_row_with_an_unquoted_comma_is_refused(tmp_path):
    with pytest.raises(RunError, match="line 2: more cells"):
        fix(write(tmp_path / "in.csv", f"pq_id,response\n{QADR},Yes, {NIGHT}\n"), SAMPLE)


def test_plain_texts_by_id_are_replies_only_on_request():
    given = {QADR: f"It is {NIGHT}."}
    assert answers(fix(given, SAMPLE).run) == list(given.values())
    assert answers(fix(given, SAMPLE, replies=True).run) == [NIGHT]
