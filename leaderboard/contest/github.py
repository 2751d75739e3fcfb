"""What GitHub knows about a pull request, and a submitter can't forge: who proposed what, and when."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

import requests

from qrcd_eval import QrcdError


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
