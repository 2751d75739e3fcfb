"""Boards whose gold is secret, and boards that are sealed until a reveal."""

import json
import re
import shutil

import pytest

from leaderboard.entries.config import read_config
from qrcd_eval import load_gold, score
from tests.support import (
    EXAMPLE,
    QADR,
    ROOT,
    SAMPLE,
    cli,
    example,
    leaderboard,
    ranked,
    write,
    write_gold_2023,
)

SECRET = 'edition = "2022"\ngold = "secret/gold.jsonl"\ninput = "input.jsonl"\nsecret = true\n'
BEFORE, AFTER = "2024-05-31T23:59:59Z", "2024-06-01T00:00:00Z"


def amend(repo, lines):
    write(repo.config, repo.config.read_text("utf-8") + lines)


@pytest.fixture
def secret(repo):
    repo.gold = write(repo.root / "secret/gold.jsonl", SAMPLE.path.read_bytes())
    cli("data", "input", repo.gold, "-o", repo.root / "input.jsonl")
    amend(repo, SECRET)
    return repo


def test_a_public_board_can_become_secret_and_keeps_only_rounded_totals(secret):
    secret.edit("leaderboard.toml", "secret = true", "secret = false")
    assert secret.build().code == 0 and (secret.site / "explorer").exists()
    secret.edit("leaderboard.toml", "secret = false", "")
    assert secret.call("check").code == 0
    done = secret.build()
    texts = [data for path, data in secret.files().items() if not {"runs", "static"} & set(path.parts)]
    published = b"".join([(secret.root / "scores.json").read_bytes(), done.out.encode(), *texts]).decode()
    assert "question_sums" not in published and not (secret.site / "explorer").exists()
    assert re.findall(r"\b0\.\d{4,}", published) == []
    rescored = [row for row in secret.rows() if row["signature"]]
    assert [row["like_best"] for row in rescored] == [True, False, False]
    assert rescored[1]["pRR"] == round(score(EXAMPLE)["pRR"], 3)


def test_without_the_gold_it_builds_until_the_runs_change(secret):
    secret.build()
    with_gold, hidden = secret.files(), secret.gold.rename(secret.root / "elsewhere")
    assert secret.build().code == 0 and secret.files() == with_gold
    assert secret.add(example() | {QADR: ranked("ليلة")}, "New", "entry").code == 0
    assert "only validated" in secret.call("check").err and "maintainer" in secret.build().err
    hidden.rename(secret.gold)
    assert secret.build().code == 0 and len(secret.rows()) == 6
    secret.gold.unlink()
    write(secret.submissions / "new-entry/sample.json", {QADR: []})
    assert "new-entry" in secret.call("check").err


def test_with_the_gold_at_hand_an_edited_record_changes_nothing(secret):
    secret.build()
    honest = secret.files(), (secret.root / "scores.json").read_bytes()
    secret.edit("scores.json", '"pRR": 0.705', '"pRR": 0.99')
    assert "pRR is stored as 0.99, and computed as 0.705" in secret.call("check").err
    assert "the gold's scores, which replace it" in secret.build().err
    assert (secret.files(), (secret.root / "scores.json").read_bytes()) == honest


def test_gaps_are_measured_from_a_timely_run_and_excusing_a_late_one_is_no_fault(secret):
    amend(secret, f"closes = {BEFORE}")
    secret.call("accept", "beta-example", "--now", BEFORE)
    secret.build()
    late, timely, _ = (row for row in secret.rows() if row["signature"])
    assert (late["gap"], timely["gap"]) == (0.295, 0) and 0 < late["gap_ci_low"] < 0.295
    hidden = secret.gold.rename(secret.root / "elsewhere")
    assert secret.build().code == 0 and late in secret.rows()
    hidden.rename(secret.gold)
    secret.call("accept", "alpha-gold", "--now", BEFORE)
    assert secret.call("check").code == 0


def test_a_published_figure_may_have_more_digits_than_the_board_keeps(secret):
    secret.edit("published.tsv", "0.10", "0.7046")
    secret.edit("submissions/beta-example/submission.toml", '.json"', '.json"\nreported_as = "Old/low"')
    assert secret.call("check").code == 0


def test_an_input_file_that_holds_answers_is_refused(secret):
    write(secret.root / "input.jsonl", secret.gold.read_bytes())
    secret.gold.unlink()
    done = secret.call("check")
    assert done.code == 1 and "input.jsonl holds answers" in done.err


