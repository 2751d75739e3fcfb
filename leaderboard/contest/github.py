"""What GitHub knows about a commit, and a submitter can't forge: who proposed it, and when."""

from __future__ import annotations

import os
from datetime import datetime
from typing import Any

import requests

from leaderboard.contest.history import Origin
from qrcd_eval import QrcdError


def pull_request_of(commit: str) -> Origin | None:
    """Its time is that of the first workflow run on its last commit, so slow merging harms nobody."""
    for request in _ask(f"commits/{commit}/pulls"):
        if request["merged_at"]:
            runs = _ask(f"actions/runs?head_sha={request['head']['sha']}")["workflow_runs"]
            times = [request["merged_at"], *(run["created_at"] for run in runs)]
            return Origin(
                request["user"]["login"], min(map(datetime.fromisoformat, times)), request["number"]
            )
    return None


def _ask(path: str) -> Any:
    repository, token = os.environ.get("GITHUB_REPOSITORY"), os.environ.get("GITHUB_TOKEN")
    if not repository:
        raise QrcdError("Set GITHUB_REPOSITORY to OWNER/NAME, and GITHUB_TOKEN if the repository is private.")
    url = f"{os.environ.get('GITHUB_API_URL', 'https://api.github.com')}/repos/{repository}/{path}"
    try:
        reply = requests.get(url, headers={"Authorization": f"Bearer {token}"} if token else {}, timeout=30)
        reply.raise_for_status()
        return reply.json()
    except requests.RequestException as error:
        raise QrcdError(f"GitHub did not answer ({error}). The register is unchanged; try again.") from None
