"""Turning a run into a submission's folder."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import tomli_w

from leaderboard.entries.config import Board, Config
from leaderboard.entries.register import Register
from leaderboard.entries.reported import read_reported
from leaderboard.entries.submissions import METADATA, Submission, read_submission, read_submissions
from leaderboard.entries.values import SAFE_NAME, named_rows, parse_time, shown_time, slug
from qrcd_eval import QrcdError, RunError, score, validate
from qrcd_eval.api import read_run
from qrcd_eval.detect import Selector
from qrcd_eval.io import read_bytes, write_file
from qrcd_eval.records import read_toml


def board_for(run: str, config: Config, name: str | None) -> Board:
    """The named board; else the organiser's own board that the run covers best; else QRCD's split."""
    if name is None:
        parsed = read_run(run)
        own = [b for b in config.boards.values() if b.gold_file and (b.input_file or b.gold_at_hand)]
        covered = {
            b.name: len(parsed.answers.keys() & b.input.items.keys()) / len(b.input)
            for b in own
            if b.task == parsed.task
        }
        best = max(covered, key=lambda board: covered[board], default="")
        name = best if covered.get(best, 0) >= 0.5 else Selector().name_for(parsed)
        if name is None or name not in config.boards:
            raise QrcdError(f"{run} fits no board. Name one with --split: {', '.join(config.boards)}.")
    return config.board(name)


def _folder(config: Config, team: str, system: str, name: str | None) -> Path:
    if name is None and not (slug(team) and slug(system)):  # names in Arabic letters leave nothing
        digest = hashlib.sha256(f"{team}/{system}".encode("utf-8", "replace")).hexdigest()
        name = slug(f"{team}-{system}-{digest[:8]}")
    name = name or slug(f"{team}-{system}")
    if not SAFE_NAME.fullmatch(name):
        raise QrcdError(f"--folder {name} may have only Latin letters, digits and . - _")
    return config.submissions / name


@dataclass
class Draft:
    """What is to be added to one system's folder."""

    config: Config
    metadata: Mapping[str, Any]
    files: dict[str, bytes] = field(default_factory=dict)
    runs: dict[str, dict[str, str]] = field(default_factory=dict)

    def add(self, run: str, board: Board, **told: str | None) -> None:
        """`told` holds the other keys of the run's table. With a `url`, no copy is kept."""
        if board.name in self.runs:
            raise QrcdError(f"{run} is a second run for {board.name}. Add it as a system of its own.")
        if claim := told.get("reported_as"):  # refuse now what `leaderboard check` would refuse later
            twin = next((r for r in read_reported(self.config.reported, board) if r.key == claim), None)
            if twin is None or (board.gold_at_hand and not twin.agrees_with(score(run, board.gold).totals)):
                raise QrcdError(f"{claim} is no published TEAM/RUN of {board.name} with the scores of {run}.")
        data = read_bytes(run)
        if told.get("url"):
            place = {"sha256": hashlib.sha256(data).hexdigest()}
        else:
            place = {"file": board.slug + (".zip" if data.startswith(b"PK") else board.task.suffix)}
            self.files[place["file"]] = data
        self.runs[board.name] = place | {key: value for key, value in told.items() if value}

    def write(self, name: str | None, others: Iterable[Submission], *, replace: bool) -> Submission:
        """Nothing is written unless the result is valid. The caller holds the lock."""
        folder = _folder(self.config, self.metadata["team"], self.metadata["system"], name)
        written = self.files | {
            METADATA: tomli_w.dumps(self._merged(folder, replace)).encode("utf-8", "replace")
        }
        trial = folder.with_name(".entry.partial") / folder.name
        shutil.rmtree(trial.parent, ignore_errors=True)  # left by a command that was killed
        try:
            if folder.exists():
                shutil.copytree(folder, trial, symlinks=True)
            for file, data in written.items():
                (trial / file).unlink(missing_ok=True)
                write_file(trial / file, data)
            identity = read_submission(trial, self.config.boards).identity
            if twin := next((o for o in others if o.identity == identity and o.folder != folder), None):
                raise QrcdError(f"{twin.folder} has the same team and system. Give it another name.")
            if folder.exists():
                for file in written:  # the metadata last
                    (trial / file).replace(folder / file)
            else:
                trial.rename(folder)  # in one step, so that a killed command leaves no half of an entry
        except QrcdError as error:
            raise QrcdError(str(error).replace(str(trial), str(folder))) from None
        finally:
            shutil.rmtree(trial.parent, ignore_errors=True)
        return read_submission(folder, self.config.boards)

    def _merged(self, folder: Path, replace: bool) -> dict[str, Any]:
        """Links, data and runs add to those that the folder has."""
        content: dict[str, Any] = {"version": Submission.VERSION, "date": date.today()}
        taken = [
            n for n, data in self.files.items() if (folder / n).exists() and read_bytes(folder / n) != data
        ]
        if (folder / METADATA).exists():
            old = read_submission(folder, self.config.boards)
            if (old.team, old.system) != (self.metadata["team"].strip(), self.metadata["system"].strip()):
                raise QrcdError(f"{folder} is {old.system} of {old.team}. Choose another with --folder.")
            replaced = sorted(old.runs.keys() & self.runs.keys())
            content = read_toml(folder / METADATA) | ({"date": date.today()} if replaced else {})
            taken = replaced + taken
        if taken and not replace:
            raise QrcdError(f"{folder} already has {taken[0]}. Give --replace to replace it.")
        for key, value in {**self.metadata, "runs": self.runs}.items():
            if isinstance(value, dict):
                value = content.get(key, {}) | value
            elif isinstance(value, list):
                value = list(dict.fromkeys([*content.get(key, []), *value]))
            content[key] = value
        return content


def import_runs(table: Path, board: Board, register: Register) -> tuple[int, list[str]]:
    """Enter the runs that a table lists, each at its own time. Gives their number, and the rows' problems."""
    config, rows, problems = register.config, [], []
    for where, row in named_rows(table, ("file", "team", "entered")):
        run = str(table.parent / row["file"])
        try:
            entered = parse_time(row["entered"])
            if board.opens and entered < board.opens:
                raise ValueError(f"lies before {shown_time(board.opens)}, when {board.name} opened")
            if not row["team"]:
                raise QrcdError("team is empty.")
            if errors := validate(run, board.input).errors:
                raise RunError(run, errors)
            rows.append((entered, row["team"], run))
        except ValueError as error:
            problems.append(f"{where}: entered {error}.")
        except QrcdError as error:
            problems.append(f"{where}: {error}")
    others = read_submissions(config.submissions, config.boards)[0]
    for entered, team, run in [] if problems else sorted(rows):
        system = f"run {hashlib.sha256(read_bytes(run)).hexdigest()[:8]}"  # so a second import adds nothing
        draft = Draft(config, {"team": team, "system": system, "date": entered.date()})
        draft.add(run, board)
        entry = draft.write(None, others, replace=True)
        register.accept({entry.slug: entry}, None, entered)
    return len(rows), problems