def test_the_input_of_the_whole_task_may_not_name_the_passages(tmp_path, qrcd):
    gold, given = write_gold_2023(tmp_path / "secret/gold.jsonl"), tmp_path / "input.jsonl"
    settings = 'version = 1\ntitle = "T"\n[[boards]]\nsplit = "final"\n' + SECRET.replace(
        "2022", "2023-whole"
    )
    check = ("check", "--config", write(tmp_path / "leaderboard.toml", settings))
    cli("data", "input", gold, "-o", given)
    done = leaderboard(*check)
    assert (
        done.code == 1 and "holds the questions' passages" in done.err and "--edition 2023-whole" in done.err
    )
    cli("data", "input", gold, "--edition", "2023-whole", "-o", given)
    assert leaderboard(*check).code == 0


def test_an_input_file_that_differs_from_the_gold_is_refused(secret):
    secret.edit("input.jsonl", SAMPLE.pairs[QADR].question, "متى؟")
    assert f"{QADR} is not in" in secret.call("check").err


def test_the_input_of_a_public_board_must_fit_its_gold_too(secret):
    secret.edit("leaderboard.toml", "secret = true", "secret = false")
    secret.edit("input.jsonl", QADR, "97:1-5_1")
    assert f"{QADR} is not in" in secret.call("check").err


def test_a_fault_of_the_secret_gold_is_not_quoted(secret):
    secret.edit("secret/gold.jsonl", '"text": "ليلة القدر"', '"text": "classified"')
    done = secret.build()
    assert done.code == 1 and "data check" in done.err and "classified" not in done.err


def test_a_secret_retrieval_board_takes_tsv_runs(tmp_path):
    write(tmp_path / "secret/gold", "1 0 2:1-2 1\n1 0 2:6-7 1\n1 0 2:8-16 1\n")
    write(tmp_path / "input", "1\tما هو؟\n2\tمن هو؟\n")
    board = (
        'split = "final"\nedition = "2023-retrieval"\ngold = "secret/gold"\ninput = "input"\nsecret = true'
    )
    config = (
        "--config",
        write(tmp_path / "leaderboard.toml", f'version = 1\ntitle = "T"\n[[boards]]\n{board}'),
    )
    run = write(tmp_path / "run.tsv", "1 Q0 2:1-2 1 0.5 t\n2 Q0 -1 1 1.0 t\n")
    assert leaderboard("add", run, "--team", "T", "--system", "S", *config).code == 0
    assert (tmp_path / "submissions/t-s/final.tsv").read_bytes() == run.read_bytes()
    assert leaderboard("build", "-o", tmp_path / "site", *config).code == 0
    (row,) = json.loads((tmp_path / "site/standings.json").read_bytes())["boards"][0]["rows"]
    assert (row["MAP_all_questions"], row["MRR"]) == (0.333, 1)


def test_until_the_reveal_nothing_shows_a_score_or_a_run(repo):
    repo.build()
    amend(repo, f"reveal = {AFTER}\n")
    done = repo.call("build", "-o", repo.site, "--now", BEFORE)
    board = json.loads((repo.site / "standings.json").read_bytes())["boards"][0]
    assert (board["rows"], [row["team"] for row in board["entered"]]) == ([], ["Alpha", "Beta", "Gamma"])
    assert not {"runs", "explorer", "systems"} & {path.name for path in repo.site.iterdir()}
    published = [(repo.root / "scores.json").read_bytes(), done.out.encode(), *repo.files().values()]
    assert not any(b"0.70" in data for data in published)
    assert repo.call("build", "-o", repo.site, "--now", AFTER).code == 0
    assert b"0.705" in repo.files()[repo.site / "index.html"]


def test_a_look_beyond_the_reveal_is_not_recorded(repo):
    amend(repo, "reveal = 2999-01-01T00:00:00Z\n")
    done = repo.call("build", "-o", repo.site, "--now", "3000-01-01T00:00:00Z")
    assert "don't publish" in done.err and len(repo.rows()) == 5
    assert not (repo.root / "scores.json").exists()


def test_what_the_first_release_stored_opens_unchanged(tmp_path):
    root = shutil.copytree(ROOT / "tests/leaderboard/version1", tmp_path / "old")
    old = json.loads((root / "built/standings.json").read_bytes())["boards"]
    assert leaderboard("check", "--config", root / "leaderboard.toml").code == 0
    done = leaderboard("build", "-o", root / "built", "--config", root / "leaderboard.toml")
    assert done.code == 0 and "newly scored" not in done.err
    public, hidden = json.loads((root / "built/standings.json").read_bytes())["boards"]
    for before, after in zip(old[0]["rows"], public["rows"], strict=True):
        assert before.items() <= after.items()
    assert hidden["rows"][0]["pRR"] == round(old[1]["rows"][0]["pRR"], 3)


