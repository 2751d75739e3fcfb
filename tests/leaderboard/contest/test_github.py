"""A whole contest in local git repositories, run by the commands of the workflows that `init` writes."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from contextlib import chdir
from datetime import datetime, timedelta
from unittest.mock import patch

import pytest
import yaml

from qrcd_eval import load_gold, score
from tests.support import ROOT, Outcome, gold_run, leaderboard, ranked, write

START = datetime.fromisoformat("2024-05-01T12:00:00Z")  # it closes on day 28, and is revealed on day 30


def git(folder, *arguments):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Always(list):
    """A reply that the mock server gives as often as it is asked."""

    def pop(self, at):
        return json.dumps(self[at]).encode()


class Hub:
    """Stands in for GitHub: it hosts the repository, answers for pull requests, and runs the workflows."""

    def __init__(self, root, server):
        self.root, self.server, self.now, self.count = root, server, START, 0
        self.office, self.origin = root / "office", root / "origin.git"
        assert leaderboard("init", self.office, "--maintainer", "org").code == 0
        git(root, "init", "--bare", "-b", "main", self.origin)
        git(self.office, "init", "-b", "main")
        self.commit(self.office, "Start", "org")
        git(self.office, "push", self.origin, "main")

    def fresh(self, name):
        self.count += 1
        return self.root / f"{name}{self.count}"

    def clone(self):
        git(self.root, "clone", self.origin, folder := self.fresh("clone"))
        return folder

    def commit(self, folder, message, name):
        git(folder, "add", "--all")
        git(folder, "config", "user.name", name)
        git(folder, "config", "user.email", f"{name}@example.org")
        with patch.dict(os.environ, GIT_COMMITTER_DATE=START.isoformat()):  # a team can claim any time
            git(folder, "commit", "-m", message)

    def on_day(self, day):
        self.now = START + timedelta(days=day)

    def propose(self, account, team, run, tamper=lambda fork: None):
        fork, path = self.clone(), write(self.fresh("run").with_suffix(".json"), run)
        with chdir(fork):
            done = leaderboard("add", path, "--team", team, "--system", path.stem, "--date", self.now.date())
        assert (done.code, "late entry" in done.err) == (0, self.now > START + timedelta(days=28)), done.err
        tamper(fork)
        self.commit(fork, "Enter", account)
        request = {"number": self.count, "user": {"login": account}, "updated_at": self.now.isoformat()}
        request["head"] = {"sha": git(fork, "rev-parse", "HEAD")}
        git(fork, "push", "origin", f"HEAD:refs/pull/{self.count}/head")
        runs = {"workflow_runs": [{"created_at": self.now.isoformat()}]}
        self.reply(f"actions/runs?head_sha={request['head']['sha']}", runs)
        return request

    def reply(self, path, value):
        self.server.replies[f"/repos/org/task/{path}"] = Always([value])

    def merge(self, request, *, squash=False):
        folder = self.clone()
        git(folder, "fetch", "origin", f"pull/{request['number']}/head")
        how = ["--squash"] if squash else ["--no-ff", "--no-commit"]
        git(folder, "-c", "user.name=org", "-c", "user.email=org@example.org", "merge", *how, "FETCH_HEAD")
        self.commit(folder, "Merge", "org")
        git(folder, "push")
        merged = request | {"merged_at": self.now.isoformat()}
        self.reply(f"commits/{git(folder, 'rev-parse', 'HEAD')}/pulls", [merged])

    def check(self, request):
        return self.workflow("submissions.yml", request)[0]

    def deploy(self):
        """The final board as it is published, and the names of the site's files."""
        done, temp = self.workflow("pages.yml")
        assert done.code == 0, done.err
        self.log = done.out
        with tarfile.open(temp / "artifact.tar") as site:
            assert b"https://example.org/org/task" in site.extractfile("./submit.html").read()
            return json.load(site.extractfile("./standings.json"))["boards"][0], site.getnames()

    def workflow(self, name, request=None):
        """Runs main's steps until one fails. Of the actions, only the checkouts have something to do here."""
        workspace, temp = self.clone(), self.fresh("temp")
        temp.mkdir()
        context = {"github": {"token": "t", "event": {"pull_request": request}}, "runner": {"temp": temp}}

        def filled(text):
            return re.sub(r"\$\{\{ (.+?) }}", lambda found: str(lookup(context, found[1])), text)

        (job,) = yaml.safe_load((workspace / ".github/workflows" / name).read_bytes())["jobs"].values()
        for step in job["steps"]:
            if step.get("with", {}).get("path") == "secret":
                shutil.copytree(self.office / "secret", workspace / "secret")
            if "run" not in step:
                continue
            env = {"GITHUB_WORKSPACE": str(workspace), "RUNNER_TEMP": str(temp)}
            env["GITHUB_SERVER_URL"] = "https://example.org"
            env |= {key: filled(value) for key, value in step.get("env", {}).items()}
            with patch.dict(os.environ, env), chdir(filled(step.get("working-directory", str(workspace)))):
                if (done := command(step["run"])).code:
                    break
        return done, temp


