"""A board's rows: rescored runs and reported results in one order, with the official ranks kept apart."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from leaderboard.entries.boards import Board
from leaderboard.entries.reported import Reported
from leaderboard.entries.submissions import Submission
from leaderboard.scores.gaps import Gap, against_best
from leaderboard.scores.record import BoardRecord, Score


class Entrant(StrEnum):
    """Who entered a row. How we know its score is another matter: `Row.evidence`."""

    official = "official"
    later = "later"
    participant = "participant"
    """On a board with neither official results nor a deadline."""
    baseline = "baseline"


@dataclass(frozen=True)
class Row:
    team: str
    system: str
    entrant: Entrant
    totals: Mapping[str, float]
    figures: Mapping[str, str]
    """The totals as they are shown, in the order of the edition's metrics."""
    submission: Submission | None = None
    score: Score | None = None
    reported: Reported | None = None
    gap: Gap | None = None
    late: bool = False
    copy_of: Submission | None = None
    """Another team's earlier entry with an identical run."""
    rank: int = 0
    """Its place in the table, among all rows."""
    official_rank: int | None = None
    """Its place among the official rows."""

    @property
    def placed_by(self) -> str:
        """The ranking metric, or else the first that its source gives."""
        return next(iter(self.figures))

    @property
    def value(self) -> float:
        return self.totals[self.placed_by]

    @property
    def evidence(self) -> str:
        return "rescored" if self.score else "reported" if self.reported else "sealed"

    @property
    def kind(self) -> str:
        return self.submission.kind if self.submission else "reported"


@dataclass(frozen=True)
class Standings:
    board: Board
    record: BoardRecord | None
    """`None` until the board's reveal."""
    rows: Sequence[Row]
    entered: Sequence[Row] = field(default=())
    """Until the reveal, in place of `rows`: who has entered, without any score."""

    @cached_property
    def best(self) -> Row | None:
        """The rescored row that the gaps are measured from. Of tied rows, only its gap has no spread."""
        near = [(row.gap.interval != (0, 0), row) for row in self.rows if row.gap and row.gap.like_best]
        return min(near, key=lambda candidate: candidate[0])[1] if near else None


def sealed(
    board: Board,
    entries: Sequence[Submission],
    *,
    late: Collection[str] = (),
    copies: Mapping[str, Submission] | None = None,
) -> Standings:
    """A board before its reveal. `late` and `copies` go by the entries' slugs."""
    rows = [_entered(board, entry, late, copies or {}, contested=False) for entry in entries]
    return Standings(board, None, (), sorted(rows, key=lambda row: (row.team.casefold(), row.system)))


def rank(
    board: Board,
    entries: Sequence[Submission],
    record: BoardRecord,
    reported: Sequence[Reported],
    *,
    late: Collection[str] = (),
    copies: Mapping[str, Submission] | None = None,
) -> tuple[Standings, list[str]]:
    """The standings, and the entries that claim a published result wrongly."""
    unclaimed = {result.key: result for result in reported}
    contested = any(result.official for result in reported)
    gaps = _gaps(board, record)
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
        row = _entered(board, entry, late, copies or {}, contested=contested)
        if twin and row.entrant != Entrant.baseline:  # when it was copied here says nothing of its status
            row = replace(row, entrant=_published_entrant(twin), late=False)
        figures = {metric: f"{score.totals[metric]:.{board.decimals}f}" for metric in board.edition.metrics}
        rows.append(
            replace(
                row, totals=score.totals, figures=figures, score=score, reported=twin, gap=gaps[run.sha256]
            )
        )
    rows += map(_published, unclaimed.values())
    return Standings(board, record, _ranked(board, rows)), problems


def _entered(
    board: Board, entry: Submission, late: Collection[str], copies: Mapping[str, Submission], contested: bool
) -> Row:
    if entry.kind == "baseline":
        return Row(entry.team, entry.system, Entrant.baseline, {}, {}, entry, copy_of=copies.get(entry.slug))
    is_late = entry.slug in late
    if board.closes:
        entrant = Entrant.later if is_late else Entrant.official
    else:
        entrant = Entrant.later if contested else Entrant.participant
    return Row(entry.team, entry.system, entrant, {}, {}, entry, late=is_late, copy_of=copies.get(entry.slug))


def _published(result: Reported) -> Row:
    totals = {metric: float(figure) for metric, figure in result.figures.items()}
    return Row(result.team, result.run, _published_entrant(result), totals, result.figures, reported=result)


def _published_entrant(result: Reported) -> Entrant:
    return Entrant.baseline if result.baseline else Entrant.official if result.official else Entrant.later


def _gaps(board: Board, record: BoardRecord) -> dict[str, Gap]:
    if record.questions:
        sums = {run: score.question_sums or () for run, score in record.runs.items()}
        return against_best(sums, list(record.questions.values()))
    metric = board.edition.main_metric
    best = max((score.totals[metric] for score in record.runs.values()), default=0)
    return {
        run: Gap(
            round(score.totals[metric] - best, board.decimals),
            score.gap_interval,
            None,
            bool(score.like_best),
        )
        for run, score in record.runs.items()
    }


def _ranked(board: Board, rows: Iterable[Row]) -> list[Row]:
    ordered = sorted(rows, key=lambda row: (-row.value, row.team, row.system))
    places = _places(board, [row.value for row in ordered])
    official = {at: _official_score(row) for at, row in enumerate(ordered) if row.entrant == Entrant.official}
    ranks = dict(zip(official, _places(board, list(official.values())), strict=True))
    return [replace(row, rank=places[at], official_rank=ranks.get(at)) for at, row in enumerate(ordered)]


def _official_score(row: Row) -> float:
    """The organisers ranked by the figure that they published, which may not be the board's."""
    return float(next(iter(row.reported.figures.values()))) if row.reported else row.value


def _places(board: Board, scores: Sequence[float]) -> list[int]:
    """Published figures are rounded, so scores share a place when they are equal as shown."""
    shown = [round(score, board.decimals) for score in scores]
    first: dict[float, int] = {}
    for place, score in enumerate(sorted(shown, reverse=True), 1):
        first.setdefault(score, place)
    return [first[score] for score in shown]
