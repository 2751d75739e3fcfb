"""Where each board's pages are."""

from __future__ import annotations

from typing import NamedTuple

from leaderboard.entries.boards import Board


class Places(NamedTuple):
    """What the masthead leads to while the reader is on one board. Addresses start at the site's root."""

    standings: str
    explorer: str | None
    metrics: str
    submit: str


def places(board: Board, *, first: bool, explored: bool) -> Places:
    return Places(
        "index.html" if first else f"board-{board.slug}.html",
        f"explorer/{board.slug}/index.html" if explored else None,
        f"metrics.html{query(board)}",
        f"submit.html{query(board)}",
    )


def query(board: Board) -> str:
    """Tells a page that all boards share which one the reader came from."""
    return f"?board={board.slug}"
