"""The Inspect tasks, by their registered names, against a server of the tests' own on loopback."""

from importlib.util import find_spec

import pytest

from qrcd_eval import fix, load_split, score
from qrcd_eval.prompting.prompts import Prompts
from tests.chat_server import chat_server, completion  # noqa: F401
from tests.support import QADR, SAMPLE, cli, unavailable, write

pytestmark = pytest.mark.xdist_group("inspect")  # importing Inspect takes longer than these tests
IDS = list(SAMPLE.items)


@pytest.fixture
def evaluate(model, monkeypatch, tmp_path):
    if not find_spec("inspect_ai"):
        unavailable("needs the extra `inspect`")
    import inspect_ai

    monkeypatch.setenv("LOCAL_BASE_URL", f"http://127.0.0.1:{model.server_port}/v1")
    name = f"openai-api/local/{tmp_path.name}"  # Inspect remembers a model, and its address, by its name
    monkeypatch.setenv("LOCAL_API_KEY", "none")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    def call(task, arguments, **options):
        options |= {"model": name, "max_retries": 0, "log_dir": str(tmp_path), "display": "none"}
        [log] = inspect_ai.eval(f"qrcd_eval/{task}", task_args=arguments, **options)
        assert log.status == "success"
        return log, {name: one.value for name, one in log.results.scores[0].metrics.items()}

    return call


def test_reading_reports_what_fix_and_score_give_its_log(evaluate, model, gold_2023):
    model.script = {
        IDS[0]: [completion(f"<think>{'...' * 500}</think>1. «ليلة عظيمة الشأن»\n2. «ليلة القدر»")],
        IDS[1]: [completion("1. «المسجد الأقصى»", "abort")],
        IDS[2]: [422],
        IDS[3]: [completion("Birds, I think.")],
        IDS[10]: [completion("1. «كلام ليس من القرآن»")],  # it has no answer, and this is none
    }
    log, totals = evaluate("reading", {"split": str(gold_2023.path)}, fail_on_error=False)
    repair = fix(log.location, gold_2023)
    beside = {"misquote_rate": repair.quotes.misquote_rate, "dropped": 2, "unread": 1, "failed": 2}
    assert (
        totals == {**score(repair, gold_2023), **beside} and totals["pAP"] == 7.5 / 12
    )  # the last pair has two answers
    assert cli("quotes", log.location, "--format", "json").json[0]["misquote_rate"] == 2 / 10
    assert next(s for s in log.samples if s.id == QADR).scores["answers"].answer.endswith("\nليلة القدر")
    prompts = Prompts(gold_2023)
    assert prompts.messages(prompts.items[0]) in [request["messages"] for request in model.requests]


@pytest.mark.parametrize("task", ["whole", "retrieval"])
def test_questions_with_the_passages_of_a_run(qrcd, evaluate, model, tmp_path, task):
    model.script[QADR] = [completion("1. «ليلة القدر» (97:1)\n2. «قارون» (28:79)") for _ in range(6)]
    found = write(tmp_path / "found.tsv", "114\tQ0\t28:76-81\t1\t1\tx\n")
    asked = ["114", "126", "260"]
    log, totals = evaluate(task, {"split": "2023/dev", "retrieved": str(found)}, sample_id=asked, epochs=2)
    gold = load_split(f"2023-{task}/dev")
    repair = fix(log.location, gold)
    expected = score(repair, gold, only_answered=True)
    assert {key: totals[key] for key in expected} == pytest.approx(expected) and 0 < min(
        expected.values()
    ) < 1
    assert totals["inside_shown"] == repair.quotes.inside_shown == 1 / 6


def test_a_split_of_another_task_is_named(evaluate):
    with pytest.raises(Exception, match="not of reading"):
        evaluate("reading", {"split": "2023-retrieval/dev"})


def test_a_damaged_log_is_refused(evaluate, tmp_path):
    assert "Inspect does not take it" in cli("quotes", write(tmp_path / "log.eval", b"PK\x03\x04")).err
