"""The standings as JSON, as CSV and for a terminal. docs/organising/site.md says what the keys mean."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path

from leaderboard.entries.reported import published_forms
from leaderboard.scores.standings import Row, Standings
from leaderboard.site.places import run_address
from qrcd_eval.report.tables import Figure, Table
from qrcd_eval.wording import spreadsheet_text

FORMAT_VERSION = 1


def as_json(tables: Sequence[Standings], root: Path) -> str:
    """`root` is the folder of the settings."""
    boards = [
        {
            "split": table.board.name,
            "signature": table.record and table.record.signature,
            "rows": [_record(table, row) for row in table.rows],
            "edition": table.board.edition.name,
            "gold": _within(table.board.gold_file, root),
            "revealed": table.record is not None,
            "entered": [_record(table, row) for row in table.entered],
            "official_runs": table.board.official_runs,
        }
        for table in tables
    ]
    return json.dumps({"version": FORMAT_VERSION, "boards": boards}, ensure_ascii=False, indent=1) + "\n"


def _within(path: Path | None, root: Path) -> str | None:
    """An absolute path would tell the world about the builder's machine."""
    inner = path.relative_to(root) if path and path.is_relative_to(root) else None
    return inner.as_posix() if inner and not inner.is_absolute() else None


def as_csv(tables: Sequence[Standings]) -> str:
    records = [_record(table, row) for table in tables for row in (*table.rows, *table.entered)]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for record in records for key in record)))
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in record.items()} for record in records)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, tuple):
        value = "; ".join(value)
    return spreadsheet_text(value) if isinstance(value, str) else value


def as_table(table: Standings) -> Table:
    rows = [
        {"rank": row.rank, "official": official_rank(table, row), "system": row.system, "team": row.team}
        | {"entrant": "late" if row.late else row.entrant.value, "evidence": row.evidence}
        | {metric: Figure(row.totals[metric], text) for metric, text in row.figures.items()}
        for row in (*table.rows, *table.entered)
    ]
    headings = {"system": table.board.title, "team": "Team", "entrant": "Entry"}
    if table.record is None:
        return Table(headings, rows, ["No score is shown until the reveal."])
    ranks = {"rank": "#"} | ({"official": "Official"} if any(row["official"] for row in rows) else {})
    return Table(ranks | headings | {"evidence": "Score"} | table.headings, rows, [table.record.signature])


def official_rank(table: Standings, row: Row) -> Figure | None:
    if row.official_rank is None:
        return None
    return Figure(row.official_rank, f"{'' if table.rank_is_known(row) else '≥'}{row.official_rank}")


def _record(table: Standings, row: Row) -> dict[str, object]:
    gap_low, gap_high = (row.gap and row.gap.interval) or (None, None)
    run = row.submission.runs[table.board.name] if row.submission and row.score else None
    return {
        "split": table.board.name,
        "rank": row.rank or None,
        "official_rank": row.official_rank,
        "official_rank_known": row.official_rank and table.rank_is_known(row),
        "system": row.system,
        "team": row.team,
        "folder": row.submission and row.submission.slug,
        "kind": row.kind,
        "entrant": row.entrant.value,
        "late": row.late,
        "outside_text": row.submission and row.submission.outside_text,
        "identical_to": row.copy_of and f"{row.copy_of.team}/{row.copy_of.system}",
        "evidence": row.evidence,
        "status": row.reported and row.reported.status,
        "approach": (row.reported and row.reported.approach) or None,
        "source": row.reported and row.reported.source,
        "run": run and (run.url or (row.submission and run_address(row.submission, table.board))),
        "sha256": run and run.sha256,
        "signature": row.score and table.record and table.record.signature,
        "ranked_by": _ranked_by(table, row) if row.figures else None,
        **{metric: row.totals.get(metric) for metric in table.board.edition.metrics},
        "ci_low": row.score and row.score.interval[0],
        "ci_high": row.score and row.score.interval[1],
        "by_question": row.score and row.score.question_mean,
        "gap": row.gap and row.gap.difference,
        "gap_ci_low": gap_low,
        "gap_ci_high": gap_high,
        "gap_p_value": row.gap and row.gap.p_value,
        "like_best": row.gap and row.gap.like_best,
    }


def _ranked_by(table: Standings, row: Row) -> str:
    main = table.board.edition.main_metric
    stands_in = row.reported and not row.score and main not in row.reported.figures
    return published_forms(table.board.edition)[main] if stands_in else main
