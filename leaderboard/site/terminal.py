"""The standings as a table for the terminal."""

from __future__ import annotations

from leaderboard.scores.standings import Standings
from qrcd_eval.terminal import Figure, Table


def table(standings: Standings) -> Table:
    board = standings.board
    rows = [
        {"rank": row.rank, "official": row.official_rank, "system": row.system, "team": row.team}
        | {"entrant": "late" if row.late else row.entrant.value, "evidence": row.evidence}
        | {metric: Figure(row.totals[metric], text) for metric, text in row.figures.items()}
        for row in (*standings.rows, *standings.entered)
    ]
    headings = {"system": board.title, "team": "Team", "entrant": "Entry"}
    if standings.record is None:
        return Table(headings, rows, ["No score is shown until the reveal."])
    ranks = {"rank": "#"} | ({"official": "Official"} if any(row["official"] for row in rows) else {})
    headings = ranks | headings | {"evidence": "Score"} | board.edition.headings()
    return Table(headings, rows, [standings.record.signature])
