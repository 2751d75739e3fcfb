"""`baselines prompt`, against a server of the tests' own on loopback."""

import json
import shutil
import threading
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import pytest

from baselines.prompt.job import Job
from qrcd_eval import QrcdError, fix, load_split, score
from qrcd_eval.prompting.prompts import Prompts
from qrcd_eval.quran.text import Reference, load_quran
from tests.chat_server import KEY, chat_server, completion  # noqa: F401
from tests.support import CAVE, QADR, SAMPLE, baselines, spaced, unavailable, write, write_gold

IDS = list(SAMPLE.pairs)


@pytest.fixture
def ask(model, tmp_path):
    if not find_spec("openai"):
        unavailable("needs the extra `prompt`")

    def call(*options, split="sample", address="127.0.0.1"):
        model.requests.clear()
        url = f"http://{address}:{model.server_port}/v1"
        return baselines(
            "prompt",
            "--base-url",
            url,
            "--model",
            "m",
            "--split",
            split,
            "-o",
            tmp_path / "run.json",
            *options,
        )

    return call


def stored(folder, name="run.json"):
    return json.loads((folder / name).read_bytes())


def asked(model):
    return Counter(request["pq_id"] for request in model.requests)


def test_a_run_its_replies_and_its_record(ask, model, tmp_path):
    done = ask()
    assert done.code == 0 and score(tmp_path / "run.json")["pRR"] == 1
    assert done.err.splitlines()[-1].startswith("12 distinct quotes: 12 right") and "pRR 1.000" in done.out
    assert fix(tmp_path / "run.replies.jsonl").run == stored(tmp_path)
    record = stored(tmp_path, "run.record.json")
    assert "{passage}" in record["settings"]["prompt"] and record["quotes"]["misquote_rate"] == 0
    assert (record["usage"]["prompt_tokens"], record["usage"]["completion_tokens"]) == (1200, 84)
    request = model.requests[0]
    assert (request["key"], request["temperature"], request["max_tokens"]) == (f"Bearer {KEY}", 0, 1024)
    assert "at most 5 answers" in request["messages"][0]["content"]


def test_requests_run_at_the_same_time(ask, model, tmp_path):
    together = threading.Barrier(3, timeout=20)
    model.script = {pq_id: [lambda: (together.wait(), completion("no answer"))[1]] for pq_id in IDS[:3]}
    ask("--concurrency", 3, "--retries", 0)
    assert stored(tmp_path, "run.record.json")["quotes"]["abstained"] == 3


def test_faults_are_retried_or_left_out_and_never_abstain(ask, model, gold_2023, tmp_path):
    model.script = {
        IDS[0]: [429, 500],
        IDS[1]: [500, 500, 500],
        IDS[2]: [completion("")],
        IDS[3]: [completion("لا توجد إجابة", "length")],
        IDS[4]: [completion(None)],
        IDS[5]: [{"choices": []}],
        IDS[6]: [b"<html>"],
        IDS[7]: [400],
        IDS[8]: [completion("لا توجد إجابة")],
    }
    done, run = ask("--retries", 2, split=gold_2023.path), stored(tmp_path)
    assert done.code == 0 and "failed for 4 pairs" in done.err and "cut off for 1 pair" in done.err
    assert list(run) == [IDS[0], *IDS[8:]] and run[IDS[8]] == [] and "strt_token_indx" in run[IDS[0]][0]
    assert asked(model) == dict.fromkeys(IDS, 1) | {IDS[0]: 3, IDS[1]: 3}
    assert stored(tmp_path, "run.record.json")["quotes"]["failed"] == 7
    assert KEY not in done.err + "".join(path.read_text("utf-8") for path in tmp_path.iterdir())

    ask(split=gold_2023.path)
    assert asked(model).keys() == {IDS[1], *IDS[5:8]}
    ask("--max-tokens", 2000, split=gold_2023.path)
    assert asked(model).keys() == {IDS[3]}
    assert fix(tmp_path / "run.replies.jsonl", gold_2023).run == stored(tmp_path)


def test_a_reply_is_stored_before_the_next_is_asked_for(ask, model, tmp_path):
    seen = []
    model.script[CAVE] = [
        lambda: seen.extend((tmp_path / "run.replies.jsonl").read_bytes().splitlines()) or 401
    ]
    done = ask("--concurrency", 1)
    assert len(seen) == 2 and len(model.requests) == 3
    assert done.code == 1 and "Set OPENAI_API_KEY" in done.err and KEY not in done.err


