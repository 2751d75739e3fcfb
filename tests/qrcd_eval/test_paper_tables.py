"""`compare` with named rows, several splits, and a leaderboard's systems."""

import json
import shutil
from xml.etree import ElementTree

import pytest

from qrcd_eval import compare, load_split, score
from tests.leaderboard.conftest import Repository
from tests.support import CAVE, EXAMPLE, QADR, ROOT, SAMPLE, cli, example, gold_run, ranked, write

MBERT = ROOT / "submissions/baseline-mbert"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("repository"))
    repo.add(example() | {QADR: ranked("شهر")}, "Delta", "example")
    assert repo.build().code == 0
    return repo.site


def test_a_boards_run_is_tested_and_a_published_figure_is_not(site):
    done = cli(
        "compare", EXAMPLE, "--board", site, "--system", "gold", "--system", "old/LOW", "--format", "json"
    )
    mine, theirs, published, gap = done.json
    assert (mine["name"], theirs["name"], theirs["pRR"]) == ("example_run01", "Alpha gold", 1)
    assert published == {
        "type": "published",
        "name": "Old low",
        "split": "sample",
        "pRR": 0.1,
        "source": "https://example.org/a",
    }
    assert gap["p_value"] == compare([EXAMPLE, gold_run(SAMPLE)]).differences[0].p_value


def test_the_table_for_a_paper(site, tmp_path):
    arguments = ["--board", site, "--system", "gold", "--system", "low", "--plot", tmp_path / "plot.svg"]
    names = ["--name", "A_1 & B", "--name", "Oracle", "--name", "Old"]
    markdown, latex = (
        cli("compare", EXAMPLE, *arguments, *names, "--format", style).out for style in ("markdown", "latex")
    )
    assert (
        r"| a | A\_1 &amp; B | 0.705 |" in markdown and "| b | Oracle | **1.000**<sup>a</sup> |" in markdown
    )
    assert "| c | Old | 0.100<sup>†</sup> | – |" in markdown
    assert (
        r"b & Oracle & \textbf{1.000}\textsuperscript{a} &" in latex and r"a & A\_1 \& B & 0.705 &" in latex
    )
    assert SAMPLE.signature.replace("|", r"\textbar{}") in latex.partition(r"\end{tabular}")[0]
    assert latex.isascii() and SAMPLE.signature.replace("|", r"\|") in markdown
    assert "Old (published pRR)" in [node.text for node in ElementTree.parse(tmp_path / "plot.svg").iter()]


def test_a_boards_systems_alone(site):
    shown = cli("compare", "--board", site / "standings.json", "--system", "whole", "--system", "top").out
    assert [line.split()[:3] for line in shown.splitlines()[2:4]] == [
        ["b", "Old", "top"],
        ["a", "Gamma", "whole"],
    ]
    assert "not tested" in shown and " vs " not in shown and SAMPLE.signature in shown


def test_dev_and_test_stand_side_by_side(qrcd):
    runs = [
        MBERT / "2022-dev.json",
        MBERT / "2022-test.json",
        MBERT.parent / "baseline-overlap/2022-test.json",
    ]
    assert "--name" in cli("compare", *runs).err
    assert "both are named A" in cli("compare", *runs, *["--name", "A"] * 3).err
    done = cli("compare", *runs, "--name", "A", "--name", "A", "--name", "B", "--format", "latex")
    lines = done.out.splitlines()
    assert lines[2].endswith(r"\multicolumn{4}{c}{2022/dev} & \multicolumn{4}{c}{2022/test} \\")
    first, second = (line.split(" & ") for line in lines[6:8])
    assert (first[1], second[1], second[2]) == ("A", "B", "--")
    assert [first[2], first[6]] == [rf"\textbf{{{score(run)['pRR']:.3f}}}" for run in runs[:2]]
    assert all(load_split(name).sha256[:8] in done.out for name in ("2022/dev", "2022/test"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--system", "example"], "Beta/example, Delta/example"),
        (["--system", "Alpha/glod"], "nearest are Alpha/gold"),
        (["--system", "top", "--segmenter", "none"], "one signature"),
        (["--system", "top", "--only-answered"], "whole split"),
        (["--system", "top", *["--name", "A"] * 3], "one for each"),
        (["--system", "top", "--board", ROOT / "examples"], "There is no"),
        (["--system", "top", "--board", EXAMPLE], "not a leaderboard's standings"),
    ],
)
def test_refusals(site, tmp_path, arguments, words):
    part = write(tmp_path / "part.json", {QADR: ranked("ليلة")})
    done = cli("compare", part, "--board", site, *arguments)
    assert done.code and not done.out and words in " ".join(done.err.replace("│", " ").split())


def test_a_boards_run_must_be_the_one_that_was_listed(site, tmp_path):
    copy = shutil.copytree(site, tmp_path / "site")
    write(next(copy.glob("runs/alpha-gold/*/*")), example())
    assert "has changed" in cli("compare", EXAMPLE, "--board", copy, "--system", "gold").err


def test_standings_of_the_first_release_give_figures_but_no_runs(site, tmp_path):
    standings = json.loads((site / "standings.json").read_bytes())
    for row in standings["boards"][0]["rows"]:
        del row["run"], row["sha256"]
    old = write(tmp_path / "standings.json", standings)
    assert "not tested" in cli("compare", EXAMPLE, "--board", old, "--system", "gold").out


def test_the_pairs_that_differ_most(tmp_path):
    worse = write(
        tmp_path / "worse.json", gold_run(SAMPLE) | {QADR: ranked("شهر"), CAVE: ranked("ثلاث مائة")}
    )
    best = write(tmp_path / "best.json", gold_run(SAMPLE))
    assert compare([worse, best]).differing()[:2] == [(QADR, 0, 1), (CAVE, pytest.approx(4 / 7), 1)]
    assert f"{QADR} 0.000 1.000 -1.000" in " ".join(cli("compare", worse, best).out.split())
    *_, item = cli("compare", worse, best, "--differing", 1, "--format", "json").json
    assert (item["type"], item["pq_id"], item["difference"]) == ("item", QADR, -1)
