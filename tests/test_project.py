"""The shape of the project: imports, the public names, and docs that match the code."""

import re
import subprocess
import sys

import pytest

import qrcd_eval
from tests.support import EXAMPLE, ROOT, cli, rule_tables


@pytest.mark.parametrize(
    ("package", "arguments", "unwanted"),
    [
        (
            "qrcd_eval",
            ["score", str(EXAMPLE)],
            {"numpy", "jinja2", "requests", "rich.console", "qrcd_eval.tasks.reading.fusion"},
        ),
        ("baselines", ["simple", "overlap", "--split", "sample", "-o", "run.json"], {"torch", "numpy"}),
    ],
)
def test_light_commands_import_nothing_heavy(package, arguments, unwanted, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", package, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


def test_scoring_in_python_needs_no_other_package():
    program = (
        "import sys; before = set(sys.modules); import qrcd_eval; "
        f"qrcd_eval.score({str(EXAMPLE)!r}); print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    packages = {name.partition(".")[0] for name in loaded.split()} - sys.stdlib_module_names
    assert packages == {"qrcd_eval"}


def test_every_public_name_exists_and_is_documented():
    manual = (ROOT / "docs/scoring/python.md").read_text("utf-8")
    for name in qrcd_eval.__all__:
        assert getattr(qrcd_eval, name).__name__ == name
        assert re.search(rf"`{name}\b", manual), name


def test_every_finding_is_documented():
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").rglob("*.md"))
    assert [code for table in rule_tables() for code in table if f"`{code}`" not in manual] == []


def test_the_readme_shows_the_real_output(monkeypatch):
    readme = (ROOT / "README.md").read_text("utf-8")
    command, shown = re.search(r"&& qrcd-eval (.*)\n```\n```\n([^`]+)```", readme).groups()
    monkeypatch.chdir(ROOT)
    assert cli(*command.split())[:2] == (0, shown)


def test_links_between_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for target, _, anchor in re.findall(r"\]\((?!http)([^)#]*)(#([^)]+))?\)", page.read_text("utf-8")):
            linked = page.parent / target if target else page
            assert linked.exists(), (page, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8"))
                assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], (
                    page,
                    anchor,
                )
