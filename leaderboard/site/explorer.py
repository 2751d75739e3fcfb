"""What the explorer shows: for each pair, a few systems' answers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from leaderboard.names import slug
from leaderboard.standings import Row, Standings
from qrcd_eval import Pair, PairExplanation, QrcdError, explain_pair, score

BEST_SHOWN = 3
SYSTEMS_SHOWN = 5


class Page(NamedTuple):
    name: str
    pair: Pair
    views: list[PairExplanation]
    """One a chosen system."""


def chosen_rows(standings: Standings) -> list[Row]:
    """The systems that the config names; else the best three and the best baselines. None if secret."""
    board = standings.board
    if board.secret or not board.gold_at_hand:
        return []
    entered = {row.submission.slug: row for row in standings.rows if row.submission}
    if unknown := [name for name in board.explore if name not in entered]:
        raise QrcdError(
            f"The board {board.name} is to explore {unknown[0]}, but no such folder has a run for it."
        )
    here = {
        name: row
        for name, row in entered.items()
        if row.submission and row.submission.runs[board.name].at_hand
    }
    baselines = [name for name, row in here.items() if row.kind == "baseline"]
    names = (
        board.explore or list(dict.fromkeys([*list(here)[:BEST_SHOWN], *baselines, *here]))[:SYSTEMS_SHOWN]
    )
    return [row for name, row in here.items() if name in names]


def pages(standings: Standings, rows: list[Row]) -> Iterator[Page]:
    """Grouped by question. A page's name starts with a number, since ids need not differ as file names."""
    board = standings.board
    results = [score(row.submission.runs[board.name].fetch(), board.gold) for row in rows if row.submission]
    order = {question: at for at, question in enumerate(standings.record.questions or ())}
    for number, pair in enumerate(sorted(board.gold, key=lambda pair: order.get(pair.question_id, 0)), 1):
        yield Page(
            f"{number}-{slug(pair.pq_id)}.html",
            pair,
            [explain_pair(result, pair.pq_id) for result in results],
        )
