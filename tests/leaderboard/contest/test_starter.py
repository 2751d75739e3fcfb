"""What `leaderboard init` writes."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml

from leaderboard.entries.config import read_config
from tests.leaderboard.conftest import run_all
from tests.support import ROOT, leaderboard, write, write_gold_2023


def test_the_copy_of_the_program_that_init_writes_runs(tmp_path):
    leaderboard("init", tmp_path)
    wheel = tmp_path / tomllib.loads((tmp_path / "leaderboard.toml").read_text("utf-8"))["install"]
    install = ["pip", "install", "--no-index", "--no-deps", "--no-compile", "--target", "there", wheel]
    subprocess.run([sys.executable, "-m", *install], cwd=tmp_path, check=True, capture_output=True)
    done = subprocess.run(
        [sys.executable, "there/bin/leaderboard", "check"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": "there"},
        capture_output=True,
        text=True,
    )
    assert done.stdout == "Checked 1 submission with 2 runs: no fault.\n"


def test_the_commands_that_a_new_contest_prints_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    leaderboard("init", "--install", "qrcd-eval")
    for board in ("practice", "final"):
        shutil.copy(f"submissions/organisers-whole-passage/{board}.json", f"my-{board}-run.json")
    printed = "".join((tmp_path / name).read_text("utf-8") for name in ("README.md", "leaderboard.toml"))
    commands = [
        shlex.split(line)
        for line in re.findall("(?:^|# `)((?:qrcd-eval|leaderboard) [^`\n]*)", printed, re.M)
    ]
    assert [command[1] for command in commands] == ["add", "score", "data"]
    run_all([*commands, ["leaderboard", "check"]])


def test_init_replaces_nothing(tmp_path):
    mine = write(tmp_path / "README.md", "mine")
    done = leaderboard("init", tmp_path, "--install", "qrcd-eval")
    assert done.code == 1 and list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"


@pytest.mark.parametrize("name", ["proposal.yml", "submissions.yml", "pages.yml"])
def test_this_repository_has_the_jobs_that_init_writes(tmp_path, name):
    leaderboard("init", tmp_path, "--install", ".")
    ours, theirs = (yaml.safe_load((r / ".github/workflows" / name).read_bytes()) for r in (ROOT, tmp_path))
    assert (ours["jobs"], ours.get("permissions")) == (theirs["jobs"], theirs.get("permissions"))
    assert "pull_request_target" not in ours[True] | theirs[True]  # YAML reads `on` as true


@pytest.mark.parametrize("edition", ["2023", "2023-whole"])
def test_init_takes_the_organisers_own_gold_and_keeps_it_out_of_git(tmp_path, monkeypatch, qrcd, edition):
    monkeypatch.chdir(tmp_path)
    gold = write_gold_2023(tmp_path / "my gold [1].jsonl")
    named = ["--edition", edition] if edition == "2023-whole" else []
    done = leaderboard("init", "--gold", gold, "--install", "qrcd-eval", *named)
    assert done.code == 0 and f"rules of {edition}" in done.out, done.err
    (board,) = read_config(tmp_path / "leaderboard.toml").listed
    assert (board.edition.name, board.secret, board.gold_file.read_bytes()) == (
        edition,
        True,
        gold.read_bytes(),
    )
    assert "no fault" in leaderboard("check").out and leaderboard("build").code == 0
    subprocess.run("git init -q && git add --all", shell=True, check=True)
    assert subprocess.run(["git", "grep", "-l", "start_char"], capture_output=True).stdout == b""
    assert "practice" not in (tmp_path / "README.md").read_text("utf-8")


def test_gold_of_2023_is_never_scored_by_the_rules_of_2022(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gold = write_gold_2023(tmp_path / "gold.jsonl")
    assert leaderboard("init", "--gold", gold, "--edition", "2022").code == 1
    assert leaderboard("init", "--install", "qrcd-eval").code == 0
    write(tmp_path / "secret/final.jsonl", gold.read_bytes())
    for command in ("check", "build", "bundle"):
        done = leaderboard(command)
        assert done.code == 1 and 'Set edition = "2023"' in done.err, command
