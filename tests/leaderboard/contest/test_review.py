"""`check --base`: what a stranger's pull request may and may not do."""

import json
import shutil
import tomllib
from datetime import date

import pytest

from tests.leaderboard.conftest import Repository
from tests.support import QADR, example, ranked, write

NOW = "2024-05-10T12:00:00Z"
BETA = "submissions/beta-example/submission.toml"


def run(text):
    return example() | {QADR: ranked(text)}


class Proposal(Repository):
    """A copy of a leaderboard on which alice has team Alpha, bob has Beta, and org is a maintainer."""

    def __init__(self, accepted, root):
        super().__init__(root / "proposed", accepted)
        self.base = shutil.copytree(accepted, root / "base")

    def enter(self, team, *more, system="new", answer="ليلة", day="2024-05-10"):
        done = self.add(run(answer), team, system, "--date", day, *more)
        assert done.code == 0, done.err

    def check(self, author="mallory", now=NOW):
        return self.call("check", "--base", self.base, "--author", author, "--now", now)

    def refusal(self, author="mallory", now=NOW):
        done = self.check(author, now)
        assert done.code == 1
        return done.err

    def rules(self, lines):
        for root in (self.base, self.root):
            write(root / "leaderboard.toml", (root / "leaderboard.toml").read_text("utf-8") + lines + "\n")

    def merge(self, author, now=NOW, *folders):
        assert self.check(author, now).code == 0
        assert self.call("accept", *folders, "--author", author, "--now", now).code == 0
        shutil.rmtree(self.base)
        shutil.copytree(self.root, self.base)


@pytest.fixture(scope="module")
def accepted(tmp_path_factory, original):
    repo = Repository(tmp_path_factory.mktemp("accepted"), original)
    reference = '[reference]\nteam = "DTW"\nlabel = "paper"\nurl = "https://example.org"'
    repo.edit("leaderboard.toml", "[[boards]]", f'maintainers = ["org"]\n{reference}\n[[boards]]')
    write(repo.root / ".github/workflows/pages.yml", "name: Deploy")
    for folder, author in [("alpha-gold", "alice"), ("beta-example", "bob"), ("gamma-whole", "org")]:
        assert repo.call("accept", folder, "--author", author, "--now", "2024-05-02T00:00:00Z").code == 0
    assert repo.call("build", "-o", tmp_path_factory.mktemp("site")).code == 0
    return repo.root


@pytest.fixture
def pr(accepted, tmp_path):
    return Proposal(accepted, tmp_path)


def test_a_team_belongs_to_the_account_that_first_entered_it(pr):
    pr.enter("Delta")
    pr.merge("dana")
    pr.enter("Delta", system="second")
    assert "there is a team Delta, for which mallory may not enter" in pr.refusal()
    assert pr.check("Dana").code == 0
    assert "no --author" in pr.call("check", "--base", pr.base, "--now", NOW).err


def test_a_maintainer_can_admit_a_second_account(pr):
    assert pr.call("accept", "beta-example", "--author", "ben").code == 0
    assert tomllib.loads((pr.root / "register.toml").read_text("utf-8"))["teams"]["Beta"] == ["bob", "ben"]


@pytest.mark.parametrize(
    "team",
    ["DTW", "Old", "Alpha", "Alpha ", "ALPHA", "Al\u200bpha", "Аlрhа", "Ａlpha", "A1pha", "Al-pha", "dtw"],
)
def test_no_stranger_passes_for_another_team(pr, team):
    pr.enter(team, "--folder", "mine")
    assert "Choose another name" in pr.refusal()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--kind", "baseline"], 'kind = "baseline"'),
        (["--date", "2020-01-01"], "Write date = 2024-05-10"),
        (["--date", "2030-01-01"], "Write date = 2024-05-10"),
        (["--system", "a\u202eb"], "invisible character"),
        (["--folder", "Beta-example"], "other case"),
    ],
)
def test_only_a_maintainer_may_enter_this(pr, options, words):
    pr.enter("Delta", *options)
    assert words in pr.refusal()
    assert pr.check("org").code == 0


def test_a_stranger_cannot_claim_a_published_result_even_with_its_scores(pr):
    gold = (pr.submissions / "alpha-gold/sample.json").read_bytes()
    assert pr.add(gold, "Delta", "top", "--reported-as", "Old/top", "--date", "2024-05-10").code == 0
    assert "claims the published result Old/top" in pr.refusal()
    assert pr.check("org").code == 0


def test_an_address_is_fetched_although_its_run_is_cached(pr, server, no_data):
    data = json.dumps(run("ليلة")).encode()
    server.replies = {"/run.json": [data, data], "/other": [b"something else"]}
    pr.enter("Delta", "--url", f"{server.url}/run.json")
    assert pr.check().code == 0
    pr.edit("submissions/delta-new/submission.toml", "/run.json", "/other")
    assert "/other did not serve" in pr.refusal()


