"""The repository of a new contest: its settings, its workflows, and the gold or a working example."""

from __future__ import annotations

import glob
import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import datetime, timedelta
from pathlib import Path

import tomli_w

from leaderboard.contest.codabench import input_file, own_wheel
from leaderboard.entries import submissions, values
from leaderboard.scores.record import format_record
from qrcd_eval import Pair, QrcdError, load_split
from qrcd_eval.io import read_bytes, write_file

_FILES = Path(__file__).parent / "files"
_TEAM = "Organisers"
_EXAMPLE = "submissions/organisers-whole-passage"
_WEEKS_OPEN = 4


def write_repository(
    folder: Path,
    head: Mapping[str, object],
    requirement: str | None,
    gold: Path | None,
    edition: str | None,
    now: datetime,
) -> None:
    """Without `requirement`, the repository carries this program, so its rules can't change by surprise."""
    files: dict[str, str | bytes] = {}
    if requirement is None:
        name, wheel = own_wheel()
        requirement = f".github/{name}"
        files[requirement] = wheel
    install = shlex.quote(requirement)
    command = f"pip install {install}"
    plain = not any(mark in command for mark in (": ", " #"))  # which YAML would read as syntax
    for name in ("proposal.yml", "submissions.yml", "pages.yml"):
        step = command if plain else json.dumps(command)
        files[f".github/workflows/{name}"] = _template(name).replace("pip install REQUIREMENT", step)
    ignored = _template("gitignore")
    if gold:
        suffix, posed = input_file(gold, edition)
        secret, given = f"secret/final{re.sub(r'[^.a-zA-Z0-9]', '', gold.suffix)}", f"data/final{suffix}"
        files |= {secret: read_bytes(gold), given: posed}
        if gold.resolve().is_relative_to(folder.resolve()):  # or the original would be committed
            original = gold.resolve().relative_to(folder.resolve()).as_posix()
            ignored += f"\n# The gold's original.\n/{glob.escape(original)}\n"
    else:
        secret, given = "secret/final.jsonl", "data/final.jsonl"
        files |= _example(now)
    closes = now + timedelta(weeks=_WEEKS_OPEN)
    times = {"opens": now, "closes": closes, "reveal": closes + timedelta(days=2)}
    facts = {key: values.shown_time(time) for key, time in times.items()}
    facts |= {"edition": edition or load_split("sample").edition.name, "gold": secret, "input": given}
    settings = {"version": 1, "install": install} | {
        key: value for key, value in head.items() if value is not None
    }

    def filled(name: str) -> str:
        """The rest of such a template is about the example."""
        common, _, example = _template(name).partition("EXAMPLE\n")
        return (common if gold else common + example).format_map(settings | facts).rstrip() + "\n"

    files |= {
        ".gitignore": ignored,
        ".gitattributes": _template("gitattributes"),
        "README.md": filled("README.md"),
        "scores.json": format_record({}),
        "register.toml": tomli_w.dumps({"version": 1, "teams": {_TEAM: []}}),
        "leaderboard.toml": tomli_w.dumps(settings) + filled("boards.toml"),  # last, so that a rerun finishes
    }
    encoded = {folder / name: c.encode() if isinstance(c, str) else c for name, c in files.items()}
    for path, data in reversed(encoded.items()):
        if path.exists() and read_bytes(path) != data:
            raise QrcdError(f"{path} exists already, so nothing was written. Move it, or name a new folder.")
    for path, data in encoded.items():
        write_file(path, data)


def _template(name: str) -> str:
    return (_FILES / name).read_text("utf-8")


def _example(now: datetime) -> dict[str, str]:
    """Half of the sample for each board, and a baseline that answers with the whole passage."""
    pairs = list(load_split("sample"))
    halves = {"practice": pairs[::2], "final": pairs[1::2]}
    files = {
        "secret/final.jsonl": _lines(halves["final"], answers=True),
        "data/final.jsonl": _lines(halves["final"], answers=False),
        "data/practice.jsonl": _lines(halves["practice"], answers=True),
    }
    for board, half in halves.items():
        run = {pair.pq_id: [{"answer": pair.passage, "rank": 1, "score": 1.0}] for pair in half}
        files[f"{_EXAMPLE}/{board}.json"] = json.dumps(run, ensure_ascii=False, indent=1) + "\n"
    entry = {"version": 1, "team": _TEAM, "system": "Whole passage"}
    entry |= {"kind": "baseline", "date": now.date(), "runs": {b: {"file": f"{b}.json"} for b in halves}}
    return files | {f"{_EXAMPLE}/{submissions.METADATA}": tomli_w.dumps(entry)}


def _lines(pairs: Sequence[Pair], *, answers: bool) -> str:
    records = (asdict(pair if answers else replace(pair, answers=())) for pair in pairs)
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
