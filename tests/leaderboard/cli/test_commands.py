import csv
import json
import re
import shutil
import subprocess
import sys
import tomllib
from datetime import date

import pytest

from leaderboard.entries.config import read_config
from leaderboard.entries.submissions import read_submission, read_submissions
from leaderboard.scores.pipeline import assess
from qrcd_eval import compare, score
from qrcd_eval.api import read_run
from tests.leaderboard.conftest import CONFIG
from tests.support import (
    EXAMPLE,
    QADR,
    ROOT,
    SAMPLE,
    baselines,
    cli,
    example,
    gold_record,
    leaderboard,
    ranked,
    write,
    write_gold,
)

METADATA = "submissions/beta-example/submission.toml"


def test_the_standings(repo):
    assert "example" in repo.build().out
    assert [(row["rank"], row["system"], row["kind"], row["like_best"]) for row in repo.rows()] == [
        (1, "gold", "participant", True),
        (1, "top", "reported", None),
        (3, "example", "participant", False),
        (4, "whole", "baseline", False),
        (5, "low", "reported", None),
    ]
    assert repo.rows()[2]["pRR"] == score(EXAMPLE)["pRR"]
    assert repo.rows()[2]["ci_low"] == cli("score", EXAMPLE, "--ci", "--format", "json").json[0]["ci_low"]


def test_a_submitters_command_is_shown_and_never_run(repo):
    mark = repo.root / "ran"
    repo.add(example(), "Beta", "example", "--replace", "--command", f"touch {mark}")
    assert repo.call("check").out == "Checked 3 submissions with 3 runs: no fault.\n"
    assert repo.build().code == 0
    assert f"touch {mark}" in (repo.site / "systems/beta-example.html").read_text("utf-8")
    assert not mark.exists()


def test_a_run_that_is_also_reported_appears_once_if_its_scores_agree(repo):
    repo.edit("submissions/alpha-gold/submission.toml", '.json"', '.json"\nreported_as = "Old/top"')
    repo.build()
    assert [(row["system"], row["source"]) for row in repo.rows()[:2]] == [
        ("gold", "https://example.org/a"),
        ("example", None),
    ]
    repo.edit(METADATA, '.json"', '.json"\nreported_as = "Old/low"')
    assert "has other scores" in repo.call("check").err


def test_add_refuses_and_writes_nothing(repo):
    before = sorted(repo.submissions.rglob("*"))
    assert "[no-answers]" in repo.add(example() | {QADR: []}, "New", "bad").err
    assert "no web address" in repo.add(example(), "New", "bad", "--link", "paper=javascript:alert(1)").err
    assert "--replace" in repo.add(example(), "Beta", "example").err
    assert "--folder" in repo.add(example(), "beta", "Example").err
    assert "--folder" in repo.add(example(), "New", "bad", "--folder", "../out").err
    assert "same team" in repo.add(example(), "Beta", "example", "--folder", "other").err
    assert "no published" in repo.add(example(), "New", "claim", "--reported-as", "Old/top").err
    assert sorted(repo.submissions.rglob("*")) == before


def test_names_in_arabic_letters_get_folders_of_their_own(repo):
    assert repo.add(example(), "فريق", "أول").code == repo.add(example(), "فريق", "ثان").code == 0
    assert "5 submissions" in repo.call("check").out


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("version = 1", "version = 2", "Upgrade"),
        ("version = 1", "version = 1\npRR = 0.99", "unknown key pRR"),
        ('team = "Beta"', "", "team is missing"),
        ('team = "Beta"', "team = 5", "team must be text"),
        ('team = "Beta"', 'team = "Beta', "not valid TOML"),
        ('team = "Beta"', 'team = "Beta"\nkind = "reported"', "kind must be"),
        ('"Beta"\nsystem = "example"', '"alpha"\nsystem = "gold"', "same team and system"),
        ("runs.sample", 'runs."2022/dev"', "no board 2022/dev"),
        ("sample.json", "../alpha-gold/sample.json", "leaves"),
        ("sample.json", str(EXAMPLE), "leaves"),
        ("sample.json", "absent.json", "no such file"),
        ("sample.json", "submission.toml", "must end in .json"),
        ('file = "sample.json"', 'url = "https://example.org/r.json"', "sha256"),
        ('file = "sample.json"', f'url = "file:///r.json"\nsha256 = "{"0" * 64}"', "no web address"),
        ("[runs", '[links]\npaper = "javascript:alert(1)"\n[runs', "no web address"),
    ],
)
def test_bad_metadata_fails_naming_the_entry(repo, old, new, words):
    repo.edit(METADATA, old, new)
    done = repo.call("check")
    assert done.code == 1 and "beta-example" in done.err and words in done.err


