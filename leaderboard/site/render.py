"""Every file of the site, in memory: nothing is written until all of it exists."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from leaderboard.config import Config
from leaderboard.site import chart, explorer, exports
from leaderboard.standings import Row, Standings
from leaderboard.submissions import Submission
from qrcd_eval import pages
from qrcd_eval.files import read_bytes

_HERE = Path(__file__).parent


class Site:
    def __init__(
        self,
        config: Config,
        submissions: Sequence[Submission],
        tables: Sequence[Standings],
        now: datetime | None = None,
    ) -> None:
        self.files: dict[str, bytes] = {}
        self._tables = tables
        self._explored = {table.board.name: explorer.chosen_rows(table) for table in tables}
        self._templates = pages.environment(_HERE / "templates")
        board_pages = {
            t.board.name: f"board-{t.board.slug}.html" if at else "index.html" for at, t in enumerate(tables)
        }
        self._templates.globals.update(
            config=config, tables=tables, board_pages=board_pages, explored=self._explored
        )

        for folder in (pages.STATIC, _HERE / "static"):
            self.files |= {f"static/{path.name}": path.read_bytes() for path in sorted(folder.iterdir())}
        self.files["standings.json"] = exports.as_json(tables).encode()
        self.files["standings.csv"] = exports.as_csv(tables).encode()
        self._page("metrics.html", "metrics.html", editions={table.board.edition.name for table in tables})
        self._page("submit.html", "submit.html")
        for table in tables:
            self._page(
                board_pages[table.board.name],
                "board.html",
                table=table,
                lanes=chart.lanes(table),
                end=chart.axis_end(table),
            )
            if rows := self._explored[table.board.name]:
                self._explorer(table, rows)
        wording = {table.board.name: _questions(table) for table in tables}
        for entry in submissions:
            self._system(entry, wording)

    def _page(self, name: str, template: str, **values: object) -> None:
        html = self._templates.get_template(template).render(root="../" * name.count("/"), **values)
        self.files[name] = html.encode("utf-8", "backslashreplace")

    def _system(self, entry: Submission, wording: dict[str, dict[str, str]]) -> None:
        results = []
        for table in self._tables:
            if run := entry.runs.get(table.board.name):
                download = run.url
                if run.path:
                    name = f"runs/{entry.slug}/{table.board.slug}/{run.path.name}"
                    self.files[name], download = read_bytes(run.path), f"../{name}"
                results.append(
                    (table, next(row for row in table.rows if row.submission is entry), run, download)
                )
        self._page(f"systems/{entry.slug}.html", "system.html", entry=entry, results=results, wording=wording)

    def _explorer(self, table: Standings, rows: list[Row]) -> None:
        folder = f"explorer/{table.board.slug}"
        listed = list(explorer.pages(table, rows))
        questions: dict[str, list[explorer.Page]] = {}
        for at, page in enumerate(listed):
            questions.setdefault(page.pair.question_id, []).append(page)
            around = {
                "before": listed[at - 1] if at else None,
                "after": next(iter(listed[at + 1 : at + 2]), None),
            }
            self._page(
                f"{folder}/{page.name}", "explorer-pair.html", table=table, rows=rows, page=page, **around
            )
        self._page(f"{folder}/index.html", "explorer.html", table=table, rows=rows, questions=questions)


def _questions(table: Standings) -> dict[str, str]:
    board = table.board
    return (
        {pair.question_id: pair.question for pair in board.gold}
        if board.gold_at_hand and not board.secret
        else {}
    )