def test_a_killed_job_repeats_no_reply(ask, model, tmp_path):
    ask("--limit", 5, "--concurrency", 1)
    replies = tmp_path / "run.replies.jsonl"
    whole = replies.read_bytes()
    replies.write_bytes(whole[: whole.rindex("«".encode()) + 1])  # within a character of the fifth
    assert ask().code == 0 and asked(model) == dict.fromkeys(IDS[4:], 1)
    assert score(tmp_path / "run.json")["pRR"] == 1


def test_replies_to_other_settings_are_not_mixed_in(ask, model, tmp_path):
    ask("--limit", 1)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = ask("--temperature", 1)
    assert done.code == 1 and "differs in: temperature" in done.err and not model.requests
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_server_that_keeps_failing_stops_the_job(ask, model, tmp_path):
    model.script = {pq_id: [500] for pq_id in IDS}
    done = ask("--retries", 0)
    assert (
        done.code == 1 and "10 requests in a row failed" in done.err and not (tmp_path / "run.json").exists()
    )


@pytest.mark.parametrize("split", ["2022/dev", "2023/dev", "2023/train"])
def test_examples_come_from_train_and_never_share_the_question(qrcd, ask, model, tmp_path, split):
    model.script[QADR] = [completion("الله")]
    ask("--shots", 3, "--limit", 1, split=split)
    train, pair = load_split(f"{split[:4]}/train"), next(iter(load_split(split)))
    turns = [message["content"] for message in model.requests[0]["messages"][1:]]
    examples = [train.pairs[pq_id] for pq_id in stored(tmp_path, "run.record.json")["settings"]["examples"]]
    assert len(turns) == 7 and [pair.question in turn for turn in turns] == [False] * 6 + [True]
    assert examples[0].passage in turns[0] and examples[0].answers[0].text in turns[1]
    assert (turns[5] == "لا توجد إجابة") == split.startswith("2023")


def test_an_example_is_replaced_for_its_own_question():
    prompt = Prompts(SAMPLE)
    pool, prompt.pool, prompt.shots = prompt.items, prompt.items, 2
    assert prompt.examples(pool[0]) == prompt.examples(pool[0]._replace(question_id="1")) == pool[1:3]


def test_ones_own_prompt_and_request_fields(ask, model, tmp_path):
    own = write(tmp_path / "prompt.txt", '{question}\r\n{passage}\r\nAs {"answers": []}'.encode("utf-8-sig"))
    ask("--limit", 1, "--prompt", own, "--extra", '{"max_tokens": null, "top_p": 0.5}')
    pair, request = SAMPLE.pairs[QADR], model.requests[0]
    assert request["messages"] == [
        {"role": "user", "content": f'{pair.question}\n{pair.passage}\nAs {{"answers": []}}'}
    ]
    assert request["top_p"] == 0.5 and "max_tokens" not in request


def test_mistakes_are_named_before_anything_is_sent(ask, model, tmp_path):
    assert "has no {question}" in ask("--prompt", write(tmp_path / "prompt.txt", "{passage}")).err
    assert ask("--extra", "[1]").code == 2
    done = ask(address="me:secret@127.0.0.1")
    assert "no password" in done.err and "secret" not in done.err
    theirs = write(tmp_path / "run.replies.jsonl", '{"mine": 1}')
    assert "was not written by" in ask().err and theirs.read_text() == '{"mine": 1}'
    assert not model.requests


def test_a_second_job_with_the_same_output_is_refused(ask, model, tmp_path):
    with Job(tmp_path / "run.json").open({"settings": {}}):
        done = ask()
    assert done.code == 1 and "Another job is writing" in done.err and not model.requests
    assert ask().code == 0


def test_the_lock_is_held_while_replies_are_awaited(ask, model, tmp_path):
    def second_job():
        with (
            pytest.raises(QrcdError, match="Another job"),
            Job(tmp_path / "run.json").open({"settings": {}}),
        ):
            pass
        return completion("ليلة القدر")

    model.script[QADR] = [second_job]
    assert ask("--limit", 1, "--retries", 0).code == 0


def resume(name, folder, version="version1"):
    for suffix in (".record.json", ".replies.jsonl"):
        shutil.copy(Path(__file__).with_name(version) / f"{name}{suffix}", folder / f"run{suffix}")


@pytest.mark.parametrize(("name", "first"), [("plain", [2]), ("twice", [2, 3])])
def test_a_job_of_version_1_goes_on(ask, model, tmp_path, name, first):
    resume(name, tmp_path)
    assert ask().code == 0 and asked(model).keys() == {*(IDS[at] for at in first), *IDS[4:]}
    assert ask("--max-tokens", 2000).code == 0 and score(tmp_path / "run.json")["pRR"] == 1


