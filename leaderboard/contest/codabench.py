"""A board as a Codabench competition: its phases, its reference data, and a scorer that needs no install."""

from __future__ import annotations

import base64
import hashlib
import io
import json
import shlex
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import yaml

from leaderboard.entries.config import Board, Config, given_away
from leaderboard.entries.register import Register
from leaderboard.entries.submissions import read_submissions
from leaderboard.entries.values import shown_time
from leaderboard.scores import scorer
from leaderboard.scores.pipeline import examine
from qrcd_eval import QrcdError
from qrcd_eval.data import Source, fetch
from qrcd_eval.explaining import guide_of
from qrcd_eval.gold import input_of
from qrcd_eval.io import read_bytes
from qrcd_eval.registry import SPLITS
from qrcd_eval.wording import counted

_HERE = Path(__file__).parent
_IMAGE = "python:3.11-slim"
_COMMAND = "python3 -X utf8 /app/program/score.py /app/input /app/output"
_LONGEST_TITLE = 64
_NO_LIMIT = 10_000
"""Codabench reads a missing limit as 5 runs a day and 100 in all."""


def bundled(config: Config, board: Board, now: datetime) -> bytes:
    """The zip file that Codabench takes. `now` starts a board that names no opening time.

    Codabench shows a team every score that it records, so the bundle of a sealed board has no gold.
    """
    public = _public(board)
    wheel, content = own_wheel()
    program = {
        "metadata.yaml": _yaml({"command": _COMMAND}),
        "score.py": Path(scorer.__file__).read_bytes(),
        **installed("qrcd_eval"),
    }
    return zipped(
        {
            "competition.yaml": _yaml(_competition(config, board, now)),
            "logo.png": (_HERE / "files/logo.png").read_bytes(),
            "overview.md": _overview(config, board, list(public), wheel, now).encode(),
            "terms.md": (_HERE / "files/terms.md").read_bytes(),
            **_under("scoring_program", program),
            **_under("reference_data", _reference(board, public, sealed=board.is_sealed(now))),
            **_under("public_data", public | {wheel: content}),
        }
    )


def reference_data(board: Board, now: datetime, timely: Sequence[str] = ()) -> bytes:
    """The zip file that brings the gold to a competition that began sealed."""
    if board.reveal and board.is_sealed(now):
        raise QrcdError(
            f"{board.name} is sealed until {shown_time(board.reveal)}, and with its gold Codabench would "
            "show every team its scores. For a trial on a private copy, give a later time with --now."
        )
    return zipped(_reference(board, _public(board), sealed=False, timely=timely))


def timely_runs(config: Config, board: Board) -> list[str]:
    """The fingerprints of the runs that the register has from before the deadline."""
    register, (entries, problems) = Register.read(config), read_submissions(config.submissions, config.boards)
    times = ((entry, register.entered(entry, board.name)) for entry in entries)
    timely = [entry for entry, time in times if time and not board.is_closed(time)]
    fingerprints = examine(board, timely, scorer.fingerprint, problems)
    if problems:
        raise QrcdError(problems[0])
    return sorted(set(fingerprints.values()))


def _competition(config: Config, board: Board, now: datetime) -> dict[str, object]:
    columns = [
        {"index": at, "key": key, "title": title, "sorting": "desc", "precision": board.decimals}
        for at, (key, title) in enumerate(board.edition.headings().items())
    ]
    if board.closes:
        columns += [
            {"index": len(columns), "key": "in_time", "title": "In time", "sorting": "desc", "precision": 0}
        ]
    limits = dict.fromkeys(("max_submissions", "max_submissions_per_day"), board.max_runs or _NO_LIMIT)
    return {
        "version": 2,
        "title": _title(config.title),
        "description": config.description or board.title,
        "image": "logo.png",
        "terms": "terms.md",
        "registration_auto_approve": True,
        "docker_image": _IMAGE,
        "pages": [{"title": "Overview", "file": "overview.md"}],
        "tasks": [
            {
                "index": 0,
                "name": _title(board.title),
                "description": board.gold.signature,
                "scoring_program": "scoring_program",
                "reference_data": "reference_data",
            }
        ],
        "phases": [
            {"index": at, **phase, **limits, "tasks": [0], "public_data": "public_data"}
            for at, phase in enumerate(_phases(board, now))
        ],
        "leaderboards": [
            {
                "index": 0,
                "key": "results",
                "title": _title(board.title),
                "submission_rule": "Force_Latest_Multiple",  # every run is listed, and none can be taken off
                "hidden": board.is_sealed(now),
                "columns": columns,
            }
        ],
    }


def _phases(board: Board, now: datetime) -> Iterator[dict[str, object]]:
    """Later runs get a phase of their own, which starts only once scores may be seen."""
    start = board.opens or (min(now, board.closes - timedelta(days=1)) if board.closes else now)
    first = {"name": "Evaluation", "description": "The official runs.", "start": _utc(start)}
    yield first | ({"end": _utc(board.closes)} if board.closes else {})
    if board.closes:
        start = max(board.closes + timedelta(seconds=1), board.reveal or board.closes)
        yield {"name": "After the deadline", "description": "No official rank.", "start": _utc(start)}


def _title(text: str) -> str:
    """A longer one fails the upload. The overview has it whole."""
    return text if len(text) <= _LONGEST_TITLE else f"{text[: _LONGEST_TITLE - 1].rstrip()}…"