def test_all_mistakes_of_the_metadata_come_at_once(repo):
    typos = 'version = 1\ndate = 2026-12-12\nteam = "Beta"\nextra_data = "TyDi"\nkind = "participants"\n'
    write(repo.root / METADATA, typos + 'sytem = "BERT"\n[runs.sample]\nfile = "sample.json"')
    said = repo.call("check").err
    assert "has 3 mistakes" in said and "unknown key sytem; did you mean system?" in said
    assert "extra_data must be a list" in said and 'participant or baseline, not "participants"' in said
    repo.edit(METADATA, "file =", "fiel =")
    assert "[runs.sample]: unknown key fiel; did you mean file?" in repo.call("check").err


@pytest.mark.parametrize("name", ["submission", "Submissions", "sumbissions"])
def test_an_entry_in_a_misspelt_folder_is_refused(repo, name):
    if (repo.root / name).exists():
        pytest.skip("this file system ignores case")
    (repo.root / name).mkdir()
    (repo.submissions / "beta-example").rename(repo.root / name / "beta-example")
    done = repo.call("check")
    assert done.code == 1 and f"{name} is not read, so it enters nothing" in done.err


def test_a_run_beyond_max_runs_is_a_fault_until_a_maintainer_accepts_it(repo):
    write(repo.config, CONFIG + "max_runs = 2")
    assert repo.add(example(), "Beta", "base", "--kind", "baseline").code == 0
    assert "max_runs" not in repo.add(example(), "Beta", "second").err
    assert "no fault" in repo.call("check").out
    assert "3 runs of Beta, but max_runs is 2" in repo.add(example(), "Beta", "third").err
    done = repo.call("check")
    assert done.code == 1 and "3 runs of Beta, but max_runs is 2" in done.err
    repo.call("accept")
    done = repo.call("check")
    assert done.code == 0 and "max_runs is 2" in done.err and done.out.endswith(": 1 warning.\n")


def test_a_link_out_of_the_folder_is_refused(repo):
    run = repo.submissions / "beta-example/sample.json"
    run.unlink()
    run.symlink_to(EXAMPLE)
    assert "leaves" in repo.call("check").err


def test_a_bad_run_fails_the_build_and_leaves_the_old_site_whole(repo):
    repo.build()
    before = repo.files(), (repo.root / "scores.json").read_bytes()
    write(repo.submissions / "beta-example/sample.json", example() | {QADR: []})
    for done in (repo.build(), repo.call("check")):
        assert done.code == 1 and "beta-example" in done.err
    assert (repo.files(), (repo.root / "scores.json").read_bytes()) == before


@pytest.mark.parametrize(
    ("old", "new"),
    [('"pRR": 1.0', '"pRR": 0.9'), ('"interval": [1.0', '"interval": [0.5'), ('sums": [1.0', 'sums": [0.0')],
)
def test_check_finds_a_stored_score_that_differs(repo, old, new):
    repo.build()
    repo.edit("scores.json", old, new)
    done = repo.call("check")
    assert done.code == 1 and "alpha-gold" in done.err and "differ" in done.err


