"""What the site's pages and exports say, read without a browser."""

import csv
import json
import re
import shlex
import shutil
import sys
from html import unescape
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from leaderboard.entries.config import read_config
from leaderboard.scores.gaps import Gap, of_record
from leaderboard.scores.pipeline import assess
from leaderboard.scores.record import BoardRecord, Score
from leaderboard.site import explorer
from qrcd_eval import load_split, score, validate
from qrcd_eval.registry import EDITIONS
from tests.leaderboard.conftest import CONFIG, PUBLISHED, Repository, run_all
from tests.support import (
    EXAMPLE,
    QADR,
    ROOT,
    SAMPLE,
    cli,
    data_file,
    example,
    gold_record,
    gold_run,
    leaderboard,
    ranked,
    write,
    write_gold,
    write_gold_2023,
)

HEAD = 'version = 1\ntitle = "T"\n'
BOARD = '[[boards]]\nsplit = "{}"\n'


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


def test_the_teams_of_the_task_are_not_called_later(published):
    gym = [row for row in published["2023-retrieval/test"].values() if row.team == "GYM"]
    assert [row.entrant for row in gym] == ["official"] * 3
    assert {row.entrant for row in published["2022/dev"].values() if row.team == "DTW"} == {"participant"}
    later = {row.team for rows in published.values() for row in rows.values() if row.entrant == "later"}
    assert later == {"Basem et al. 2025"}


@pytest.mark.parametrize(("board", "silent", "questions"), [("test", 7, 51), ("dev", 4, 25)])
def test_the_notes_say_what_abstaining_earns(published, board, silent, questions):
    name = f"2023-retrieval/{board}"
    row, note = published[name]["Always abstain"], read_config(ROOT / "leaderboard.toml").boards[name].note
    assert row.value == pytest.approx(silent / questions)
    assert f"the {silent} questions" in note and row.figures["MAP"] in note


def test_the_whole_tasks_boards_say_that_their_measure_is_our_own():
    boards = read_config(ROOT / "leaderboard.toml").boards
    assert all("this project's own" in boards[f"2023-whole/{part}"].note for part in ("dev", "test"))


def test_only_what_is_stated_to_be_later_is_called_so(repo):
    repo.add(example() | {QADR: ranked("ليلة")}, "After", "stated", "--after-task")
    statuses = ["self-reported", "self-reported, after the task", "Later", "participant, in its paper"]
    lines = (f"2022\tsample\tPaper\t{status}\t0.2\t{status}\thttps://example.org/a\n" for status in statuses)
    write(repo.root / "published.tsv", PUBLISHED + "".join(lines))
    repo.build()
    entrants = {row["system"]: row["entrant"] for row in repo.rows()}
    assert [entrants[name] for name in ("example", "stated", *statuses)] == [
        *("unknown", "later"),
        *("unknown", "later", "later", "participant"),
    ]
    assert "Status unknown means" in text(repo, "index.html")


def test_a_rank_among_some_of_the_official_runs_is_only_a_bound(repo):
    for runs, known in (2, True), (5, False):
        write(repo.config, f"{CONFIG}official_runs = {runs}\n")
        printed, page = repo.build().out, text(repo, "index.html")
        ranks = [(row["official_rank"], row["official_rank_known"]) for row in repo.rows() if row["source"]]
        assert ranks == [(1, True), (2, known)]
        assert {"≥2" in printed, "≥2" in page, "5 official runs, 2 are listed" in page} == {not known}


def test_the_board_says_which_systems_use_outside_text(repo):
    texts = ("--outside-text", "A commentary", "--outside-text", "A lexicon")
    repo.add(example() | {QADR: ranked("ليلة")}, "Wide", "reader", *texts)
    repo.build()
    page = text(repo, "index.html")
    assert page.count("outside text") == 1 and "Wide status unknown outside text" in page
    assert "A commentary; A lexicon" in page and "A lexicon" in text(repo, "systems/wide-reader.html")
    assert [row["outside_text"] for row in repo.rows() if row["outside_text"]] == [list(texts[1::2])]
    assert ",A commentary; A lexicon" in (repo.site / "standings.csv").read_text("utf-8")


def test_the_exports_give_each_rows_status(repo):
    repo.build()
    rows = list(csv.DictReader((repo.site / "standings.csv").read_text("utf-8").splitlines()))
    assert [(r["official_rank"], r["entrant"], r["evidence"], r["status"]) for r in rows[:2]] == [
        ("", "unknown", "rescored", ""),
        ("1", "official", "reported", "official"),
    ]


