"""What the site's pages and exports say, read without a browser."""

import csv
import json
import re
import shutil
from dataclasses import replace
from html import unescape
from types import SimpleNamespace

import pytest

from leaderboard.entries import clock
from leaderboard.entries.config import read_config
from leaderboard.entries.reported import Reported
from leaderboard.scores.pipeline import assess
from leaderboard.scores.standings import rank
from leaderboard.site import explorer
from leaderboard.site.render import Site
from qrcd_eval import validate
from tests.leaderboard.conftest import CONFIG, PUBLISHED
from tests.support import QADR, ROOT, SAMPLE, data_file, example, leaderboard, ranked, write, write_gold_2023


def text(repo, name):
    return " ".join(re.sub("<[^>]*>", " ", (repo.site / name).read_text("utf-8")).split())


@pytest.fixture(scope="module")
def published():
    """This repository's rows, by board and system."""
    tables = assess(read_config(ROOT / "leaderboard.toml"), rescore=False).standings
    return {table.board.name: {row.system: row for row in table.rows} for table in tables}


def test_official_ranks_count_official_runs_only(published):
    assert published["2023/test"]["4dfb8d601"].official_rank == 1
    assert published["2023/test"]["Gemini few-shot"].official_rank is None
    rows = published["2022/test"]
    assert rows["DTW 01"].official_rank == 25 < rows["DTW 01"].rank
    assert sorted(row.evidence for row in rows.values() if row.entrant == "official") == [
        *["reported"] * 27,
        *["rescored"] * 3,
    ]


def test_the_exports_keep_their_columns_and_gain_the_status(repo):
    repo.build()
    rows = list(csv.DictReader((repo.site / "standings.csv").read_text("utf-8").splitlines()))
    released = "split rank system team kind pRR exact_match f1 ci_low ci_high by_question like_best signature"
    assert list(rows[0])[:14] == [*released.split(), "source"]
    assert [(r["official_rank"], r["entrant"], r["evidence"], r["status"]) for r in rows[:2]] == [
        ("", "later", "rescored", ""),
        ("1", "official", "reported", "official"),
    ]


def test_a_gap_comes_with_its_interval_and_an_inconclusive_test_is_no_praise(repo):
    right = {pair.pq_id: ranked(pair.answers[0].text) for pair in SAMPLE}
    repo.add(right | {QADR: ranked("شهر")}, "Near", "miss")
    repo.build()
    (row,) = (row for row in repo.rows() if row["system"] == "miss")
    assert (row["gap"], row["gap_ci_low"], row["gap_ci_high"]) == pytest.approx((-1 / 12, -0.25, 0))
    assert "−0.083 −0.250 to +0.000 test inconclusive" in text(repo, "index.html")
    assert "★" not in text(repo, "index.html")


def test_a_downloaded_run_has_a_name_that_the_validator_accepts(repo):
    repo.add(example() | {QADR: ranked("ليلة")}, "فريق", "أول", "--folder", "arabic")
    repo.build()
    runs = list(repo.site.glob("runs/*/sample/*"))
    assert len({run.name for run in runs}) == 4
    assert "file-name" not in {finding.code for run in runs for finding in validate(run).findings}


def test_a_training_record_is_served_but_a_link_in_its_place_is_not(repo):
    write(repo.submissions / "alpha-gold/record.json", {"seed": 1})
    (repo.submissions / "beta-example/record.json").symlink_to(repo.config)
    repo.build()
    assert [json.loads(path.read_bytes()) for path in repo.site.rglob("record.json")] == [{"seed": 1}]
    assert "training record" in text(repo, "systems/alpha-gold.html")


def test_a_run_kept_elsewhere_is_a_link_and_the_explorer_says_when_it_lacks_it(repo, server, no_data):
    run = json.dumps(example() | {QADR: ranked("ليلة")}).encode()
    repo.add(run, "Far", "away", "--url", f"{server.url}/run.json")
    server.replies = {"/run.json": [run]}
    repo.build()
    shutil.rmtree(no_data)
    repo.build()
    page = text(repo, "systems/far-away.html")
    assert "The run, kept at 127.0.0.1" in page and "Download" not in page
    assert "1 of the 4 rescored systems is not shown here" in text(repo, "explorer/sample/index.html")


