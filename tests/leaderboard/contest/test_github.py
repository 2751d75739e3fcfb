"""A whole contest in local git repositories, run by the commands of the workflows that `init` writes."""

import json
import os
import shutil
import threading
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

from qrcd_eval import load_gold, score
from tests.leaderboard.contest.hub import Api, Hub, git
from tests.support import gold_run, leaderboard, ranked, unavailable, write


@pytest.fixture
def hub(tmp_path, monkeypatch):
    if not all(map(shutil.which, ("git", "bash", "curl", "jq"))):
        unavailable("needs git, bash, curl and jq, as GitHub's runners have them")
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        hub = server.hub = Hub(tmp_path, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        env = {"GITHUB_API_URL": hub.url, "GITHUB_REPOSITORY": "org/task", "GITHUB_TOKEN": "t"}
        for name, value in (env | {"GIT_CONFIG_GLOBAL": os.devnull, "no_proxy": "127.0.0.1"}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("leaderboard.entries.values.present", lambda: hub.now)
        hub.open()
        hub.gold = load_gold(hub.office / "secret/final.jsonl")
        hub.good, hub.fair = (
            {p.pq_id: ranked(" ".join(p.passage.split()[:words])) for p in hub.gold} for words in (9, 6)
        )
        yield hub
        server.shutdown()


def test_a_whole_contest(hub):
    assert [row["team"] for row in hub.deploy()["entered"]] == ["Organisers"]
    assert b"https://example.org/org/task" in hub.served("submit.html")
    assert "secret" not in git(hub.origin, "ls-tree", "main")
    assert git(hub.origin, "log", "-1", "--format=%s") == "Record new entries and scores"

    hub.on_day(3)
    alpha = hub.propose("alice", "Alpha", hub.good)
    assert hub.check(alpha).code == 0
    hub.merge(alpha)
    hub.protect_main()

    hub.on_day(4)
    assert "could be taken for Alpha" in hub.check(hub.propose("mallory", "A1pha", hub.fair)).err

    def cheat(fork):
        write(fork / ".github/workflows/submissions.yml", "jobs: {check: {steps: [run: 'true']}}")
        write(fork / "scores.json", (fork / "scores.json").read_text().replace('"pRR": 0.', '"pRR": 0.9'))

    refusal = hub.check(hub.propose("mallory", "Mal", hub.fair, cheat))
    assert refusal.code == 1 and "scores.json is not as" in refusal.err and ".github is not as" in refusal.err

    hub.on_day(26)  # both come in time, but are merged after the deadline
    beta = hub.propose("bob", "Beta", hub.fair)
    gamma = hub.propose("gina", "Gamma", json.dumps(hub.good, indent=2))
    hub.on_day(29)
    hub.merge(beta, squash=True)
    hub.update_branch(gamma)
    assert hub.check(gamma).code == 0
    hub.merge(gamma)
    late = hub.propose("alice", "Alpha", gold_run(hub.gold), system="two")
    assert hub.check(late).code == 0
    hub.merge(late)

    board = hub.deploy()
    assert "main did not take" in hub.log
    assert board["rows"] == [] and all(row["pRR"] is None for row in board["entered"])
    assert sorted(row["team"] for row in board["entered"]) == [
        "Alpha",
        "Alpha",
        "Beta",
        "Gamma",
        "Organisers",
    ]
    assert [name for name in hub.site if name.startswith("runs/") and "/final" in name] == []

    hub.on_day(200)  # main has no new commit, and GitHub has deleted the workflows' runs
    rows = [row for row in hub.deploy()["rows"] if row["team"] != "Organisers"]
    better, worse = (round(score(run, hub.gold)["pRR"], 3) for run in (hub.good, hub.fair))
    assert [(row["team"], row["pRR"], row["official_rank"], row["late"]) for row in rows] == [
        ("Alpha", 1.0, None, True),
        ("Alpha", better, 1, False),
        ("Gamma", better, 1, False),
        ("Beta", worse, 3, False),
    ]
    assert [row["identical_to"] for row in rows] == [None, None, "Alpha/one", None]


def test_a_site_that_pages_does_not_serve_fails_the_workflow(hub):
    hub.pages_stuck = True
    done = hub.workflow("pages.yml")
    assert done.code == 1 and "Push any commit" in done.out


def test_a_request_counts_from_the_push_since_which_it_has_held_its_runs(hub):
    hub.on_day(20)
    teams = ("Rebased", "Reworded", "Changed", "Reverted")
    rebased, reworded, changed, reverted = requests = [hub.propose(team, team, hub.good) for team in teams]
    hub.on_day(21)
    for request in (changed, reverted):
        hub.add(request["fork"], request["user"]["login"], hub.fair, "one")
        hub.commit(request["fork"], "Another run", "team")
        hub.push(request)
    hub.runs += [hub.runs[-1] | {"head_repository": {"id": 0}}] * 150  # other forks have a main too
    hub.on_day(29)
    git(reverted["fork"], "reset", "--hard", "HEAD~")
    hub.push(reverted)
    metadata = Path(reworded["fork"], "submissions/reworded-one/submission.toml")
    write(metadata, 'description = "Better"\n' + metadata.read_text("utf-8"))
    hub.commit(reworded["fork"], "Describe", "team")
    hub.push(reworded)
    for request in requests[1:]:
        hub.merge(request)
    hub.update_branch(rebased, "--rebase")
    hub.merge(rebased)
    _, days, warnings = hub.register()
    assert ([days[team] for team in teams], warnings) == ([20, 20, 21, 29], "")


@pytest.mark.parametrize("squash", [False, True])
def test_a_merge_that_github_cannot_place_yet_keeps_its_account_and_time(hub, squash):
    hub.on_day(20)
    request = hub.propose("alice", "Alpha", hub.good)
    hub.on_day(29)
    hub.merge(request, squash=squash)
    hub.unindexed = hub.unlisted = True
    teams, days, warnings = hub.register(folder := hub.clone())
    assert "Alpha" not in teams | days and "Run this again" in warnings
    hub.unlisted = False
    teams, days, warnings = hub.register(folder)
    assert (teams["Alpha"], days["Alpha"], warnings) == (["alice"], 20, "")


def test_a_merge_without_a_pull_request_is_a_maintainers_after_an_hour(hub):
    hub.on_day(5)
    hub.merge(hub.propose("alice", "Alpha", hub.good))
    hub.unindexed = hub.unlisted = True
    hub.on_day(5.05)
    teams, days, _ = hub.register()
    assert (teams["Alpha"], days["Alpha"]) == ([], 5)


def test_a_time_that_is_lost_is_not_replaced_in_silence(hub):
    hub.on_day(1)
    request = hub.propose("alice", "Alpha", hub.good)
    hub.on_day(100)
    hub.merge(request)
    teams, days, warnings = hub.register()
    assert (teams["Alpha"], days["Alpha"]) == (["alice"], 100) and "no workflow run" in warnings


def test_a_verdict_is_not_lent_to_another_request_with_the_same_commit(hub):
    request = hub.propose("alice", "Alpha", hub.good)
    hub.pulls.append(request | {"number": 99, "user": {"login": "mallory"}})
    assert "Close all but one" in hub.check(request).err


@pytest.mark.parametrize(("note", "words"), [('{"version": 9}', "Upgrade"), ("mine", "is damaged")])
def test_a_note_that_cannot_be_read_is_refused(hub, note, words):
    with hub.acting("org"), chdir(hub.office):
        git(hub.office, "notes", "--ref", "leaderboard", "add", "-m", note)
        assert words in leaderboard("accept", "--github").err


def test_the_register_stays_as_it_is_when_github_does_not_answer(hub):
    hub.down = True
    with chdir(hub.office):
        done = leaderboard("accept", "--github")
    assert done.code == 1 and "GitHub did not answer" in done.err
    assert git(hub.office, "status", "--porcelain") == ""


def test_an_idle_repository_keeps_its_schedule_until_the_reveal_or_fails_aloud(hub):
    def hourly(committed):
        with hub.acting("github-actions", time=committed):
            done = hub.workflow("pages.yml", cause="schedule")
        return done, git(hub.origin, "log", "--format=%s").count("Keep the schedule alive")

    today = datetime.now(UTC)  # git goes by the real clock
    assert hourly(today - timedelta(days=46))[1] == 1
    hook = write(hub.origin / "hooks/update", '#!/bin/sh\n[ "$1" != refs/heads/main ]\n')
    hook.chmod(0o755)
    done, _ = hourly(today)
    assert done.code == 1 and "will soon disable the schedule" in done.out
    hub.on_day(31)
    assert hourly(today)[0].code == 0
    hub.on_day(1)
    hook.unlink()
    assert [hourly(today)[1] for _ in range(2)] == [2, 2]
