"""Building a leaderboard of 300 submissions, explorer included. Needs `qrcd-eval data fetch --all`.

python benchmarks/large_site.py
"""

import json
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from qrcd_eval.data import fetch
from qrcd_eval.registry import SOURCES

SUBMISSIONS = 300


def make_repository(root):
    """Each submission is an official test run with every pair's answers shuffled."""
    run = json.loads(fetch(SOURCES["MatMulMan_rejectAll.json"]).read_bytes())
    (root / "leaderboard.toml").write_text('version = 1\ntitle = "Large"\n[[boards]]\nsplit = "2022/test"\n')
    for number in range(SUBMISSIONS):
        generator, folder = random.Random(number), root / f"submissions/system-{number}"
        folder.mkdir(parents=True)
        shuffled = {
            pq_id: [a | {"answer": b["answer"]} for a, b in zip(v, generator.sample(v, len(v)), strict=True)]
            for pq_id, v in run.items()
        }
        (folder / "run.json").write_text(json.dumps(shuffled))
        (folder / "submission.toml").write_text(
            f'version = 1\nteam = "Team {number // 3}"\nsystem = "System {number}"\ndate = 2024-01-01\n'
            '[runs."2022/test"]\nfile = "run.json"\n'
        )


def build(root, out):
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "leaderboard", "build", "-o", out], cwd=root, capture_output=True, check=True
    )
    return time.perf_counter() - start


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        repository = Path(scratch)
        make_repository(repository)
        print(f"from nothing: {build(repository, 'site'):.1f} s")
        print(f"scored before, into an empty folder: {build(repository, 'other'):.1f} s")
        page = (repository / "site/index.html").stat().st_size
        static = sum(path.stat().st_size for path in (repository / "site/static").iterdir())
        print(f"front page: {page / 1e3:.0f} kB, {(page + static) / 1e3:.0f} kB with styles, script and font")