def test_the_chart_is_a_file_with_every_row_and_the_intervals_of_the_rescored(repo):
    repo.add(example() | {QADR: ranked("ليلة")}, "R&D", "<odd>")
    repo.build()
    chart = ElementTree.parse(repo.site / "chart-sample.svg")
    labels = [label.text for label in chart.iterfind("{*}text[@text-anchor='end']")]
    assert labels == [f"{row['system']} ({row['team']})" for row in repo.rows()]
    hollow = [dot.get("fill") == "#fff" for dot in chart.iterfind("{*}circle")]
    assert hollow == [row["evidence"] == "reported" for row in repo.rows()]
    assert len(chart.findall("{*}path[@stroke-width]")) == hollow.count(False) == 4


def test_a_gap_comes_with_its_interval_and_an_inconclusive_test_is_no_praise(repo):
    right = {pair.pq_id: ranked(pair.answers[0].text) for pair in SAMPLE}
    repo.add(right | {QADR: ranked("شهر")}, "Near", "miss")
    repo.build()
    (row,) = (row for row in repo.rows() if row["system"] == "miss")
    assert (row["gap"], row["gap_ci_low"], row["gap_ci_high"]) == pytest.approx((-1 / 12, -0.25, 0))
    assert "−0.083 −0.250 to +0.000 test inconclusive" in text(repo, "index.html")
    assert "★" not in text(repo, "index.html")


def test_figures_are_means_over_pairs_where_questions_differ_in_size(tmp_path):
    ids, passage = ("1_1", "2_1", "3_1", "1_2"), SAMPLE.pairs[QADR].passage
    write_gold(tmp_path / "empty/gold", *(gold_record(pq_id, passage, "ليلة القدر") for pq_id in ids))
    write(tmp_path / "empty/leaderboard.toml", HEAD + BOARD.format("own") + 'edition = "2022"\ngold = "gold"')
    repo = Repository(tmp_path / "repository", tmp_path / "empty")
    for system, right in ("all", ids), ("half", ids[2:]):
        repo.add({pq_id: ranked("ليلة القدر" if pq_id in right else "شهر") for pq_id in ids}, "T", system)
    repo.build()
    assert [repo.rows()[1][key] for key in ("pRR", "gap", "by_question")] == pytest.approx([0.5, -0.5, 2 / 3])
    assert "1 ما هو؟ 3 0.333 2 ما هو؟ 1 1.000" in text(repo, "systems/t-half.html")
    assert "1 ما هو؟ 3 1.000 0.333 1_1" in text(repo, "explorer/own/index.html")


def test_places_go_by_the_figures_shown_and_official_ranks_by_those_published(repo):
    figures = {"coarse": "0.7", "between": "0.702", "equal": "0.705", "off": "0.706"}
    rows = (
        f"2022\tsample\tOld\t{run}\t{pRR}\tofficial\thttps://example.org/a\n" for run, pRR in figures.items()
    )
    write(repo.root / "published.tsv", PUBLISHED + "".join(rows))
    entry = "submissions/beta-example/submission.toml"
    repo.edit(entry, '.json"', '.json"\nreported_as = "Old/off"')
    assert "has other scores" in repo.build().err
    repo.edit(entry, "Old/off", "Old/coarse")
    repo.build()
    ranks = {row["system"]: (row["rank"], row["official_rank"]) for row in repo.rows()}
    assert [ranks[name] for name in ("off", "equal", "example", "between")] == [
        (3, 2),
        (4, 3),
        (4, 5),
        (6, 4),
    ]


def test_the_losses_of_an_explanation_add_up(tmp_path):
    assert cli("explain", EXAMPLE, "--html", tmp_path / "page.html").code == 0
    page = text(SimpleNamespace(site=tmp_path), "page.html")
    assert "scores pRR 0.705" in page and "28:33-35_9009 0.150" in page and "In all: 1 − pRR 0.295" in page


def test_the_test_of_a_gap_is_corrected_for_all_runs(repo):
    """Losing 6 of the 12 questions has p = 2 / 2**6, which is clear alone, but not beside a second run."""

    def losing(system, ids):
        repo.add({key: run for key, run in gold_run(SAMPLE).items() if key not in ids}, "Half", system)
        repo.build()
        return [(row["gap_p_value"], row["like_best"]) for row in repo.rows() if row["team"] == "Half"]

    for folder in ("beta-example", "gamma-whole"):
        shutil.rmtree(repo.submissions / folder)
    assert losing("first", [*SAMPLE.pairs][:6]) == [(1 / 32, False)]
    assert "clearly behind" in text(repo, "systems/half-first.html")
    assert losing("second", [*SAMPLE.pairs][6:]) == [(1 / 16, True)] * 2
    assert "corrected p = 0.062; test inconclusive" in text(repo, "systems/half-first.html")


