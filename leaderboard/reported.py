"""Published results, for which there is a figure but no run."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from leaderboard.boards import Board
from leaderboard.names import web_address
from qrcd_eval import QrcdError
from qrcd_eval.files import read_text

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

    @property
    def key(self) -> str:
        return f"{self.team}/{self.run}"

    def agrees_with(self, totals: Mapping[str, float]) -> bool:
        return all(
            abs(float(figure) - totals[metric]) <= 0.5001 * 10 ** -len(figure.partition(".")[2])
            for metric, figure in self.figures.items()
        )


def read_reported(path: Path | None, board: Board) -> list[Reported]:
    """The rows whose edition and split, joined by `/`, or whose split alone, is the board's name."""
    if path is None:
        return []
    rows = csv.DictReader(io.StringIO(read_text(path), newline=None), delimiter="\t", restval="")
    try:
        if missing := [name for name in _COLUMNS if name not in (rows.fieldnames or ())]:
            raise QrcdError(
                f"{path} lacks the column {missing[0]}. It is tab-separated, with its header first."
            )
        trimmed = ({key: cell.strip() for key, cell in row.items() if key} for row in rows)
        return [
            _reported(row, board, f"{path}, line {rows.line_num}")
            for row in trimmed
            if board.name in (f"{row['edition']}/{row['split']}", row["split"])
        ]
    except csv.Error as error:
        raise QrcdError(f"{path}, line {rows.line_num}: {error}. Check its quotation marks.") from None


def _reported(row: Mapping[str, str], board: Board, where: str) -> Reported:
    figures = {metric: row[metric] for metric in board.edition.metrics if row.get(metric)}
    for metric in {board.edition.main_metric, *figures}:
        if not re.fullmatch(r"0(\.[0-9]+)?|1(\.0+)?", figures.get(metric, "")):
            raise QrcdError(f"{where}: {metric} is {row.get(metric)!r}. Give a figure such as 0.567.")
    source = web_address(row["source"], where)
    return Reported(row["team"], row["run"], row.get("team_approach", ""), figures, row["status"], source)
