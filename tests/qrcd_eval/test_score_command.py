import csv
import json

import pytest

from qrcd_eval import score
from tests.support import EXAMPLE, QADR, SAMPLE, cli, data_file, example, ranked, write


def test_the_headline(qrcd):
    done = cli("score", data_file("MatMulMan_rejectAll.json"))
    assert "2022/test 238 0.567 0.269 0.502" in " ".join(done.out.split())
    assert "Split 2022/test" in done.err and "qrcd:2022|gold:c84cda22|seg:table|rules:1" in done.out


def test_json_has_one_object_a_run_at_full_precision():
    first, second = cli("score", EXAMPLE, EXAMPLE, "--format", "json").json
    assert list(first) == ["run", "split", "pairs", "missing", "pRR", "exact_match", "f1", "signature"]
    assert first == second == score(EXAMPLE).to_dict()


def test_the_organisers_call_of_2022():
    done = cli("score", "--run_file", EXAMPLE, "--gold_answers_file", SAMPLE.path)
    assert done.out.splitlines()[-1] == json.dumps(score(EXAMPLE).totals)


def test_the_organisers_call_of_2023(qrcd):
    gold = data_file("QQA23_TaskB_qrcd_v1.2_test_gold_preprocessed.jsonl")
    call = "score", "--run_file", data_file("Gym_run0.json"), "--gold_answers_file", gold
    assert cli(*call).out.endswith("\npAP@10 = 0.461\n")
    shorter = cli(*call, "--cutoff_rank", 1).out
    assert "|cutoff:1" in shorter and shorter.splitlines()[-1].startswith("pAP@1 = 0.")


def test_per_pair_scores(tmp_path):
    cli("score", EXAMPLE, "--per-pair", tmp_path / "pairs.tsv")
    rows = list(csv.DictReader((tmp_path / "pairs.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) == 12
    assert rows[0] == {"run": str(EXAMPLE), "pq_id": QADR, "pRR": "1.0", "exact_match": "1.0", "f1": "1.0"}


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("table", "=[red]a_b|<i>\\x1b"),
        ("tsv", "\n'=[red]a_b|<i>\\x1b.json\t"),
        ("markdown", r"| =\[red\]a\_b\|&lt;i&gt;\\x1b |"),
        ("latex", r"={[}red{]}a\_b\textbar{}\textless{}i\textgreater{}\textbackslash{}x1b &"),
    ],
)
def test_a_runs_name_stays_text(tmp_path, monkeypatch, style, expected):
    monkeypatch.chdir(tmp_path)
    assert (
        expected
        in cli("score", write(tmp_path / "=[red]a_b|<i>\x1b.json", example()).name, "--format", style).out
    )


@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "cp1252"])
@pytest.mark.parametrize("command", [["score"], ["validate"], ["explain", QADR]])
def test_an_answer_stays_text_in_any_terminal(tmp_path, encoding, command):
    run = write(tmp_path / "run.json", example() | {QADR: ranked("[red]\x1b[2J\ud800 ليلة")})
    done = cli(command[0], run, *command[1:], encoding=encoding)
    assert done.code == 0 and "[red]\\x1b[2J\\ud800" in done.out + done.err


def test_the_count_of_missing_pairs_stands_beside_the_score(tmp_path):
    shown = cli("score", write(tmp_path / "run.json", {QADR: ranked("ليلة القدر")})).out
    assert "Missing" in shown and "12 11 0.083" in " ".join(shown.split())


def test_a_bad_run_does_not_hide_a_good_one(tmp_path):
    done = cli("score", tmp_path / "absent.json", EXAMPLE, "--format", "json")
    assert (done.code, len(done.json)) == (1, 1)


def test_mistaken_files_get_one_line(tmp_path):
    for arguments, cause in [
        ([tmp_path], "folder"),
        ([tmp_path / "absent.json"], "no such file"),
        ([SAMPLE.path, "--gold", EXAMPLE], "swapped"),
        ([EXAMPLE, "--gold", tmp_path], "folder"),
    ]:
        for command in ("score", "validate"):
            done = cli(command, *arguments)
            assert (done.code, (done.out + done.err).count("\n")) == (1, 1)
            assert cause in done.out + done.err


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        [EXAMPLE, "--split", "dev"],
        [EXAMPLE, "--split", "sample", "--gold", "g"],
        [EXAMPLE, "--edition", "2024"],
    ],
)
def test_a_wrong_call_exits_with_2(arguments):
    assert cli("score", *arguments).code == 2


@pytest.mark.parametrize(
    "call",
    ["score RUN --per-pair", "fix RUN -o", "fuse RUN -o", "explain RUN --html", "compare RUN RUN --plot"],
)
def test_no_command_writes_over_an_input(tmp_path, call):
    run, gold = (
        write(tmp_path / "run.json", example()),
        write(tmp_path / "gold.jsonl", SAMPLE.path.read_bytes()),
    )
    (tmp_path / "link.json").symlink_to(run)
    before = run.read_bytes(), gold.read_bytes()
    for target in (run, gold, tmp_path / "link.json", tmp_path):
        done = cli(*(run if word == "RUN" else word for word in call.split()), target, "--gold", gold)
        assert done.code == 1 and "write" in done.err
    assert (run.read_bytes(), gold.read_bytes()) == before


def test_an_output_that_the_system_refuses_gets_one_line(tmp_path):
    done = cli("score", EXAMPLE, "--per-pair", tmp_path / ("x" * 300))
    assert (done.code, done.err.count("\n")) == (1, 1) and "too long" in done.err.lower()
