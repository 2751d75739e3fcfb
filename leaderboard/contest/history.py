"""Filling the register from the repository's history.

It gives the same result however often and however late it is done, so a main branch that refuses the
workflow's commits loses no time of entry.
"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from leaderboard.contest.register import Register
from leaderboard.entries.submissions import read_submission
from qrcd_eval import QrcdError


class Origin(NamedTuple):
    """Who brought a commit, and when."""

    account: str | None
    time: datetime
    pull_request: int | None = None


def replay(register: Register, pull_request_of: Callable[[str], Origin | None]) -> None:
    """Accept what each commit since the register's last one changed among the submissions."""
    config = register.config
    top = Path(_git(config.path.parent, "rev-parse", "--show-toplevel").strip())
    if _git(top, "rev-parse", "--is-shallow-repository").strip() == "true":
        raise QrcdError("Times of entry come from the whole history. Run `git fetch --unshallow`.")
    submissions = Path(os.path.relpath(config.submissions.resolve(), top)).as_posix()
    since = f"{register.commit}..HEAD" if register.commit else "HEAD"
    log = _git(top, "log", "--first-parent", "--format=%H %cI", "--end-of-options", since, "--", submissions)
    origins = {
        commit: pull_request_of(commit) or Origin(None, datetime.fromisoformat(time))
        for commit, time in map(str.split, reversed(log.splitlines()))
    }
    with TemporaryDirectory() as scratch:
        past = Path(scratch)
        _git(top, "clone", "--shared", "--no-checkout", ".", scratch)
        # Only the last state of a pull request was checked, so its commits count as one.
        for origin, group in groupby(origins, origins.__getitem__):
            commits = list(group)
            _git(past, "checkout", "--force", commits[-1])
            for name in _changed_folders(top, submissions, commits):
                folder = past / submissions / name
                with suppress(QrcdError):  # an entry that can't be read was never on the site
                    entry = read_submission(folder, config.boards) if folder.exists() else None
                    register.accept(name, entry, origin.account, origin.time)
            register.commit = commits[-1]


def _changed_folders(top: Path, submissions: str, commits: list[str]) -> list[str]:
    options = ("-z", "--format=", "--name-only", "--no-renames", "--diff-merges=first-parent")
    paths = _git(top, "show", *options, f"--relative={submissions}/", *commits).split("\0")
    return sorted({path.partition("/")[0] for path in paths if "/" in path})


def _git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
    if done.returncode:
        raise QrcdError(f"Cannot read the history of {folder}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout)
