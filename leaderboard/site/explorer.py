"""What the explorer shows: for each item of a board, the systems' answers."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from statistics import fmean
from typing import NamedTuple

from leaderboard.entries.submissions import Submission
from leaderboard.entries.values import slug
from leaderboard.scores.standings import Entrant, Row, Standings
from qrcd_eval import QrcdError
from qrcd_eval.api import read_run
from qrcd_eval.explaining import ItemView, explainer
from qrcd_eval.findings import NotSupportedError

ALL_SHOWN_UP_TO = 20
"""Every system adds to every page, so a board with more shows a selection."""
SELECTED = 6
NEWEST_SHOWN = 2

_NOT_HERE = "the run is kept elsewhere, and was not at hand when this site was built"
_NOT_NAMED = "the board's settings name the systems to show"
_TOO_MANY = (
    f"a large board shows {SELECTED}: the {NEWEST_SHOWN} newest, the best baseline, and the best others"
)


class Page(NamedTuple):
    number: int
    views: list[ItemView]
    """One for each system shown, as are the scores."""
    scores: list[float]

    @property
    def item(self) -> ItemView:
        return self.views[0]

    @property
    def name(self) -> str:
        """It starts with a number, since ids need not differ as file names."""
        return f"{self.number}-{slug(self.item.id)}.html"


class Question(NamedTuple):
    id: str
    pages: list[Page]

    @property
    def means(self) -> list[float]:
        return _means(self.pages)


def _means(pages: list[Page]) -> list[float]:
    return [fmean(scores) for scores in zip(*(page.scores for page in pages), strict=True)]


@dataclass(frozen=True)
class Explorer:
    rows: list[Row] = field(default_factory=list)
    """The systems shown. Without any, the board has no explorer."""
    left_out: dict[str, list[Row]] = field(default_factory=dict)
    """The other rescored systems, by the reason."""
    questions: list[Question] = field(default_factory=list)

    @cached_property
    def wording(self) -> dict[str, str]:
        return {question.id: question.pages[0].item.question for question in self.questions}

    @cached_property
    def totals(self) -> list[float]:
        return _means([page for question in self.questions for page in question.pages])

    @cached_property
    def slugs(self) -> set[str]:
        return {row.submission.slug for row in self.rows if row.submission}

    def as_script(self) -> str:
        """What explorer.js sorts and searches. It is a script, since a page on file:// can read no JSON."""
        board = {
            "systems": [row.submission.slug for row in self.rows if row.submission],
            "totals": [self.totals, [row.value for row in self.rows]],
            "questions": [
                {
                    "id": question.id,
                    "text": self.wording[question.id],
                    "items": list(map(_listed, question.pages)),
                }
                for question in self.questions
            ],
        }
        return f"const BOARD = {json.dumps(board, ensure_ascii=False)};\n"


def _listed(page: Page) -> dict[str, object]:
    scores = [round(score, 9) for score in page.scores]
    return {
        "number": page.number,
        "page": page.name,
        "id": page.item.id,
        "text": page.item.passage or " ".join(f"{gold.place} {gold.text}" for gold in page.item.golds),
        "scores": scores,
    }


def explore(standings: Standings) -> Explorer:
    board = standings.board
    if standings.record is None or not board.explorable:
        return Explorer()
    entered = [(row, row.submission) for row in standings.rows if row.submission]
    if unknown := set(board.explore) - {entry.slug for _, entry in entered}:
        raise QrcdError(
            f"The board {board.name} is to explore {min(unknown)}, but no such folder has a run for it."
        )
    here = [(row, entry) for row, entry in entered if entry.runs[board.name].at_hand]
    wanted = set(board.explore) or _selection(here)
    shown = []
    left_out: dict[str, list[Row]] = {}
    for row, entry in entered:
        if not entry.runs[board.name].at_hand:
            left_out.setdefault(_NOT_HERE, []).append(row)
        elif entry.slug not in wanted:
            left_out.setdefault(_NOT_NAMED if board.explore else _TOO_MANY, []).append(row)
        else:
            shown.append((row, entry))
    try:
        return Explorer([row for row, _ in shown], left_out, _questions(standings, [e for _, e in shown]))
    except NotSupportedError:  # the task only scores
        return Explorer()


def _selection(ranked: list[tuple[Row, Submission]]) -> set[str]:
    entries = [entry for _, entry in ranked]
    if len(entries) > ALL_SHOWN_UP_TO:
        newest = sorted(entries, key=lambda entry: entry.date, reverse=True)
        baselines = [entry for row, entry in ranked if row.entrant == Entrant.baseline]
        wanted = [*newest[:NEWEST_SHOWN], *baselines[:1], *entries]
        return set(list(dict.fromkeys(entry.slug for entry in wanted))[:SELECTED])
    return {entry.slug for entry in entries}


def _questions(standings: Standings, entries: list[Submission]) -> list[Question]:
    board = standings.board
    results = [board.result(read_run(entry.runs[board.name].fetch(), board.input)) for entry in entries]
    if not results:
        return []
    grouped: dict[str, list[str]] = {}
    for item_id, item in board.gold.items.items():
        grouped.setdefault(item.question_id, []).append(item_id)
    numbers, explainers = count(1), list(map(explainer, results))

    def page(item_id: str) -> Page:
        views = [one.item(item_id) for one in explainers]
        scores = [view.scores[board.edition.item_metric] for view in views]
        return Page(next(numbers), views, scores)

    return [Question(question, list(map(page, ids))) for question, ids in grouped.items()]
