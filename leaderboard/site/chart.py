"""The chart of the field: a lane for each team and each baseline, and in it a line for each run."""

from __future__ import annotations

from typing import NamedTuple

from leaderboard.entries.boards import Board
from leaderboard.scores.standings import Entrant, Row, Standings


class Lane(NamedTuple):
    label: str
    rows: list[Row]


def lanes(standings: Standings) -> list[Lane]:
    """In the order of their best runs."""
    grouped: dict[tuple[bool, str], list[Row]] = {}
    for row in standings.rows:
        baseline = row.entrant == Entrant.baseline
        grouped.setdefault((baseline, row.system if baseline else row.team), []).append(row)
    return [Lane(label, rows) for (_, label), rows in grouped.items()]


def axis_end(standings: Standings) -> int:
    """In tenths: the axis runs from 0 to just beyond the highest score or interval."""
    highest = max((max(_points(row)) for row in standings.rows), default=1)
    return min(int(highest * 10) + 1, 10)


def span(row: Row, board: Board) -> str:
    """A row's score and interval as the CSS properties that site.css draws from."""
    points = (f"{point:.{min(board.decimals, 3)}f}".removeprefix("0") for point in _points(row))
    return ";".join(f"--{name}:{point}" for name, point in zip("vab", points, strict=False))


def _points(row: Row) -> tuple[float, ...]:
    return (row.value, *(row.score.interval if row.score else ()))
