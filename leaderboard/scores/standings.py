"""A board's rows: rescored runs and reported results in one order, with the official ranks kept apart."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from leaderboard.entries.config import Board
from leaderboard.entries.reported import Reported, published_forms
from leaderboard.entries.submissions import Submission
from leaderboard.scores import gaps
from leaderboard.scores.record import BoardRecord, Score
from qrcd_eval.report.tables import Figure, Table
from qrcd_eval.wording import counted

_Copies = Mapping[str, Submission]


class Entrant(StrEnum):
    """Who entered a row. How we know its score is another matter: `Row.evidence`."""

    official = "official"
    later = "later"
    participant = "participant"
    """On a board with neither official results nor a deadline, or by a published result's status."""
    unknown = "unknown"
    """The board has official results, and nothing says whether this one took part or came later."""
    baseline = "baseline"


@dataclass(frozen=True)
class Row:
    team: str
    system: str
    entrant: Entrant
    totals: Mapping[str, float]
    figures: Mapping[str, str]
    """The totals as they are shown, the ranking metric first."""
    submission: Submission | None = None
    score: Score | None = None
    reported: Reported | None = None
    gap: gaps.Gap | None = None
    late: bool = False
    copy_of: Submission | None = None
    """Another team's earlier entry with an identical run."""
    rank: int = 0
    """Its place in the table, among all rows."""
    official_rank: int | None = None
    """Its place among the official rows. With official runs unlisted, the true rank may be worse."""

    @property
    def value(self) -> float:
        return self.totals[next(iter(self.figures))]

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
        """The rescored row that the gaps are measured from."""
        return next((row for row in self.rows if row.gap is gaps.OF_THE_BEST and not row.late), None)

    @property
    def headings(self) -> dict[str, str]:
        """The metrics that get a column. One that papers know by another name is headed by that name."""
        headings = self.board.edition.headings()
        return {key: headings[form] for key, form in published_forms(self.board.edition).items()}

    @cached_property
    def unlisted(self) -> int:
        """How many of the task's official runs have no row."""
        listed = sum(row.entrant == Entrant.official for row in self.rows)
        return max((self.board.official_runs or 0) - listed, 0) if self.record else 0

    def rank_is_known(self, row: Row) -> bool:
        """A table that lists only some official runs is taken to list the winner."""
        return not self.unlisted or row.official_rank == 1


def sealed(board: Board, entries: Sequence[Submission], late: Collection[str], copies: _Copies) -> Standings:
    """A board before its reveal. `late` and `copies` go by the entries' slugs."""
    rows = [_entered(board, entry, late, copies, contested=False) for entry in entries]
    return Standings(board, None, (), sorted(rows, key=lambda row: (row.team.casefold(), row.system)))


def rank(
    board: Board,
    entries: Sequence[Submission],
    record: BoardRecord,
    reported: Sequence[Reported],
    late: Collection[str],
    copies: _Copies,
) -> tuple[Standings, list[str]]:
    """The standings, and the entries that claim a published result wrongly."""
    unclaimed = {result.key: result for result in reported}
    contested = bool(board.official_runs) or any(r.status.casefold().startswith("official") for r in reported)
    measured = gaps.of_record(board, record, gaps.late_runs(board, entries, late))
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
        row = _entered(board, entry, late, copies, contested=contested)
        if twin and row.entrant != Entrant.baseline:
            row = replace(row, entrant=_published_entrant(twin, contested))
        figures = {metric: f"{score.totals[metric]:.{board.decimals}f}" for metric in board.edition.metrics}
        gap = measured.get(run.sha256)
        rows.append(replace(row, totals=score.totals, figures=figures, score=score, reported=twin, gap=gap))
    rows += (_published(board, result, contested) for result in unclaimed.values())
    return Standings(board, record, _ranked(board, rows)), problems


def _entered(board: Board, entry: Submission, late: Collection[str], copies: _Copies, contested: bool) -> Row:
    is_late = entry.slug in late
    if entry.kind == "baseline":
        entrant = Entrant.baseline
    elif is_late or entry.after_task:
        entrant = Entrant.later
    elif board.closes:
        entrant = Entrant.official
    else:
        entrant = Entrant.unknown if contested else Entrant.participant
    return Row(entry.team, entry.system, entrant, {}, {}, entry, late=is_late, copy_of=copies.get(entry.slug))


def _published(board: Board, result: Reported, contested: bool) -> Row:
    given, forms = result.figures, published_forms(board.edition)
    figures = {key: given[form] for key, form in forms.items() if form in given} | dict(given)
    figures = {metric: figures[metric] for metric in board.edition.metrics if metric in figures}
    totals = {metric: float(figure) for metric, figure in figures.items()}
    return Row(
        result.team, result.run, _published_entrant(result, contested), totals, figures, reported=result
    )


def _published_entrant(result: Reported, contested: bool) -> Entrant:
    """By the word with which its status starts."""
    status = "baseline" if result.team.casefold() == "baseline" else result.status.casefold()
    if "after the task" in status and not status.startswith(("baseline", "official")):
        return Entrant.later
    named = (entrant for entrant in Entrant if status.startswith(entrant) and entrant != Entrant.unknown)
    return next(named, Entrant.unknown if contested else Entrant.participant)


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


_LABELS = {Entrant.baseline: " (baseline)", Entrant.later: " (later)"}


def overview(standings: Standings, *, best_of_team: bool) -> Table:
    """The ranked runs, then the others, then the baselines. Only a ranked run can be bold."""
    assert standings.record
    ranked = _official(standings.rows)
    others = [(None, row) for row in standings.rows if not any(row is same for _, same in ranked)]
    lines = [*ranked, *sorted(others, key=lambda line: line[1].entrant == Entrant.baseline)]
    if best_of_team:
        first = {row.team: row for _, row in reversed(lines)}
        lines = [
            (rank, row) for rank, row in lines if row is first[row.team] or row.entrant == Entrant.baseline
        ]
    best = {metric: _best([row for rank, row in lines if rank], metric) for metric in standings.headings}
    rows = [
        {"rank": rank or "–", "team": row.team}
        | {"system": row.system + (" †" if row.late else _LABELS.get(row.entrant, ""))}
        | {
            metric: Figure(float(text), text, bold=bool(rank) and float(text) == best[metric])
            for metric in best
            if (text := row.figures.get(metric))
        }
        for rank, row in lines
    ]
    footnotes = {
        "† Entered after the deadline, and not ranked.": any(row.late for _, row in lines),
        "Each team's best run, with its rank among all runs.": best_of_team,
        f"The ranks leave out {counted(standings.unlisted, 'unlisted official run')}.": standings.unlisted,
    }
    headings = {"rank": "Rank", "team": "Team", "system": "System"} | standings.headings
    shown = [line for line, applies in footnotes.items() if applies]
    return Table(headings, rows, [standings.record.signature], footnotes=shown)


def _official(rows: Sequence[Row]) -> list[tuple[int | None, Row]]:
    """The official runs. A board that has neither those nor a deadline ranks its participants."""
    if official := [row for row in rows if row.official_rank]:
        return [(row.official_rank, row) for row in sorted(official, key=lambda row: row.official_rank or 0)]
    entered = [row for row in rows if row.entrant == Entrant.participant]
    return [(1 + sum(other.rank < row.rank for other in entered), row) for row in entered]


def _best(rows: Sequence[Row], metric: str) -> float | None:
    """As shown. Where a run lacks the figure, the best is not known."""
    figures = [float(row.figures[metric]) for row in rows if metric in row.figures]
    return max(figures) if figures and len(figures) == len(rows) else None
