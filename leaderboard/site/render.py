"""Every file of the site, in memory: nothing is written until all of it exists."""

from __future__ import annotations

import os
import shlex
import zlib
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from leaderboard.entries.config import Board, Config
from leaderboard.entries.reported import published_forms
from leaderboard.entries.submissions import Submission
from leaderboard.scores.standings import Entrant, Row, Standings
from leaderboard.site import exports
from leaderboard.site.explorer import Explorer, explore
from leaderboard.site.places import RECORD, places, record_address, run_address, system_address
from qrcd_eval.explaining import guide_of
from qrcd_eval.io import read_bytes
from qrcd_eval.registry import SPLITS
from qrcd_eval.report import pages
from qrcd_eval.wording import counted

_HERE = Path(__file__).parent
_SOURCES = ("rescored", "reported")


def _points(row: Row) -> tuple[float, ...]:
    return (row.value, *(row.score.interval if row.score else ()))


def _span(row: Row, board: Board) -> str:
    """A row's score and interval as the CSS properties that site.css draws from."""
    points = (f"{point:.{min(board.decimals, 3)}f}".removeprefix("0") for point in _points(row))
    return ";".join(f"--{name}:{point}" for name, point in zip("vab", points, strict=False))


def _sources(row: Row) -> list[str]:
    """How a row's score is known. A rescored run may have been reported too."""
    return [source for source, known in zip(_SOURCES, (row.score, row.reported), strict=True) if known]


def _chart(table: Standings, heading: str) -> str:
    key, metric = next(iter(table.headings.items()))
    points = []
    for row in table.rows:
        interval = row.score.interval if row.score else None
        points.append(pages.Point(f"{row.system} ({row.team})", row.value, interval, row.figures[key]))
    return pages.chart(points, f"{heading}: {metric} with 95% interval")


_FILTERS = {
    "counted": counted,
    "host": lambda url: url.split("/")[2].rpartition("@")[2],
    "moment": lambda time: f"{time.day} {time:%B %Y, %H:%M %Z}",
    "official_rank": lambda row, table: (rank := exports.official_rank(table, row)) and rank.text,
    "p_value": lambda p: "< 0.001" if p < 0.001 else f"= {p:.3f}",
    "shell": shlex.quote,
    "signed": lambda value, decimals: f"{value:+z.{decimals}f}".replace("-", "−"),
    "sources": _sources,
    "span": _span,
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
        self._guides = {t.board.name: guide_of(t.board.task, t.board.edition) for t in tables}
        by_task: dict[str, list[Standings]] = {}
        for table in tables:
            by_task.setdefault(self._task(table.board), []).append(table)
        self._page_on = partial(system_address, boards=self._places)
        self._templates = pages.environment(_HERE / "templates")
        self._templates.filters.update(_FILTERS, in_repository=self._in_repository, page_on=self._page_on)
        self._templates.globals.update(config=config, tasks=by_task, now=now, places=self._places)

        for folder in (pages.STATIC, _HERE / "static"):
            self.files |= {f"static/{path.name}": path.read_bytes() for path in sorted(folder.iterdir())}
        self._download("standings.json", exports.as_json(tables, config.path.parent).encode())
        self._download("standings.csv", exports.as_csv(tables).encode())
        for entry in submissions:
            if address := record_address(entry):
                self.files[address] = read_bytes(entry.folder / RECORD)
        for table in tables:
            explorer = explorers[table.board.name]
            self._board(table)
            if explorer.rows:
                self._explorer(table, explorer)
            for row in table.rows:
                if row.submission:
                    self._system(table, row, row.submission, explorer)

    def _task(self, board: Board) -> str:
        return guide.task if (guide := self._guides[board.name]) else board.task.name.capitalize()

    def _heading(self, board: Board) -> str:
        task = self._task(board)
        return board.title if task.casefold() in board.title.casefold() else f"{task}, {board.title}"

    def _in_repository(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._config.path.parent)).as_posix()

    def _page(self, name: str, template: str, here: Standings, **values: object) -> None:
        board = here.board
        values |= {"root": "../" * name.count("/"), "section": template, "here": here, "board": board}
        values |= {"to": self._places[board.name], "guide": self._guides[board.name], "noun": board.task.item}
        values["heading"] = self._heading(board)
        html = self._templates.get_template(f"{template}.html").render(values)
        self.files[name] = html.encode("utf-8", "backslashreplace")

    def _download(self, name: str, data: bytes) -> None:
        """With a copy as a script, which is all that a page on file:// may read. site.js saves it."""
        self.files[name] = data
        self.files[f"offline/{name}.js"] = b'document.currentScript.deflated = "%b";\n' % b64encode(
            zlib.compress(data, 1)
        )

    def _board(self, table: Standings) -> None:
        board, reference, to = table.board, self._config.reference, self._places[table.board.name]
        entrants = Counter(row.entrant for row in table.rows)
        evidence = Counter(source for row in table.rows for source in _sources(row))
        teams: dict[str, list[Row]] = {}
        for row in table.rows:
            teams.setdefault(row.team, []).append(row)
        highest = max((max(_points(row)) for row in table.rows), default=1)
        chart = f"chart-{board.slug}.svg"
        if table.rows:
            self._download(chart, _chart(table, self._heading(board)).encode())
        self._page(
            to.standings,
            "standings",
            table,
            reference=teams.get(reference.team, []) if reference else [],
            entrants={entrant: entrants[entrant] for entrant in Entrant if entrants[entrant]},
            evidence={source: evidence[source] for source in _SOURCES if evidence[source]},
            chart=chart,
            forms={key: form for key, form in published_forms(board.edition).items() if key != form},
            teams=teams,
            tenths=min(int(highest * 10) + 1, 10),
        )
        self._page(to.metrics, "metrics", table)
        self._page(to.submit, "submit", table, files=None if board.gold_file else SPLITS[board.name])

    def _system(self, table: Standings, row: Row, entry: Submission, explorer: Explorer) -> None:
        run, download = entry.runs[table.board.name], run_address(entry, table.board)
        if download:
            self._download(download, read_bytes(run.fetch()))
        values = {"row": row, "entry": entry, "run": run, "download": download, "explorer": explorer}
        self._page(self._page_on(entry, table.board), "system", table, record=record_address(entry), **values)

    def _explorer(self, table: Standings, explorer: Explorer) -> None:
        folder = f"explorer/{table.board.slug}"
        listed = [page for question in explorer.questions for page in question.pages]
        for before, page, after in zip([None, *listed], listed, [*listed[1:], None], strict=False):
            values = {"explorer": explorer, "page": page, "before": before, "after": after}
            self._page(f"{folder}/{page.name}", "explorer-item", table, **values)
        self._page(f"{folder}/index.html", "explorer", table, explorer=explorer)
        self.files[f"{folder}/items.js"] = explorer.as_script().encode("utf-8", "backslashreplace")
