"""What an account that is no maintainer may change: its own team's entries, within the boards' rules."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from leaderboard.entries import values
from leaderboard.entries.config import Config, read_config
from leaderboard.entries.register import Register
from leaderboard.entries.reported import read_reported
from leaderboard.entries.submissions import METADATA, RunFile, Submission, read_submissions
from leaderboard.entries.values import outline
from qrcd_eval import QrcdError

_JOINER = "\u200c"  # Persian and Urdu spell with it
_ASK = "Only a maintainer can do that."


def review(accepted: Config, settings: Path, author: str | None, now: datetime) -> list[str]:
    """Why the state that `settings` describes can't follow the accepted one. Empty if it can."""
    touched = [settings]
    if not differ(accepted.path, settings):
        proposed = read_config(settings)
        if not (touched := list(maintainers_files(accepted, proposed))):
            entries, problems = read_submissions(proposed.submissions, proposed.boards)
            return problems or list(_Review(accepted, proposed, entries, author, now).faults())
    return [
        f"{path} is not as in the accepted state, and only a maintainer may change it. "
        "Undo the change, or bring your copy up to date."
        for path in touched
    ]


class _Review:
    def __init__(
        self, accepted: Config, proposed: Config, entries: list[Submission], author: str | None, now: datetime
    ) -> None:
        self.accepted, self.proposed, self.author, self.now = accepted, proposed, author, now
        self.before = {e.slug: e for e in read_submissions(accepted.submissions, accepted.boards)[0]}
        self.after = {entry.slug: entry for entry in entries}
        self.register = Register.read(accepted)
        self.own_teams = self.register.teams_of(author)
        self.known_teams = {
            *self.register.teams,
            *(entry.team for entry in self.before.values()),
            *(r.team for board in accepted.boards.values() for r in read_reported(accepted.reported, board)),
            *([accepted.reference.team] if accepted.reference else []),
        }

    def faults(self) -> Iterator[str]:
        changed = changed_folders(self.accepted, self.proposed)
        for name in changed:
            yield from (f"{self.proposed.submissions / name}: {fault}" for fault in self._folder(name))
        yield from self._limits(changed)
        for path in stray_entries(self.accepted, self.proposed):
            yield f"{path} is not read, so it enters nothing. Move its folder to {self.proposed.submissions}."

    def _folder(self, name: str) -> Iterator[str]:
        old, new, folder = self.before.get(name), self.after.get(name), self.proposed.submissions / name
        if old and old.team not in self.own_teams:
            yield f"this entry belongs to team {old.team}, {self._not_yours()}. Undo the change."
            return
        if (not old and present(self.accepted.submissions / name)) or (not new and present(folder)):
            yield f"this changes something other than a team's entry. {_ASK}"
            return
        if old:
            yield from self._final_runs(old, new)
        if new:
            yield from self._team(new.team)
            yield from self._metadata(old, new)
            for board, run in new.runs.items():
                if not (old and _same(run, old.runs.get(board))):
                    yield from self._run(board, run)

    def _not_yours(self) -> str:
        return f"for which {self.author} may not enter" if self.author else "and no --author is given"

    def _team(self, team: str) -> Iterator[str]:
        if team in self.own_teams:
            return
        if team in self.known_teams:
            yield f"there is a team {team}, {self._not_yours()}. Choose another name, or ask a maintainer."
        elif twins := sorted(known for known in self.known_teams if outline(known) == outline(team)):
            yield f"the team {team!r} could be taken for {twins[0]}. Choose another name, or spell it so."
        elif not outline(team):
            yield "the team's name needs a letter or a digit."
        else:
            self.own_teams.add(team)
            self.known_teams.add(team)

    def _metadata(self, old: Submission | None, new: Submission) -> Iterator[str]:
        for name in (new.team, new.system):
            if not name.replace(_JOINER, "").isprintable():
                yield f"the name {name!a} has an invisible character. Remove it."
        if new.kind != "participant" and not (
            old and (old.kind, old.runs.keys()) == (new.kind, new.runs.keys())
        ):
            yield f'it is entered as kind = "{new.kind}". {_ASK}'
        if any(path.is_symlink() for path in new.folder.rglob("*")):
            yield "it holds a symbolic link. Put the file itself there."
        if not old and any(name != new.slug and name.lower() == new.slug.lower() for name in self.after):
            yield "another folder has this name in other case. Rename yours."
        today = self.now.astimezone(UTC).date()
        if not (old and old.date == new.date) and abs((new.date - today).days) > 1:  # a day for time zones
            yield f"its date is {new.date}, but it is being entered on {today}. Write date = {today}."

    def _run(self, name: str, run: RunFile) -> Iterator[str]:
        board = self.accepted.boards[name]
        if board.opens and self.now < board.opens:
            yield f"{name} opens at {values.shown_time(board.opens)}. Open a new pull request after that."
        if run.reported_as:
            yield f"reported_as claims the published result {run.reported_as}. {_ASK}"
        if run.url and (board.secret or board.reveal):  # by taking it away, a team could stop every build
            yield f"{name} needs the run itself, not its address. Add it again without --url."
            return
        try:
            run.check_address()
        except QrcdError:
            yield f"{run.url} did not serve a file with the given sha256. Check both, and the connection."

    def _final_runs(self, old: Submission, new: Submission | None) -> Iterator[str]:
        """Or a team could choose among its runs, or withdraw them, once it has seen the scores."""
        for name, run in old.runs.items():
            board, entered = self.accepted.boards[name], self.register.entered(old, name)
            kept = new and new.team == old.team and (now := new.runs.get(name)) and now.sha256 == run.sha256
            if board.is_closed(self.now) and not (entered and board.is_closed(entered)) and not kept:
                yield f"{name} has closed, so this entry is final. Enter a later run as a new system."

    def _limits(self, changed: list[str]) -> Iterator[str]:
        """Count as the register would after the merge. All teams of one account share the limit."""
        register = self.register.caught_up(self.before.values(), self.now)
        folders = {name: self.after.get(name) for name in changed}
        added = {b for e in filter(None, folders.values()) for b in e.runs if not register.entered(e, b)}
        register.accept(folders, self.author, self.now)
        for board in (self.accepted.boards[name] for name in sorted(added)):
            if excess := register.excess(self.own_teams, board):
                yield f"{excess} Replace one instead." if board.is_sealed(self.now) else excess


