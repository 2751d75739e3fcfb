"""The register's file."""

import json
import shutil
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Barrier, BrokenBarrierError

from leaderboard.cli.entering import accept
from leaderboard.entries.register import Register
from tests.support import example, leaderboard, write


def test_a_secret_contest_with_a_register_of_version_1_opens_whole(tmp_path):
    root = shutil.copytree(Path(__file__).parent / "version1", tmp_path / "old")
    config, stored = ("--config", root / "leaderboard.toml"), (root / "register.toml").read_bytes()
    before = json.loads((root / "built/standings.json").read_bytes())["boards"][0]["rows"]
    assert leaderboard("check", *config).code == 0
    done = leaderboard("build", "-o", root / "built", *config)
    assert done.code == 0 and "newly scored" not in done.err and "differed" not in done.err
    rows = json.loads((root / "built/standings.json").read_bytes())["boards"][0]["rows"]
    for old, new in zip(before, rows, strict=True):
        assert new | old | {"run": new["run"]} == new
    assert [(row["team"], row["late"]) for row in rows] == [("Alpha", False), ("Beta", True)]
    run = write(tmp_path / "run.json", example())
    assert "3 runs of Alpha" in leaderboard("add", run, "--team", "Alpha", "--system", "two", *config).err
    assert leaderboard("accept", "beta-one", "--author", "ben", *config).code == 0
    assert (root / "register.toml").read_bytes() == stored.replace(b'"bob",', b'"bob",\n    "ben",')


def test_two_commands_at_once_lose_no_account(repo, monkeypatch):
    both, save = Barrier(2), Register.write

    def save_once_both_have_read(register):
        with suppress(BrokenBarrierError):
            both.wait(0.3)
        save(register)

    monkeypatch.setattr(Register, "write", save_once_both_have_read)
    with ThreadPoolExecutor() as pool:
        calls = {"alpha-gold": "alice", "beta-example": "bob"}
        list(pool.map(lambda folder: accept([Path(folder)], calls[folder], config=repo.config), calls))
    teams = tomllib.loads((repo.root / "register.toml").read_text("utf-8"))["teams"]
    assert teams == {"Alpha": ["alice"], "Beta": ["bob"]}