def test_a_large_boards_explorer_shows_the_newest_run_and_names_the_rest(repo, monkeypatch):
    for name, value in ("ALL_SHOWN_UP_TO", 3), ("SELECTED", 3), ("NEWEST_SHOWN", 1):
        monkeypatch.setattr(explorer, name, value)
    repo.add({QADR: ranked("شهر")}, "New", "worst", "--date", "2999-01-01")
    repo.build()
    page = (repo.site / "explorer/sample/index.html").read_text("utf-8")
    assert re.findall('data-name="(.*?)"', page) == ["gold", "whole", "worst"]
    assert "a large board shows" in page and "systems/beta-example.html" in page


def test_the_submit_page_leads_somewhere(repo):
    settings = 'repository = "https://example.org/board"\ninstall = "qrcd-eval>=0.1"\ntitle'
    repo.edit("leaderboard.toml", "title", settings)
    write(repo.config, repo.config.read_text("utf-8") + '[[boards]]\nsplit = "sample2"\nedition = "2023"\n')
    repo.edit("leaderboard.toml", 'edition = "2023"', 'edition = "2023"\ngold = "data/gold.jsonl"')
    write_gold_2023(repo.root / "data/gold.jsonl")
    assert repo.build().code == 0
    page = unescape(text(repo, "submit.html"))
    for words in (
        "Fork https://example.org/board",
        "pip install 'qrcd-eval>=0.1'",
        "qrcd-eval data fetch sample",
        "predict on data/gold.jsonl",
        '"strt_token_indx": 3',
        "count from 0, both ends are included",
    ):
        assert words in page


def test_a_sealed_board_shows_who_entered_and_nothing_else(repo):
    repo.add(example(), "Copier", "copy", "--date", "2999-01-01")
    repo.edit("leaderboard.toml", '"sample"', '"sample"\nreveal = 2999-06-01T12:00:00+03:00')
    repo.call("accept", "--now", "2030-01-01T00:00:00Z")
    repo.build()
    page = text(repo, "index.html")
    assert "hidden until 1 June 2999, 12:00 UTC+03:00" in page and "identical to example of Beta" in page
    assert "2030-01-01" in page and "2999-01-01" not in page
    assert not re.search(r"0\.\d{3}", page)
    assert not {"runs", "systems", "explorer"} & {path.name for path in repo.site.iterdir()}
    (board,) = json.loads((repo.site / "standings.json").read_bytes())["boards"]
    assert (board["revealed"], board["rows"]) == (False, [])
    assert [(row["evidence"], row["pRR"], row["run"]) for row in board["entered"]] == [
        ("sealed", None, None)
    ] * 4


def test_a_published_row_without_the_ranking_metric_is_placed_by_its_first(repo):
    board = read_config(repo.config).boards["sample"]
    (record,) = (table.record for table in assess(read_config(repo.config), rescore=False).standings)
    results = [
        Reported("Old", name, "", figures, "official", "https://example.org/a", 0)
        for name, figures in (("whole", {"pRR": "0.4", "f1": "0.9"}), ("partial", {"f1": "0.5"}))
    ]
    table, _ = rank(board, [], replace(record, runs={}), results)
    assert [(row.system, row.official_rank) for row in table.rows] == [("partial", 1), ("whole", 2)]
    files = Site(read_config(repo.config), [], [table], clock.present()).files
    assert "0.5†" in files["index.html"].decode() and "placed by its F1@1" in files["index.html"].decode()
    assert json.loads(files["standings.json"])["boards"][0]["rows"][0]["pRR"] is None


def test_a_retrieval_board(qrcd, tmp_path):
    config = write(tmp_path / "leaderboard.toml", CONFIG.replace("sample", "2023-retrieval/dev"))
    write(tmp_path / "published.tsv", PUBLISHED)
    run = data_file("bigIR_BM25.tsv")
    assert leaderboard("add", run, "--team", "bigIR", "--system", "BM25", "--config", config).code == 0
    repo = SimpleNamespace(site=tmp_path / "site")
    assert leaderboard("build", "-o", repo.site, "--config", config).code == 0
    assert "25 questions." in text(repo, "index.html") and "By question" not in text(repo, "index.html")
    assert "my_run.tsv" in text(repo, "submit.html") and "Q0" in text(repo, "submit.html")
    assert len(list(repo.site.glob("explorer/*/[0-9]*.html"))) == 25
    assert "relevant passage" in text(repo, next(repo.site.glob("explorer/*/1-*.html")))
    (download,) = repo.site.glob("runs/*/*/*.tsv")
    assert "file-name" not in {finding.code for finding in validate(download).findings}
