"""The shape of the project: imports, the public names, and docs that match the code."""

import re
import subprocess
import sys

import pytest

import qrcd_eval
from qrcd_eval.core.findings import RULES
from tests.support import EXAMPLE, ROOT, cli


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [("qrcd_eval", "baselines|leaderboard"), ("baselines", "leaderboard"), ("leaderboard", "baselines")],
)
def test_imports_run_one_way(package, forbidden):
    pattern = re.compile(rf"^\s*(from|import) ({forbidden})\b", re.MULTILINE)
    assert [path for path in (ROOT / package).rglob("*.py") if pattern.search(path.read_text("utf-8"))] == []


@pytest.mark.parametrize(
    ("package", "arguments", "unwanted"),
    [
        ("qrcd_eval", ["score", str(EXAMPLE)], {"numpy", "jinja2", "requests", "qrcd_eval.reading.fusion"}),
        ("baselines", ["simple", "overlap", "--split", "sample", "-o", "run.json"], {"torch", "numpy"}),
    ],
)
def test_light_commands_import_nothing_heavy(package, arguments, unwanted, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", package, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


def test_every_public_name_exists_and_is_documented():
    manual = (ROOT / "docs/python.md").read_text("utf-8")
    for name in qrcd_eval.__all__:
        assert getattr(qrcd_eval, name).__name__ == name
        assert re.search(rf"`{name}\b", manual), name


def test_every_finding_is_documented():
    manual = (ROOT / "docs/runs.md").read_text("utf-8")
    assert [code for code in RULES if f"`{code}`" not in manual] == []


def test_the_readme_shows_the_real_output():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert all(line.rstrip() in readme for line in cli("score", EXAMPLE).out.splitlines())


def test_links_between_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page, target)
