"""The maintainers' register: whose each team is, and when each run was entered. No submitter writes in it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, time

import tomli_w
from pydantic import Field

from leaderboard.entries.config import Board, Config
from leaderboard.entries.submissions import Submission
from leaderboard.entries.values import Time
from qrcd_eval.io import write_file
from qrcd_eval.records import Many, Record
from qrcd_eval.wording import counted

Folders = Mapping[str, Submission | None]
"""What some folders of the submissions hold, by their names. `None` stands for one that was removed."""


class Stamp(Record):
    folder: str
    board: str
    team: str
    sha256: str
    entered: Time
    withdrawn: bool = False
    """Replaced or removed when its score could be seen, so it still counts towards `max_runs`."""


class _File(Record):
    commit: str | None = None
    teams: dict[str, Many[str]] = Field(default_factory=dict)
    runs: Many[Stamp] = ()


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
        stored = _File.read(config.register_file) if config.register_file.exists() else _File()
        register = cls(config, stored.teams, commit=stored.commit)
        for stamp in stored.runs:
            register._add(stamp)
        return register

    def write(self) -> None:
        runs = tuple(stamp for _, stamps in sorted(self.stamps.items()) for stamp in stamps)
        content = _File(commit=self.commit, teams=self.teams, runs=runs).model_dump(exclude_none=True)
        write_file(self.config.register_file, tomli_w.dumps({"version": _File.VERSION} | content))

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

    def excess(self, teams: Collection[str], board: Board, free: Collection[str] = ()) -> str | None:
        """What is wrong if the teams together have too many runs. Those in the `free` folders don't count."""
        stamps = (stamp for folder, stamps in self.stamps.items() if folder not in free for stamp in stamps)
        own = [stamp for stamp in stamps if stamp.board == board.name and stamp.team in teams]
        standing = [stamp.sha256 for stamp in own if not stamp.withdrawn]
        used = len(standing) + len({stamp.sha256 for stamp in own}.difference(standing))
        if board.max_runs is None or used <= board.max_runs:
            return None
        replaced = " Replaced runs count too." if used > len(standing) else ""
        names = " and ".join(sorted(teams))
        return f"{board.name}: this makes {used} runs of {names}, but max_runs is {board.max_runs}.{replaced}"

    def removed(self) -> dict[str, None]:
        """The folders that it knows, and that are gone."""
        return dict.fromkeys(name for name in self.stamps if not (self.config.submissions / name).exists())

    def accept(self, folders: Folders, account: str | None, time: datetime) -> None:
        """Note what the folders hold from this time on. A run that stays or only moves keeps its time."""
        left = []
        for folder, entry in folders.items():
            for stamp in self.stamps.pop(folder, ()):
                if entry and _stands(stamp, entry):
                    self._add(stamp.model_copy(update={"team": entry.team}))
                elif stamp.withdrawn:
                    self._add(stamp)
                else:
                    left.append(stamp)
        owner = () if not account or self.config.is_maintainer(account) else (account,)
        for entry in filter(None, folders.values()):
            self.teams.setdefault(entry.team, owner)
            for name, run in entry.runs.items():
                if not self.entered(entry, name):
                    same = (s for s in left if (s.board, s.team, s.sha256) == (name, entry.team, run.sha256))
                    if moved := next(same, None):
                        left.remove(moved)
                    at, sha256 = moved.entered if moved else time, run.sha256
                    self._add(
                        Stamp(folder=entry.slug, board=name, team=entry.team, sha256=sha256, entered=at)
                    )
        for stamp in left:
            if not ((board := self.config.boards.get(stamp.board)) and board.is_sealed(time)):
                self._add(stamp.model_copy(update={"withdrawn": True}))

    def caught_up(self, entries: Iterable[Submission], time: datetime) -> Register:
        """A copy that has accepted all that the submissions hold."""
        stamps = {folder: list(stamps) for folder, stamps in self.stamps.items()}
        copy = replace(self, teams=dict(self.teams), stamps=stamps)
        copy.accept({**self.removed(), **{entry.slug: entry for entry in entries}}, None, time)
        return copy

    def dated(self, entry: Submission) -> Submission:
        times = [time for board in entry.runs if (time := self.entered(entry, board))]
        return entry.model_copy(update={"date": max(times).date()}) if times else entry

    def late(self, board: Board, entries: Iterable[Submission], now: datetime) -> set[str]:
        """The folders of the late entries. A run that is not in the register counts as entered now.

        When a baseline or a published run was copied here says nothing of when it was made.
        """
        made = (e for e in entries if e.kind != "baseline" and not e.runs[board.name].reported_as)
        return {entry.slug for entry in made if board.is_closed(self.entered(entry, board.name) or now)}

    def waiting(self, board: Board, entries: Iterable[Submission]) -> Iterator[str]:
        waiting = [e for e in entries if e.kind != "baseline" and not self.entered(e, board.name)]
        if board.closes and waiting:
            yield (
                f"{board.name}: {counted(len(waiting), 'run')} not in the register ({waiting[0].folder}). "
                "Such a run counts as entered now, until a maintainer runs `leaderboard accept`."
            )

    def copies(
        self, board: Board, entries: Iterable[Submission], fingerprints: Mapping[str, str | None]
    ) -> dict[str, Submission]:
        """By folder, another team's entry that has the same answers and came no later."""

        def order(entry: Submission) -> tuple[bool, datetime, bool]:
            entered, claimed = self.entered(entry, board.name), datetime.combine(entry.date, time(), UTC)
            return entered is None, entered or claimed, entry.kind != "baseline"

        alike: dict[str, list[Submission]] = {}
        for entry in sorted(entries, key=order):
            sha256 = entry.runs[board.name].sha256
            alike.setdefault(fingerprints.get(sha256) or sha256, []).append(entry)
        found = {}
        for group in alike.values():
            for entry in group:
                other = next((other for other in group if other.team != entry.team), None)
                if other and order(other) <= order(entry):
                    found[entry.slug] = other
        return found

    def over_limit(self, entries: Sequence[Submission], now: datetime) -> dict[str, bool]:
        """Each breach of `max_runs`, and whether a maintainer has accepted all of its runs."""
        counting = self.caught_up(entries, now)
        baselines = {entry.slug for entry in entries if entry.kind == "baseline"}
        found: dict[str, bool] = {}
        for board in (board for board in self.config.listed if board.max_runs):
            for entry in (e for e in entries if board.name in e.runs and e.slug not in baselines):
                teams = {entry.team}.union(*map(counting.teams_of, counting.teams[entry.team]))
                if excess := counting.excess(teams, board, baselines):
                    found[excess] = found.get(excess, True) and bool(self.entered(entry, board.name))
        return found

    def _add(self, stamp: Stamp) -> None:
        self.stamps.setdefault(stamp.folder, []).append(stamp)


def _stands(stamp: Stamp, entry: Submission) -> bool:
    run = entry.runs.get(stamp.board)
    return run is not None and run.sha256 == stamp.sha256 and not stamp.withdrawn