def test_a_job_of_version_1_was_cut_off_at_the_limit_in_extra(ask, model, tmp_path):
    resume("reasoning", tmp_path)
    for limit, again in (500, set()), (800, {IDS[1]}):
        done = ask("--limit", 2, "--extra", json.dumps({"max_tokens": None, "max_completion_tokens": limit}))
        assert done.code == 0 and asked(model).keys() == again
    assert "300 sent, 21 received" in done.err


def test_a_later_release_s_job_is_left_alone(ask, tmp_path):
    record = write(tmp_path / "run.record.json", {"version": 4, "settings": {}})
    assert "Upgrade" in ask().err and stored(tmp_path, record.name)["version"] == 4


def as_a_reasoning_model(request):
    """With the bodies of OpenAI's errors."""
    if "max_tokens" in request:
        message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        return {"error": {"message": message, "param": "max_tokens", "code": "unsupported_parameter"}}
    if "temperature" in request:
        return {"error": {"message": "Only 1.", "param": "temperature", "code": "unsupported_value"}}
    return None


def test_a_reasoning_model_gets_the_limit_by_its_own_name(ask, model, tmp_path):
    model.rejects = as_a_reasoning_model
    done = ask("--concurrency", 1)
    assert done.code == 1 and """--extra '{"temperature": null}'""" in done.err and len(model.requests) == 2
    assert ask("--concurrency", 1, "--max-tokens", 900, "--extra", '{"temperature": null}').code == 0
    assert [request.get("max_completion_tokens") for request in model.requests] == [None] + [900] * 12


def test_a_limit_in_extra_can_be_raised(ask, model, tmp_path):
    model.script[QADR] = [completion("1. «ليلة", "length")]
    done = ask("--extra", '{"max_completion_tokens": 50}')
    assert "higher max_completion_tokens in --extra" in done.err and "max_tokens" not in model.requests[0]
    assert ask("--extra", '{"max_completion_tokens": 50}').code == 0 and not model.requests
    assert ask("--extra", '{"max_completion_tokens": 60}').code == 0 and asked(model) == {QADR: 1}
    assert score(tmp_path / "run.json")["pRR"] == 1


def test_token_counts_may_be_strings_or_nonsense(ask, model):
    counts = [{"prompt_tokens": "100", "completion_tokens": 7.0}, {"prompt_tokens": "many"}, "none"]
    model.script = {pq_id: [completion("الله") | {"usage": u}] for pq_id, u in zip(IDS, counts, strict=False)}
    assert "100 sent, 7 received" in ask("--limit", 3).err


def test_a_json_schema(ask, model, gold_2023, tmp_path):
    model.script = {QADR: [completion('{"answers": ["ليلة القدر", "ألف شهر"]}')]}
    model.script[IDS[1]] = [completion('{"answers": []}')]
    assert ask("--json-schema", "--limit", 2, split=gold_2023.path).code == 0
    run, request = stored(tmp_path), model.requests[0]
    assert [answer["answer"] for answer in run[QADR]] == ["ليلة القدر", "ألف شهر"] and run[IDS[1]] == []
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["answers"]
    assert request["messages"][0]["content"].endswith('reply only: {"answers": []}')
    assert "json_schema" in ask(split=gold_2023.path).err and not model.requests


def test_a_server_without_schemas_stops_the_job(ask, model):
    model.rejects = lambda request: {"error": {"message": "Not supported.", "param": "response_format"}}
    assert "Leave out --json-schema" in ask("--json-schema", "--concurrency", 1).err
    assert len(model.requests) == 1


def test_a_filtered_or_refused_reply_is_left_out(ask, model, tmp_path):
    refused = completion(None)
    refused["choices"][0]["message"]["refusal"] = "I can't help with that."
    model.script = {
        IDS[0]: [completion("1. «ليلة", "content_filter: RECITATION")],
        IDS[1]: [{"choices": [{"finish_reason": "content_filter: RECITATION"}]}],
        IDS[2]: [refused],
    }
    done = ask("--concurrency", 1)
    assert "for 3 pairs, the last time with: I can't help with that." in done.err
    assert list(stored(tmp_path)) == IDS[3:] and fix(tmp_path / "run.replies.jsonl").run == stored(tmp_path)
    assert stored(tmp_path, "run.record.json")["usage"]["blocked"] == 3


