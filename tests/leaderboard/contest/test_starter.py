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

from tests.leaderboard.conftest import run_all
from tests.support import ROOT, leaderboard, write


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
    assert [command[1] for command in commands] == ["score", "add", "data"]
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
