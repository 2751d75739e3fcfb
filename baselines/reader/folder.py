"""An experiment's folder, and the versioned JSON files in it.

experiment.json   settings and data checksums; written first, it claims the folder
transfer/         the model after the transfer stage
seed-N/           one member of an ensemble; a single model lies in the folder itself
…/reader.json     how to run that model, and how its training went; written last, it marks it finished
dev.json          the dev run; held-out.json is that of the held-out questions
record.json       the account of the whole experiment
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from baselines.reader.settings import Settings
from qrcd_eval import QrcdError
from qrcd_eval.io import check_version, read_json, write_json

FORMAT_VERSION = 3
"""An experiment gets the lowest version that its readers would run rightly. Version 2 marks the spans head,
text without its marks, or held-out questions, and version 3 the settings add, abstain and train_on_dev."""
CLAIM, READER, RECORD, CHECKPOINT = "experiment.json", "reader.json", "record.json", "checkpoint.pt"
DEV, HELD_OUT = "dev", "held-out"
_KEYS = {
    CLAIM: {"settings", "data", "trained_on"},
    READER: {"max_length", "stride", "segmented", "edition", "threshold"},
    RECORD: {"settings", "members", "fusion", "scores"},
}


def write_versioned(path: Path, version: int, content: Mapping[str, object]) -> None:
    write_json(path, {"version": version, **content})


def read_versioned(path: Path) -> dict[str, Any]:
    content = read_json(path)
    check_version(path, content.get("version") if isinstance(content, dict) else None, FORMAT_VERSION)
    if not _KEYS[path.name] <= content.keys():
        raise QrcdError(f"{path} was not written by `baselines train`, or was changed since.")
    return dict(content)


def run_file(place: Path, check: str) -> Path:
    return place / f"{check}.json"


def member_folder(out: Path, seed: int, seeds: int) -> Path:
    return out if seeds == 1 else out / f"seed-{seed}"


def check_claim(out: Path, claim: Mapping[str, Any]) -> None:
    """Refuse a folder that holds anything but this very experiment."""
    if not (out / CLAIM).is_file():
        if out.exists() and not (out.is_dir() and all(f.suffix == ".partial" for f in out.iterdir())):
            raise QrcdError(f"{out} is not empty and holds no experiment. Choose another --out.")
        return
    stored = read_versioned(out / CLAIM)
    wanted, defaults = json.loads(json.dumps([claim, asdict(Settings())]))
    settings = defaults | stored["settings"]  # an older release had fewer
    differences = [
        f"{key.replace('_', '-')} is {settings[key]} there, not {value}"
        for key, value in wanted["settings"].items()
        if settings[key] != value
    ]
    if not differences and stored["data"] != wanted["data"]:
        differences.append("its data had other checksums")
    if differences:
        raise QrcdError(
            f"{out} holds another experiment: {'; '.join(differences)}. "
            "Choose another --out, or repeat the first command to resume it."
        )
