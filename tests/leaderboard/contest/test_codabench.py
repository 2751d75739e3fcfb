"""The Codabench bundle, unpacked and run by a Python that has no packages."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from qrcd_eval import load_gold, load_split, score, validate
from qrcd_eval.io import TextFile
from qrcd_eval.registry import EDITIONS
from tests.support import (
    EXAMPLE,
    QADR,
    ROOT,
    SAMPLE,
    cli,
    data_file,
    example,
    gold_record,
    leaderboard,
    ranked,
    spans,
    write,
    write_gold,
    write_gold_2023,
)

HEAD = 'version = 1\ntitle = "مسابقة: one"\n[[boards]]\n'
SECRET = 'split = "final"\nedition = "{}"\ngold = "gold"\ninput = "input"\nsecret = true\n'


class Bundle:
    def __init__(self, root, board, *options):
        config = write(root / "leaderboard.toml", HEAD + board)
        done = leaderboard("bundle", "-o", root / "bundle.zip", "--config", config, *options)
        assert done.code == 0, done.err
        self.folder, self.app = root / "unpacked", root / "app"
        zipfile.ZipFile(root / "bundle.zip").extractall(self.folder)
        self.competition = yaml.safe_load((self.folder / "competition.yaml").read_bytes())
        self.overview = (self.folder / "overview.md").read_text("utf-8")
        (task,) = self.competition["tasks"]
        shutil.copytree(self.folder / task["scoring_program"], self.app / "program")
        shutil.copytree(self.folder / task["reference_data"], self.app / "input/ref")

    def commands(self):
        return [shlex.split(line) for line in re.findall("^(?:pip|qrcd-eval) .*", self.overview, re.M)]

    def submit(self, files):
        """The scores, if any, and all that was printed."""
        for name, content in files.items():
            write(self.app / "input/res" / name, content)
        command = yaml.safe_load((self.app / "program/metadata.yaml").read_bytes())["command"]
        python, *arguments = shlex.split(command.replace("/app/", "./"))
        assert python == "python3"
        done = subprocess.run(
            [sys.executable, "-S", *arguments], cwd=self.app, env={}, capture_output=True, encoding="utf-8"
        )
        scores = self.app / "output/scores.json"
        assert scores.exists() == (done.returncode == 0) and "Traceback" not in done.stderr, done.stderr
        return json.loads(scores.read_bytes()) if scores.exists() else None, done.stdout + done.stderr


def secret_bundle(root, gold, edition="2022", more="", *options):
    assert cli("data", "input", write(root / "gold", gold.read_bytes()), "-o", root / "input").code == 0
    return Bundle(root, SECRET.format(edition) + more, *options)


def test_it_scores_2022_and_rounds_on_a_secret_board(tmp_path):
    scores, _ = secret_bundle(tmp_path, SAMPLE.path).submit(
        {"mine/run.json": example(), "__MACOSX/mine/._run.json": "", "metadata": ""}
    )
    assert scores == {"pRR": 0.705, "exact_match": 0.333, "f1": 0.663}


def test_it_scores_2023(tmp_path):
    gold = load_gold(write_gold_2023(tmp_path / "2023.jsonl"))
    run = {pair.pq_id: spans(pair.passage, (1, 4)) for pair in gold}
    scores, _ = secret_bundle(tmp_path, gold.path, "2023", "decimals = 4").submit({"run.json": run})
    assert scores == {"pAP": round(score(run, gold)["pAP"], 4)} and scores["pAP"] > 0


def test_it_scores_retrieval_and_keeps_findings_that_need_the_gold_to_itself(tmp_path):
    qrels = write(tmp_path / "qrels", "1 0 2:1-2 1\n2 0 -1 1\n")
    run = "1 Q0 2:1-2 1 0.5 t\n1 Q0 2:3-5 2 0.5 t\n2 Q0 -1 1 1.0 t\n"
    scores, printed = secret_bundle(tmp_path, qrels, "2023-retrieval").submit({"run.tsv": run})
    assert scores == dict.fromkeys(["MAP_all_questions", "MRR_all_questions", "MAP", "MRR"], 0.75)
    with_gold = validate(tmp_path / "app/input/res/run.tsv", load_gold(qrels)).findings
    assert next(f.message for f in with_gold if f.code == "tied-score") not in printed


def test_it_scores_a_retrieval_split_exactly(tmp_path, qrcd):
    run = data_file("bigIR_BM25.tsv")
    bundle = Bundle(tmp_path, 'split = "2023-retrieval/dev"')
    assert bundle.submit({"run.tsv": run.read_bytes()})[0] == score(run).totals
    assert len(list((bundle.folder / "public_data").glob("*.tsv"))) == 2


@pytest.mark.parametrize("own", [False, True])
def test_the_whole_task_is_entered_checked_and_bundled_like_any_other(tmp_path, qrcd, own):
    gold = load_split("2023-whole/test")
    pairs = {question.question_id: question.pairs[-1] for question in gold}
    run = {
        key: [span | {"passage": pair.pq_id.partition("_")[0]} for span in spans(pair.passage, (0, 2))]
        for key, pair in pairs.items()
    }
    board, totals = 'split = "2023-whole/test"', score(run, gold).totals
    if own:
        write(tmp_path / "gold", gold.path.read_bytes())
        write(
            tmp_path / "input", gold.task.job("inspection").input_of(gold.task, TextFile.read(gold.path))[0]
        )
        board, totals = SECRET.format("2023-whole"), {key: round(value, 3) for key, value in totals.items()}
    bundle, config = Bundle(tmp_path, board), ("--config", tmp_path / "leaderboard.toml")
    assert bundle.submit({"run.json": run})[0] == totals and totals["pAP"] > 0
    given = [path for path in (bundle.folder / "public_data").iterdir() if path.suffix != ".whl"]
    assert len(given) == (1 if own else 2) and not any(b"pq_id" in path.read_bytes() for path in given)
    path = bundle.app / "input/res/run.json"
    assert leaderboard("add", path, "--team", "T", "--system", "S", *config).code == 0
    assert "no fault" in leaderboard("check", *config).out
    assert f"| 1 | T | S | **{totals['pF']:.3f}** |" in leaderboard("table", *config).out


def test_it_scores_one_of_qrcds_splits_exactly_and_hands_out_only_its_input(tmp_path, qrcd):
    run = (ROOT / "submissions/baseline-overlap/2022-test.json").read_bytes()
    bundle = Bundle(tmp_path, 'split = "2022/test"')
    assert bundle.submit({"run.json": run})[0] == score(json.loads(run), load_split("2022/test")).totals
    given = [path.read_bytes() for path in (bundle.folder / "public_data").iterdir() if path.suffix != ".whl"]
    assert given == [data_file("qrcd_v1.1_test_noAnswers.jsonl").read_bytes()]


@pytest.mark.parametrize("edition", EDITIONS)
def test_a_sealed_dev_split_holds_no_gold_and_takes_the_overviews_example(
    tmp_path, monkeypatch, qrcd, edition
):
    split = "sample" if edition == "2022" else f"{edition}/dev"
    bundle = Bundle(tmp_path, f'split = "{split}"\nreveal = 2999-01-01T00:00:00Z')
    shipped = [*(bundle.folder / "public_data").iterdir(), *(bundle.app / "input/ref").iterdir()]
    assert not any(b"start_char" in path.read_bytes() or "qrels" in path.name for path in shipped)
    example, _, check = re.findall("^```\n(.*?)\n```", bundle.overview, re.M | re.S)[0], *bundle.commands()
    monkeypatch.chdir(bundle.folder / "public_data")
    write(Path(check[2]), example)
    assert cli(*check[1:]).code == 0 and (b"pq_id" in Path(check[4]).read_bytes()) == edition.isdigit()
    assert set(bundle.submit({check[2]: example})[0].values()) == {0}


def test_a_participant_gets_findings_and_an_input_without_answers(tmp_path):
    write(tmp_path / "gold.jsonl", SAMPLE.path.read_bytes())
    bundle = Bundle(tmp_path, 'split = "own"\nedition = "2022"\ngold = "gold.jsonl"')
    scores, printed = bundle.submit({"run.json": example() | {QADR: []}})
    assert scores is None and f"error [no-answers] {QADR}" in printed
    assert not load_gold(bundle.folder / "public_data/input.jsonl").has_answers


def test_a_participant_sees_nothing_of_the_gold(tmp_path):
    bundle = secret_bundle(tmp_path, SAMPLE.path)
    gold, run = bundle.app / "input/ref/gold", bundle.app / "input/res/run.json"
    assert b"start_char" not in (bundle.folder / "public_data/input").read_bytes()
    run.parent.mkdir()
    run.symlink_to(gold)
    assert "exactly one .json run, but it holds 0" in bundle.submit({})[1]
    run.unlink()
    write(gold, gold.read_text("utf-8").replace('"text": "', '"text": "classified '))
    scores, printed = bundle.submit({"run.json": EXAMPLE.read_bytes()})
    assert scores is None and "Tell the organisers" in printed and "classified" not in printed


def test_the_competition_has_the_boards_phases_in_utc(tmp_path):
    rules = "opens = 2024-05-01T00:00:00+03:00\ncloses = 2024-05-31T23:59:59-12:00\n"
    rules += "reveal = 2024-06-03T00:00:00Z\nmax_runs = 3"
    bundle = secret_bundle(tmp_path, SAMPLE.path, "2022", rules, "--now", "2024-04-01T00:00:00Z")
    competition = bundle.competition
    assert (competition["version"], competition["title"]) == (2, "مسابقة: one")
    keys = ("start", "end", "max_submissions", "max_submissions_per_day")
    assert [tuple(map(phase.get, keys)) for phase in competition["phases"]] == [
        ("2024-04-30 21:00:00", "2024-06-01 11:59:59", 3, 3),
        ("2024-06-03 00:00:00", None, 3, 3),
    ]
    (table,) = competition["leaderboards"]
    assert table["hidden"] and [c["key"] for c in table["columns"]] == ["pRR", "exact_match", "f1", "in_time"]
    assert table["submission_rule"] == "Force_Latest_Multiple" and competition["registration_auto_approve"]
    named = [competition["image"], competition["terms"], competition["pages"][0]["file"]]
    assert all((bundle.folder / name).stat().st_size for name in named)


def test_no_limit_and_a_long_title_are_spelled_out_as_codabench_needs_them(tmp_path):
    competition = Bundle(tmp_path, f'split = "sample"\ntitle = "{"ق" * 65}"').competition
    assert competition["leaderboards"][0]["title"] == "ق" * 63 + "…"
    (phase,) = competition["phases"]
    assert phase["max_submissions"] == phase["max_submissions_per_day"] == 10_000


def test_a_sealed_bundle_has_no_gold_until_the_reference_data_is_replaced(tmp_path):
    before, after = ("--now", "2024-05-31T23:59:59Z"), ("--now", "2024-06-01T00:00:00Z")
    bundle = secret_bundle(tmp_path, SAMPLE.path, "2022", "reveal = 2024-06-01T00:00:00Z", *before)
    assert {path.name for path in (bundle.app / "input/ref").iterdir()} == {"input", "board.json"}
    assert "error [no-answers]" in bundle.submit({"run.json": example() | {QADR: []}})[1]
    scores, printed = bundle.submit({"run.json": example()})
    assert scores == {"pRR": 0, "exact_match": 0, "f1": 0} and "after the reveal" in printed

    again = (
        "bundle",
        "--reference-data",
        "-o",
        tmp_path / "r.zip",
        "--config",
        tmp_path / "leaderboard.toml",
    )
    assert "is sealed until" in leaderboard(*again, *before).err and not (tmp_path / "r.zip").exists()
    assert "holds the secret gold" in leaderboard(*again, *after).err
    zipfile.ZipFile(tmp_path / "r.zip").extractall(bundle.app / "input/ref")
    assert bundle.submit({})[0] == {"pRR": 0.705, "exact_match": 0.333, "f1": 0.663}


@pytest.mark.parametrize("edition", ["2022", "2023", "2023-retrieval"])
def test_the_overviews_commands_work_on_the_organisers_own_data(tmp_path, monkeypatch, edition):
    gold, run = tmp_path / "own", {"a_1": spans("ركب الحاسوب الطائرة .", (2, 2))}
    write_gold(
        gold, gold_record("a_1", "ركب الحاسوب الطائرة" + ("." if edition == "2022" else " ."), "الطائرة")
    )
    if edition == "2023-retrieval":
        gold, run = write(gold, "q1 0 2:1-2 1\n"), "q1\tQ0\t2:1-2\t1\t0.5\tt\n"
    board = f'split = "own"\nedition = "{edition}"\ngold = "own"\nsegmenter = "none"'
    bundle = Bundle(tmp_path, board)
    assert ("Q0" if edition == "2023-retrieval" else '"answer"') in bundle.overview
    monkeypatch.chdir(bundle.folder / "public_data")
    install, check = bundle.commands()
    write(Path(check[2]), run)
    assert zipfile.is_zipfile(install[2]) and cli(*check[1:], "--strict").code == 0


@pytest.mark.parametrize(
    ("board", "words"),
    [
        ('split = "sample"\nsegmenter = "farasa"', "needs Java"),
        (SECRET.format("2022"), "holds answers"),
        (SECRET.format("2022").replace('"gold"', '"absent"'), "is not here"),
    ],
)
def test_a_board_that_cannot_be_bundled_is_refused(tmp_path, board, words):
    for name in ("gold", "input"):
        write(tmp_path / name, SAMPLE.path.read_bytes())
    config = write(tmp_path / "leaderboard.toml", HEAD + board)
    assert words in leaderboard("bundle", "-o", tmp_path / "b.zip", "--config", config).err
    assert not (tmp_path / "b.zip").exists()


def test_while_sealed_the_scorers_clock_says_whether_a_run_is_in_time(tmp_path):
    phases = {"opens = 2998-01-01T00:00:00Z\ncloses = 2998-02-01T00:00:00Z": 0}
    phases |= {"closes = 2998-01-01T00:00:00Z": 1, "closes = 2024-01-01T00:00:00Z": 0}
    for at, (phase, in_time) in enumerate(phases.items()):
        bundle = Bundle(tmp_path / str(at), f'split = "sample"\nreveal = 2999-01-01T00:00:00Z\n{phase}')
        assert bundle.submit({"run.json": example()})[0]["in_time"] == in_time


def test_a_reveal_of_many_runs_keeps_and_checks_their_times(tmp_path):
    rules = "opens = 2024-05-01T00:00:00Z\ncloses = 2024-05-31T00:00:00Z\nreveal = 2024-06-01T00:00:00Z"
    bundle = secret_bundle(tmp_path, SAMPLE.path, "2022", rules, "--now", "2024-04-01T00:00:00Z")
    config, words = ("--config", tmp_path / "leaderboard.toml"), SAMPLE.items[QADR].passage.split()
    runs = [example() | {QADR: ranked(" ".join(words[n % 8 : 9 + n // 8]))} for n in range(32)]
    rows = ["File;Team;Entered"]
    for n, run in enumerate(runs):
        with zipfile.ZipFile(tmp_path / f"{n}.zip", "w") as archive:
            archive.writestr("run.json", json.dumps(run, indent=2))
        rows.append(f"{n}.zip;فريق {n // 2};2024-05-{max(n, 1):02} 12:00+03:00")
    table = tmp_path / "entries.csv"

    write(
        table,
        "\n".join(
            [*rows, "0.zip;A;2024-04-01T00:00Z", "0.zip;A;2024-05-02 12:00", "no.zip;A;2024-05-02T00:00Z"]
        ),
    )
    done = leaderboard("import", table, *config)
    assert re.findall(r"line (\d+): (\w+ \w+)", done.err)[:2] == [
        ("34", "entered lies"),
        ("35", "entered needs"),
    ]
    assert "line 36" in done.err and done.code == 1 and not (tmp_path / "submissions").exists()

    write(table, "\n".join(rows))
    for _ in range(2):
        done = leaderboard("import", table, *config)
        assert "Entered 32 runs" in done.out and done.err.count("is late") == 1
    assert leaderboard("table", *config).out.count("† |") == 1
    assert "31 runs" in leaderboard("bundle", "--reference-data", "-o", tmp_path / "r.zip", *config).err
    zipfile.ZipFile(tmp_path / "r.zip").extractall(bundle.app / "input/ref")
    timely, late = (bundle.submit({"run.json": run})[0] for run in runs[30:])
    assert (timely["in_time"], late["in_time"]) == (1, 0)
    assert timely["pRR"] == round(score(runs[30], SAMPLE)["pRR"], 3)
