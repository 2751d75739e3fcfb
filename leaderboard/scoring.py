"""Bringing a board's record up to date with its submissions, and checking it."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from leaderboard.boards import Board
from leaderboard.record import BoardRecord, Score
from leaderboard.submissions import Submission
from qrcd_eval import Finding, QrcdError, RunError, score, significance, validate
from qrcd_eval.comparison import ALPHA


def current(board: Board, stored: BoardRecord | None) -> BoardRecord | None:
    """The stored scores, if they were made with today's gold and rules, and hold what the board shows."""
    if stored is None or (stored.questions is None and not board.secret):
        return None
    if any(score.totals.keys() != board.edition.metrics.keys() for score in stored.runs.values()):
        return None
    return (
        stored
        if stored.signature == board.edition.signature(board.gold_checksum() or stored.gold_sha256)
        else None
    )


def update(
    board: Board, entries: Sequence[Submission], stored: BoardRecord | None
) -> tuple[BoardRecord, list[str]]:
    """The board's record, and what is wrong with its bad entries. Only new and changed runs are scored.

    A secret board keeps nothing from which marks could be derived, so a change there rescores them all.
    """
    stored = current(board, stored)
    wanted = {entry.runs[board.name].sha256 for entry in entries}
    if board.secret:
        if stored and stored.field == _field(wanted) and stored.runs.keys() == wanted:
            return stored, []
        stored = None
    known = {sha256: score for sha256, score in stored.runs.items() if sha256 in wanted} if stored else {}
    if stored and known.keys() == wanted:
        return replace(stored, runs=known), []

    gold = board.gold
    gold.check_scorable()
    questions = Counter(pair.question_id for pair in gold)
    fresh, problems = _score_runs(
        board, [e for e in entries if e.runs[board.name].sha256 not in known], questions
    )
    record = BoardRecord(gold.signature, gold.sha256, len(gold), dict(questions), None, known | fresh)
    if board.secret:
        marked = like_best(record.runs)
        runs = {
            key: replace(s, question_sums=None, like_best=key in marked) for key, s in record.runs.items()
        }
        record = replace(record, questions=None, field=_field(wanted), runs=runs)
    return record, problems


def _field(checksums: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(sorted(checksums)).encode()).hexdigest()


def _score_runs(
    board: Board, entries: Sequence[Submission], questions: Mapping[str, int]
) -> tuple[dict[str, Score], list[str]]:
    scores, problems = {}, []
    for entry in entries:
        run = entry.runs[board.name]
        try:
            result = score(run.fetch(), board.gold)
            _require_valid(result.run, result.findings)
        except QrcdError as error:
            problems.append(_problem(entry, board, error))
            continue
        sums = tuple(round(sum(pairs), 12) for pairs in result.by_question().values())
        scores[run.sha256] = Score(result.totals, (0, 0), result.question_mean(), result.missing, sums)
    if scores:
        table = [entry.question_sums or () for entry in scores.values()]
        intervals = significance.intervals(table, list(questions.values()))
        scores = {
            key: replace(s, interval=ci) for (key, s), ci in zip(scores.items(), intervals, strict=True)
        }
    return scores, problems


def _require_valid(run: str, findings: Iterable[Finding]) -> None:
    if errors := [finding for finding in findings if finding.severity == "error"]:
        raise RunError(run, errors)


def _problem(entry: Submission, board: Board, error: object) -> str:
    return f"{entry.folder}, {board.name}: {error}"


def like_best(runs: Mapping[str, Score]) -> set[str]:
    """The best run, and those that a Holm-corrected paired test over questions cannot tell from it."""
    sums = {key: score.question_sums for key, score in sorted(runs.items()) if score.question_sums}
    if not sums:
        return {key for key, score in runs.items() if score.like_best}
    best = max(sums, key=lambda key: sum(sums[key]))
    others = [key for key in sums if key != best]
    if not others:
        return {best}
    gaps = [[a - b for a, b in zip(sums[best], sums[key], strict=True)] for key in others]
    resamples = max(significance.RESAMPLES, 100 * len(others))  # or the correction outgrows the least p
    corrected = significance.holm(significance.p_values(gaps, resamples))
    return {best, *(key for key, p in zip(others, corrected, strict=True) if p >= ALPHA)}


def validate_only(board: Board, entries: Sequence[Submission]) -> Iterator[str]:
    """For a secret board whose gold is not here."""
    passages = board.passages
    for entry in entries:
        try:
            report = validate(entry.runs[board.name].fetch(), passages)
            _require_valid(report.run, report.findings)
        except QrcdError as error:
            yield _problem(entry, board, error)


def differences(
    board: Board, entries: Sequence[Submission], stored: BoardRecord, fresh: BoardRecord
) -> Iterator[str]:
    """Where the record differs from what rescoring gives."""
    remedy = "Remove its line from the record of scores, and run `leaderboard build`."
    if (stored.pairs, list((stored.questions or {}).items())) != (
        fresh.pairs,
        list((fresh.questions or {}).items()),
    ):
        yield f"{board.name}: the record's questions are not the gold's. Remove the board from it, and build."
    metric = board.edition.main_metric
    for entry in entries:
        old, new = (record.runs.get(entry.runs[board.name].sha256) for record in (stored, fresh))
        if (
            old
            and new
            and not (old.agrees_with(new) and (stored.field != fresh.field or old.like_best == new.like_best))
        ):
            found = f"{metric} {old.totals[metric]} is stored, {new.totals[metric]} computed"
            yield _problem(entry, board, f"the stored scores differ from the run's ({found}). {remedy}")