def test_a_late_run_is_measured_from_the_best_timely_one_and_changes_no_gap(repo):
    def gaps():
        assert repo.build().code == 0
        keys = ("gap", "gap_ci_low", "gap_ci_high", "gap_p_value", "like_best")
        return {row["system"]: [row[key] for key in keys] for row in repo.rows() if row["folder"]}

    for folder in ("alpha-gold", "beta-example"):
        shutil.rmtree(repo.submissions / folder)
    repo.add({QADR: ranked("شهر")}, "Early", "poor")
    write(repo.config, f"{CONFIG}closes = 2024-06-01T00:00:00Z\n")
    assert repo.call("accept", "--now", "2024-05-01T00:00:00Z").code == 0
    before = gaps()
    repo.add(gold_run(SAMPLE), "Tardy", "perfect")
    after = gaps()
    gap, low, high, *_ = after.pop("perfect")
    assert after == before and after["whole"] == [0, 0, 0, None, True] and 0 < low < gap < high
    assert "best timely run, whole , is +" in text(repo, "systems/tardy-perfect.html")
    assert "clearly ahead" in text(repo, "index.html")
    for folder in ("gamma-whole", "early-poor"):
        shutil.rmtree(repo.submissions / folder)
    assert gaps() == {"perfect": [None] * 5}


def test_a_secret_board_keeps_no_test_that_was_measured_from_a_late_run(repo):
    board = read_config(repo.config).boards["sample"]
    stored = {"a": (0.9, True, (0, 0)), "b": (0.6, False, (-0.4, -0.2)), "c": (0.5, False, (-0.5, -0.3))}
    same = {"interval": (0, 1), "question_mean": 0, "missing": 0}
    runs = {
        run: Score(totals={"pRR": pRR}, like_best=like, gap_interval=gap, **same)
        for run, (pRR, like, gap) in stored.items()
    }
    record = BoardRecord(signature="", gold_sha256="", pairs=12, questions=None, field="", runs=runs)
    assert of_record(board, record, ())["c"] == (-0.4, (-0.5, -0.3), None, False)
    assert of_record(board, record, {"a"}) == {"a": Gap(0.3), "b": (0, (0, 0), None, True), "c": Gap(-0.1)}


def test_a_downloaded_run_has_a_name_that_the_validator_accepts(repo):
    repo.add(example() | {QADR: ranked("ليلة")}, "فريق", "أول", "--folder", "arabic")
    repo.build()
    runs = list(repo.site.glob("runs/*/sample/*"))
    assert len({run.name for run in runs}) == 4 and all("_sampl" in run.name for run in runs)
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
    assert "The run, kept at 127.0.0.1" in page and "Download" not in page and "names no commit" in page
    assert "1 of the 4 rescored systems is not shown here" in text(repo, "explorer/sample/index.html")


def test_a_large_boards_explorer_shows_the_newest_run_and_names_the_rest(repo, monkeypatch):
    for name, value in ("ALL_SHOWN_UP_TO", 3), ("SELECTED", 3), ("NEWEST_SHOWN", 1):
        monkeypatch.setattr(explorer, name, value)
    repo.add({QADR: ranked("شهر")}, "New", "worst", "--date", "2999-01-01")
    repo.build()
    page = (repo.site / "explorer/sample/index.html").read_text("utf-8")
    assert re.findall('data-name="(.*?)"', page) == ["gold", "whole", "worst"]
    assert "a large board shows" in page and "systems/beta-example.html" in page


def printed(repo, name):
    """A submit page's example, and its commands."""
    blocks = re.findall(
        '<pre class="(.*?)".*?<code>(.*?)</code>', (repo.site / name).read_text("utf-8"), re.S
    )
    (run,) = (unescape(code) for kind, code in blocks if kind == "example")
    lines = (line for kind, code in blocks if kind != "example" for line in unescape(code).splitlines())
    return run, [shlex.split(line) for line in lines]


