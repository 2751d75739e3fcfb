"""`compare` with named rows, several splits, and a leaderboard's systems."""

import json
import shutil
from xml.etree import ElementTree

import pytest

from qrcd_eval import compare, fix, load_gold, load_split, score
from qrcd_eval.report.tables import Table, as_latex
from tests.leaderboard.conftest import Repository
from tests.support import (
    CAVE,
    EXAMPLE,
    QADR,
    ROOT,
    SAMPLE,
    cli,
    example,
    gold_run,
    leaderboard,
    ranked,
    write,
)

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
    assert SAMPLE.signature.replace("|", r"\textbar{}") in latex.partition("\n%")[0]
    assert latex.isascii() and SAMPLE.signature.replace("|", r"\|") in markdown
    assert "Old (published pRR)" in [node.text for node in ElementTree.parse(tmp_path / "plot.svg").iter()]


def test_a_file_of_replies_brings_its_misquote_rate(tmp_path):
    said = {QADR: "ليلة القدر خير من ألف سنة", CAVE: "ثلاث مائة سنين"}
    lines = (json.dumps({"pq_id": key, "response": f"«{text}»"}) for key, text in said.items())
    replies = write(tmp_path / "model.jsonl", "\n".join(lines))
    model, run, _ = cli("compare", replies, EXAMPLE, "--format", "json").json
    assert (model["misquote_rate"], model["pRR"]) == (0.5, score(fix(replies))["pRR"])
    assert model["run"] == str(replies) and "misquote_rate" not in run
    latex = cli("compare", replies, EXAMPLE, "--format", "latex", "--metric", "f1").out
    assert r"Run & F1@1 & 95\% CI & Misquotes & Missing" in latex and r" & 50.0\% & 10 " in latex
    assert "Misquotes: the share" in latex
    assert "no metric 'F2'" in cli("compare", replies, EXAMPLE, "--metric", "F2").err


def test_the_share_inside_the_passages_shown_and_what_was_dropped(qrcd, tmp_path):
    """Of two true quotes, one lies outside what the model saw. The third is invented."""
    response = "1. «إنها شجرة تخرج في أصل الجحيم»\n2. «طعام الأثيم»\n3. «شجرة الزقوم نبات مر في الصحراء»"
    saw = write(tmp_path / "saw.jsonl", [{"id": "126", "response": response, "shown": ["37:62-74"]}])
    memory = write(tmp_path / "memory.jsonl", [{"id": "126", "response": response}])
    arguments = ["compare", saw, memory, "--split", "2023-retrieval/dev", "--format"]
    first, second, _ = cli(*arguments, "json").json
    assert (first["inside_shown"], first["dropped"]) == (1 / 3, 1) and "inside_shown" not in second
    latex = cli(*arguments, "latex").out
    assert "Misquotes & Inside & Dropped" in latex and r"& 33.3\% & 1 &" in latex and "& -- & 1 &" in latex


def test_splits_too_wide_for_one_page_stand_apart(qrcd):
    runs = sorted(ROOT.glob("submissions/baseline-retrieval-bm25/*.tsv")) * 2
    arguments = ["compare", *runs, *["--name", "A"] * 2, *["--name", "B"] * 2, "--format", "latex"]
    apart, narrow = cli(*arguments).out, cli(*arguments, "--metric", "recall").out
    assert apart.count("Bold is") == 2 and "multicolumn" not in apart
    assert narrow.count("Bold is") == 1 and "Recall@10 & 95" in narrow and "MRR" not in narrow


def test_long_texts_fold_in_latex():
    rows = [{"name": "A reader with commentaries, " * 4, "gap": -0.5}]
    latex = "\n".join(as_latex(Table({"name": "Run", "gap": "Mean gap"}, rows)))
    assert "{@{}p{31.5em}r@{}}" in latex and r"\shortstack[r]{Mean\\gap}" in latex and "$-$0.500" in latex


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
    assert "given twice as a seed of A" in cli("compare", *runs[:2], runs[1], *["--name", "A"] * 3).err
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
        (["--system", "top", "--board", ROOT / "examples"], "Give --board the folder"),
        (["--system", "top", "--board", EXAMPLE], "Give --board the folder"),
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


def test_no_figure_is_bold_in_a_column_that_a_row_lacks(tmp_path):
    """The published figure is the better one, and stands in another column."""
    qrels = write(tmp_path / "own.gold", "1\t0\t2:1-2\t1\n2\t0\t2:1-2\t1\n")
    run = write(tmp_path / "run.tsv", "1\tQ0\t2:1-2\t1\t1.0\tx\n2\tQ0\t2:3-5\t1\t1.0\tx\n")
    row = {"team": "TCE", "system": "M00", "MAP": 0.75, "source": None}
    board = {"split": "own", "signature": load_gold(qrels).signature, "rows": [row]}
    site = write(tmp_path / "standings.json", {"version": 1, "boards": [board]})
    table = cli(
        "compare", run, "--gold", qrels, "--board", site, "--system", "M00", "--format", "markdown"
    ).out
    assert table.count("**") == 2 and "**0.750**" in table


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    """Two boards with gold of their own, whose ids no public split has."""
    root = tmp_path_factory.mktemp("contest")
    config = 'version = 1\ntitle = "Trial"\n'
    for name, number in ("practice", "_70"), ("final", "_80"):
        write(root / f"{name}.jsonl", SAMPLE.path.read_text("utf-8").replace("_90", number))
        write(root / f"{name}.json", EXAMPLE.read_text("utf-8").replace("_90", number))
        config += (
            f'[[boards]]\nsplit = "{name}"\nedition = "2022"\ngold = "{name}.jsonl"\nsegmenter = "none"\n'
        )
    settings = ["--config", write(root / "leaderboard.toml", config)]
    runs = [root / "practice.json", root / "final.json"]
    for team in ("Alpha", "Beta"):
        for run in runs:
            leaderboard(
                "add", run, "--team", team, "--system", team + run.stem, "--split", run.stem, *settings
            )
    assert leaderboard("build", "-o", root / "site", *settings).code == 0
    return root


def test_a_contests_gold_is_found(contest, monkeypatch):
    expected = score(EXAMPLE, load_split("sample", segmenter="none"))["pRR"]
    systems = ["--system", "Alphafinal", "--system", "Betapractice", "--format", "json"]
    mine, theirs, _ = cli(
        "compare", contest / "final.json", "--board", contest / "site", *systems[:2], *systems[4:]
    ).json
    assert (mine["split"], mine["pRR"], theirs["pRR"]) == ("final", expected, expected)
    monkeypatch.chdir(contest)
    assert [record["split"] for record in cli("compare", *systems).json] == ["final", "practice"]
    both = ["--system", "Alphafinal", "--system", "Betafinal", "--split", "final", "--format", "json"]
    assert cli("compare", *both).json[2]["difference"] == 0


def test_gold_that_is_kept_secret_is_named(contest, tmp_path, monkeypatch):
    monkeypatch.chdir(
        shutil.copytree(contest, tmp_path / "clone", ignore=shutil.ignore_patterns("final.jsonl"))
    )
    for other in (["final.json"], ["--system", "Betafinal"]):
        done = cli("compare", "--system", "Alphafinal", *other)
        assert done.code == 1 and "board final, final.jsonl, is not here" in done.err