def _utc(time: datetime) -> str:
    """A bundle's times have no zone."""
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def _reference(
    board: Board, public: Mapping[str, bytes], *, sealed: bool, timely: Sequence[str] = ()
) -> dict[str, bytes]:
    """The gold of one of QRCD's splits lies here as in the data folder, and the settings name no file."""
    settings = {
        "split": board.name,
        "edition": board.edition.name,
        "segmenter": board.segmenter,
        "suffix": board.task.suffix,
        "decimals": board.decimals if board.secret else None,
        "sealed": sealed,
        "opens": board.opens and shown_time(board.opens),
        "closes": board.closes and shown_time(board.closes),
        "timely": timely,
        "gold": board.gold_file and "gold",
        "input": next(iter(public)),
    }
    gold = {"gold": read_bytes(board.gold_file)} if board.gold_file else _fetched(SPLITS[board.name].gold)
    return {**public, **({} if sealed else gold), "board.json": json.dumps(settings, indent=1).encode()}


def _public(board: Board) -> dict[str, bytes]:
    """What participants predict on, without answers, and then whatever else they need."""
    if board.segmenter == "farasa":
        raise QrcdError(f"{board.name} is scored with Farasa, which needs Java, so it can't be bundled.")
    board.gold.check_scorable()
    if fault := board.input_fault():
        raise QrcdError(fault)
    named = None if board.gold_file else SPLITS[board.name]
    given = board.input_file or board.gold_file or fetch(SPLITS[board.name].input)
    suffix, content = given.suffix, read_bytes(given)
    if given_away(board.load(given)):
        suffix, content = input_file(given, board.edition.name)
    return {f"input{suffix}": content} | _fetched(*(named.others if named else ()))


def input_file(gold: Path, edition: str | None) -> tuple[str, bytes]:
    """The suffix and the content of the gold without its answers."""
    text = input_of(gold, edition)[0]
    return ".jsonl" if text.startswith("{") else ".tsv", text.encode()


def _fetched(*sources: Source) -> dict[str, bytes]:
    return {source.name: read_bytes(fetch(source)) for source in sources}


def _overview(config: Config, board: Board, files: Sequence[str], wheel: str, now: datetime) -> str:
    run = f"Team_run1{board.task.suffix}"
    data = f"--gold {shlex.quote(files[0])} --edition {board.edition.name}"
    segmenter = "" if board.segmenter == "table" else f" --segmenter {board.segmenter}"
    guide = guide_of(board.task, board.edition)
    form = [*guide.run, f"```\n{guide.example}\n```"] if guide else [f"A run is {board.task.run_format}."]
    parts = [
        f"# {config.title}",
        config.description,
        board.note,
        "## The run",
        f"Download and unpack the public data. Your system answers the {board.task.item}s of `{files[0]}`.",
        *form,
        "## Submitting",
        f"Save your run as `{run}` in that folder, and check it there with Python 3.11 or later:",
        f"```\npip install {wheel}\nqrcd-eval validate {run} {data}{segmenter}\n```",
        "Then zip that one file, and submit the zip file. Every run goes on the leaderboard and stays there.",
        board.max_runs and f"An account may submit {counted(board.max_runs, 'run')} in each phase.",
        f"Runs are ranked by {board.edition.headings()[board.edition.main_metric]}, "
        f"and scored by qrcd-eval as `{board.gold.signature}`.",
        board.closes and "Only a run that shows 1 under In time is official.",
        board.reveal
        and board.is_sealed(now)
        and f"Scores are revealed after {_utc(board.reveal)} UTC. Until then, every valid run shows 0.",
    ]
    return "\n\n".join(part for part in parts if part) + "\n"


def _under(folder: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{name}": data for name, data in files.items()}


def _yaml(content: Mapping[str, object]) -> bytes:
    return yaml.safe_dump(content, allow_unicode=True, sort_keys=False, encoding="utf-8")


_OF_THE_INSTALLER = ("INSTALLER", "RECORD", "REQUESTED", "direct_url.json", "uv_cache.json")


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def installed(*packages: str) -> dict[str, bytes]:
    """These packages as they are imported here, with qrcd-eval's metadata and licence."""
    try:
        listed = metadata.files("qrcd-eval") or []
    except metadata.PackageNotFoundError:
        raise QrcdError("qrcd-eval is to be copied, so it must be installed with pip.") from None
    files = {
        file.as_posix(): file.read_binary()
        for file in listed
        if file.parts[0].endswith(".dist-info") and file.name not in _OF_THE_INSTALLER
    }
    for package in packages:
        spec = find_spec(package)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        for path in folder.rglob("*"):
            if path.is_file() and path.parent.name != "__pycache__":
                files[path.relative_to(folder.parent).as_posix()] = path.read_bytes()
    return files


def own_wheel() -> tuple[str, bytes]:
    """The name and content of a wheel of this very program."""
    files = installed("qrcd_eval", "baselines", "leaderboard")
    stem = f"qrcd_eval-{metadata.version('qrcd-eval')}"
    record = f"{stem}.dist-info/RECORD"
    lines = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in sorted(files.items())]
    return f"{stem}-py3-none-any.whl", zipped(files | {record: "".join([*lines, f"{record},,\n"]).encode()})


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