def _same(run: RunFile, other: RunFile | None) -> bool:
    return other is not None and all(
        getattr(run, key) == getattr(other, key) for key in ("sha256", "url", "reported_as")
    )


_MACHINERY = (".github", ".gitattributes", ".gitignore")
"""The workflows see the secret gold, and the other two decide what is checked out and committed."""


def differ(accepted: Path, proposed: Path) -> bool:
    return _contents(accepted) != _contents(proposed)


def present(path: Path) -> bool:
    return _contents(path) is not None


def maintainers_files(accepted: Config, proposed: Config) -> Iterator[Path]:
    """The changed ones among the files that no team may touch. The settings themselves must be equal."""
    pairs = [
        (accepted.scores, proposed.scores),
        (accepted.register_file, proposed.register_file),
        (accepted.reported, proposed.reported),
    ]
    for name in _MACHINERY:
        if (accepted.path.parent / name).exists():
            pairs.append((accepted.path.parent / name, proposed.path.parent / name))
    for old, new in zip(accepted.boards.values(), proposed.boards.values(), strict=True):
        pairs.append((old.input_file, new.input_file))
        if new.gold_file and (new.gold_file.exists() or not new.secret):
            pairs.append((old.gold_file, new.gold_file))
    yield from (new for old, new in pairs if old and new and differ(old, new))
    if proposed.submissions.is_symlink() and differ(accepted.submissions, proposed.submissions):
        yield proposed.submissions


def changed_folders(accepted: Config, proposed: Config) -> list[str]:
    """The names of whatever was added, changed or removed among the submissions."""
    old, new = accepted.submissions, proposed.submissions
    names = {path.name for root in (old, new) for path in root.glob("*")}
    return sorted(name for name in names if differ(old / name, new / name))


def stray_entries(accepted: Config, proposed: Config) -> list[Path]:
    """The new or changed metadata that lies outside the submissions, and in no other leaderboard."""
    root, found = proposed.path.parent, []
    for name, inner, files in os.walk(root):
        folder = Path(name)
        if folder == proposed.submissions or (folder != root and proposed.path.name in files):
            inner.clear()
        else:
            inner[:] = [name for name in inner if not name.startswith(".")]
            found += [folder / name for name in files if name.casefold() == METADATA]
    return sorted(path for path in found if differ(accepted.path.parent / path.relative_to(root), path))


def _contents(path: Path) -> object:
    """A link is never followed, and an empty folder is as good as none, as in git."""
    if path.is_symlink():
        return path.readlink()
    if path.is_dir():
        return {inner.name: found for inner in path.iterdir() if (found := _contents(inner))} or None
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()
