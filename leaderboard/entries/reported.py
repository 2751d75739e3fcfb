"""Published results, for which there is a figure but no run."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from leaderboard.entries.config import Board
from leaderboard.entries.values import named_rows, web_address
from qrcd_eval import QrcdError
from qrcd_eval.model import Edition

_COLUMNS = ("edition", "split", "team", "run", "status", "source")


@dataclass(frozen=True)
class Reported:
    team: str
    run: str
    approach: str
    figures: Mapping[str, str]
    """As printed in the source, so that no digit is added."""
    status: str
    source: str
    slack: float
    """How far rounding may have moved the totals that its board keeps."""

    @property
    def key(self) -> str:
        return f"{self.team}/{self.run}"

    def agrees_with(self, totals: Mapping[str, float]) -> bool:
        return all(
            abs(float(figure) - totals[metric]) <= 0.5001 * 10 ** -len(figure.partition(".")[2]) + self.slack
            for metric, figure in self.figures.items()
        )


def published_forms(edition: Edition) -> dict[str, str]:
    """Each of a board's columns, with the metric that papers give for it: MAP for MAP_all_questions."""
    forms = {
        key: next((other for other in edition.metrics if key == f"{other}_all_questions"), key)
        for key in edition.metrics
    }
    return {key: form for key, form in forms.items() if f"{key}_all_questions" not in forms}


def read_reported(path: Path | None, board: Board) -> list[Reported]:
    found: dict[str, Reported] = {}
    for where, row in named_rows(path, _COLUMNS) if path else ():
        if _belongs(row, board.name):
            result = _reported(row, board, where)
            if found.setdefault(result.key, result) is not result:
                raise QrcdError(f"{where}: {result.key} is listed twice. Remove one, or rename its run.")
    return list(found.values())


def strays(path: Path | None, boards: Collection[str]) -> list[str]:
    """The places of the rows that belong to no board."""
    rows = named_rows(path, _COLUMNS) if path else ()
    return [where for where, row in rows if not any(_belongs(row, board) for board in boards)]


def _belongs(row: Mapping[str, str], board: str) -> bool:
    return board in (f"{row['edition']}/{row['split']}", row["split"])


def _reported(row: Mapping[str, str], board: Board, where: str) -> Reported:
    figures = {metric: row[metric.lower()] for metric in board.edition.metrics if row.get(metric.lower())}
    main = board.edition.main_metric
    for metric in (main if main in figures else published_forms(board.edition)[main], *figures):
        if not re.fullmatch(r"0(\.[0-9]+)?|1(\.0+)?", figures.get(metric, "")):
            raise QrcdError(f"{where}: {metric} is {figures.get(metric, 'missing')}. Give it like 0.567.")
    if blank := [name for name in ("team", "run") if not row[name]]:
        raise QrcdError(f"{where}: {blank[0]} is empty. Give its name, as the source prints it.")
    source = web_address(row["source"], where)
    approach, slack = row.get("team_approach", ""), 0.5 * 10**-board.decimals if board.secret else 0
    return Reported(row["team"], row["run"], approach, figures, row["status"], source, slack)
