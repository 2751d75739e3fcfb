import json
import shutil
from functools import cache, partial

import jinja2
import pytest
import typer

from tests.support import EXAMPLE, SAMPLE, cli, gold_run, leaderboard, ranked, write

CONFIG = 'version = 1\ntitle = "Trial"\nreported = "published.tsv"\n[[boards]]\nsplit = "sample"\n'
PUBLISHED = (
    "edition\tsplit\tteam\trun\tpRR\tstatus\tsource\n"
    "2022\tsample\tOld\ttop\t1.000\tofficial\thttps://example.org/a\n"
    "2022\tsample\tOld\tlow\t0.10\tofficial\thttps://example.org/a\n"
)


class Repository:
    """A leaderboard on the sample, with three submissions; or a copy of the one in `original`."""

    def __init__(self, root, original=None):
        self.root, self.site, self.submissions = root, root / "site", root / "submissions"
        self.config = root / "leaderboard.toml"
        if original:
            shutil.copytree(original, root, dirs_exist_ok=True)
            return
        write(self.config, CONFIG)
        write(root / "published.tsv", PUBLISHED)
        assert self.add(gold_run(SAMPLE), "Alpha", "gold").code == 0
        self.add(EXAMPLE.read_bytes(), "Beta", "example", "--command", "touch ran")
        self.add(
            {pair.pq_id: ranked(pair.passage) for pair in SAMPLE}, "Gamma", "whole", "--kind", "baseline"
        )

    def call(self, *arguments):
        return leaderboard(*arguments, "--config", self.config)

    def add(self, run, team, system, *more):
        return self.call("add", write(self.root / "run.json", run), "--team", team, "--system", system, *more)

    def build(self):
        return self.call("build", "-o", self.site)

    def rows(self):
        return json.loads((self.site / "standings.json").read_bytes())["boards"][0]["rows"]

    def files(self):
        return {path: path.read_bytes() for path in self.site.rglob("*") if path.is_file()}

    def edit(self, name, old, new):
        text = (self.root / name).read_text("utf-8")
        assert old in text
        write(self.root / name, text.replace(old, new))


def run_all(commands):
    for program, *arguments in commands:
        done = {"qrcd-eval": cli, "leaderboard": leaderboard}[program](*arguments)
        assert done.code == 0, (arguments, done)


@pytest.fixture(scope="package", autouse=True)
def _compiled_once(tmp_path_factory):
    """A command spends most of a small test on compiling its options and its templates."""
    compiled = jinja2.FileSystemBytecodeCache(str(tmp_path_factory.mktemp("templates")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jinja2, "Environment", partial(jinja2.Environment, bytecode_cache=compiled))
        patch.setattr(typer.main, "get_command", cache(typer.main.get_command))
        yield


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    return Repository(tmp_path_factory.mktemp("original")).root


@pytest.fixture
def repo(tmp_path, original):
    return Repository(tmp_path, original)
