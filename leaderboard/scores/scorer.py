"""The scoring program of a bundle: `python3 score.py INPUT OUTPUT`. It is copied there, and runs there alone.

A participant reads all that it prints. So findings come only from the public input, and no error that arises
from the gold is passed on.
"""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import qrcd_eval
from qrcd_eval import QrcdError, Report, Result, Split
from qrcd_eval.api import read_run
from qrcd_eval.model import Run
from qrcd_eval.wording import printable

EXAMPLES_SHOWN = 5


def main(given: Path, output: Path) -> None:
    reference = given / "ref"
    board = json.loads((reference / "board.json").read_bytes())
    os.environ.update(QRCD_DATA_DIR=str(reference), QRCD_OFFLINE="1")
    path, public = _submitted(given / "res", board["suffix"]), _load(reference, board, "input")
    report = qrcd_eval.validate(path, public)
    _show(report)
    if not report.passes():
        raise QrcdError("The run has errors, so it was not scored. Mend them, and submit it again.")
    run = read_run(path, public)
    if board["sealed"]:
        scores = dict.fromkeys(public.edition.metrics, 0.0)
        verdict = "It will be scored after the reveal; until then, every valid run shows 0."
    else:
        result = _result(run, reference, board)
        scores, verdict = result.totals, f"It was scored as {result.signature}."
    if board["decimals"]:
        scores = {metric: round(total, board["decimals"]) for metric, total in scores.items()}
    if board["closes"]:
        scores["in_time"] = float(_is_open(board) or fingerprint(run) in board["timely"])
    output.mkdir(parents=True, exist_ok=True)
    (output / "scores.json").write_text(json.dumps(scores), "utf-8")
    print(f"The run is valid. {verdict}")


def fingerprint(run: Run) -> str:
    """A checksum of the ranked answers, which a copy shares however it is laid out."""
    return hashlib.sha256(json.dumps(run.ranking(), sort_keys=True).encode()).hexdigest()[:32]


def _is_open(board: dict[str, Any]) -> bool:
    """Codabench checks a phase's dates only in the browser."""
    now = datetime.now(UTC)
    opens = datetime.fromisoformat(board["opens"]) if board["opens"] else now
    return opens <= now <= datetime.fromisoformat(board["closes"])


def _result(run: Run, reference: Path, board: dict[str, Any]) -> Result:
    """The input has decided that the run is valid. The gold may lack items, and has no say in that."""
    try:
        gold = _load(reference, board, "gold")
        gold.check_scorable()
        return Result.of(run.name, gold, gold.task.score(run, gold), run.answers, ())
    except Exception:
        raise QrcdError("The run is valid, but it could not be scored. Tell the organisers.") from None


def _load(reference: Path, board: dict[str, Any], part: str) -> Split:
    if board[part] is None:
        return qrcd_eval.load_split(board["split"], segmenter=board["segmenter"])
    return qrcd_eval.load_gold(
        reference / board[part], edition=board["edition"], segmenter=board["segmenter"]
    )


def _submitted(folder: Path, suffix: str) -> Path:
    """Codabench has unpacked the participant's zip here. A link could lead to the gold, so it is no run."""
    runs = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (suffix, ".zip")
        and not path.name.startswith(".")  # macOS adds such a twin of each file
        and path.is_file()
        and path.resolve().is_relative_to(folder.resolve())
    ]
    if len(runs) != 1:
        raise QrcdError(f"The zip file must hold exactly one {suffix} run, but it holds {len(runs)}.")
    return runs[0]


def _show(report: Report) -> None:
    seen: Counter[str] = Counter()
    for finding in (*report.errors, *report.warnings):
        seen[finding.code] += 1
        if finding.code != "file-name" and seen[finding.code] <= EXAMPLES_SHOWN:
            print(printable(f"{finding.severity} [{finding.code}] {finding}"))
    for code, times in seen.items():
        if times > EXAMPLES_SHOWN:
            print(f"[{code}] was found {times - EXAMPLES_SHOWN} more times.")


if __name__ == "__main__":
    try:
        main(*map(Path, sys.argv[1:]))
    except QrcdError as error:
        sys.exit(f"error: {error}")