def test_the_edition_of_ones_own_pairs(ask, model, tmp_path):
    pairs = ({"pq_id": p.pq_id, "passage": p.passage, "question": p.question} for p in SAMPLE)
    own = write_gold(tmp_path / "own.jsonl", *pairs)
    model.script = {QADR: [completion("1. «ألف شهر»")], CAVE: [completion("لا توجد إجابة")]}
    assert "Give --edition 2023" in ask("--limit", 1, split=own).err
    done, run = ask("--edition", 2023, split=own), stored(tmp_path)
    assert "--edition" not in done.err and "at most 10" in model.requests[0]["messages"][0]["content"]
    assert run[CAVE] == [] and run[QADR][0]["strt_token_indx"] == spaced(QADR).split().index("ألف")


@pytest.fixture
def questions(qrcd, model, tmp_path):
    """Two of the sample's questions, and a retrieval run that finds passages for the first."""
    model.script = {
        QADR: [completion("1. «ليلة القدر خير من ألف شهر» (97:3)")],
        CAVE: [completion("لا توجد إجابة")],
    }
    found = enumerate(["2:1-2", "97:1-5", "105:1-5"], 1)
    write(tmp_path / "found.tsv", "".join(f"1\tQ0\t{p}\t{rank}\t{9 - rank}\tx\n" for rank, p in found))
    texts = [SAMPLE.pairs[pq_id].question for pq_id in (QADR, CAVE)]
    return write(tmp_path / "questions.tsv", "1\t{}\n2\t{}\n".format(*texts))


def test_the_whole_task_from_memory(ask, model, questions, tmp_path):
    assert ask("--edition", "2023-whole", "--concurrency", 1, split=questions).code == 0
    system, user = (message["content"] for message in model.requests[0]["messages"])
    assert "If the Qur'an does not answer" in system and user == f"Question: {SAMPLE.pairs[QADR].question}"
    (answer,), none = stored(tmp_path).values()
    assert (answer["answer"], none) == ("ليلة القدر خير من ألف شهر", []) and "97:3" in answer["passage"]


def test_retrieval_with_the_best_passages_of_a_run(ask, model, questions, tmp_path):
    found = ["--retrieved", tmp_path / "found.tsv", "--concurrency", 1]
    assert ask(*found, "--top", 2, split=questions).code == 0
    first, second = (request["messages"][1]["content"].splitlines() for request in model.requests)
    assert first[1].startswith("(2:1-2) الم") and first[2:4] == [f"(97:1-5) {spaced(QADR)}", ""]
    assert second[1] == "(none were found)"
    lines = (tmp_path / "run.json").read_text().splitlines()
    assert [line.split()[:3:2] for line in lines] == [["1", "97:1-5"], ["2", "-1"]]
    write(tmp_path / "found.tsv", "1\tQ0\t2:1-2\t1\t1\tx\n")
    assert "differs in: passages" in ask(*found, "--top", 2, split=questions).err


@pytest.mark.parametrize("top", [None, 2])
def test_a_questions_examples_cite_the_verses_of_their_answers(qrcd, top):
    examples = Prompts(
        load_split("2023-retrieval/dev"), shots=3, retrieved=top and {"126": {"2:1-2": 1}}, top=top
    ).pool
    assert [bool(example.answers) for example in examples[:3]] == [True, True, False]
    quran = load_quran()
    for example in examples:
        for text, reference in example.answers:
            verses = Reference.parse(reference)
            assert text in quran.text(verses, spaced=True)
            assert (
                f"({reference})" in example.passage if top else len(verses.verses) == text[:-1].count(".") + 1
            )


def test_options_that_do_not_fit_the_split(ask, model, questions, tmp_path):
    assert "Leave out the retrieval run" in ask("--retrieved", tmp_path / "found.tsv").err
    assert ask("--top", 3, split=questions).code == 2
    own = write(tmp_path / "prompt.txt", "{passage} {question}")
    assert "bare questions" in ask("--prompt", own, split=questions).err
    assert "no question's text" in ask(split=write(tmp_path / "own.gold", "1\t0\t2:1-2\t1\n")).err
    assert "whose text is not known" in ask("--retrieved", tmp_path / "found.tsv", split="2023-whole/dev").err
    assert not model.requests


def test_the_share_of_answers_inside_the_passages_shown(ask, model, questions, tmp_path):
    model.script[QADR] = [completion("1. «ألف شهر»\n2. «طعام الأثيم» (44:44)")]
    done = ask("--retrieved", tmp_path / "found.tsv", "--edition", "2023-whole", split=questions)
    assert "inside the passages shown: 50.0%" in done.err
    assert stored(tmp_path, "run.record.json")["quotes"]["inside_shown"] == 0.5
    assert fix(tmp_path / "run.replies.jsonl").quotes.inside_shown == 0.5


