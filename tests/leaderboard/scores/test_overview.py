"""`leaderboard table`."""

import pytest

from tests.leaderboard.conftest import CONFIG
from tests.support import QADR, SAMPLE, example, gold_run, ranked, write

OPEN = CONFIG.replace('reported = "published.tsv"\n', "")


@pytest.fixture
def contest(repo):
    """Beta came in time with two runs. Alpha's perfect run and one of Beta's came late."""
    write(repo.config, OPEN + "closes = 2024-05-31T00:00:00Z")
    repo.add({QADR: ranked("ليلة القدر")}, "Beta", "50%_done", "--split", "sample")
    repo.call("accept", "beta-example", "beta-50-done", "--now", "2024-05-01T00:00:00Z")
    repo.add(gold_run(SAMPLE) | {QADR: ranked("شهر")}, "Beta", "after")
    return repo


def rows(repo, *options):
    done = repo.call("table", *options)
    assert done.code == 0, done.err
    return [line[2:-2].split(" | ")[:4] for line in done.out.splitlines() if line.startswith("|")][2:]


def test_late_runs_are_marked_and_neither_ranked_nor_bold(contest):
    *entered, baseline = rows(contest)
    assert entered == [
        ["1", "Beta", "example", "**0.705**"],
        ["2", "Beta", r"50%\_done", "0.083"],
        ["–", "Alpha", "gold †", "1.000"],
        ["–", "Beta", "after †", "0.917"],
    ]
    assert baseline[:3] == ["–", "Gamma", "whole (baseline)"]
    assert not (contest.root / "scores.json").exists()


def test_a_teams_best_run_is_its_best_timely_one(contest):
    assert [row[2] for row in rows(contest, "--best-of-team")] == ["example", "gold †", "whole (baseline)"]


def test_latex(contest):
    lines = contest.call("table", "sample", "--format", "latex").out.splitlines()
    assert r"1 & Beta & example & \textbf{0.705} & \textbf{0.333} & \textbf{0.663} \\" in lines
    assert r"2 & Beta & 50\%\_done & 0.083 & 0.083 & 0.083 \\" in lines
    assert r"-- & Alpha & gold $\dagger$ & 1.000 & 1.000 & 1.000 \\" in lines
    assert any(r"$\dagger$ Entered after the deadline" in line for line in lines)


def test_without_a_deadline_participants_are_ranked_and_ties_share_a_place(repo):
    write(repo.config, OPEN)
    repo.add(example(), "Delta", "same")
    repo.add(gold_run(SAMPLE), "Gamma", "oracle", "--kind", "baseline")
    assert [row[:2] for row in rows(repo)[:4]] == [
        ["1", "Alpha"],
        ["2", "Beta"],
        ["2", "Delta"],
        ["–", "Gamma"],
    ]


def test_published_ranks_come_first_and_a_column_with_a_gap_has_no_best(repo):
    write(repo.config, CONFIG + "official_runs = 5\ncloses = 2999-01-01T00:00:00Z")
    out = repo.call("table").out
    assert (
        "| 1 | Alpha | gold | **1.000** | 1.000 | 1.000 |" in out and "| 4 | Old | low | 0.10 |  |  |" in out
    )
    assert "leave out 1 unlisted official run" in out


def test_a_sealed_board_has_no_table(repo):
    write(repo.config, CONFIG + "reveal = 2999-01-01T00:00:00Z")
    done = repo.call("table")
    assert (done.code, done.out) == (1, "") and "sealed until" in done.err