def test_settings_that_name_the_old_paths_find_the_moved_files(tmp_path):
    root = shutil.copytree(ROOT / "tests/leaderboard/version1", tmp_path / "old")
    (root / "leaderboard").rename(root / "board")
    done = leaderboard("build", "-o", root / "site", "--config", root / "leaderboard.toml")
    assert done.code == 0 and "low" in done.out and not (root / "leaderboard").exists()


@pytest.mark.parametrize(
    ("lines", "is_secret"),
    [
        ('gold = "secret/gold.jsonl"\ninput = "input.jsonl"', True),
        ('gold = "gold.jsonl"\ninput = "input.jsonl"', True),
        ('gold = "secret/gold.jsonl"\nsecret = false', False),
        ('gold = "gold.jsonl"\ninput = "input.jsonl"\nsecret = false', False),
        ('gold = "gold.jsonl"', False),
    ],
)
def test_a_board_with_an_input_is_secret_unless_it_says_otherwise(secret, lines, is_secret):
    write(secret.root / "gold.jsonl", secret.gold.read_bytes())
    secret.edit("leaderboard.toml", SECRET, f'edition = "2022"\n{lines}')
    assert secret.build().code == 0 and (secret.site / "explorer").exists() != is_secret
    assert ("question_sums" in (secret.root / "scores.json").read_text()) != is_secret
    assert read_config(secret.config).board(None).max_runs == (10 if is_secret else None)


@pytest.mark.parametrize("gold", ["secret/gold.jsonl", "./data/Secret/gold.jsonl", "link.jsonl"])
def test_gold_under_secret_is_not_published_for_want_of_an_input(secret, gold):
    (secret.root / "link.jsonl").symlink_to(secret.gold)
    secret.edit("leaderboard.toml", SECRET, f'edition = "2022"\ngold = "{gold}"')
    assert "needs an input file" in secret.build().err and not secret.site.exists()


def test_a_second_board_cannot_show_the_same_gold(secret):
    secret.gold.rename(secret.root / "gold.jsonl")
    secret.edit("leaderboard.toml", "secret/gold", "gold")
    amend(secret, '[[boards]]\nsplit = "again"\nedition = "2022"\ngold = "./gold.jsonl"')
    assert "but again shows one" in secret.build().err and not secret.site.exists()


def test_check_checks_the_gold_and_quotes_only_public_gold(secret):
    secret.edit("secret/gold.jsonl", QADR, "97:1-4_9001")
    secret.edit("input.jsonl", QADR, "97:1-4_9001")
    done = secret.call("check")
    assert done.code == 1 and "data check" in done.err and "97:1-4" not in done.err
    secret.edit("leaderboard.toml", "secret = true", "secret = false")
    assert "97:1-4_9001: its passage is" in secret.call("check").err


def test_scores_of_earlier_rules_are_shown_until_they_can_be_made_again(tmp_path, qrcd):
    root = shutil.copytree(ROOT / "tests/leaderboard/scores/rules1", tmp_path / "old")
    stored, hidden = (root / "scores.json").read_bytes(), (root / "secret").rename(tmp_path / "secret")

    def build():
        done = leaderboard("build", "-o", root / "site", "--config", root / "leaderboard.toml")
        assert done.code == 0, done.err
        return json.loads((root / "site/standings.json").read_bytes())["boards"]

    final, linked = build()
    assert [row["pAP"] for row in final["rows"]] == [0.093, 0] and round(linked["rows"][0]["pAP"], 3) == 0.135
    assert final["signature"].endswith("rules:1") and linked["signature"].endswith("rules:1")
    assert json.loads((root / "scores.json").read_bytes()) == json.loads(stored)
    assert "earlier rules 1" in (root / "site/index.html").read_text("utf-8")
    hidden.rename(root / "secret")
    final, linked = build()
    gold = load_gold(root / "secret/gold.jsonl", edition="2023-whole")
    assert final["rows"][0]["pF"] == round(score(root / "submissions/t-two/final.json", gold)["pF"], 3) > 0
    assert final["signature"].endswith("rules:2") and linked["signature"].endswith("rules:1")
