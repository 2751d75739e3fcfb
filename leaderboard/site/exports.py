"""The standings as JSON and CSV."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Sequence

from leaderboard.standings import Standings
from qrcd_eval.text.display import spreadsheet_text


def as_json(tables: Sequence[Standings]) -> str:
    boards = [{"split": t.board.name, "signature": t.record.signature, "rows": t.records()} for t in tables]
    return json.dumps({"version": 1, "boards": boards}, ensure_ascii=False, indent=1) + "\n"


def as_csv(tables: Sequence[Standings]) -> str:
    records = [record for table in tables for record in table.records()]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for record in records for key in record)))
    writer.writeheader()
    writer.writerows(
        {k: spreadsheet_text(v) if isinstance(v, str) else v for k, v in r.items()} for r in records
    )
    return text.getvalue()