@pytest.mark.parametrize(
    "content", ["[]", '{"version": 1, "boards": {"sample": {}}}', '{"version": 9}', "<<<<"]
)
def test_a_record_that_cannot_be_read_is_not_replaced(repo, content):
    record = write(repo.root / "scores.json", content)
    assert "scores.json" in repo.build().err and record.read_text() == content


def test_only_new_and_changed_runs_are_scored(repo):
    assert "3 runs newly scored" in repo.build().err
    assert "newly scored" not in repo.build().err
    repo.add(example() | {QADR: ranked("شهر")}, "Beta", "example", "--replace")
    assert "1 run newly scored" in repo.build().err
    repo.edit("scores.json", "rules:1", "rules:0")
    assert "3 runs newly scored" in repo.build().err


def test_the_same_input_gives_the_same_bytes_with_or_without_a_record(repo):
    repo.build()
    first = repo.files()
    shutil.rmtree(repo.site)
    repo.build()
    assert repo.files() == first


def test_it_deletes_and_replaces_only_its_own_files(repo):
    mine = write(repo.site / "index.html", "mine")
    assert repo.build().code == 1 and mine.read_text() == "mine"
    mine = mine.rename(repo.site / "CNAME")
    repo.build()
    shutil.rmtree(repo.submissions / "beta-example")
    repo.build()
    assert mine.exists() and not list(repo.site.rglob("*beta*"))


def test_a_run_by_address(repo, server, no_data):
    run = json.dumps(example() | {QADR: ranked("ليلة")}).encode()
    repo.add(run, "Far", "away", "--url", f"{server.url}/run.json")
    assert [path.name for path in (repo.submissions / "far-away").iterdir()] == ["submission.toml"]
    server.replies = {"/run.json": [b"{}", run]}
    assert "wrong checksum" in repo.build().err
    assert repo.build().code == 0 and [path.read_bytes() for path in no_data.rglob("*.json")] == [run]


def test_a_name_is_no_formula_in_the_csv(repo):
    repo.add(example(), "=1+1", "@cmd")
    repo.build()
    rows = csv.DictReader((repo.site / "standings.csv").read_text("utf-8").splitlines())
    assert ("'=1+1", "'@cmd") in [(row["team"], row["system"]) for row in rows]


def test_this_repositorys_submissions_are_sound(qrcd):
    done = leaderboard("check", "--config", ROOT / "leaderboard.toml")
    assert (done.code, done.err) == (0, "")


def test_this_repository_builds_without_data_or_network(no_data, tmp_path):
    shutil.copytree(ROOT / "submissions", tmp_path / "submissions")
    for name in ("leaderboard.toml", "board/scores.json", "board/published.tsv"):
        write(tmp_path / name, (ROOT / name).read_bytes())
    done = leaderboard("build", "-o", tmp_path / "site", "--config", tmp_path / "leaderboard.toml")
    assert done.code == 0 and "Updated" not in done.err
    boards = json.loads((tmp_path / "site/standings.json").read_bytes())["boards"]
    assert [sum(bool(row["source"]) for row in board["rows"]) for board in boards[:5]] == [30, 3, 18, 0, 13]
    front_page = [tmp_path / "site/index.html", *(tmp_path / "site/static").iterdir()]
    assert sum(path.stat().st_size for path in front_page) < 400_000


def test_replacing_a_run_renews_the_date_and_keeps_the_other_metadata(repo):
    repo.add(example(), "New", "one", "--date", "2024-01-01", "--link", "a=https://example.org/a")
    repo.add(example(), "New", "one", "--replace", "--date", "2024-01-02", "--extra-data", "A")
    path, today = repo.submissions / "new-one/submission.toml", date.today()
    assert tomllib.loads(path.read_text("utf-8"))["date"] == date(2024, 1, 2)
    repo.add(example(), "New", "one", "--replace", "--link", "b=https://example.org/b", "--extra-data", "B")
    kept = tomllib.loads(path.read_text("utf-8"))
    assert kept["date"] >= today
    assert (list(kept["links"]), kept["extra_data"]) == (["a", "b"], ["A", "B"])