def lookup(value, dotted):
    for key in dotted.split("."):
        value = value[key]
    return value


def command(text):
    """`leaderboard` runs in this process, which is quicker and lets the test set its clock."""
    if text.startswith("pip install "):
        return Outcome(not zipfile.is_zipfile(text.split()[-1]), "", "no wheel")
    if text.startswith("leaderboard "):
        return leaderboard(*map(os.path.expandvars, shlex.split(text)[1:]))
    done = subprocess.run(["bash", "-e", "-c", text], capture_output=True, text=True)
    return Outcome(done.returncode, done.stdout, done.stderr)


@pytest.fixture
def hub(tmp_path, server, monkeypatch):
    for name, value in {"GITHUB_API_URL": server.url, "GITHUB_REPOSITORY": "org/task"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setattr("leaderboard.entries.values.present", lambda: START)
    hub = Hub(tmp_path, server)
    hub.reply(f"commits/{git(hub.origin, 'rev-parse', 'main')}/pulls", [])
    monkeypatch.setattr("leaderboard.entries.values.present", lambda: hub.now)
    return hub


def test_a_whole_contest(hub):
    gold = load_gold(hub.office / "secret/final.jsonl")
    first_words = [{p.pq_id: ranked(" ".join(p.passage.split()[:n])) for p in gold} for n in (9, 6)]
    assert [row["team"] for row in hub.deploy()[0]["entered"]] == ["Organisers"]
    assert "secret" not in git(hub.origin, "ls-tree", "main")
    assert git(hub.origin, "log", "-1", "--format=%s") == "Record new entries and scores"

    hub.on_day(3)
    alpha = hub.propose("alice", "Alpha", first_words[0])
    assert hub.check(alpha).code == 0
    hub.merge(alpha)
    refuse = '#!/bin/sh\n! git log -1 --format=%an "$3" | grep -q actions || [ "$1" != refs/heads/main ]\n'
    write(hub.origin / "hooks/update", refuse).chmod(0o755)  # from here on, main is protected

    hub.on_day(4)
    assert "could be taken for Alpha" in hub.check(hub.propose("mallory", "alpha", first_words[1])).err

    def cheat(fork):
        write(fork / ".github/workflows/submissions.yml", "jobs: {check: {steps: [run: 'true']}}")
        write(fork / "scores.json", (fork / "scores.json").read_text().replace('"pRR": 0.', '"pRR": 0.9'))

    refusal = hub.check(hub.propose("mallory", "Mal", first_words[1], cheat))
    assert refusal.code == 1 and "scores.json is not as" in refusal.err and ".github is not as" in refusal.err

    hub.on_day(27)  # both come in time, but are merged after the deadline
    beta = hub.propose("bob", "Beta", first_words[1])
    gamma = hub.propose("gina", "Gamma", json.dumps(first_words[0], indent=2))
    assert hub.check(beta).code == hub.check(gamma).code == 0
    hub.on_day(29)
    hub.merge(beta, squash=True)
    hub.merge(gamma)
    late = hub.propose("alice", "Alpha", gold_run(gold))
    assert hub.check(late).code == 0
    hub.merge(late)

    board, files = hub.deploy()
    assert "main did not take" in hub.log
    assert board["rows"] == [] and all(row["pRR"] is None for row in board["entered"])
    assert sorted(row["team"] for row in board["entered"]) == [
        "Alpha",
        "Alpha",
        "Beta",
        "Gamma",
        "Organisers",
    ]
    assert [name for name in files if name.startswith("./runs/") and "/final" in name] == []

    hub.on_day(30)
    rows = [row for row in hub.deploy()[0]["rows"] if row["team"] != "Organisers"]
    better, worse = (round(score(run, gold)["pRR"], 3) for run in first_words)
    assert [(row["team"], row["pRR"], row["official_rank"], row["late"]) for row in rows] == [
        ("Alpha", 1.0, None, True),
        ("Alpha", better, 1, False),
        ("Gamma", better, 1, False),
        ("Beta", worse, 3, False),
    ]
    assert [row["identical_to"] for row in rows] == [None, None, f"Alpha/{rows[1]['system']}", None]


def test_the_register_stays_as_it_is_when_github_does_not_answer(hub):
    hub.server.replies.clear()
    with chdir(hub.office):
        done = leaderboard("accept", "--github")
    assert done.code == 1 and "GitHub did not answer" in done.err
    assert git(hub.office, "status", "--porcelain") == ""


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


def test_init_replaces_nothing(tmp_path):
    mine = write(tmp_path / "README.md", "mine")
    done = leaderboard("init", tmp_path, "--install", "qrcd-eval")
    assert done.code == 1 and list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"


@pytest.mark.parametrize("name", ["submissions.yml", "pages.yml"])
def test_this_repository_has_the_jobs_that_init_writes(tmp_path, name):
    leaderboard("init", tmp_path, "--install", ".")
    ours, theirs = (yaml.safe_load((r / ".github/workflows" / name).read_bytes()) for r in (ROOT, tmp_path))
    assert (ours["jobs"], ours.get("permissions")) == (theirs["jobs"], theirs.get("permissions"))
