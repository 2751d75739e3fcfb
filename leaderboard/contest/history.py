"""Who entered which run and when, from the repository's history and its pull requests.

GitHub deletes the workflow runs that date a pull request, so what they said is kept in a git note on the
merged commit. The register then comes out the same however often and however late it is filled, and a main
branch that refuses the workflow's commits loses no time of entry.
"""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import requests

from leaderboard.entries.config import Config
from leaderboard.entries.register import Folders, Register
from leaderboard.entries.submissions import read_submission
from qrcd_eval import QrcdError
from qrcd_eval.io import check_version

NOTE_VERSION = 1
_NOTES = "refs/notes/leaderboard"
_LOG = "%H%n%cI%n%P%n%ae%n%ce%n%N"
_PATIENCE = timedelta(hours=1)
"""How long after a merge GitHub may take to name its pull request."""


class Origin(NamedTuple):
    """Who brought a change, and when."""

    account: str | None
    time: datetime
    pull_request: int | None = None


class _Commit(NamedTuple):
    sha: str
    time: datetime
    may_be_merged: bool
    """It joins two branches, or applies another person's work."""
    noted: Origin | None


@contextmanager
def history_of(config: Config) -> Iterator[History]:
    top = Path(_git(config.path.parent, "rev-parse", "--show-toplevel").strip())
    if _git(top, "rev-parse", "--is-shallow-repository").strip() == "true":
        raise QrcdError("Times of entry come from the whole history. Run `git fetch --unshallow`.")
    if "origin" in _git(top, "remote").split():
        _git(top, "fetch", "--quiet", "origin", f"+{_NOTES}*:{_NOTES}*")  # a pattern may match nothing
    with TemporaryDirectory() as scratch:
        _git(top, "clone", "--shared", "--no-checkout", ".", scratch)
        submissions = Path(os.path.relpath(config.submissions.resolve(), top)).as_posix()
        yield History(config, top, submissions, Path(scratch))


@dataclass
class History:
    config: Config
    top: Path
    submissions: str
    """Its path from the top."""
    scratch: Path
    warnings: list[str] = field(default_factory=list)

    def replay(self, register: Register, now: datetime) -> None:
        """Accept what each commit since the register's last one changed among the submissions."""
        # Only the last state of a pull request was checked, so its commits count as one.
        for source, group in groupby(self._commits(register.commit), _source):
            commits = list(group)
            last = commits[-1]
            if not source.account and last.may_be_merged and abs(now - last.time) < _PATIENCE:
                self.warnings.append(
                    f"GitHub names no pull request for the commit {last.sha[:10]} yet, so the register stops "
                    "before it. Run this again; an hour after the commit, it counts as a maintainer's."
                )
                return
            folders = self._entries(last.sha, self._changed_folders(commits))
            if isinstance(source, PullRequest):
                source = self.origin(source, folders, source.merged or now)
                self._note(commits, source)
            register.accept(folders, source.account, source.time)
            register.commit = last.sha

    def origin(self, request: PullRequest, folders: Folders, latest: datetime) -> Origin:
        """A request counts from the push since which it has held these runs without a break.

        So neither slow merging nor "Update branch" makes it late, but going back to an earlier run does.
        """
        time, same = None, {request.head}
        for push in pushes(request):
            if push.commit not in same and not self._holds(push.commit, folders, request):
                break
            time = push.time
            same.add(push.commit)
        if time is None:
            self.warnings.append(
                f"GitHub has no workflow run that dates the runs of pull request #{request.number}, so they "
                f"count from {latest.isoformat()}. A maintainer can correct `entered` in the register."
            )
        return Origin(request.account, time or latest, request.number)

    def _holds(self, commit: str, folders: Folders, request: PullRequest) -> bool:
        try:
            _git(self.top, "fetch", "--quiet", "--end-of-options", "origin", commit)
        except QrcdError:
            self.warnings.append(
                f"The commit {commit[:10]} of pull request #{request.number} could not be fetched, so the "
                "request counts from its next push. A maintainer can correct `entered` in the register."
            )
            return False
        return _runs(self._entries(commit, folders)) == _runs(folders)

    def _commits(self, since: str | None) -> Iterator[_Commit]:
        options = ("-z", "--reverse", "--first-parent", f"--notes={_NOTES}", f"--format={_LOG}")
        span = f"{since}..HEAD" if since else "HEAD"
        log = _git(self.top, "log", "--no-notes", *options, "--end-of-options", span, "--", self.submissions)
        for lines in filter(None, log.split("\0")):
            sha, time, parents, author, committer, note = lines.split("\n", 5)
            merged = " " in parents or author != committer
            yield _Commit(sha, datetime.fromisoformat(time), merged, _noted(sha, note) if note else None)

    def _changed_folders(self, commits: list[_Commit]) -> list[str]:
        options = ("-z", "--format=", "--name-only", "--no-renames", "--diff-merges=first-parent")
        shown = _git(self.top, "show", *options, f"--relative={self.submissions}/", *(c.sha for c in commits))
        return sorted({path.partition("/")[0] for path in shown.split("\0") if "/" in path})

    def _entries(self, commit: str, names: Collection[str]) -> Folders:
        _git(self.scratch, "checkout", "--force", "--detach", commit)
        found = {}
        for name in names:
            folder = self.scratch / self.submissions / name
            with suppress(QrcdError):  # an entry that can't be read was never on the site
                found[name] = read_submission(folder, self.config.boards) if folder.exists() else None
        return found

    def _note(self, commits: list[_Commit], origin: Origin) -> None:
        note = json.dumps({"version": NOTE_VERSION, **origin._asdict(), "time": origin.time.isoformat()})
        author = ("-c", "user.name=leaderboard", "-c", "user.email=")
        for commit in commits:
            _git(self.top, *author, "notes", "--ref", _NOTES, "add", "--message", note, commit.sha)