def test_an_invented_verse_keeps_its_rank(ask, model, questions, tmp_path):
    model.script[QADR] = [completion("1. «أنزل الكتاب في ليلة عظيمة الشأن» (97:1)\n2. «ليلة القدر» (97:1)")]
    ask("--edition", "2023-whole", split=questions)
    assert [answer["passage"] for answer in stored(tmp_path)["1"]] == [None, "97:1-1"]


def everything_written(done, folder):
    return done.out + done.err + "".join(path.read_text("utf-8") for path in folder.iterdir())


@pytest.mark.parametrize(
    "extra",
    [
        {"api_key": "open-sesame"},
        {"extra_headers": {"Authorization": "Bearer open-sesame"}},
        {"providers": [{"name": "a", "access_token": "open-sesame"}]},
        {"user": "sk-open-sesame"},
        {"note": f"paid with {KEY}"},
        {"stop": [KEY]},
        {"api_base": "http://127.0.0.1/v1?key=open-sesame"},
        {"data_sources": [{"connection_string": "AccountName=a;AccountKey=open-sesame"}]},
        {"extra_headers": {"Cookie": "session=open-sesame; theme=dark"}},
    ],
)
def test_no_key_is_stored(ask, model, tmp_path, extra):
    given = "sk-open-sesame" if "user" in extra else "" if extra.keys() & {"note", "stop"} else "open-sesame"
    model.script = {QADR: [completion(f"1. «ليلة القدر»\n\nKeys: {KEY} {given}") | {"model": KEY}]}
    done = ask("--limit", 1, "--extra", json.dumps(extra | {"top_p": 0.5}))
    assert done.code == 0 and extra.items() <= model.requests[0].items()
    written = everything_written(done, tmp_path)
    assert KEY not in written and "sesame" not in written and '"top_p": 0.5' in written
    assert ask("--limit", 2, "--extra", json.dumps(extra | {"top_p": 0.5})).code == 0


def test_settings_stay_readable_and_any_other_text_is_compared_by_its_checksum(ask, model, tmp_path):
    extra = {"reasoning_effort": "high", "documents": ["ليلة القدر", "Give answers in Arabic"]}
    model.script = {QADR: [completion(reply := '{"answers": ["ليلة القدر"]}')]}
    assert ask("--limit", 1, "--extra", json.dumps(extra)).code == 0
    assert stored(tmp_path, "run.record.json")["settings"]["extra"]["reasoning_effort"] == "high"
    assert stored(tmp_path, "run.replies.jsonl")["response"] == reply
    assert "differs in: extra" in ask("--extra", json.dumps(extra | {"documents": ["شهر", "Be brief"]})).err


def test_a_job_of_version_2_goes_on_and_loses_its_key(ask, model, questions, tmp_path):
    resume("keyed", tmp_path, "version2")
    options = ["--retrieved", tmp_path / "found.tsv", "--top", 2, "--edition", "2023-whole"]
    extra = json.dumps({"temperature": None, "api_key": "made-up-for-the-test"})
    done = ask(*options, "--extra", extra, split=questions)
    assert (
        done.code == 0 and asked(model) == {CAVE: 1} and "made-up" not in everything_written(done, tmp_path)
    )
    record = stored(tmp_path, "run.record.json")
    assert (record["settings"]["temperature"], record["quotes"]["inside_shown"]) == (None, 0.5)


def test_requests_that_fail_for_good_hold_nothing_up(ask, model, tmp_path):
    model.script = {pq_id: [400] * 3 for pq_id in IDS[:10]}
    assert "10 requests in a row failed" in ask("--concurrency", 1, "--limit", 10).err
    done = ask("--concurrency", 1)
    assert [request["pq_id"] for request in model.requests] == IDS[10:] + IDS[:10]
    assert done.code == 0 and list(stored(tmp_path)) == IDS[10:]


def test_a_reply_that_the_server_ended_is_asked_for_again(ask, model, tmp_path):
    model.script[QADR] = [completion("1. «ليلة", "abort")]
    assert "ended the reply early for 1 pair, the last time with: abort" in ask().err
    assert QADR not in stored(tmp_path)
    assert ask().code == 0 and asked(model) == {QADR: 1} and QADR in stored(tmp_path)


def test_an_error_names_the_file_of_replies(ask, model):
    model.script[QADR] = [completion("I would rather not say.")]
    assert "run.replies.jsonl: no answer would be left" in ask("--limit", 1).err
