"""The chart of the field: one lane a team, and one a baseline."""

from __future__ import annotations

from typing import NamedTuple

from leaderboard.standings import Row, Standings

TEAMS_SHOWN = 16


class Lane(NamedTuple):
    label: str
    rows: list[Row]


def lanes(standings: Standings) -> list[Lane]:
    """Best first. Teams beyond the first few share a lane."""
    grouped: dict[tuple[str, str], list[Row]] = {}
    teams = list(dict.fromkeys(row.team for row in standings.rows if row.kind != "baseline"))
    shown = set(teams[:TEAMS_SHOWN])
    for row in standings.rows:
        if row.kind == "baseline":
            key = "baseline", row.system
        else:
            key = ("team", row.team) if row.team in shown else ("rest", "all other teams")
        grouped.setdefault(key, []).append(row)
    return [Lane(label, rows) for (_, label), rows in grouped.items()]


def axis_end(standings: Standings) -> int:
    """In tenths: the axis runs from 0 to just beyond the highest score or interval."""
    metric = standings.board.edition.main_metric
    highest = max(
        (row.score.interval[1] if row.score else row.totals[metric] for row in standings.rows), default=1
    )
    return max(min(int(highest * 10) + 1, 10), 1)