def _source(commit: _Commit) -> Origin | PullRequest:
    return commit.noted or merged_as(commit.sha) or Origin(None, commit.time)


def _noted(commit: str, note: str) -> Origin:
    where = f"The note on {commit[:10]}"
    try:
        content = json.loads(note)
        check_version(where, content["version"], NOTE_VERSION)
        return Origin(content["account"], datetime.fromisoformat(content["time"]), content["pull_request"])
    except (KeyError, TypeError, ValueError):
        raise QrcdError(f"{where} is damaged. Remove it from {_NOTES}, and push that.") from None


def _runs(folders: Folders) -> Mapping[str, object]:
    return {
        name: entry and (entry.team, {board: run.sha256 for board, run in entry.runs.items()})
        for name, entry in folders.items()
    }


def _git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
    if done.returncode:
        raise QrcdError(f"Cannot read the history of {folder}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout)


class PullRequest(NamedTuple):
    number: int
    account: str
    head: str
    """Its last commit."""
    branch: str
    fork: int | None
    """The id of the branch's repository, unless that was deleted."""
    opened: datetime
    merged: datetime | None


class Push(NamedTuple):
    time: datetime
    commit: str


def merged_as(commit: str) -> PullRequest | None:
    """Just after a merge, GitHub may not yet find a request by its commits, but lists it as closed."""
    with _answers():
        found = [r for r in _ask(f"commits/{commit}/pulls") if r["merged_at"]] or [
            r
            for r in _ask("pulls", state="closed", sort="updated", direction="desc", per_page=100)
            if r["merged_at"] and r["merge_commit_sha"] == commit
        ]
        return _request(found[0]) if found else None


def open_at(commit: str) -> PullRequest:
    with _answers():
        found = [_request(r) for r in _all("pulls", state="open") if r["head"]["sha"] == commit]
    if not found:
        raise QrcdError(f"No open pull request ends in {commit}. It was closed, or has a newer commit.")
    if len(found) > 1:  # a verdict belongs to the commit, so it would show on both
        numbers = " and ".join(f"#{request.number}" for request in found)
        raise QrcdError(f"The pull requests {numbers} end in one commit. Close all but one, and check again.")
    return found[0]


def pushes(request: PullRequest) -> list[Push]:
    """What the request held over time, the latest first. Each push started a workflow, whose run is dated."""
    with _answers():
        since = f">={request.opened.isoformat()}"
        found = [
            Push(datetime.fromisoformat(run["created_at"]), run["head_sha"])
            for run in _all("actions/runs", "workflow_runs", branch=request.branch, created=since)
            if _id(run["head_repository"]) == request.fork
        ]
    return sorted((push for push in found if push.time <= (request.merged or push.time)), reverse=True)


def _request(reply: Any) -> PullRequest:
    head, merged = reply["head"], reply["merged_at"]
    return PullRequest(
        reply["number"],
        reply["user"]["login"],
        head["sha"],
        head["ref"],
        _id(head["repo"]),
        datetime.fromisoformat(reply["created_at"]),
        merged and datetime.fromisoformat(merged),
    )


def _id(repository: Any) -> int | None:
    return int(repository["id"]) if repository else None


@contextmanager
def _answers() -> Iterator[None]:
    try:
        yield
    except (requests.RequestException, KeyError, TypeError, ValueError) as error:
        cause = error if isinstance(error, requests.RequestException) else "its reply has another form"
        raise QrcdError(f"GitHub did not answer ({cause}). The register is unchanged; try again.") from None


def _all(path: str, key: str | None = None, **query: str) -> Iterator[Any]:
    for page in range(1, 11):  # GitHub ends a filtered list at 1,000
        reply = _ask(path, **query, per_page=100, page=page)
        yield from (items := reply[key] if key else reply)
        if len(items) < 100:
            return


def _ask(path: str, **query: str | int) -> Any:
    repository, token = os.environ.get("GITHUB_REPOSITORY"), os.environ.get("GITHUB_TOKEN")
    if not repository:
        raise QrcdError("Set GITHUB_REPOSITORY to OWNER/NAME, and GITHUB_TOKEN if the repository is private.")
    url = f"{os.environ.get('GITHUB_API_URL', 'https://api.github.com')}/repos/{repository}/{path}"
    reply = requests.get(
        url, query, headers={"Authorization": f"Bearer {token}"} if token else {}, timeout=30
    )
    reply.raise_for_status()
    return reply.json()
