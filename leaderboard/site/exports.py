"""The standings as JSON, as CSV and for a terminal. docs/organising/site.md says what the keys mean."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Sequence

from leaderboard.entries.reported import published_forms
from leaderboard.scores.standings import Row, Standings
from leaderboard.site.places import run_address
from qrcd_eval.report.tables import Figure, Table
from qrcd_eval.wording import spreadsheet_text

FORMAT_VERSION = 1


def as_json(tables: Sequence[Standings]) -> str:
    boards = [
        {
            "split": table.board.name,
            "signature": table.record and table.record.signature,
            "rows": [_record(table, row) for row in table.rows],
            "edition": table.board.edition.name,
            "revealed": table.record is not None,
            "entered": [_record(table, row) for row in table.entered],
            "official_runs": table.board.official_runs,
        }
        for table in tables
    ]
    return json.dumps({"version": FORMAT_VERSION, "boards": boards}, ensure_ascii=False, indent=1) + "\n"


def as_csv(tables: Sequence[Standings]) -> str:
    """Columns that a release adds go last, so that the others keep their places."""
    rows = [(table, row) for table in tables for row in (*table.rows, *table.entered)]
    records = [_record(table, row) for table, row in rows]
    first = [key for table, row in rows for key in _scores(table, row)]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys([*first, *(key for r in records for key in r)])))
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
    return _scores(table, row) | {
        "official_rank": row.official_rank,
        "entrant": row.entrant.value,
        "evidence": row.evidence,
        "status": row.reported and row.reported.status,
        "approach": (row.reported and row.reported.approach) or None,
        "gap": row.gap and row.gap.difference,
        "gap_ci_low": gap_low,
        "gap_ci_high": gap_high,
        "gap_p_value": row.gap and row.gap.p_value,
        "late": row.late,
        "identical_to": row.copy_of and f"{row.copy_of.team}/{row.copy_of.system}",
        "folder": row.submission and row.submission.slug,
        "run": run and (run.url or (row.submission and run_address(row.submission, table.board))),
        "sha256": run and run.sha256,
        "official_rank_known": row.official_rank and table.rank_is_known(row),
        "ranked_by": _ranked_by(table, row) if row.figures else None,
        "outside_text": row.submission and row.submission.outside_text,
    }


def _ranked_by(table: Standings, row: Row) -> str:
    main = table.board.edition.main_metric
    stands_in = row.reported and not row.score and main not in row.reported.figures
    return published_forms(table.board.edition)[main] if stands_in else main


def _scores(table: Standings, row: Row) -> dict[str, object]:
    return {
        "split": table.board.name,
        "rank": row.rank or None,
        "system": row.system,
        "team": row.team,
        "kind": row.kind,
        **{metric: row.totals.get(metric) for metric in table.board.edition.metrics},
        "ci_low": row.score and row.score.interval[0],
        "ci_high": row.score and row.score.interval[1],
        "by_question": row.score and row.score.question_mean,
        "like_best": row.gap and row.gap.like_best,
        "signature": row.score and table.record and table.record.signature,
        "source": row.reported and row.reported.source,
    }
