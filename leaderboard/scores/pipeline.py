"""From a repository and a point in time to its standings: each run is validated, and scored if it is new."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeVar

from leaderboard.entries import values
from leaderboard.entries.config import Board, Config
from leaderboard.entries.register import Register
from leaderboard.entries.reported import read_reported, strays
from leaderboard.entries.submissions import Submission, read_submissions
from leaderboard.scores.gaps import conceal, field_of, late_runs
from leaderboard.scores.record import BoardRecord, Score, read_record
from leaderboard.scores.scorer import fingerprint
from leaderboard.scores.standings import Standings, rank, sealed
from qrcd_eval import DataUnavailableError, QrcdError, RunError, stats
from qrcd_eval.api import read_run
from qrcd_eval.checking import check
from qrcd_eval.model import Run
from qrcd_eval.wording import counted

T = TypeVar("T")


@dataclass
class Outcome:
    now: datetime
    submissions: list[Submission]
    problems: list[str]
    """Every bad entry, by name. With any, the standings are incomplete."""
    standings: list[Standings] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    shown: list[Submission] = field(default_factory=list)
    """The submissions as the site may know them: without sealed runs, and dated by the register."""
    over_limit: dict[str, bool] = field(default_factory=dict)
    """Each breach of `max_runs`, and whether a maintainer has accepted it. None stops a build."""


def assess(
    config: Config, *, rescore: bool, now: datetime | None = None, only: Board | None = None
) -> Outcome:
    """With `rescore`, no stored score is trusted: each is computed again and compared."""
    outcome = Outcome(now or values.present(), *read_submissions(config.submissions, config.boards))
    record, register = read_record(config.scores), Register.read(config)
    dated = [register.dated(entry) for entry in outcome.submissions]
    for entry in dated:
        if runs := {
            key: run for key, run in entry.runs.items() if not config.boards[key].is_sealed(outcome.now)
        }:
            outcome.shown.append(entry.model_copy(update={"runs": runs}))
    outcome.over_limit = register.over_limit(outcome.submissions, outcome.now)
    if unused := strays(config.reported, config.boards):
        outcome.notes.append(f"Left out {counted(len(unused), 'published row')} of no board: {unused[0]}.")
    for board in [only] if only else config.listed:
        outcome.problems += filter(None, [board.input_fault()])
        hidden = board.is_sealed(outcome.now) or (rescore and board.secret and not board.gold_at_hand)
        entries = [entry for entry in (dated if hidden else outcome.shown) if board.name in entry.runs]
        if hidden:
            table = _validate(outcome, board, entries, register)
        else:
            table = _score(outcome, board, entries, register, record.get(board.name), rescore)
        outcome.standings.append(table)
        outcome.notes += register.waiting(board, entries)
        outcome.notes += (
            f"{board.name}: {row.team}/{row.system} has the same answers as {twin.team}/{twin.system}."
            for row in (*table.rows, *table.entered)
            if (twin := row.copy_of)
        )
    return outcome


def _validate(outcome: Outcome, board: Board, entries: list[Submission], register: Register) -> Standings:
    """Nothing is scored, so no score can reach the record, the site or a log."""
    fingerprints = examine(board, entries, fingerprint, outcome.problems)
    reason = "its gold is secret, so its stored scores were not checked"
    if board.reveal and board.is_sealed(outcome.now):
        reason = f"scores are revealed at {values.shown_time(board.reveal)}"
    outcome.notes.append(f"{board.name}: {counted(len(entries), 'run')} only validated; {reason}.")
    late = register.late(board, entries, outcome.now)
    return sealed(board, entries, late, register.copies(board, entries, fingerprints))


def _score(
    outcome: Outcome,
    board: Board,
    entries: list[Submission],
    register: Register,
    stored: BoardRecord | None,
    rescore: bool,
) -> Standings:
    if stored and not rescore and (earlier := _under_earlier_rules(board, entries, stored)):
        board = earlier
        outcome.notes.append(f"{board.name}: {board.note}")
    late = register.late(board, entries, outcome.now)
    untimely = late_runs(board, entries, late)
    stored = stored and _current(board, stored, untimely)
    fresh = _updated(board, entries, None if rescore else stored, untimely, outcome.problems)
    unlike = list(_differences(board, entries, stored, fresh)) if stored else []
    if rescore:
        outcome.problems += unlike
    elif unlike:
        outcome.notes.append(f"{board.name}: the record differed from the gold's scores, which replace it.")
    if new := len(fresh.runs.keys() - (stored.runs.keys() if stored else set())):
        done = "not in the record yet; `leaderboard build` adds them" if rescore else "newly scored"
        outcome.notes.append(f"{board.name}: {counted(new, 'run')} {done}.")
    copies = register.copies(board, entries, {key: score.fingerprint for key, score in fresh.runs.items()})
    reported = read_reported(register.config.reported, board)
    table, wrong_claims = rank(board, entries, fresh, reported, late, copies)
    outcome.problems += wrong_claims
    return table


def _under_earlier_rules(board: Board, entries: list[Submission], stored: BoardRecord) -> Board | None:
    """The board as it was scored, if the rules have changed since and its gold or a run can't be had."""
    runs = [entry.runs[board.name] for entry in entries]
    if not runs or any(run.sha256 not in stored.runs for run in runs):
        return None
    metrics = {key: board.edition.metrics.get(key, key) for key in stored.runs[runs[0].sha256].totals}
    for rules in range(1, board.edition.rules):
        edition = replace(board.edition, rules=rules, metrics=metrics)
        note = f"These scores follow the earlier rules {rules}, since the gold or a run is not at hand."
        earlier = board.model_copy(update={"edition": edition, "note": note})
        try:
            if earlier.signature(stored.gold_sha256) == stored.signature:
                _ = board.gold, [run.fetch() for run in runs]
        except DataUnavailableError:
            return earlier
    return None


