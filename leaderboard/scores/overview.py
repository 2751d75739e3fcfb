"""A board as the table of results in the task's overview paper."""

from __future__ import annotations

from collections.abc import Sequence

from leaderboard.scores.standings import Entrant, Row, Standings
from qrcd_eval.report.tables import Figure, Table
from qrcd_eval.wording import counted

_LABELS = {Entrant.baseline: " (baseline)", Entrant.later: " (later)"}


def overview(standings: Standings, *, best_of_team: bool) -> Table:
    """The ranked runs, then the others, then the baselines. Only a ranked run can be bold."""
    assert standings.record
    ranked = _ranked(standings.rows)
    others = [(None, row) for row in standings.rows if not any(row is same for _, same in ranked)]
    lines = [*ranked, *sorted(others, key=lambda line: line[1].entrant == Entrant.baseline)]
    if best_of_team:
        first = {row.team: row for _, row in reversed(lines)}
        lines = [
            (rank, row) for rank, row in lines if row is first[row.team] or row.entrant == Entrant.baseline
        ]
    best = {metric: _best([row for rank, row in lines if rank], metric) for metric in standings.headings}
    rows = [
        {"rank": rank or "–", "team": row.team}
        | {"system": row.system + (" †" if row.late else _LABELS.get(row.entrant, ""))}
        | {
            metric: Figure(float(text), text, bold=bool(rank) and float(text) == best[metric])
            for metric in best
            if (text := row.figures.get(metric))
        }
        for rank, row in lines
    ]
    footnotes = {
        "† Entered after the deadline, and not ranked.": any(row.late for _, row in lines),
        "Each team's best run, with its rank among all runs.": best_of_team,
        f"The ranks leave out {counted(standings.unlisted, 'unlisted official run')}.": standings.unlisted,
    }
    headings = {"rank": "Rank", "team": "Team", "system": "System"} | standings.headings
    shown = [line for line, applies in footnotes.items() if applies]
    return Table(headings, rows, [standings.record.signature], footnotes=shown)


def _ranked(rows: Sequence[Row]) -> list[tuple[int | None, Row]]:
    """The official runs. A board that has neither those nor a deadline ranks its participants."""
    if official := [row for row in rows if row.official_rank]:
        return [(row.official_rank, row) for row in sorted(official, key=lambda row: row.official_rank or 0)]
    entered = [row for row in rows if row.entrant == Entrant.participant]
    return [(1 + sum(other.rank < row.rank for other in entered), row) for row in entered]


def _best(rows: Sequence[Row], metric: str) -> float | None:
    """As shown. Where a run lacks the figure, the best is not known."""
    figures = [float(row.figures[metric]) for row in rows if metric in row.figures]
    return max(figures) if figures and len(figures) == len(rows) else None