@pytest.mark.parametrize(
    "settings", ['split = "sample"', 'split = "a b"\nedition = "2022"\ngold = "my gold.jsonl"']
)
def test_the_submit_pages_commands_run_as_printed(tmp_path, monkeypatch, settings):
    monkeypatch.chdir(tmp_path)
    head = 'version = 1\ntitle = "T"\nrepository = "https://example.org/board"\ninstall = "qrcd-eval>=0.1"\n'
    write(tmp_path / "leaderboard.toml", f"{head}[[boards]]\n{settings}\n")
    shutil.copy(SAMPLE.path, "my gold.jsonl")
    shutil.copy(EXAMPLE, "MyTeam_run1.json")
    assert leaderboard("build").code == 0
    repo = SimpleNamespace(site=tmp_path / "site")
    page, (run, (install, *commands)) = text(repo, "submit.html"), printed(repo, "submit.html")
    assert "Fork https://example.org/board" in page and re.search(r"Predict on (sample|my gold)\.jsonl", page)
    assert install == ["pip", "install", "qrcd-eval>=0.1"]
    write(tmp_path / "MyTeam_example.json", run)
    run_all(commands)
    assert [command[1] for command in commands][-5:] == ["validate", "validate", "score", "add", "check"]
    assert (tmp_path / "submissions/my-team-my-system").is_dir()


@pytest.mark.parametrize("edition", EDITIONS)
def test_every_editions_example_and_commands_work_as_printed(qrcd, tmp_path, monkeypatch, edition):
    """The example stands in for the team's run too, on the board whose ids it has."""
    monkeypatch.chdir(tmp_path)
    names = (f"{edition}/test", "sample" if edition == "2022" else f"{edition}/dev")
    write(tmp_path / "leaderboard.toml", HEAD + "".join(map(BOARD.format, names)))
    assert leaderboard("build").code == 0
    repo = SimpleNamespace(site=tmp_path / "site")
    run, (_, fetch, check, *_) = printed(repo, "submit.html")
    assert fetch[3] in cli(*fetch[1:]).out and "gold" not in fetch[3] + text(repo, "submit.html")
    report = validate(write(tmp_path / check[2], run))
    assert {finding.code for finding in report.findings} == {"missing-pair"}
    (page,) = repo.site.glob("submit-*")
    assert ("also holds the gold" in text(repo, page)) == (edition != "2023-retrieval")
    write(tmp_path / check[2].replace("example", "run1"), run)
    run_all(printed(repo, page)[1][1:])


def test_the_submit_page_of_a_secret_board_names_only_its_input(repo):
    gold = write_gold_2023(repo.root / "secret/gold.jsonl")
    assert cli("data", "input", gold, "-o", repo.root / "input.jsonl").code == 0
    board = (
        'split = "final"\nedition = "2023"\ngold = "secret/gold.jsonl"\ninput = "input.jsonl"\nsecret = true'
    )
    write(repo.config, f"{CONFIG}[[boards]]\n{board}\n")
    assert repo.build().code == 0
    page, (_, commands) = text(repo, "submit-final.html"), printed(repo, "submit-final.html")
    assert "Predict on input.jsonl" in page and "gold.jsonl" not in page
    assert "score" not in [command[1] for command in commands] and "built without its repository" in page


def test_a_board_of_a_task_that_only_scores(repo, monkeypatch):
    monkeypatch.setitem(sys.modules, "qrcd_eval.tasks.reading.explaining", None)
    assert repo.build().code == 0 and not (repo.site / "explorer").exists()
    assert "is ranked by pRR" in text(repo, "metrics.html") and "leaderboard add" in text(repo, "submit.html")
    assert "Explore" not in text(repo, "index.html") + text(repo, "systems/alpha-gold.html")


@pytest.mark.parametrize(("header", "cause"), [("# version 9: files", "version 9"), ("mine", "no version")])
def test_a_list_of_files_that_this_release_cannot_read_stays(repo, header, cause):
    write(repo.site / ".leaderboard-files", f"{header}\nkept.html\n")
    write(repo.site / "kept.html", "kept")
    before, done = repo.files(), repo.build()
    assert done.code == 1 and cause in " ".join(done.err.split()) and repo.files() == before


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


