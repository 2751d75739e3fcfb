import json

import pytest

from tests.support import EXAMPLE, SAMPLE, gold_run, leaderboard, ranked, write

CONFIG = 'version = 1\ntitle = "Trial"\nreported = "published.tsv"\n[[boards]]\nsplit = "sample"\n'
PUBLISHED = (
    "edition\tsplit\tteam\trun\tpRR\tstatus\tsource\n"
    "2022\tsample\tOld\ttop\t1.000\tofficial\thttps://example.org/a\n"
    "2022\tsample\tOld\tlow\t0.10\tofficial\thttps://example.org/a\n"
)


class Repository:
    """A leaderboard on the sample, with three submissions."""

    def __init__(self, root):
        self.root, self.site, self.submissions = root, root / "site", root / "submissions"
        self.config = write(root / "leaderboard.toml", CONFIG)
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


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path)
