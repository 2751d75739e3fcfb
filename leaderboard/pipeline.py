"""From a repository to its standings: for a build, and for a check."""

from __future__ import annotations

from dataclasses import dataclass, field

from leaderboard import scoring
from leaderboard.config import Config
from leaderboard.record import read_record
from leaderboard.reported import read_reported, strays
from leaderboard.standings import Standings, rank
from leaderboard.submissions import Submission, read_submissions
from qrcd_eval.text.display import counted


@dataclass
class Outcome:
    submissions: list[Submission]
    problems: list[str]
    """Every bad entry, by name. With any, the standings are incomplete."""
    standings: list[Standings] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def assess(config: Config, *, rescore: bool) -> Outcome:
    """With `rescore`, no stored score is trusted: each is computed again and compared."""
    outcome = Outcome(*read_submissions(config.submissions, config.boards))
    record = read_record(config.scores)
    if unused := strays(config.reported, config.boards):
        outcome.notes.append(f"Left out {counted(len(unused), 'published row')} of no board: {unused[0]}.")
    for board in config.boards.values():
        entries = [entry for entry in outcome.submissions if board.name in entry.runs]
        if rescore and board.secret and not board.gold_at_hand:
            outcome.problems += scoring.validate_only(board, entries)
            outcome.notes.append(
                f"{board.name}: {counted(len(entries), 'run')} only validated; its gold is secret."
            )
            continue
        stored = scoring.current(board, record.get(board.name))
        fresh, problems = scoring.update(board, entries, None if rescore else stored)
        standings, wrong_claims = rank(board, entries, fresh, read_reported(config.reported, board))
        outcome.standings.append(standings)
        outcome.problems += problems + wrong_claims
        if rescore and stored:
            outcome.problems += scoring.differences(board, entries, stored, fresh)
        if new := len(fresh.runs.keys() - (stored.runs.keys() if stored else set())):
            done = "not in the record yet; `leaderboard build` adds them" if rescore else "newly scored"
            outcome.notes.append(f"{board.name}: {counted(new, 'run')} {done}.")
    return outcome
