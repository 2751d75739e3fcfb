"""Every file of the site, in memory: nothing is written until all of it exists."""

from __future__ import annotations

import json
import os
import shlex
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from leaderboard.entries.boards import Board
from leaderboard.entries.config import Config
from leaderboard.entries.submissions import Submission
from leaderboard.scores.standings import Entrant, Standings
from leaderboard.site import chart, downloads, exports
from leaderboard.site.explorer import Explorer, explore
from leaderboard.site.places import places, query
from qrcd_eval.kit import counted, pages, task_of

_HERE = Path(__file__).parent
_FILTERS = {
    "counted": counted,
    "guide": lambda board: task_of(board.edition).guide(board.edition),
    "headings": lambda board: board.edition.headings(),
    "host": lambda url: url.split("/")[2].rpartition("@")[2],
    "moment": lambda time: f"{time.day} {time:%B %Y, %H:%M %Z}",
    "noun": lambda board: task_of(board.edition).item,
    "p_value": lambda p: "< 0.001" if p < 0.001 else f"= {p:.3f}",
    "query": query,
    "shell": shlex.quote,
    "signed": lambda value, decimals: f"{value:+z.{decimals}f}".replace("-", "−"),
    "span": chart.span,
    "task": lambda board: task_of(board.edition),
}


class Site:
    def __init__(
        self, config: Config, submissions: Sequence[Submission], tables: Sequence[Standings], now: datetime
    ) -> None:
        self.files: dict[str, bytes] = {}
        self._config = config
        explorers = {table.board.name: explore(table) for table in tables}
        self._places = {
            board.name: places(board, first=at == 0, explored=bool(explorers[board.name].rows))
            for at, board in enumerate(table.board for table in tables)
        }
        destinations = {table.board.slug: self._places[table.board.name]._asdict() for table in tables}
        self._templates = pages.environment(_HERE / "templates")
        self._templates.filters.update(_FILTERS, in_repository=self._in_repository)
        self._templates.globals.update(
            config=config,
            tables=tables,
            now=now,
            places=self._places,
            explorers=explorers,
            destinations=json.dumps(destinations),
        )

        for folder in (pages.STATIC, _HERE / "static"):
            self.files |= {f"static/{path.name}": path.read_bytes() for path in sorted(folder.iterdir())}
        self.files["standings.json"] = exports.as_json(tables).encode()
        self.files["standings.csv"] = exports.as_csv(tables).encode()
        editions: dict[str, list[Board]] = {}
        for table in tables:
            editions.setdefault(table.board.edition.name, []).append(table.board)
        for section in ("metrics", "submit"):
            self._page(f"{section}.html", f"{section}.html", None, section, editions=editions.values())
        for table in tables:
            self._board(table)
            if explorers[table.board.name].rows:
                self._explorer(table, explorers[table.board.name])
        for entry in submissions:
            self._system(entry, [table for table in tables if table.board.name in entry.runs])

    def _in_repository(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._config.path.parent)).as_posix()

    def _page(self, name: str, template: str, here: Standings | None, section: str, **values: object) -> None:
        values |= {"root": "../" * name.count("/"), "here": here, "section": section}
        html = self._templates.get_template(template).render(values)
        self.files[name] = html.encode("utf-8", "backslashreplace")

    def _board(self, table: Standings) -> None:
        reference = self._config.reference
        entrants = Counter(row.entrant for row in table.rows)
        self._page(
            self._places[table.board.name].standings,
            "board.html",
            table,
            "standings",
            reference=[row for row in table.rows if reference and row.team == reference.team],
            entrants=[(entrant, entrants[entrant]) for entrant in Entrant if entrants[entrant]],
            evidence=sorted(Counter(row.evidence for row in table.rows).items(), reverse=True),
            lanes=chart.lanes(table),
            end=chart.axis_end(table),
        )

    def _system(self, entry: Submission, tables: list[Standings]) -> None:
        self.files.update(downloads.files(entry, [table.board for table in tables]))
        results = [
            (table, row, entry.runs[table.board.name], downloads.run_address(entry, table.board))
            for table in tables
            for row in table.rows
            if row.submission is entry
        ]
        record = downloads.record_address(entry)
        name = f"systems/{entry.slug}.html"
        self._page(name, "system.html", tables[0], "", entry=entry, results=results, record=record)

    def _explorer(self, table: Standings, explorer: Explorer) -> None:
        folder = f"explorer/{table.board.slug}"
        listed = [page for question in explorer.questions for page in question.pages]
        for before, page, after in zip([None, *listed], listed, [*listed[1:], None], strict=False):
            values = {"explorer": explorer, "page": page, "before": before, "after": after}
            self._page(f"{folder}/{page.name}", "explorer-item.html", table, "explorer", **values)
        self._page(f"{folder}/index.html", "explorer.html", table, "explorer", explorer=explorer)
