"""An experiment's folder, and the versioned JSON files in it.

experiment.json   settings and data checksums; written first, it claims the folder
transfer/         the model after the transfer stage
seed-N/           one member of an ensemble; a single model lies in the folder itself
…/reader.json     how to run that model, and how its training went; written last, it marks it finished
dev.json          the dev run
record.json       the account of the whole experiment
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qrcd_eval import QrcdError
from qrcd_eval.files import read_json, write_json

FORMAT_VERSION = 1
CLAIM, READER, RECORD, DEV_RUN, CHECKPOINT = (
    "experiment.json",
    "reader.json",
    "record.json",
    "dev.json",
    "checkpoint.pt",
)
_KEYS = {
    CLAIM: {"settings", "data", "trained_on"},
    READER: {"max_length", "stride", "segmented", "edition", "threshold"},
    RECORD: {"settings", "members", "fusion", "scores"},
}


def write_versioned(path: Path, content: Mapping[str, object]) -> None:
    write_json(path, {"version": FORMAT_VERSION, **content})


def read_versioned(path: Path) -> dict[str, Any]:
    content = read_json(path)
    version = content.get("version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise QrcdError(f"{path} has format version {version}, from a later release. Upgrade qrcd-eval.")
    if version != FORMAT_VERSION or not _KEYS[path.name] <= content.keys():
        raise QrcdError(f"{path} was not written by `baselines train`, or was changed since.")
    return dict(content)


def member_folder(out: Path, seed: int, seeds: int) -> Path:
    return out if seeds == 1 else out / f"seed-{seed}"


def check_claim(out: Path, claim: Mapping[str, Any]) -> None:
    """Refuse a folder that holds anything but this very experiment."""
    if not (out / CLAIM).is_file():
        if out.exists() and not (out.is_dir() and all(f.suffix == ".partial" for f in out.iterdir())):
            raise QrcdError(f"{out} is not empty and holds no experiment. Choose another --out.")
        return
    stored, wanted = read_versioned(out / CLAIM), json.loads(json.dumps(claim))
    differences = [
        f"{key.replace('_', '-')} is {stored['settings'].get(key)} there, not {value}"
        for key, value in wanted["settings"].items()
        if stored["settings"].get(key) != value
    ]
    if not differences and stored["data"] != wanted["data"]:
        differences.append("its data had other checksums")
    if differences:
        raise QrcdError(
            f"{out} holds another experiment: {'; '.join(differences)}. "
            "Choose another --out, or repeat the first command to resume it."
        )
