"""Turning a run into a submission's folder."""

from __future__ import annotations

import datetime
import hashlib
import shutil
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomli_w

from leaderboard.entries.config import Board, Config
from leaderboard.entries.reported import read_reported
from leaderboard.entries.submissions import METADATA, Submission, read_submission, read_submissions
from leaderboard.entries.values import SAFE_NAME, slug
from qrcd_eval import QrcdError, score
from qrcd_eval.api import read_run
from qrcd_eval.detect import Selector
from qrcd_eval.io import read_bytes, read_text, write_file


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


def folder_for(config: Config, team: str, system: str, name: str | None) -> Path:
    if name is None and not (slug(team) and slug(system)):  # names in Arabic letters leave nothing
        digest = hashlib.sha256(f"{team}/{system}".encode("utf-8", "replace")).hexdigest()
        name = slug(f"{team}-{system}-{digest[:8]}")
    name = name or slug(f"{team}-{system}")
    if not SAFE_NAME.fullmatch(name):
        raise QrcdError(f"--folder {name} may have only Latin letters, digits and . - _")
    return config.submissions / name


def write_submission(
    folder: Path,
    config: Config,
    metadata: Mapping[str, Any],
    runs: Mapping[str, Mapping[str, str]],
    files: Mapping[str, bytes],
    replace: bool,
) -> None:
    """Write a new folder, or add runs to the same system's. Nothing is written unless the result is valid."""
    content: dict[str, Any] = {"version": Submission.VERSION, "date": datetime.date.today()}
    if (folder / METADATA).exists():
        earlier = read_submission(folder, config.boards)
        if (earlier.team, earlier.system) != (metadata["team"].strip(), metadata["system"].strip()):
            raise QrcdError(f"{folder} is {earlier.system} of {earlier.team}. Choose another with --folder.")
        replaced = sorted(earlier.runs.keys() & runs.keys())
        _require_consent(folder, replaced, replace)
        renewed = {"date": content["date"]} if replaced else {}
        content = tomllib.loads(read_text(folder / METADATA)) | renewed
    overwritten = [n for n, data in files.items() if (folder / n).exists() and read_bytes(folder / n) != data]
    _require_consent(folder, overwritten, replace)
    for key, value in {**metadata, "runs": dict(runs)}.items():  # links, data and runs add to earlier ones
        if isinstance(value, dict):
            value = content.get(key, {}) | value
        elif isinstance(value, list):
            value = list(dict.fromkeys([*content.get(key, []), *value]))
        content[key] = value
    written = {**files, METADATA: tomli_w.dumps(content).encode("utf-8", "replace")}
    with _trial_copy(folder) as trial:
        for name, data in written.items():
            (trial / name).unlink(missing_ok=True)
            write_file(trial / name, data)
        try:
            entry = read_submission(trial, config.boards)
        except QrcdError as error:
            raise QrcdError(error.worded("settings").replace(str(trial), str(folder))) from None
        for other in read_submissions(config.submissions, config.boards)[0]:
            if other.identity == entry.identity and other.folder != folder:
                raise QrcdError(f"{other.folder} has the same team and system. Give it another name.")
        if not folder.exists():
            trial.rename(folder)  # in one step, so that a killed command leaves no half of an entry
            return
    for name, data in written.items():  # the metadata last
        write_file(folder / name, data)


def _require_consent(folder: Path, taken: list[str], replace: bool) -> None:
    if taken and not replace:
        raise QrcdError(f"{folder} already has {taken[0]}. Give --replace to replace it.")


@contextmanager
def _trial_copy(folder: Path) -> Iterator[Path]:
    """The folder's copy, under its own name, in a hidden place beside it. The caller holds the lock."""
    scratch = folder.with_name(".entry.partial")
    shutil.rmtree(scratch, ignore_errors=True)  # left by a command that was killed
    try:
        if folder.exists():
            shutil.copytree(folder, scratch / folder.name, symlinks=True)
        yield scratch / folder.name
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def check_claim(run: str, board: Board, config: Config, reported_as: str) -> None:
    """Refuse now what `leaderboard check` would refuse later."""
    twin = next(
        (result for result in read_reported(config.reported, board) if result.key == reported_as), None
    )
    if twin is None or (board.gold_at_hand and not twin.agrees_with(score(run, board.gold).totals)):
        raise QrcdError(f"{reported_as} is no published TEAM/RUN of {board.name} with the scores of {run}.")


def run_entry(run: str, board: Board, url: str | None) -> tuple[dict[str, str], dict[str, bytes]]:
    """The run's table in `submission.toml`, and the file to store, if any."""
    data = read_bytes(run)
    if url:
        return {"url": url, "sha256": hashlib.sha256(data).hexdigest()}, {}
    name = board.slug + (".zip" if data.startswith(b"PK") else board.task.suffix)
    return {"file": name}, {name: data}