def test_an_entry_can_name_outside_texts_and_say_that_it_came_after_the_task(repo):
    repo.add(example(), "New", "one", "--outside-text", "A", "--outside-text", "B", "--after-task")
    boards = read_config(repo.config).boards
    new, old = (read_submission(repo.submissions / name, boards) for name in ("new-one", "beta-example"))
    assert (new.outside_text, new.after_task) == (("A", "B"), True)
    assert (old.outside_text, old.after_task) == ((), False)


def test_published_rows_of_no_board_are_mentioned(repo):
    repo.edit("published.tsv", "edition\tsplit", "Edition\t split ")
    repo.edit("published.tsv", "sample\tOld\tlow", "Sample\tOld\tlow")
    assert "published.tsv, line 3" in repo.build().err and len(repo.rows()) == 4


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Old\tlow", "\tlow", "team is empty"),
        ("0.10", "0,10", "pRR is 0,10"),
        ("low", "top", "Old/top is listed"),
    ],
)
def test_a_bad_published_row_is_named(repo, old, new, words):
    repo.edit("published.tsv", old, new)
    done = repo.call("check")
    assert done.code == 1 and f"published.tsv, line 3: {words}" in done.err


def test_a_killed_first_add_leaves_nothing_in_the_way(repo):
    dies = "import os, leaderboard.entries.intake as i; i.read_submission = lambda *_: os._exit(9)"
    dies += "; import leaderboard.__main__"
    arguments = ["add", EXAMPLE, "--team", "New", "--system", "one", "--config", repo.config]
    assert subprocess.run([sys.executable, "-c", dies, *arguments], cwd=ROOT, check=False).returncode == 9
    assert list(repo.submissions.glob(".*.partial"))
    assert "3 submissions" in repo.call("check").out
    assert repo.add(example(), "New", "two").code == 0
    assert not list(repo.submissions.rglob("*.partial"))


def test_a_folder_without_its_metadata_can_be_added_again(repo):
    (repo.root / METADATA).unlink()
    assert "`leaderboard add` for it again" in repo.call("check").err
    assert repo.add(EXAMPLE.read_bytes(), "Beta", "example").code == repo.call("check").code == 0


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("closes = 2024-05-31T23:59:59", "closes needs a time zone"),
        ("closes = 2024-05-31", "closes must be a time"),
        ("opens = 2024-06-01T00:00:00Z\nreveal = 2024-05-01T00:00:00Z", "after opens"),
        ("closes = 9999-12-31T23:59:59Z", "between the years"),
        ("max_runs = 0", "at least 1"),
        ("official_runs = 0", "at least 1"),
        ("max_run = 2\ndecimals = 9", "2 mistakes: (1) [[boards]] 1: decimals must be at most 6"),
        ('segmenter = "other"', "segmenter must be"),
    ],
)
def test_bad_settings_of_a_board_are_named(tmp_path, lines, words):
    done = leaderboard("check", "--config", write(tmp_path / "leaderboard.toml", CONFIG + lines))
    assert done.code == 1 and words in done.err


def test_a_board_outside_the_quran_names_its_segmenter(tmp_path):
    write_gold(tmp_path / "gold.jsonl", gold_record("a_1", "ركب الحاسوب الطائرة.", "الطائرة"))
    settings = 'version = 1\ntitle = "T"\n[[boards]]\nsplit = "own"\nedition = "2022"\ngold = "gold.jsonl"\n'
    config = ("--config", write(tmp_path / "leaderboard.toml", settings))
    add = ("add", write(tmp_path / "run.json", {"a_1": ranked("الطائرة")}), "--team", "T", "--system", "S")
    refusal = leaderboard(*add, *config).err
    assert 'segmenter = "none"' in refusal
    write(config[1], settings + 'segmenter = "none"')
    assert leaderboard(*add, *config).code == 0
    table = leaderboard("build", "-o", tmp_path / "site", *config).out
    assert "1.000" in table and "seg:none" in table