@pytest.fixture
def retrieval(qrcd, tmp_path):
    """The organisers' BM25, the same without its first question, a run that abstains, and a published row."""
    config = write(tmp_path / "leaderboard.toml", CONFIG.replace("sample", "2023-retrieval/dev"))
    row = "2023-retrieval\tdev\tOld\tpaper\t0.25\t0.46\tofficial\thttps://example.org/a\n"
    write(tmp_path / "published.tsv", f"edition\tsplit\tteam\trun\tMAP\tMRR\tstatus\tsource\n{row}")
    lines = data_file("bigIR_BM25.tsv").read_text("utf-8").splitlines(keepends=True)
    runs = {
        "BM25": "".join(lines),
        "partial": "".join(line for line in lines if not line.startswith("114")),
        "silent": (ROOT / "submissions/baseline-retrieval-abstain/2023-retrieval-dev.tsv").read_bytes(),
    }
    for system, run in runs.items():
        added = ("add", write(tmp_path / "run.tsv", run), "--team", "bigIR", "--system", system)
        assert leaderboard(*added, "--config", config).code == 0
    assert leaderboard("build", "-o", tmp_path / "site", "--config", config).code == 0
    return SimpleNamespace(site=tmp_path / "site")


def test_a_retrieval_board_has_one_column_for_each_measure(retrieval):
    page, html = text(retrieval, "index.html"), (retrieval.site / "index.html").read_text("utf-8")
    assert "25 questions." in page and "By question" not in page and "(all)" not in page
    assert re.findall('data-key="M.*?>(.*?)<', html) == ["MAP@10", "MRR@10"]
    rows = {row["system"]: row for row in Repository.rows(retrieval)}
    partial = rows["partial"]
    assert re.findall(r"([\d.]+) ([\d.]+)†", page) == [
        (f"{partial[f'{key}_all_questions']:.3f}", f"{partial[key]:.3f}") for key in ("MAP", "MRR")
    ]
    assert [rows["paper"][key] for key in ("MAP_all_questions", "MAP", "ranked_by")] == [0.25, 0.25, "MAP"]
    assert (rows["paper"]["rank"], partial["ranked_by"]) == (1, "MAP_all_questions")
    (download,) = retrieval.site.glob("runs/bigir-bm25/*/bigIR_devBM25*.tsv")
    assert "file-name" not in {finding.code for finding in validate(download).findings}


def test_the_retrieval_explorer_leads_with_what_was_returned_and_searches_the_passages(retrieval):
    assert len(list(retrieval.site.glob("explorer/*/[0-9]*.html"))) == 25
    page = text(retrieval, next(retrieval.site.glob("explorer/*/*-126.html")))
    assert page.index(", not relevant") < page.index("The gold (3)")
    assert "The run says “no answer”, but the question has one." in page
    script = next(retrieval.site.glob("explorer/*/items.js")).read_text("utf-8")
    questions = json.loads(script.removeprefix("const BOARD = ").removesuffix(";\n"))["questions"]
    split = load_split("2023-retrieval/dev")
    for question in questions:
        relevant = (f"{key} {split.passages[key]}" for key in split.items[question["id"]].answers)
        assert question["items"][0]["text"] == " ".join(relevant)


def test_the_whole_task_has_a_board_and_an_explorer(qrcd, tmp_path):
    config = write(tmp_path / "empty/leaderboard.toml", HEAD + BOARD.format("2023-whole/dev"))
    repo = Repository(tmp_path / "repository", config.parent)
    answer = {"passage": "37:64", "answer": "إنها شجرة تخرج في أصل الجحيم", "rank": 1, "score": 1}
    run = {"126": [answer | {"strt_token_indx": 0, "end_token_indx": 5}], "260": []}
    assert repo.add(run, "Team", "reader").code == repo.build().code == 0
    totals = score(run, load_split("2023-whole/dev")).totals
    assert totals.items() <= repo.rows()[0].items() and totals["pAP"] > 1 / 25
    assert f"23 questions missing {totals['pF']:.3f}" in text(repo, "index.html")
    page = text(repo, next(repo.site.glob("explorer/*/*-126.html")))
    assert "37:64-66 , given in part at rank 1" in page and "56:51-53 , not retrieved" in page
    assert all(word in page for word in ("Not retrieved is", "Not read is", "A position is", "pF ranks"))
    assert "56:51-53" in next(repo.site.glob("explorer/*/items.js")).read_text("utf-8")
    foot = f"All questions {totals['pAP']:.3f} pF {totals['pF']:.3f}"
    assert foot in text(repo, next(repo.site.glob("explorer/*/index.html")))
    assert "The ranking changed because the measure did." in text(repo, "metrics.html")
    credit = score(run, load_split("2023-whole/dev")).per_item["126"]["pF"]
    assert f"الزقوم ؟ {credit:.3f}" in text(repo, "systems/team-reader.html") and credit > 0
    assert "searched is optional" in text(repo, "submit.html")
