"""The maintainers' register: whose each team is, and when each run was entered. No submitter writes in it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime

import tomli_w

from leaderboard.entries.config import Config
from leaderboard.entries.submissions import Submission
from leaderboard.entries.values import take_time
from qrcd_eval.kit import TomlTable, write_file

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Stamp:
    folder: str
    board: str
    team: str
    sha256: str
    entered: datetime
    withdrawn: bool = False
    """Replaced or removed when its score could be seen, so it still counts towards `max_runs`."""


@dataclass
class Register:
    config: Config
    teams: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The accounts that may enter for each team. With none, only maintainers may."""
    stamps: dict[str, list[Stamp]] = field(default_factory=dict)
    """By folder."""
    commit: str | None = None
    """The last commit whose entries were taken from the repository's history."""

    @classmethod
    def read(cls, config: Config) -> Register:
        if not config.register.exists():
            return cls(config)
        table = TomlTable.read(config.register, FORMAT_VERSION)
        teams = table.table("teams")
        register = cls(config, {team: teams.strings(team) for team in teams.names()})
        register.commit = table.take("commit", str, None)
        for stamp in map(_stamp, table.tables("runs") if table.take("runs", list, []) else ()):
            register.stamps.setdefault(stamp.folder, []).append(stamp)
        table.finish()
        return register

    def write(self) -> None:
        head = {"version": FORMAT_VERSION} | ({"commit": self.commit} if self.commit else {})
        runs = [asdict(stamp) for _, stamps in sorted(self.stamps.items()) for stamp in stamps]
        write_file(self.config.register, tomli_w.dumps(head | {"teams": self.teams, "runs": runs}))

    def teams_of(self, account: str | None) -> set[str]:
        login = (account or "").casefold()
        return {team for team, accounts in self.teams.items() if login in map(str.casefold, accounts)}

    def admit(self, team: str, account: str) -> None:
        if team not in self.teams_of(account):
            self.teams[team] = (*self.teams.get(team, ()), account)

    def entered(self, entry: Submission, board: str) -> datetime | None:
        """When the entry's present run was accepted, if it has been."""
        stamps = self.stamps.get(entry.slug, ())
        return next((s.entered for s in stamps if s.board == board and _stands(s, entry)), None)

    def runs_used(self, teams: Collection[str], board: str) -> int:
        stamps = (stamp for stamps in self.stamps.values() for stamp in stamps)
        return len({(s.folder, s.sha256) for s in stamps if s.board == board and s.team in teams})

    def accept(self, folder: str, entry: Submission | None, account: str | None, time: datetime) -> None:
        """Note what the folder holds from this time on. A run that it held before keeps its time."""
        kept = []
        for stamp in self.stamps.get(folder, ()):
            board = self.config.boards.get(stamp.board)
            if entry and _stands(stamp, entry):
                kept.append(replace(stamp, team=entry.team))
            elif not (board and board.is_sealed(time)):
                kept.append(replace(stamp, withdrawn=True))
        if entry:
            owner = () if not account or self.config.is_maintainer(account) else (account,)
            self.teams.setdefault(entry.team, owner)
            for name, run in entry.runs.items():
                if not self.entered(entry, name):
                    kept.append(Stamp(folder, name, entry.team, run.sha256, time))
        self.stamps[folder] = kept
        if not kept:
            del self.stamps[folder]


def _stands(stamp: Stamp, entry: Submission) -> bool:
    run = entry.runs.get(stamp.board)
    return run is not None and run.sha256 == stamp.sha256 and not stamp.withdrawn


def _stamp(table: TomlTable) -> Stamp:
    folder, board, team, sha256 = (table.take(key, str) for key in ("folder", "board", "team", "sha256"))
    if (entered := take_time(table, "entered")) is None:
        raise table.error("entered is missing; give the time of entry")
    stamp = Stamp(folder, board, team, sha256, entered, table.take("withdrawn", bool, False))
    table.finish()
    return stamp