def _current(board: Board, stored: BoardRecord, late: Collection[str]) -> BoardRecord | None:
    """The stored scores as the board may show them, if they were made with its gold and rules."""
    metrics_differ = any(
        score.totals.keys() != board.edition.metrics.keys() for score in stored.runs.values()
    )
    if metrics_differ or stored.signature != board.signature(stored.gold_sha256):
        return None
    if not board.secret:
        return stored if stored.questions else None
    return conceal(stored, board.decimals, late) if stored.decimals in (None, board.decimals) else None


def _updated(
    board: Board, entries: list[Submission], stored: BoardRecord | None, late: set[str], problems: list[str]
) -> BoardRecord:
    """The board's record. Only runs that `stored` lacks are scored.

    A secret board's record can't be checked by those who read it, so it serves only in place of absent gold.
    """
    wanted = {entry.runs[board.name].sha256 for entry in entries}
    if stored and board.secret:
        whole = (stored.field or "").startswith(field_of(wanted)) and stored.runs.keys() == wanted
        stored = stored if whole and (board.outdated or not board.gold_at_hand) else None
    known = {sha256: score for sha256, score in stored.runs.items() if sha256 in wanted} if stored else {}
    if stored and known.keys() == wanted:
        return stored.model_copy(update={"runs": known})
    if board.outdated:
        raise QrcdError(f"{board.name} has changed, and can't be scored without its gold and all its runs.")

    gold, questions = board.gold, Counter(item.question_id for item in board.gold)

    def scored(run: Run) -> Score:
        result = board.result(run)
        sums, sizes = stats.by_unit(result, board.edition.main_metric)
        return Score(
            totals=result.totals,
            interval=(0, 0),  # quicker to compute for all runs at once
            question_mean=result.question_mean(),
            missing=result.missing,
            question_sums=tuple(round(value, 12) for value in sums),
            question_sizes=None if sizes == list(questions.values()) else tuple(sizes),
            fingerprint=fingerprint(run),
        )

    fresh = examine(board, [e for e in entries if e.runs[board.name].sha256 not in known], scored, problems)
    record = BoardRecord(
        signature=gold.signature,
        gold_sha256=gold.sha256,
        pairs=len(gold),
        field=None,
        questions=dict(questions),
        runs=known | fresh,
    )
    rows = [record.by_question(key) for key in fresh]
    intervals = stats.intervals([row[0] for row in rows], [row[1] for row in rows]) if rows else []
    for key, interval in zip(fresh, intervals, strict=True):
        record.runs[key] = fresh[key].model_copy(update={"interval": interval})
    return conceal(record, board.decimals, late) if board.secret else record


def examine(
    board: Board, entries: Sequence[Submission], how: Callable[[Run], T], problems: list[str]
) -> dict[str, T]:
    """What `how` makes of each valid run, by its checksum. The others are added to the problems."""
    found = {}
    for entry in entries:
        given, file = board.input, entry.runs[board.name]  # the input's fault is the board's, and no entry's
        try:
            run = read_run(file.fetch(), given)
            if errors := [finding for finding in check(run, given) if finding.severity == "error"]:
                raise RunError(run.name, errors)
            found[file.sha256] = how(run)
        except QrcdError as error:
            problems.append(f"{entry.folder}, {board.name}: {error}")
    return found


def _differences(
    board: Board, entries: Sequence[Submission], stored: BoardRecord, fresh: BoardRecord
) -> Iterator[str]:
    if len({(record.pairs, *(record.questions or {}).items()) for record in (stored, fresh)}) > 1:
        yield f"{board.name}: the record's questions are not the gold's. Remove the board from it, and build."
        return
    for entry in entries:
        old, new = (record.runs.get(entry.runs[board.name].sha256) for record in (stored, fresh))
        if old and new and (found := old.difference(new, same_rivals=stored.field == fresh.field)):
            yield (
                f"{entry.folder}, {board.name}: the stored scores differ from the run's ({found}). "
                "Remove its line from the record of scores, and run `leaderboard build`."
            )
