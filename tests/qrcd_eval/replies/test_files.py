"""`fix` on files as other people's tools write them."""

import gzip
import json
from pathlib import Path

import pytest

from qrcd_eval import QrcdError, RunError, fix, load_gold, score, validate
from tests.chat_server import completion
from tests.support import CAVE, QADR, SAMPLE, cli, gold_record, write, write_gold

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


THREE = [NIGHT, "المسجد الأقصى", "ثلاث مائة سنين"]


@pytest.mark.parametrize(
    ("name", "expected", "failed"),
    [
        ("gold-beside-reply.jsonl", ["ألف شهر"], 0),
        *((name, THREE, 0) for name in ("anthropic-ids.jsonl", "gemini.jsonl", "lm-eval.jsonl")),
        *(
            (f"{name}.jsonl", [NIGHT], 2)
            for name in ("anthropic-cut-off", "vllm-aborted", "anthropic-errors")
        ),
        ("inspect.json", ["إنا أنزلناه في ليلة القدر", "سبحان الذي أسرى بنبيه ليلا من المسجد الحرام"], 0),
    ],
)
@pytest.mark.parametrize("split", [SAMPLE, None], ids=["named", "found"])
def test_logs_as_they_are(name, expected, failed, split):
    repair = fix(CASES / "logs" / name, split)
    assert (answers(repair.run), repair.quotes.failed) == (expected, failed)


def test_quotes_reads_only_the_replies_of_a_log():
    [found] = cli("quotes", CASES / "logs/inspect.json", "--format", "json").json
    assert (found["total"], found["exact"], found["misquoted"]) == (2, 1, 1)


def test_a_table_with_two_texts_asks_which_is_the_reply(qrcd, tmp_path):
    call = (
        "fix",
        CASES / "logs/gold-beside-reply.csv",
        "--split",
        "2023-whole/dev",
        "-o",
        tmp_path / "out.json",
    )
    advice = "one of them may be the gold. Name the field with --reply-field PATH."
    assert f'"answer" or "prediction", and {advice}' in cli(*call).err
    assert cli(*call, "--reply-field", "Prediction").code == 0
    assert json.loads((tmp_path / "out.json").read_bytes())["234"][0]["passage"] == "37:64-64"


@pytest.mark.parametrize("name", ["output", "prompt_response", "model_answer", "pred", "llm", "generation"])
@pytest.mark.parametrize("gold", [{"answer": NIGHT}, {"answers": [NIGHT]}, {"text": NIGHT}])
def test_the_gold_is_never_taken_for_the_reply(gold, name):
    for given in (
        [{"pq_id": QADR, **gold, name: "Sorry, I cannot."}],
        {QADR: {**gold, name: "Sorry, I cannot."}},
    ):
        with pytest.raises(QrcdError, match=r"--reply-field|no answer would be left"):
            fix(given, SAMPLE)
        with pytest.raises(QrcdError, match="no answer would be left"):
            fix(given, SAMPLE, reply_field=name)


@pytest.mark.parametrize(
    "reason",
    ["abort", "repetition", "model_context_window_exceeded", "model_length", "PROHIBITED_CONTENT", "new"],
)
def test_only_a_good_stop_reason_is_complete(reason):
    cut = {
        "pq_id": CAVE,
        "response": {"choices": [{"message": {"content": "سنين"}, "finish_reason": reason}]},
    }
    vllm = {"choices": [{"text": NIGHT, "finish_reason": "stop", "stop_reason": 128009}]}
    repair = fix([{"pq_id": QADR, "response": vllm}, cut], SAMPLE)
    assert list(repair.run) == [QADR] and reason in str(repair.changes[1])
    path = "response.choices.0.message.content"
    assert (
        fix([cut, {**cut, "pq_id": QADR, "response": completion(NIGHT)}], reply_field=path).quotes.failed == 1
    )


@pytest.mark.parametrize("key", ["response_metadata", "generation_info"])
def test_a_stop_reason_beside_the_reply(key):
    cut, whole = ({key: {"finish_reason": reason}} for reason in ("length", "stop"))
    for record in {"response": "سنين", **cut}, {"response": {"content": "سنين", **cut}}:
        repair = fix([{"id": CAVE, **record}, {"id": QADR, "response": NIGHT, **whole}], SAMPLE)
        assert (list(repair.run), repair.quotes.failed) == ([QADR], 1)


def test_another_models_stop_reason_does_not_count():
    record = {"id": QADR, "a": {"text": NIGHT}, "b": {"text": "ليلة", "finish_reason": "length"}}
    assert answers(fix([record], SAMPLE, reply_field="a.text").run) == [NIGHT]


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        (json.dumps({"meta": {"row": QADR}, "outputs": [{"text": REPLY}]}), ("meta.row", "outputs.0.text")),
        (f"Pair No,GPT 4,answer\n{QADR},«{NIGHT}»,شهر\n", ("Pair No", "GPT 4")),
    ],
)
def test_flags_name_the_fields_of_any_other_file(tmp_path, content, fields):
    given, (id_field, reply_field) = write(tmp_path / "in.txt", content), fields
    assert answers(fix(given, id_field=id_field, reply_field=reply_field).run) == [NIGHT]
    with pytest.raises(RunError, match="no record has missing; the first has"):
        fix(given, id_field=id_field, reply_field="missing")


def test_any_separator_stands_for_the_colon_of_ones_own_ids(tmp_path):
    gold = load_gold(write_gold(tmp_path / "gold.jsonl", gold_record("doc:7_q1", f"في {NIGHT}", NIGHT)))
    for key in ("doc-7_q1", "doc_7_q1"):
        assert list(fix([{"custom_id": key, "response": REPLY}], gold).run) == ["doc:7_q1"]


def test_a_record_without_its_reply_is_not_read_by_its_gold():
    given = [{"pq_id": QADR, "answer": NIGHT}, {"pq_id": CAVE, "answer": "سنين", "response": "«كهفهم»"}]
    repair = fix(given, SAMPLE)
    assert (answers(repair.run), repair.quotes.failed) == (["كهفهم"], 1)


@pytest.mark.parametrize(
    ("table", "cause"),
    [("pq_id,response\n", "it holds none"), (f"model,response\nm,{NIGHT}\n", "--id-field")],
)
def test_a_table_without_replies_or_without_ids(tmp_path, table, cause):
    with pytest.raises(RunError, match=cause):
        fix(write(tmp_path / "in.csv", table), SAMPLE)