def test_a_sealed_board_takes_no_run_that_could_be_taken_away(pr, server):
    pr.rules("reveal = 2024-06-01T00:00:00Z")
    pr.enter("Delta", "--url", f"{server.url}/run.json")
    assert "without --url" in pr.refusal() and not server.requests


@pytest.mark.parametrize(
    "change",
    [
        lambda pr: pr.edit(BETA, "touch ran", "other"),
        lambda pr: pr.edit(BETA, '"Beta"', '"Alpha"'),
        lambda pr: write(pr.submissions / "beta-example/sample.json", run("ليلة")),
        lambda pr: write(pr.submissions / "beta-example/record.json", "{}"),
        lambda pr: shutil.rmtree(pr.submissions / "beta-example"),
        lambda pr: (pr.submissions / "beta-example").rename(pr.submissions / "moved"),
    ],
)
def test_nobody_changes_another_teams_entry(pr, change):
    change(pr)
    assert "beta-example: this entry belongs to team Beta" in pr.refusal("alice")


def test_a_team_changes_and_withdraws_its_own_entry(pr):
    pr.enter("Beta", "--replace", system="example")
    assert pr.check("bob").code == 0
    shutil.rmtree(pr.submissions / "beta-example")
    assert pr.check("bob").code == 0


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("scores.json", '"pRR": 1.0', '"pRR": 0.9'),
        ("register.toml", "alice", "mallory"),
        ("published.tsv", "1.000", "0.100"),
        ("leaderboard.toml", '"org"', '"mallory"'),
        (".github/workflows/pages.yml", "Deploy", "Leak"),
    ],
)
def test_a_pull_request_may_not_change_the_maintainers_files(pr, name, old, new):
    pr.edit(name, old, new)
    assert f"{name.partition('/')[0]} is not as in the accepted state" in pr.refusal()


def test_a_board_takes_runs_only_once_it_is_open(pr):
    pr.rules("opens = 2024-05-10T15:00:00+02:00")
    pr.enter("Delta")
    assert "opens at 2024-05-10T15:00:00+02:00" in pr.refusal(now="2024-05-10T12:59:59Z")
    assert pr.check(now="2024-05-10T13:00:00Z").code == 0


def test_all_teams_of_an_account_share_max_runs(pr):
    pr.rules("max_runs = 1")
    pr.enter("Beta two")
    assert "2 runs of Beta and Beta two, but max_runs is 1" in pr.refusal("bob")
    assert pr.check("dana").code == 0


@pytest.mark.parametrize(("reveal", "code"), [("", 1), ("reveal = 2024-06-01T00:00:00Z", 0)])
def test_a_replaced_run_counts_if_its_score_could_be_seen(pr, reveal, code):
    pr.rules(f"max_runs = 1\n{reveal}")
    pr.enter("Beta", "--replace", system="example")
    done = pr.check("bob")
    assert (done.code, "max_runs is 1" in done.err) == (code, bool(code))


@pytest.mark.parametrize("reveal", ["", "reveal = 2024-06-01T00:00:00Z"])
def test_renaming_a_folder_uses_up_no_run_and_keeps_its_time(pr, reveal):
    pr.rules(f"max_runs = 2\n{reveal}")
    (pr.submissions / "beta-example").rename(pr.submissions / "renamed")
    pr.edit("submissions/renamed/submission.toml", str(date.today()), "2024-05-10")
    pr.merge("bob", NOW, "renamed")
    stamps = tomllib.loads((pr.root / "register.toml").read_text("utf-8"))["runs"]
    assert [(s["folder"], s["entered"].day) for s in stamps if s["team"] == "Beta"] == [("renamed", 2)]
    pr.enter("Beta", system="second")
    assert pr.check("bob").code == 0


@pytest.mark.parametrize("place", ["submission/mine", "entries/final/mine", "mine"])
def test_an_entry_outside_the_submissions_is_refused(pr, place):
    assert "enters nothing" in pr.check().err
    pr.enter("Delta")
    shutil.move(pr.submissions / "delta-new", pr.root / place)
    assert f"{place}/submission.toml is not read" in pr.refusal()
    shutil.copytree(pr.root / place, pr.base / place)
    assert pr.check().code == place.startswith("submission")  # the maintainers may keep such a file


def test_an_official_entry_is_final_after_the_deadline(pr):
    pr.rules("closes = 2024-05-09T23:59:59-12:00")
    pr.enter("Beta", "--replace", system="example")
    assert pr.check("bob", "2024-05-10T11:59:59Z").code == 0
    assert "final" in pr.refusal("bob", "2024-05-10T12:00:00Z")
    shutil.rmtree(pr.submissions / "beta-example")
    assert "final" in pr.refusal("bob")


def test_the_date_that_is_shown_comes_from_the_register(pr):
    assert pr.call("build", "-o", pr.root / "site").code == 0
    page = (pr.root / "site/systems/beta-example.html").read_text("utf-8")
    assert "2024-05-02" in page and str(date.today()) not in page


def test_the_base_must_be_another_leaderboard(pr):
    for base in (pr.root, pr.root / "absent"):
        assert pr.call("check", "--base", base).code == 2
