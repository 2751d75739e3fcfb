"""A board as a Codabench competition: its phases, its reference data, and a scorer that needs no install."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from leaderboard.codabench.archives import installed, zipped
from leaderboard.entries.boards import Board
from leaderboard.entries.config import Config
from leaderboard.scores import secrecy
from qrcd_eval import QrcdError
from qrcd_eval.kit import SPLITS, Source, TextFile, fetch, read_bytes

_HERE = Path(__file__).parent
_IMAGE = "python:3.11-slim"
_COMMAND = "python3 -X utf8 /app/program/score.py /app/input /app/output"


def bundled(config: Config, board: Board, now: datetime) -> bytes:
    """The zip file that Codabench takes. `now` starts a board that names no opening time."""
    if board.segmenter == "farasa":
        raise QrcdError(f"{board.name} is scored with Farasa, which needs Java, so it can't be bundled.")
    board.gold.check_scorable()
    if fault := next(secrecy.input_faults(board), None):
        raise QrcdError(fault)
    public = _public(board)
    program = {
        "metadata.yaml": _yaml({"command": _COMMAND}),
        "score.py": (_HERE / "score.py").read_bytes(),
        **installed("qrcd-eval", "qrcd_eval"),
        **installed("jsonlines", "jsonlines"),
        **installed("attrs", "attr"),
    }
    return zipped(
        {
            "competition.yaml": _yaml(_competition(config, board, now)),
            "logo.png": (_HERE / "logo.png").read_bytes(),
            "overview.md": _overview(config, board).encode(),
            "terms.md": (_HERE / "terms.md").read_bytes(),
            **_under("scoring_program", program),
            **_under("reference_data", _reference(board, public)),
            **_under("public_data", public),
        }
    )


def _competition(config: Config, board: Board, now: datetime) -> dict[str, object]:
    columns = [
        {"index": at, "key": key, "title": title, "sorting": "desc", "precision": board.decimals}
        for at, (key, title) in enumerate(board.edition.headings().items())
    ]
    return {
        "version": 2,
        "title": config.title,
        "description": config.description or board.title,
        "image": "logo.png",
        "terms": "terms.md",
        "docker_image": _IMAGE,
        "pages": [{"title": "Overview", "file": "overview.md"}],
        "tasks": [
            {
                "index": 0,
                "name": board.title,
                "description": board.gold.signature,
                "scoring_program": "scoring_program",
                "reference_data": "reference_data",
            }
        ],
        "phases": [
            {"index": at, **phase, "tasks": [0], "public_data": "public_data"}
            | ({"max_submissions": board.max_runs} if board.max_runs else {})
            for at, phase in enumerate(_phases(board, now))
        ],
        "leaderboards": [
            {
                "index": 0,
                "key": "results",
                "title": board.title,
                "submission_rule": "Add_And_Delete_Multiple",
                "hidden": board.is_sealed(now),
                "columns": columns,
            }
        ],
    }


def _phases(board: Board, now: datetime) -> Iterator[dict[str, object]]:
    """Later runs get a phase of their own, which starts only once scores may be seen."""
    start = board.opens or (min(now, board.closes - timedelta(days=1)) if board.closes else now)
    first = {"name": "Evaluation", "description": "The official runs.", "start": _utc(start)}
    yield (
        first | ({"end": _utc(board.closes)} if board.closes else {}) | {"hide_output": board.is_sealed(now)}
    )
    if board.closes:
        start = max(board.closes + timedelta(seconds=1), board.reveal or board.closes)
        yield {"name": "After the deadline", "description": "No official rank.", "start": _utc(start)}


def _utc(time: datetime) -> str:
    """A bundle's times have no zone."""
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def _reference(board: Board, public: Mapping[str, bytes]) -> dict[str, bytes]:
    """One of QRCD's splits lies here as in the data folder, and the settings name no file for it."""
    settings = {
        "split": board.name,
        "edition": board.edition.name,
        "segmenter": board.segmenter,
        "suffix": board.task.suffix,
        "decimals": board.decimals if board.secret else None,
        "gold": board.gold_file and "gold",
        "input": next(iter(public)) if board.input_file or board.gold_file else None,
    }
    gold = {"gold": read_bytes(board.gold_file)} if board.gold_file else _fetched(SPLITS[board.name].gold)
    return {**public, **gold, "board.json": json.dumps(settings, indent=1).encode()}


def _public(board: Board) -> dict[str, bytes]:
    """What participants predict on. An organiser's own answers stay out, even if the board isn't secret."""
    own = board.input_file or board.gold_file
    if own is None:
        return _fetched(SPLITS[board.name].input, *SPLITS[board.name].others)
    if board.input.has_answers:
        return {f"input{own.suffix}": board.task.input_of(TextFile.read(own))[0].encode()}
    return {f"input{own.suffix}": read_bytes(own)}


def _fetched(*sources: Source) -> dict[str, bytes]:
    return {source.name: read_bytes(fetch(source)) for source in sources}


def _overview(config: Config, board: Board) -> str:
    how = (
        f"Download the public data, and write your system's answers as one `{board.task.suffix}` run. "
        "Check it with `qrcd-eval validate`, zip it, and submit the zip file. "
        f"Runs are ranked by {board.edition.headings()[board.edition.main_metric]}, "
        f"and scored by qrcd-eval as `{board.gold.signature}`."
    )
    return "\n\n".join(filter(None, [f"# {config.title}", config.description, board.note, how])) + "\n"


def _under(folder: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{name}": data for name, data in files.items()}


def _yaml(content: Mapping[str, object]) -> bytes:
    return yaml.safe_dump(content, allow_unicode=True, sort_keys=False, encoding="utf-8")