def test_the_manuals_settings_and_entry_can_be_read(tmp_path):
    settings, entry = (
        re.findall("```toml\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)[0]
        for page in ("organising/hosting.md", "systems/submitting.md")
    )
    assert list(read_config(write(tmp_path / "leaderboard.toml", settings)).boards) == ["2022/test", "final"]
    write(tmp_path / "mine/submission.toml", entry.replace("…", "0" * 64))
    write(tmp_path / "mine/2022-dev.json", "{}")
    read = read_submission(tmp_path / "mine", read_config(ROOT / "leaderboard.toml").boards)
    assert (list(read.runs), read.after_task) == (["2022/dev", "2022/test"], True)


def test_each_run_keeps_its_own_command(repo):
    write(repo.config, CONFIG + '[[boards]]\nsplit = "own"\nedition = "2022"\ngold = "own.jsonl"')
    write_gold(repo.root / "own.jsonl", gold_record("97:1-5_1", SAMPLE.items[QADR].passage, "ليلة القدر"))
    other = write(repo.root / "other.json", {"97:1-5_1": ranked("ليلة")})

    def commands(*given):
        assert repo.call("add", *given, "--team", "T", "--system", "S", "--replace").code == 0
        entry = read_submission(repo.submissions / "t-s", read_config(repo.config).boards)
        return [entry.command, *(run.command for run in entry.runs.values())]

    assert commands(EXAMPLE, other, "--command", "a", "--command", "b") == ["", "a", "b"]
    assert commands(other, "--split", repo.root / "own.jsonl") == ["", "a", ""]
    assert commands(EXAMPLE, other, "--command", "both") == ["both", "", ""]


def test_an_address_without_a_commit_is_said_to_drift(repo):
    assert "can drift" in repo.add(example(), "A", "a", "--url", "https://example.org/raw/main/r.json").err
    assert not repo.add(example(), "B", "b", "--url", f"https://example.org/raw/{'a' * 40}/r.json").err


def test_this_repositorys_runs_each_give_a_command_for_their_own_split():
    config = read_config(ROOT / "leaderboard.toml")
    for entry in read_submissions(config.submissions, config.boards)[0]:
        assert not entry.command, entry.slug
        for board, run in entry.runs.items():
            parts = set(re.findall(r"--split \S+/(\S+)", run.command))
            assert run.url or parts == {board.rpartition("/")[2]}, (entry.slug, board)


@pytest.mark.parametrize("name", ["overlap", "whole-passage", "retrieval-bm25-2", "answer-abstain"])
def test_the_command_of_a_quick_baseline_makes_its_dev_run(tmp_path, monkeypatch, qrcd, name):
    monkeypatch.chdir(tmp_path)
    entry = read_submission(
        ROOT / f"submissions/baseline-{name}", read_config(ROOT / "leaderboard.toml").boards
    )
    run = next(run for board, run in entry.runs.items() if board.endswith("dev"))
    for step in run.command.split("&&"):
        assert baselines(*step.split()[1:]).code == 0
    assert read_run(step.split()[-1]).ranking() == read_run(run.path).ranking()


def test_the_whole_tasks_board_has_the_intervals_and_gaps_of_compare(qrcd):
    config = read_config(ROOT / "leaderboard.toml")
    (table,) = assess(config, rescore=False, only=config.boards["2023-whole/test"]).standings
    rows = table.rows[:2]
    compared = compare(
        [row.submission.runs["2023-whole/test"].path for row in reversed(rows)], "2023-whole/test"
    )
    assert compared.metric == "pF" and table.rows[-1].value == 0
    assert rows[1].score.interval == pytest.approx(compared.intervals[0])
    (gap,) = compared.differences
    assert (rows[1].gap.difference, *rows[1].gap.interval) == pytest.approx((gap.difference, *gap.interval))
    assert rows[1].gap.difference == pytest.approx(rows[1].totals["pF"] - rows[0].totals["pF"])
