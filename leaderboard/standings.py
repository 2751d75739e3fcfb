"""A board's rows: rescored runs and reported results, ranked together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from leaderboard.boards import Board
from leaderboard.record import BoardRecord, Score
from leaderboard.reported import Reported
from leaderboard.scoring import like_best
from leaderboard.submissions import Submission


@dataclass(frozen=True)
class Row:
    team: str
    system: str
    kind: str
    totals: Mapping[str, float]
    figures: Mapping[str, str]
    """The totals as they are shown."""
    submission: Submission | None = None
    score: Score | None = None
    reported: Reported | None = None
    like_best: bool | None = None
    rank: int = 0


@dataclass(frozen=True)
class Standings:
    board: Board
    record: BoardRecord
    rows: Sequence[Row]

    def records(self) -> list[dict[str, object]]:
        """For JSON and CSV."""
        return [
            {
                "split": self.board.name,
                "rank": row.rank,
                "system": row.system,
                "team": row.team,
                "kind": row.kind,
            }
            | {metric: row.totals.get(metric) for metric in self.board.edition.metrics}
            | {
                "ci_low": row.score and row.score.interval[0],
                "ci_high": row.score and row.score.interval[1],
                "by_question": row.score and row.score.question_mean,
                "like_best": row.like_best,
                "signature": row.score and self.record.signature,
                "source": row.reported and row.reported.source,
            }
            for row in self.rows
        ]


def rank(
    board: Board, entries: Sequence[Submission], record: BoardRecord, reported: Sequence[Reported]
) -> tuple[Standings, list[str]]:
    """The standings, and the entries that claim a published result wrongly."""
    unclaimed = {result.key: result for result in reported}
    marked = like_best(record.runs)
    rows, problems = [], []
    for entry in entries:
        run = entry.runs[board.name]
        if (score := record.runs.get(run.sha256)) is None:
            continue
        twin = unclaimed.pop(run.reported_as or "", None)
        if run.reported_as and not (twin and twin.agrees_with(score.totals)):
            fault = "has other scores than this run" if twin else "is not a published TEAM/RUN, or is taken"
            problems.append(
                f"{entry.folder}, {board.name}: reported_as {run.reported_as} {fault}. Remove it."
            )
        figures = {metric: f"{value:.{board.decimals}f}" for metric, value in score.totals.items()}
        rows.append(
            Row(
                entry.team,
                entry.system,
                entry.kind,
                score.totals,
                figures,
                entry,
                score,
                twin,
                run.sha256 in marked,
            )
        )
    for result in unclaimed.values():
        totals = {metric: float(figure) for metric, figure in result.figures.items()}
        rows.append(Row(result.team, result.run, "reported", totals, result.figures, reported=result))

    metric = board.edition.main_metric
    rows.sort(key=lambda row: (-row.totals[metric], row.team, row.system))
    # Published figures are rounded, so scores are equal when they are equal as shown.
    first_with: dict[float, int] = {}
    ranked = [
        replace(row, rank=first_with.setdefault(round(row.totals[metric], board.decimals), place))
        for place, row in enumerate(rows, 1)
    ]
    return Standings(board, record, ranked), problems
